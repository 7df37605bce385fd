// Package decode turns a piece of input into events that have been through the alpha tests and are packed for the shards,
// and into problems to report. It is the part of taking input that any thread can do, for files and live input alike.
package decode

import (
	"fmt"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/internal/phrase"
	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
)

// A Projection returns the fields that are to be passed on of an event, or nil if it is not needed.
type Projection func(d *Decoder, row *codec.Row, e *engine.Event) []value.Value

// AllFields keeps every event whole, since an edited program may want any that waits, and any of its fields.
func AllFields(_ *Decoder, row *codec.Row, _ *engine.Event) []value.Value { return row.Fields }

// Options say what a decoder keeps.
type Options struct {
	Keep      Projection // nil keeps only the events and the fields that the program needs
	KeepsText bool       // of every row, in case it turns out to be late
	Salvages  bool       // what can be read of a row that is rejected goes with its problem
	// ForCommand says that the input is a command's, which has a summary, --sort and --year. It also ends,
	// so a `$clock` row may be any time ahead.
	ForCommand bool
	HasYear    bool // --year was given
}

// A Decoder is one thread's means of decoding one channel.
type Decoder struct {
	Options
	program *engine.Program
	types   []*network.EventType
	wanted  [][]int // for each type, the fields that the program needs
	schema  *codec.Schema
	codec   *codec.Decoder
	router  *engine.Router

	text    *codec.Chunk // the one in hand
	loaded  codec.Chunk
	event   engine.Event // the one in hand
	divided int64        // the codec's divisions by zero that have been counted
}

// New returns a decoder.
func New(program *engine.Program, schema *codec.Schema, o Options) *Decoder {
	return &Decoder{
		Options: o, program: program, types: program.Net.Types, wanted: wantedFields(program.Net),
		schema: schema, codec: schema.NewDecoder(), router: program.NewRouter(),
	}
}

// wantedFields returns, for each type, which fields a rule reads or a repeat is known by.
func wantedFields(net *network.Network) [][]int {
	wanted := make([][]int, len(net.Types))
	for i, typ := range net.Types {
		for field, isRead := range net.Read[i] {
			if isRead || len(typ.ID) > 0 && (slices.Contains(typ.ID, field) || slices.Contains(typ.Key, field)) {
				wanted[i] = append(wanted[i], field)
			}
		}
	}
	return wanted
}

// DecodeRows is Decode for rows that have waited, and arrive now.
func (d *Decoder) DecodeRows(c *Chunk, rows codec.Rows, at engine.Position, arrival, maxAhead int64) {
	if len(rows) == 0 {
		c.reset()
	} else if err := d.codec.Load(&d.loaded, rows, arrival); err != nil {
		c.reset()
		c.Rows, c.Problems = 1, []Problem{{Pos: at, Reason: Malformed, Cause: err.Error()}}
	} else {
		d.Decode(c, &d.loaded, at, maxAhead)
	}
}

// Decode fills a chunk from a text, whose rows may be so far ahead of its arrival. Their positions start as the one given.
func (d *Decoder) Decode(c *Chunk, text *codec.Chunk, at engine.Position, maxAhead int64) {
	d.text, d.event.Pos = text, at
	for again := true; again; again = d.codec.Misdated(text) {
		d.fill(c, maxAhead)
	}
	if !d.ForCommand {
		return
	}
	c.Assumed, c.IsYearAssumed = d.codec.AssumedTime()
	if c.tallied != d.schema {
		c.Tally, c.tallied = codec.Tally{}, d.schema
	}
	c.Tally.Take(d.codec.Tally())
}

func (d *Decoder) fill(c *Chunk, maxAhead int64) {
	c.reset()
	c.salvages = d.Salvages
	e, horizon := &d.event, order.Add(d.text.Arrival, maxAhead)
	for row := range d.codec.Decode(d.text) {
		e.Pos.Entry, e.Pos.Index = uint64(row.Line), uint32(c.Rows)
		c.Rows++
		if d.KeepsText {
			c.texts = append(c.texts, row.Raw)
		}
		switch {
		case row.Kind == codec.Bad:
			d.report(c, row, Malformed, row.Problem.Error(), row.Problem.Kind())
		case row.Kind == codec.Other:
			c.Others++
			if row.Fields != nil && d.ForCommand {
				c.Tags = WithTag(c.Tags, row.Fields[0].Str())
			}
		case row.Kind == codec.Clock:
			d.addClock(c, row.Time, horizon)
		case row.Time > horizon:
			d.report(c, row, Ahead, d.tooFarAhead(row.Time, maxAhead), Ahead)
		default:
			d.add(c, row)
		}
	}
	c.Counts, d.router.Counts = d.router.Counts, engine.Counts{}
	c.Counts.DivisionsByZero += d.codec.DivisionsByZero() - d.divided
	d.divided = d.codec.DivisionsByZero()
}

// addClock takes a row from beyond the horizon to mean now, as a cluster does. Else the clock of a server would
// follow the real time for years, with no lateness.
func (d *Decoder) addClock(c *Chunk, time, horizon int64) {
	if time > horizon && !d.ForCommand {
		time = d.text.Arrival - 1
	}
	e := engine.Event{Time: time, Pos: d.event.Pos, Type: order.Clock}
	e.Pos.Order, c.HasClock = engine.Order{}, true
	c.Events.Add(&e)
}

// add runs the alpha tests, and keeps what is needed of an event.
func (d *Decoder) add(c *Chunk, row *codec.Row) {
	e, typ := &d.event, d.types[row.Type]
	turn := engine.OrderOf(typ, row.Fields)
	if row.Time < c.Last {
		c.Sorted, c.Disorder = false, max(c.Disorder, order.Add(c.Last, -row.Time))
	} else if turn.Before(e.Pos.Order) && row.Time == c.Last {
		c.Sorted = false
	}
	c.First, c.Last = min(c.First, row.Time), max(c.Last, row.Time)
	c.Lenient += int64(row.Excused)
	e.Time, e.Pos.Order, e.Type, e.Fields = row.Time, turn, row.Type, row.Fields
	d.router.Match(e)
	if cause := d.router.Fault(); cause != "" {
		cause = strings.Clone(cause)
		d.report(c, row, Fault, cause, cause)
	}
	if d.Keep != nil {
		e.Fields = d.Keep(d, row, e)
	}
	switch {
	case d.Keep != nil && len(e.Fields) > 0:
		c.Events.Add(e)
	case d.Keep == nil && (len(e.Hits) > 0 || len(typ.ID) > 0):
		c.Events.AddFields(e, d.wanted[e.Type])
	default:
		c.needless = append(c.needless, needless{row.Time, e.Pos.Entry, e.Pos.Index})
	}
}

// AsMessage returns the row in hand as a broker's message.
func (d *Decoder) AsMessage(row *codec.Row) codec.Message { return d.codec.AsMessage(d.text, row) }

func (d *Decoder) report(c *Chunk, row *codec.Row, reason, cause, kind string) {
	p := Problem{Pos: d.event.Pos, Reason: reason, Cause: cause, Kind: kind, Text: []byte(row.Raw)}
	if d.Salvages && reason != Fault {
		if typ, fields := d.codec.Salvage(d.text); fields != nil {
			p.Event = &engine.Event{Pos: p.Pos, Type: typ, Fields: fields}
		}
	}
	c.Problems = append(c.Problems, p)
}

func (d *Decoder) tooFarAhead(time, maxAhead int64) string {
	cure := "mend the sender's clock, or raise --max-ahead"
	switch {
	case d.ForCommand && d.codec.LackedYear() && !d.HasYear:
		cure = "live input takes the nearest year, so give --year for an old log, or name its file"
	case d.ForCommand:
		cure = "mend the sender's clock, raise --max-ahead, or read it with --sort"
	}
	arrival := d.text.Arrival
	return fmt.Sprintf("its time, %s, is more than %s ahead of its arrival at %s; %s",
		phrase.Time(time), phrase.Duration(maxAhead), phrase.Time(arrival-arrival%1e6), cure)
}
