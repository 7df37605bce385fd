package statefile

import (
	"io"

	"cep/runtime/internal/engine"
)

// Edits say what may be lost when a file's state goes to a program that is not its own.
type Edits struct {
	Reset []string // the rules, states and tables that start empty on purpose
	// Approve is called if anything else that holds state would be lost, and may refuse. With none, that goes.
	Approve func() error
	// List is told of each part that is reset or dropped. It may be nil.
	List io.Writer
}

// Review lists what some changes lose, and has that approved. With no holdings, every part counts as holding something.
func (e Edits) Review(changes []engine.Change, held engine.Holdings) error {
	if e.List != nil {
		if err := engine.WriteLosses(e.List, changes, held); err != nil {
			return err
		}
	}
	if e.Approve != nil && engine.NeedsApproval(changes, held) {
		return e.Approve()
	}
	return nil
}

// A Carried is a file's state as another program, or its own, goes on from it.
type Carried struct {
	*File
	Forecast
	IsEdited bool // some rule, state or table means something else than in the file's program
}

// A NameError blames a name in [Edits.Reset].
type NameError struct{ error }

// For works out what a program keeps of the file, lists what it loses, and asks for approval.
func (f *File) For(next *engine.Program, edits Edits) (*Carried, error) {
	edit, err := engine.NewEdit(f.Old, next, engine.EditOptions{Reset: edits.Reset})
	if err != nil {
		return nil, NameError{err}
	}
	census := f.Old.NewCensus(edit.Losers(), f.Clock)
	c := &Carried{File: f, Forecast: NewForecast(edit, census.Holdings)}
	c.IsEdited = engine.PlanDigest(next.Net) != f.plan
	if err := f.Read(Visitor{Sessions: census.Add, Event: c.Count}); err != nil {
		return nil, err
	}
	return c, edits.Review(c.Changes, c.Held)
}

// Read gives a visitor the state as the next program has it: records for [engine.Shard.Adopt], and its events.
func (c *Carried) Read(v Visitor) error {
	var carried Visitor
	if v.Sessions != nil {
		change := c.Edit.At(c.Clock)
		carried.Sessions = func(record []byte) error { return change.Carry(record, v.Sessions) }
	}
	if v.Event != nil {
		carried.Event = func(e Event) error {
			if next, taken, _ := c.Edit.Event(e.Event); taken { // one that is lost has been listed
				return v.Event(Event{next, e.Ran})
			}
			return nil
		}
	}
	return c.File.Read(carried)
}
