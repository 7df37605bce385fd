// Package decode turns a piece of input into events that have been through the alpha tests and are packed for the shards,
// and into problems to report. It is the part of taking input that any thread can do.
package decode

import (
	"fmt"
	"strings"

	"cep/internal/codec"
	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
)

// Why a row is rejected, in the words of a cluster's dead letters.
const (
	Malformed = "malformed"
	Late      = "late"
	Ahead     = "ahead"
	Fault     = "fault" // the row is used, but a rule could not test it
)

// A Problem is something to report about a row.
type Problem struct {
	Pos    engine.Position
	Reason string
	Cause  string
	Text   []byte
}

// A Chunk is what a piece of input has become. Its events' positions have the line as their entry,
// and as their index the row's place in the piece.
type Chunk struct {
	Events *engine.Buffer // and `$clock` rows
	Rows   int
	Others int // rows of none of the channel's types

	First, Last int64 // the earliest and the latest time of its events
	Disorder    int64 // the most that any is behind one above it
	Sorted      bool  // none goes before the one above it
	HasClock    bool

	Problems []Problem
	Counts   engine.Counts
	Lenient  int64 // values that did not fit, and are missing

	texts []string // of the rows, which borrow the piece
}

// Text returns the text of the row at a position.
func (c *Chunk) Text(pos engine.Position) []byte { return []byte(c.texts[pos.Index]) }

// A Decoder is one thread's means of decoding one channel.
type Decoder struct {
	program *engine.Program
	codec   *codec.Decoder
	router  *engine.Router
	text    codec.Chunk
	event   engine.Event // the one in hand
	divided int64        // the codec's divisions by zero that have been counted
}

// New returns a decoder.
func New(program *engine.Program, schema *codec.Schema) *Decoder {
	return &Decoder{program: program, codec: schema.NewDecoder(), router: program.NewRouter()}
}

// Decode fills a chunk with some rows. Their positions start as the one given.
func (d *Decoder) Decode(c *Chunk, rows codec.Rows, at engine.Position, arrival, maxAhead int64) {
	c.Events.Reset()
	clear(c.texts)
	*c = Chunk{Events: c.Events, First: order.End, Last: order.Start, Sorted: true, texts: c.texts[:0]}
	if len(rows) == 0 {
		return
	}
	if err := d.codec.Load(&d.text, rows, arrival); err != nil {
		c.Rows, c.Problems = 1, []Problem{{Pos: at, Reason: Malformed, Cause: err.Error()}}
		return
	}
	e, horizon := &d.event, order.Add(arrival, maxAhead)
	e.Pos = at
	for row := range d.codec.Decode(&d.text) {
		e.Pos.Entry, e.Pos.Index = uint64(row.Line), uint32(c.Rows)
		c.Rows, c.texts = c.Rows+1, append(c.texts, row.Raw)
		switch {
		case row.Kind == codec.Bad:
			c.report(e.Pos, Malformed, row.Problem.Error())
		case row.Kind == codec.Other:
			c.Others++
		case row.Kind == codec.Clock:
			c.HasClock = true
			c.Events.Add(&engine.Event{Time: row.Time, Pos: e.Pos, Type: order.Clock})
		case row.Time > horizon:
			c.report(e.Pos, Ahead, tooFarAhead(row.Time, arrival, maxAhead))
		default:
			d.add(c, row)
		}
	}
	c.Counts, d.router.Counts = d.router.Counts, engine.Counts{}
	c.Counts.DivisionsByZero += d.codec.DivisionsByZero() - d.divided
	d.divided = d.codec.DivisionsByZero()
}

func (d *Decoder) add(c *Chunk, row *codec.Row) {
	e, turn := &d.event, engine.OrderOf(d.program.Net.Types[row.Type], row.Fields)
	if row.Time < c.Last {
		c.Sorted, c.Disorder = false, max(c.Disorder, order.Add(c.Last, -row.Time))
	} else if row.Time == c.Last && turn.Before(e.Pos.Order) {
		c.Sorted = false
	}
	c.First, c.Last = min(c.First, row.Time), max(c.Last, row.Time)
	c.Lenient += int64(row.Excused)
	e.Time, e.Pos.Order, e.Type, e.Fields = row.Time, turn, row.Type, row.Fields
	d.router.Match(e)
	if cause := d.router.Fault(); cause != "" {
		c.report(e.Pos, Fault, strings.Clone(cause))
	}
	c.Events.Add(e)
}

func (c *Chunk) report(pos engine.Position, reason, cause string) {
	c.Problems = append(c.Problems, Problem{pos, reason, cause, c.Text(pos)})
}

func tooFarAhead(time, arrival, maxAhead int64) string {
	return fmt.Sprintf("its time, %s, is more than %s ahead of its arrival at %s; mend the sender's clock, or raise --max-ahead",
		value.Text(value.OfTime(time)), value.Text(value.OfDuration(maxAhead)), value.Text(value.OfTime(arrival-arrival%1e6)))
}
