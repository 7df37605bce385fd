package window

import (
	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/kept"
	"cep/stdlib/aggregate"
)

// A Trigger tells a prior window which events to leave out, by their serials.
type Trigger interface {
	// Serials returns the least and the greatest serial of the trigger's events. The first is above the second if it has none.
	Serials() (first, last int64)
	Has(serial int64) bool
	// Covers reports whether every event of a source with a serial in that range is known to be one of the trigger's.
	Covers(source int) bool
}

// A Reader works out one aggregate over windows. Each shard has its own.
type Reader struct {
	*Aggregate
	Spec      *Spec
	Env       *eval.Env
	Trigger   Trigger
	IndexFrom int // the size from which a window gets a summary

	scratch aggregate.Accumulator
	group   []byte
}

// Scratch returns the reader's accumulator, empty.
func (r *Reader) Scratch() aggregate.Accumulator {
	if r.scratch == nil {
		r.scratch = r.NewAccumulator()
	}
	r.scratch.Reset()
	return r.scratch
}

// A tally is which rows a reading found.
type tally struct{ count, first, last int }

// Read returns the aggregate over a window as it stands at Env.Now.
func (r *Reader) Read(w *Window) value.Value {
	s := r.Spec
	rows, sparse := r.extent(w)
	if s.group > 0 {
		var ok bool
		if r.group, ok = kept.AppendJoin(r.group[:0], s.outer, r.Env); !ok {
			rows = 0
		}
	}
	perRow := sparse || len(s.rest) > 0 || r.Kind == Fold && r.column == 0
	switch {
	case !perRow && s.group == 0 && r.Kind != Fold:
		return r.finish(w, tally{rows, 0, rows - 1}, nil)
	case !perRow && s.group == 0 && rows < r.IndexFrom:
		return r.foldColumn(w, rows)
	case perRow || rows < r.IndexFrom || w.summary != nil && w.summary.covered > rows:
		return r.scan(w, rows, sparse)
	}
	if w.summary == nil {
		w.summary = &summary{groups: make(map[string]*group)}
	}
	w.summary.cover(s, w, rows)
	g := w.summary.groups[string(r.group)]
	if g == nil {
		return r.scan(w, 0, false)
	}
	found := tally{len(g.rows), int(g.rows[0] - w.dropped), int(g.rows[len(g.rows)-1] - w.dropped)}
	if r.Kind == Fold {
		return r.finish(w, found, g.folds[r.fold])
	}
	return r.finish(w, found, nil)
}

// extent returns how many of the oldest rows are to be read, and whether some of those are the trigger's own.
func (r *Reader) extent(w *Window) (rows int, sparse bool) {
	s, rows := r.Spec, w.Len()
	if s.Kind != network.Prior {
		return s.Fired(w, r.Env.Now), false
	}
	first, last := r.Trigger.Serials()
	if rows == 0 || first > last || s.serialOf(w, rows-1) < first {
		return rows, false
	}
	if first == last && s.serialOf(w, rows-1) == last {
		return rows - 1, false
	}
	from := s.search(w, rows, s.serial, first)
	if r.Trigger.Covers(r.Source) && s.serialOf(w, rows-1) <= last {
		return from, false
	}
	for i := from; i < rows; i++ {
		if !r.Trigger.Has(s.serialOf(w, i)) {
			return rows, true
		}
	}
	return from, false
}

// Fired returns how many of a window's events count now. Those at the very end of a bucket belong to the next.
func (s *Spec) Fired(w *Window, now int64) int {
	if s.FiresByClock && s.Kind != network.Session {
		return s.search(w, w.Len(), 0, now)
	}
	return w.Len()
}

func (s *Spec) serialOf(w *Window, i int) int64 { return s.row(w, i)[s.serial].Int() }

// Serials returns the least and the greatest serial of the events with which a trigger's window fires now.
func (s *Spec) Serials(w *Window, now int64) (first, last int64) {
	return s.serialOf(w, 0), s.serialOf(w, s.Fired(w, now)-1)
}

// Has reports whether the event with that serial is one with which a trigger's window fires now.
func (s *Spec) Has(w *Window, now, serial int64) bool {
	rows := s.Fired(w, now)
	i := s.search(w, rows, s.serial, serial)
	return i < rows && s.serialOf(w, i) == serial
}

// foldColumn is scan for the commonest case, in which no row is left out and the argument is at hand.
func (r *Reader) foldColumn(w *Window, rows int) value.Value {
	acc, cells, stride := r.Scratch(), w.cells, r.Spec.stride
	for at := w.place(0)*stride + r.column; rows > 0; rows-- {
		if v := cells[at]; !v.IsMissing() {
			acc.Add(v)
		}
		if at += stride; at >= len(cells) {
			at -= len(cells)
		}
	}
	return Result(acc, r.Env)
}

func (r *Reader) scan(w *Window, rows int, sparse bool) value.Value {
	s, env := r.Spec, r.Env
	var acc aggregate.Accumulator
	if r.Kind == Fold {
		acc = r.Scratch()
	}
	filtered := sparse || s.group > 0 || len(s.rest) > 0
	outerItem := env.Item
	var found tally
	for i := range rows {
		row := s.row(w, i)
		if filtered && !r.admits(row, sparse) {
			continue
		}
		if found.count == 0 {
			found.first = i
		}
		found.count, found.last = found.count+1, i
		if acc == nil {
			continue
		}
		v := row[r.column]
		if r.column == 0 {
			env.Item = row[s.event]
			v = r.Argument(env)
		}
		if !v.IsMissing() {
			acc.Add(v)
		}
	}
	env.Item = outerItem
	return r.finish(w, found, acc)
}

func (r *Reader) admits(row []value.Value, sparse bool) bool {
	s, env := r.Spec, r.Env
	if s.group > 0 && row[s.group].Str() != string(r.group) || sparse && r.Trigger.Has(row[s.serial].Int()) {
		return false
	}
	outerThis := env.This
	env.This = row[s.event]
	passes := kept.Passes(s.rest, env)
	env.This = outerThis
	return passes
}

func (r *Reader) finish(w *Window, found tally, acc aggregate.Accumulator) value.Value {
	switch {
	case r.Kind == Fold:
		return Result(acc, r.Env)
	case r.Kind == Count:
		return value.OfInt(int64(found.count))
	case found.count == 0:
		return value.Value{}
	case r.Kind == First:
		return r.Spec.row(w, found.first)[r.Spec.event]
	case r.Kind == Last:
		return r.Spec.row(w, found.last)[r.Spec.event]
	}
	start, end := r.Spec.edges(w, r.Env.Now)
	if r.Kind == Start {
		return value.OfTime(start)
	}
	return value.OfTime(end)
}
