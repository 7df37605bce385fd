package replay

import (
	"fmt"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/order"
)

// A keeper returns what is to be passed on of an event, or nil.
type keeper func(w *worker, row *codec.Row, e *engine.Event) []value.Value

// A worker is one goroutine's means of decoding an input.
type worker struct {
	*reader
	text    *codec.Chunk
	decoder *codec.Decoder
	router  *engine.Router
	types   []*network.EventType
	event   engine.Event // the one in hand
	divided int64        // the decoder's divisions by zero that have been counted
}

func newWorker(r *reader, text *codec.Chunk) *worker {
	program := r.job.program
	return &worker{reader: r, text: text, decoder: r.schema.NewDecoder(), router: program.NewRouter(), types: program.Net.Types}
}

// wantedFields returns, for each type, which fields a rule reads or a repeat is known by.
func wantedFields(net *network.Network) [][]bool {
	wanted := make([][]bool, len(net.Types))
	for i, typ := range net.Types {
		if wanted[i] = slices.Clone(net.Read[i]); len(typ.ID) > 0 {
			for _, field := range slices.Concat(typ.ID, typ.Key) {
				wanted[i][field] = true
			}
		}
	}
	return wanted
}

// position returns the position of one of the input's rows. It holds the line as the ledger, and the offset as the entry.
func (r *reader) position(line, offset int64) engine.Position {
	return engine.Position{Channel: uint16(r.input.channel), Part: uint16(r.part), Ledger: uint64(line), Entry: uint64(offset)}
}

// decode makes a chunk of the worker's text, and says so.
func (w *worker) decode(c *chunk) {
	c.reset()
	horizon, lateness := order.Add(c.now, int64(w.job.MaxAhead)), w.job.lateness(w.input)
	for row := range w.decoder.Decode(w.text) {
		switch c.rows++; {
		case row.Kind == codec.Bad:
			c.problems = append(c.problems, problem{pos: w.position(row.Line, row.Offset), cause: row.Problem.Error()})
		case row.Kind == codec.Other:
			c.others, c.tags = c.others+1, withTag(c.tags, row.Fields[0].Str())
		case row.Kind == codec.Clock:
			c.orderly = false
			c.events = append(c.events, engine.Event{Time: row.Time, Pos: w.position(row.Line, row.Offset), Type: order.Clock})
		case row.Time > horizon:
			c.problems = append(c.problems, problem{pos: w.position(row.Line, row.Offset), cause: w.tooFarAhead(row.Time, c.now)})
		default:
			if row.Time < c.last && row.Time < order.Add(c.last, -lateness) {
				c.orderly = false
			}
			c.first, c.last = min(c.first, row.Time), max(c.last, row.Time)
			w.route(c, row)
		}
	}
	c.counts, w.router.Counts = w.router.Counts, engine.Counts{}
	c.counts.DivisionsByZero += w.decoder.DivisionsByZero() - w.divided
	w.divided = w.decoder.DivisionsByZero()
	if w.pulse != nil {
		w.pulse.note(c)
	}
	c.decoded <- struct{}{}
}

// route runs the alpha tests, and keeps what is needed of the event.
func (w *worker) route(c *chunk, row *codec.Row) {
	e := &w.event
	e.Type, e.Fields = row.Type, row.Fields
	c.hits = w.router.Route(e, c.hits)
	if cause := w.router.Fault(); cause != "" {
		c.problems = append(c.problems, problem{pos: w.position(row.Line, row.Offset), fault: true, cause: strings.Clone(cause)})
	}
	var fields []value.Value
	if w.job.keep != nil {
		fields = c.keep(w.job.keep(w, row, e), nil)
	} else if len(e.Hits) > 0 || len(w.types[e.Type].ID) > 0 {
		fields = c.keep(e.Fields, w.job.wanted[e.Type])
	}
	if len(fields) == 0 {
		c.needless = append(c.needless, needless{row.Time, row.Line, row.Offset})
		return
	}
	c.events = slices.Grow(c.events, 1)[:len(c.events)+1]
	kept := &c.events[len(c.events)-1]
	kept.Time, kept.Pos, kept.Type, kept.Fields, kept.Hits, kept.Late = row.Time, w.position(row.Line, row.Offset), e.Type, fields, e.Hits, false
}

func (w *worker) tooFarAhead(time, now int64) string {
	return fmt.Sprintf("its time, %s, is more than %s ahead of its arrival at %s; mend the sender's clock, raise --max-ahead, or read it with --sort",
		timeText(time), durationText(int64(w.job.MaxAhead)), timeText(now-now%1e6))
}

func timeText(nanos int64) string     { return value.Text(value.OfTime(nanos)) }
func durationText(nanos int64) string { return value.Text(value.OfDuration(nanos)) }
