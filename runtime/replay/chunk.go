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

// A chunk is a piece of an input, with all that is made from it.
type chunk struct {
	text    codec.Chunk
	err     error         // why there is no such piece; io.EOF after the last
	now     int64         // when it arrived, if the input is live
	decoded chan struct{} // says that the rest is ready

	rows     int
	events   []engine.Event // and `$clock` rows
	hits     []engine.Hit
	problems []problem
	others   []string // the tags of the rows that were passed over, borrowed
	counts   engine.Counts
}

// A problem is something to report about a row.
type problem struct {
	pos   engine.Position
	fault bool // a rule could not test the row, which is not rejected for that
	cause string
}

// A keeper returns what is to be passed on of an event.
type keeper func(w *worker, c *chunk, row *codec.Row, e *engine.Event) []value.Value

// A worker is one goroutine's means of decoding an input.
type worker struct {
	*reader
	decoder *codec.Decoder
	router  *engine.Router
	types   []*network.EventType
	unread  [][]int // for each type, the fields that need not be held; nil if events are not held
	divided int64   // the decoder's divisions by zero that have been counted
}

func newWorker(r *reader) *worker {
	net := r.job.program.Net
	w := &worker{reader: r, decoder: r.schema.NewDecoder(), router: r.job.program.NewRouter(), types: net.Types}
	if r.job.lateness(r.input) > 0 {
		w.unread = unreadFields(net)
	}
	return w
}

func unreadFields(net *network.Network) [][]int {
	unread := make([][]int, len(net.Types))
	for i, typ := range net.Types {
		for field, read := range net.Read[i] {
			identifies := len(typ.ID) > 0 && (slices.Contains(typ.ID, field) || slices.Contains(typ.Key, field))
			if !read && !identifies {
				unread[i] = append(unread[i], field)
			}
		}
	}
	return unread
}

// decode makes the chunk's events. A row's position holds its line as the ledger, and its offset as the entry.
func (w *worker) decode(c *chunk) {
	rows := w.decoder.Decode(&c.text)
	c.rows, c.events = len(rows), slices.Grow(c.events[:0], len(rows))
	c.hits, c.problems, c.others = c.hits[:0], c.problems[:0], c.others[:0]
	pos := engine.Position{Channel: uint16(w.input.channel), Part: uint16(w.part)}
	horizon := order.Add(c.now, int64(w.job.MaxAhead))
	for i := range rows {
		row := &rows[i]
		pos.Ledger, pos.Entry = uint64(row.Line), uint64(row.Offset)
		switch {
		case row.Kind == codec.Bad:
			c.problems = append(c.problems, problem{pos: pos, cause: row.Problem.Error()})
		case row.Kind == codec.Other:
			c.others = append(c.others, row.Fields[0].Str())
		case row.Kind == codec.Clock:
			c.events = append(c.events, engine.Event{Time: row.Time, Pos: pos, Type: order.Clock})
		case row.Time > horizon:
			c.problems = append(c.problems, problem{pos: pos, cause: w.tooFarAhead(row.Time, c.now)})
		default:
			c.events = c.events[:len(c.events)+1]
			e := &c.events[len(c.events)-1]
			e.Time, e.Pos, e.Type, e.Fields, e.Late = row.Time, pos, row.Type, row.Fields, false
			w.route(c, row, e)
		}
	}
	c.counts, w.router.Counts = w.router.Counts, engine.Counts{}
	c.counts.DivisionsByZero += w.decoder.DivisionsByZero() - w.divided
	w.divided = w.decoder.DivisionsByZero()
	if w.pulse != nil {
		w.pulse.note(c.events, c.now)
	}
}

// route runs the alpha tests, and strips the event of what nothing needs.
func (w *worker) route(c *chunk, row *codec.Row, e *engine.Event) {
	c.hits = w.router.Route(e, c.hits)
	if cause := w.router.Fault(); cause != "" {
		c.problems = append(c.problems, problem{pos: e.Pos, fault: true, cause: strings.Clone(cause)})
	}
	switch {
	case w.job.keep != nil:
		e.Fields = w.job.keep(w, c, row, e)
	case len(e.Hits) == 0 && len(w.types[e.Type].ID) == 0:
		e.Fields = nil
	case w.unread != nil:
		for _, field := range w.unread[e.Type] {
			e.Fields[field] = value.Value{}
		}
	}
}

func (w *worker) tooFarAhead(time, now int64) string {
	return fmt.Sprintf("its time, %s, is more than %s ahead of its arrival at %s; mend the sender's clock, raise --max-ahead, or read it with --sort",
		timeText(time), durationText(int64(w.job.MaxAhead)), timeText(now-now%1e6))
}

func timeText(nanos int64) string     { return value.Text(value.OfTime(nanos)) }
func durationText(nanos int64) string { return value.Text(value.OfDuration(nanos)) }
