package window

import (
	"cmp"
	"slices"
	"strings"

	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine/inspect"
	"cep/runtime/internal/engine/internal/row"
	"cep/runtime/internal/engine/internal/timer"
)

// Inspect describes a window that holds something, and has just been read from a record.
// The rule spells an aggregate for it.
func (p *Part) Inspect(w *Window, now int64, budget *inspect.Budget, spell func(*Aggregate) string) inspect.Window {
	seen := inspect.Window{Count: p.Len(w), Fires: inspect.None}
	if p.FiresByClock { // An end at the clock's own instant is still to come.
		seen.Fires = inspect.Time(p.NextChange(w, max(timer.Before(now, 1), p.oldest(w))))
	}
	if p.Kind == network.Latest {
		p.closeUp(w)
	}
	rows, cells := int(w.count), p.cells()
	shown := budget.Take(rows)
	if p.panes == nil {
		seen.Rows = slices.Grow(seen.Rows, shown)
	}
	for i := range inspect.Ends(rows, shown) {
		r := p.row(w, i)
		time := *timeField.In(r)
		leaves := inspect.Time(p.leaves(w, time))
		if p.panes == nil {
			seen.Rows = append(seen.Rows, inspect.Row{Time: inspect.Time(time), Leaves: leaves, Fields: p.fieldsIn(r, cells)})
			continue
		}
		seen.Panes = append(seen.Panes, inspect.Pane{
			First: inspect.Time(*p.panes.since.In(r)), Last: inspect.Time(time), Count: *p.panes.events.In(r),
			Leaves: leaves, Totals: p.totalsIn(r, spell),
		})
	}
	seen.Omitted = rows - shown
	return seen
}

// leaves returns when the window lets out its event of some time, if no other comes.
func (p *Part) leaves(w *Window, t int64) int64 {
	switch p.Kind {
	case network.Last:
		return timer.Never
	case network.Session:
		return timer.After(p.newest(w), p.Size)
	case network.Tumbling:
		return p.bucketOf(t).end
	case network.Hopping:
		return timer.After(t, p.Size-p.sinceStart(t, p.Step))
	}
	return timer.After(t, p.Size)
}

// A cell is one value that rows hold. The values of joins and identities lie one after another in a single column.
type cell struct {
	name   string
	typ    *value.Type
	column *row.Column
	nth    int // in such a column, or -1
}

// cells returns those of an event's row, by name and each once.
func (p *Part) cells() (cells []cell) {
	fields := p.typ.Record.Fields
	for i, column := range p.event.Columns() {
		cells = append(cells, cell{fields[i].Name, fields[i].Type, column, -1})
	}
	for i := range p.arguments {
		a := &p.arguments[i]
		cells = append(cells, cell{cmp.Or(p.spell(a.expr), p.typ.Name), a.expr.Type, &a.column, -1})
	}
	for nth, join := range p.joins {
		cells = append(cells, cell{p.spell(join), join.Type, &p.group, nth})
	}
	for nth, i := range p.latest {
		cells = append(cells, cell{fields[i].Name, fields[i].Type, &p.identity, nth})
	}
	slices.SortStableFunc(cells, func(a, b cell) int { return strings.Compare(a.name, b.name) })
	return slices.CompactFunc(cells, func(a, b cell) bool { return a.name == b.name })
}

func (p *Part) fieldsIn(r row.Row, cells []cell) (fields inspect.Object) {
	for _, c := range cells {
		v := p.heap.Get(r, c.column)
		if c.nth >= 0 && !v.IsMissing() {
			v = row.NthValue(bytesOf(v), c.nth)
		}
		fields.Add(c.name, v, c.typ)
	}
	return fields
}

func (p *Part) totalsIn(pane row.Row, spell func(*Aggregate) string) (totals inspect.Object) {
	for i, a := range p.folds {
		v := p.heap.Get(pane, &p.panes.totals[i])
		if t := p.totals[i]; t != nil {
			t.Reset()
			merge(t, v)
			v = Result(t, new(eval.Env))
		}
		totals.Add(spell(a), v, a.argument.Type)
	}
	for i, end := range [...]*row.Projection{p.panes.first, p.panes.last} {
		for field, column := range end.Columns() {
			f := p.typ.Record.Fields[field]
			totals.Add([...]string{"first ", "last "}[i]+f.Name, p.heap.Get(pane, column), f.Type)
		}
	}
	return totals
}

// ReadWhole returns the aggregate over all that a window holds, unless it depends on more than the window,
// as it does under a filter that reads the trigger.
func (r *Reader) ReadWhole(w *Window) (v value.Value, ok bool) {
	p := r.Part
	switch {
	case len(p.outer)+len(p.rest) > 0, r.Kind != Count && !r.onArrival:
		return v, false
	case p.panes != nil:
		return r.readPanes(w, int(w.count)), true
	}
	return r.scan(w, int(w.count), false), true
}
