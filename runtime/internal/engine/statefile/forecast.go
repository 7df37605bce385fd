package statefile

import (
	"slices"
	"strings"

	"cep/runtime/internal/engine"
)

// A Forecast says what an edit will do to some state, with its events that wait.
type Forecast struct {
	Edit *engine.Edit
	// Changes are the edit's, and one for each type of which events that wait are lost. Held has what each loss holds.
	Changes []engine.Change
	Held    engine.Holdings
	Waiting int64 // how many events wait, and are not lost
}

// NewForecast returns one that has counted no event. It adds to the holdings.
func NewForecast(edit *engine.Edit, held engine.Holdings) Forecast {
	return Forecast{Edit: edit, Changes: slices.Clone(edit.Changes), Held: held}
}

// Count takes one of the old program's events. It never fails, and is shaped as a visitor.
func (f *Forecast) Count(e Event) error {
	_, taken, cause := f.Edit.Event(e.Event)
	if taken && !e.Ran {
		f.Waiting++
	}
	if cause == nil || e.Ran {
		return nil
	}
	part := engine.PartName{Owner: engine.Owner{Kind: "event", Name: f.Edit.Old.Net.Types[e.Type].Name}, Part: "those that wait"}
	if _, listed := f.Held[part]; !listed {
		f.Changes = append(f.Changes, engine.Change{Owner: part.Owner, Losses: []engine.Loss{{PartName: part, Dropped: true, Cause: cause.Error()}}})
	}
	f.Held.Add(part, engine.Holding{Rows: 1})
	return nil
}

// NeedsApproval reports whether something is lost that nobody asked to lose.
func (f *Forecast) NeedsApproval() bool { return engine.NeedsApproval(f.Changes, f.Held) }

// Losses lists on one line what is reset or dropped, for a log.
func (f *Forecast) Losses() string {
	var list strings.Builder
	_ = engine.WriteLosses(&list, f.Changes, f.Held) // a builder takes all
	return strings.Join(strings.Fields(list.String()), " ")
}
