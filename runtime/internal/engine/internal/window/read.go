package window

import (
	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/kept"
	"cep/runtime/internal/engine/internal/row"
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
	Part      *Part // nil if the collection is a repetition
	Env       *eval.Env
	Trigger   Trigger
	IndexFrom int // the size from which a window gets a summary

	scratch aggregate.Accumulator
	group   []byte
	room    []value.Value   // for the event that a scan is at
	passing *row.Projection // what goes there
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
// The value may borrow the window's rows and the Part's scratch.
func (r *Reader) Read(w *Window) value.Value {
	p := r.Part
	if rows := int(w.count); p.readsAll && r.sumsInts && rows > 0 && rows < r.IndexFrom {
		if sum, ok := p.ringOf(w).sumInts(rows, p.columnOf(r.Aggregate)); ok {
			return value.OfInt(sum)
		}
	}
	return r.read(w)
}

func (r *Reader) read(w *Window) value.Value {
	p := r.Part
	rows, sparse := r.extent(w)
	if p.panes != nil {
		return r.readPanes(w, rows)
	}
	joined := len(p.outer) > 0
	if joined {
		var ok bool
		if r.group, ok = kept.AppendJoin(r.group[:0], p.outer, r.Env); !ok {
			rows = 0
		}
	}
	perRow := sparse || len(p.rest) > 0 || r.Kind == Fold && !r.followed
	allCount := !perRow && !joined && p.replaced(w) == 0
	switch {
	case allCount && r.Kind != Fold:
		return r.finish(w, tally{rows, 0, rows - 1}, nil)
	case allCount && rows < r.IndexFrom && !r.ranks:
		return r.foldColumn(w, rows, p.columnOf(r.Aggregate))
	case perRow || rows < r.IndexFrom || w.summary != 0 && p.summaryOf(w).covered() > rows:
		return r.scan(w, rows, sparse)
	}
	return r.readSummary(w, rows)
}

func (r *Reader) readSummary(w *Window, rows int) value.Value {
	p := r.Part
	m := p.openSummary(w)
	m.cover(p, w, rows)
	number, _, ok := m.find(p, w, value.Borrow(r.group).Str())
	if !ok {
		return r.scan(w, 0, false)
	}
	g := m.groups[number]
	found := tally{int(g.count), int(g.first - w.first), int(g.last - w.first)}
	if r.Kind == Fold {
		return r.finish(w, found, m.foldsOf(p, number)[r.fold])
	}
	return r.finish(w, found, nil)
}

// extent returns how many of the oldest rows are to be read, and whether some of those are the trigger's own.
func (r *Reader) extent(w *Window) (rows int, sparse bool) {
	p, rows := r.Part, int(w.count)
	if p.Kind != network.Prior {
		return p.current(w, r.Env.Now), false
	}
	first, last := r.Trigger.Serials()
	if rows == 0 || first > last || p.serialOf(w, rows-1) < first {
		return rows, false
	}
	if first == last && p.serialOf(w, rows-1) == last {
		return rows - 1, false
	}
	from := p.search(w, rows, p.serial, first)
	if r.Trigger.Covers(r.Source) && p.serialOf(w, rows-1) <= last {
		return from, false
	}
	for i := from; i < rows; i++ {
		if !r.Trigger.Has(p.serialOf(w, i)) {
			return rows, true
		}
	}
	return from, false
}

// foldColumn is scan for the commonest case, in which no row is left out and the argument is at hand.
func (r *Reader) foldColumn(w *Window, rows int, column *row.Column) value.Value {
	p := r.Part
	acc := r.Scratch()
	if rows > 0 {
		ring := p.ringOf(w)
		for i := range rows {
			if v := p.heap.Get(ring.at(i), column); !v.IsMissing() {
				acc.Add(v)
			}
		}
	}
	return Result(acc, r.Env)
}

// sumInts adds up a column with no accumulator. It gives up at an int that is missing or boxed, or if the sum passes 64 bits.
func (r ring) sumInts(rows int, column *row.Column) (sum int64, ok bool) {
	for i := range rows {
		n, plain := column.Int(r.at(i))
		next := sum + n
		if !plain || (sum^next)&(n^next) < 0 {
			return 0, false
		}
		sum = next
	}
	return sum, true
}

func (r *Reader) scan(w *Window, rows int, sparse bool) value.Value {
	p := r.Part
	var acc aggregate.Accumulator
	if r.Kind == Fold {
		acc = r.Scratch()
	}
	var found tally
	for i := range rows {
		at := p.row(w, i)
		if !r.admits(at, sparse) {
			continue
		}
		if found.count == 0 {
			found.first = i
		}
		found.count, found.last = found.count+1, i
		if acc == nil {
			continue
		}
		switch v := r.argumentAt(at); {
		case v.IsMissing():
		case r.ranks:
			rank(acc, v, w.first+uint32(i))
		default:
			acc.Add(v)
		}
	}
	return r.finish(w, found, acc)
}

func (r *Reader) admits(at row.Row, sparse bool) bool {
	p, env := r.Part, r.Env
	if p.isReplaced(at) || len(p.outer) > 0 && p.heap.Get(at, &p.group).Str() != string(r.group) || sparse && r.Trigger.Has(*p.serial.In(at)) {
		return false
	}
	if len(p.rest) == 0 {
		return true
	}
	outerThis := env.This
	env.This = r.passingEvent(at)
	passes := kept.Passes(p.rest, env)
	env.This = outerThis
	return passes
}

func (r *Reader) argumentAt(at row.Row) value.Value {
	p, env := r.Part, r.Env
	if r.onArrival {
		return p.heap.Get(at, p.columnOf(r.Aggregate))
	}
	outerItem := env.Item
	if r.argument.Type.Kind.IsScalar() {
		env.Item = r.passingEvent(at)
	} else { // the value may be the event, or hold it
		env.Item = p.eventIn(at, p.event)
	}
	v := r.work(env)
	env.Item = outerItem
	return v
}

// passingEvent returns what the filter and the argument read of a row's event. It is good until the reader's next.
func (r *Reader) passingEvent(at row.Row) value.Value {
	p := r.Part
	if r.room == nil {
		var worked kept.Reads
		if r.Kind == Fold {
			worked.Add(r.argument, func(e *network.Expr) bool { return e.Op == network.OpItem })
		}
		r.passing = p.event.Only(func(field int) bool { return p.tested.Has(field) || worked.Has(field) })
		r.room = make([]value.Value, p.event.Width())
	}
	return p.heap.Event(at, r.passing, r.room)
}

// eventIn returns an event of a row, which is good until the scratch is reset.
func (p *Part) eventIn(at row.Row, fields *row.Projection) value.Value {
	return p.heap.Event(at, fields, p.scratch.Take(fields.Width()))
}

func (r *Reader) finish(w *Window, found tally, acc aggregate.Accumulator) value.Value {
	p := r.Part
	switch {
	case r.ranks:
		best := Result(acc, r.Env)
		for i, number := range best.Elems() {
			best.Elems()[i] = p.eventIn(p.row(w, int(uint32(number.Int())-w.first)), p.event)
		}
		return best
	case r.Kind == Fold:
		return Result(acc, r.Env)
	case r.Kind == Count:
		return value.OfInt(int64(found.count))
	case found.count == 0:
		return value.Value{}
	case r.Kind == First && p.panes != nil:
		return p.eventIn(p.row(w, found.first), p.panes.first)
	case r.Kind == Last && p.panes != nil:
		return p.eventIn(p.row(w, found.last), p.panes.last)
	case r.Kind == First:
		return p.eventIn(p.row(w, found.first), p.event)
	case r.Kind == Last:
		return p.eventIn(p.row(w, found.last), p.event)
	case r.Kind == Start:
		return value.OfTime(p.edges(w, r.Env.Now).start)
	}
	return value.OfTime(p.edges(w, r.Env.Now).end)
}
