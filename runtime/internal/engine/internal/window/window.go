// Package window holds the events of one key's windows, and works out aggregates over them.
//
// A window is a ring of rows, oldest first, in one block of its shard's heap. A row is not an event but what will be
// asked of it: its time, the arguments of the aggregates, worked out once on arrival, and the event's kept fields
// only if something needs them.
//
// Most windows are small, and are scanned when read, so they cost a key nothing but their rows.
// A large one gets a summary: accumulators that follow the rows as they come and go, one set for each value
// of the filter's equalities. Accumulators depend on their contents alone, so both ways give the same results,
// and a summary need not be stored.
//
// A window whose events leave together, and whose aggregates can all merge, keeps a row of totals for each pane instead.
// Only `latest` loses rows from the middle.
package window

import (
	"sort"

	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/kept"
	"cep/runtime/internal/engine/internal/row"
	"cep/runtime/internal/engine/internal/timer"
)

// A Part is one window of one rule on one shard. It works on that window for any key.
type Part struct {
	*Spec
	heap      *row.Heap
	scratch   *row.Scratch
	indexFrom int // the size from which a `latest` window gets a summary
	summaries row.Numbered[summary]
	bucket    interval // the last that was asked for
	buffer    []byte

	// For panes.
	values []value.Value // the arguments of the event at hand
	totals []total       // for each fold; nil where the best value settles it
}

// On returns the window as it runs on the shard that has that heap. Events that are read take their room from scratch.
func (s *Spec) On(heap *row.Heap, scratch *row.Scratch, indexFrom int) *Part {
	p := &Part{Spec: s, heap: heap, scratch: scratch, indexFrom: indexFrom}
	if s.panes != nil {
		p.values, p.totals = make([]value.Value, len(s.arguments)), make([]total, len(s.folds))
		for i, a := range s.folds {
			if a.beats == 0 {
				p.totals[i] = a.NewAccumulator().(total)
			}
		}
	}
	return p
}

// Add lets in env.This, which happens at env.Now. Serials rise, and name events within a session.
func (p *Part) Add(w *Window, env *eval.Env, serial int64) {
	env.Item = env.This
	if p.panes != nil {
		for i := range p.arguments {
			p.values[i] = p.arguments[i].work(env)
		}
		p.addToPane(w, env.Now, env.This)
		return
	}
	if p.Kind == network.Last && int64(w.count) >= p.Size {
		p.keepNewest(w, uint64(p.Size-1))
	}
	r := p.appendRow(w, env.Now)
	if p.hasSerials {
		*p.serial.In(r) = serial
	}
	if len(p.inner) > 0 {
		p.heap.Put(r, &p.group, p.groupOfEvent(env))
	}
	for i := range p.arguments {
		a := &p.arguments[i]
		p.heap.Put(r, &a.column, a.work(env))
	}
	if p.event != nil {
		p.heap.PutEvent(r, p.event, env.This)
	}
	if p.Kind == network.Latest {
		p.heap.Put(r, &p.identity, p.identityOf(env.This))
		p.replaceEarlier(w)
	}
}

// groupOfEvent returns the event's side of the filter's equalities, which is missing if any part of it is.
func (p *Part) groupOfEvent(env *eval.Env) value.Value {
	var ok bool
	if p.buffer, ok = kept.AppendJoin(p.buffer[:0], p.inner, env); !ok {
		return value.Value{}
	}
	return value.Borrow(p.buffer)
}

// Slide lets out the events that a `with` window, or a sliding trigger, no longer holds now.
// It reports whether there were any.
func (p *Part) Slide(w *Window, now int64) bool {
	switch {
	case w.count == 0 || p.FiresByClock || p.Kind == network.Last:
		return false
	case p.Kind == network.Tumbling:
		return p.dropBefore(w, p.bucketOf(now).start)
	case p.Kind == network.Latest:
		return p.removeBefore(w, timer.Before(now, p.Size-1))
	}
	return p.dropBefore(w, timer.Before(now, p.Size-1))
}

// dropBefore lets out the events before a time, and reports whether there were any.
func (p *Part) dropBefore(w *Window, t int64) bool {
	if w.count == 0 {
		return false
	}
	rows, old := p.ringOf(w), uint32(0)
	for old < w.count && *timeField.In(rows.at(int(old))) < t {
		old++
	}
	if old == 0 {
		return false
	}
	p.drop(w, old)
	return true
}

// IsFull reports whether a `session` window holds as many events as it may. One of panes has a single row, and never does.
func (p *Part) IsFull(w *Window) bool {
	return w.count >= network.MaxCount && p.Kind == network.Session
}

// Len returns how many events a window holds.
func (p *Part) Len(w *Window) int { return p.eventsIn(w, int(w.count)) - p.replaced(w) }

// Span returns how many of a window's events count now, and the times of the first and the last of them.
func (p *Part) Span(w *Window, now int64) (count int, from, to int64) {
	rows := p.current(w, now)
	if rows == 0 {
		return 0, 0, 0
	}
	return p.eventsIn(w, rows) - p.replaced(w), p.oldest(w), p.timeOf(w, rows-1)
}

// current returns how many of the oldest rows count now. Those at the very end of a bucket belong to the next.
func (p *Part) current(w *Window, now int64) int {
	if p.FiresByClock && p.Kind != network.Session {
		return p.search(w, int(w.count), timeField, now)
	}
	return int(w.count)
}

// Serials returns the least and the greatest serial of the events with which a trigger's window fires now.
func (p *Part) Serials(w *Window, now int64) (first, last int64) {
	return p.serialOf(w, 0), p.serialOf(w, p.current(w, now)-1)
}

// Has reports whether the event with that serial is one with which a trigger's window fires now.
func (p *Part) Has(w *Window, now, serial int64) bool {
	rows := p.current(w, now)
	i := p.search(w, rows, p.serial, serial)
	return i < rows && p.serialOf(w, i) == serial && !p.isReplaced(p.row(w, i))
}

// search returns the first of the oldest n rows in which a field that rises is at least the given number.
func (p *Part) search(w *Window, n int, field row.Field[int64], least int64) int {
	return sort.Search(n, func(i int) bool { return *field.In(p.row(w, i)) >= least })
}

func (p *Part) serialOf(w *Window, i int) int64 { return *p.serial.In(p.row(w, i)) }
func (p *Part) timeOf(w *Window, i int) int64   { return *timeField.In(p.row(w, i)) }

// oldest returns the time of the first event of a window that has one.
func (p *Part) oldest(w *Window) int64 {
	if p.panes != nil {
		return *p.panes.since.In(p.row(w, 0))
	}
	return p.timeOf(w, 0)
}

// newest returns the time of the last event of a window that has one.
func (p *Part) newest(w *Window) int64 { return p.timeOf(w, int(w.count)-1) }
