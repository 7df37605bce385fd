package decode

import (
	"slices"
	"strings"

	"cep/internal/codec"
	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
)

// Why a row is reported, in the words of a cluster's dead letters.
const (
	Malformed = "malformed"
	Late      = "late"
	Ahead     = "ahead"
	Fault     = "fault" // the row is used, but a rule could not test it
	Lost      = "lost"  // it is no row, but stands for some that the source has lost
)

// A Problem is something to report about a row.
type Problem struct {
	Pos    engine.Position
	Reason string
	Cause  string
	Kind   string // what its like have in common
	Text   []byte
	// Event is as much of the row as could be read, with its other fields missing. It is nil unless the decoder
	// salvages, and if the row's type is not known or nothing needs it.
	Event *engine.Event
}

// A Chunk is what a piece of input has become. It goes from core to core, so it holds as little as it can:
// of an event that nothing needs, only the place and the time.
// Its events' positions have the line as their entry, and as their index the row's place in the piece.
type Chunk struct {
	Events *engine.Buffer // those that are needed, and `$clock` rows
	Tally  codec.Tally    // only for a command; emptied as it is counted
	contents

	tallied *codec.Schema
	copied  []byte
}

type contents struct {
	Rows   int
	Others int      // rows of none of the channel's types
	Tags   []string // only for a command: the first few of theirs

	First, Last int64 // the earliest and the latest time of its events, needed or not
	Disorder    int64 // the most that any is behind one above it
	Sorted      bool  // none goes before the one above it
	HasClock    bool

	Problems []Problem
	Counts   engine.Counts
	Lenient  int64 // values that did not fit, and are missing

	Assumed       int64 // the input's first time, if that is here and
	IsYearAssumed bool  // it has no year

	salvages bool // as its decoder does
	needless []needless
	texts    []string // of all rows if they are kept; they borrow the piece
}

// needless is what is kept of an event that nothing needs, in case it turns out to be late.
type needless struct {
	time  int64
	line  uint64
	index uint32
}

func (c *Chunk) reset() {
	c.Events.Reset()
	clear(c.texts)
	c.contents = contents{First: order.End, Last: order.Start, Sorted: true, needless: c.needless[:0], texts: c.texts[:0]}
}

// HasEvents reports whether any row is an event, needed or not.
func (c *Chunk) HasEvents() bool { return c.First <= c.Last }

// IsOrderly reports whether none of its rows can make another late.
func (c *Chunk) IsOrderly(lateness int64) bool { return !c.HasClock && c.Disorder <= lateness }

// All returns the events and `$clock` rows. Those that nothing needs are among them with no fields,
// for which all may be copied to spare.
func (c *Chunk) All(at engine.Position, spare *engine.Buffer) engine.Range {
	needed, next := c.Events.Since(0), 0
	if len(c.needless) == 0 {
		return needed
	}
	spare.Reset()
	for _, n := range c.needless {
		for ; next < needed.Len() && needed.At(next).Pos().Index < n.index; next++ {
			spare.AddPacked(needed.At(next))
		}
		at.Entry, at.Index = n.line, n.index
		spare.Add(&engine.Event{Time: n.time, Pos: at})
	}
	for ; next < needed.Len(); next++ {
		spare.AddPacked(needed.At(next))
	}
	return spare.Since(0)
}

// Late returns the report of one of its events.
func (c *Chunk) Late(e engine.Packed, cause string) Problem {
	p := Problem{Pos: e.Pos(), Reason: Late, Cause: cause, Kind: Late}
	if len(c.texts) > 0 {
		p.Text = []byte(c.texts[p.Pos.Index])
	}
	if c.salvages && e.HasFields() {
		p.Event = new(engine.Event)
		e.Unpack(p.Event)
		p.Event.Fields = value.CloneAll(p.Event.Fields)
	}
	return p
}

// CopyTexts lets the chunk outlast its piece.
func (c *Chunk) CopyTexts() {
	c.copied = c.copied[:0]
	for i, text := range c.texts {
		c.copied = append(c.copied, text...)
		c.texts[i] = value.Borrow(c.copied[len(c.copied)-len(text):]).Str()
	}
}

// MaxTags is how many tags of other rows are told apart: one more than a summary shows.
const MaxTags = 6

// WithTag adds a copy of a tag to a list, unless that has it or is full.
func WithTag(tags []string, tag string) []string {
	if len(tags) >= MaxTags || slices.Contains(tags, tag) {
		return tags
	}
	return append(tags, strings.Clone(tag))
}
