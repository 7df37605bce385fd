package window

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/kept"
	"cep/runtime/internal/engine/internal/recall"
	"cep/runtime/internal/engine/internal/row"
)

// A Carrier says how to fill a window of an edited rule from the earlier rule's.
//
// Each new column is a copy of an old one that means the same, or is worked out from the fields that the old rows give
// away. So rows that were kept for sum(w.amount) also serve max(w.amount * 2), but not the other way round.
// Events can be added up into panes, but panes cannot be taken apart.
type Carrier struct {
	old, next *Spec
	events    *recall.Events // of an event's row, or the first of a pane
	last      *recall.Events // of a pane
	common    *recall.Events // what all the events of a pane have in common
	arguments []copied       // for each of the new spec's; from panes, for each of its folds
	sameJoins bool
}

// copied is an old column. With none, the value is worked out from the event, or from what those of a pane have in common.
type copied struct {
	column  *row.Column
	convert recall.Converter
}

func (c copied) in(heap *row.Heap, r row.Row) value.Value { return c.convert(heap.Get(r, c.column)) }

var kindNames = [...]string{
	network.Sliding: "sliding", network.Last: "last", network.Tumbling: "tumbling", network.Hopping: "hopping",
	network.Session: "session", network.Prior: "prior", network.Latest: "latest",
}

// CarrierFrom returns how to carry an earlier window of the same source over, or why that cannot be done.
func (s *Spec) CarrierFrom(old *Spec) (*Carrier, error) {
	c := &Carrier{old: old, next: s, events: old.recaller(s), last: old.recaller(s), common: old.recaller(s)}
	switch hasEdges := s.Kind == network.Tumbling || s.Kind == network.Hopping; {
	case old.Kind != s.Kind:
		return nil, fmt.Errorf("its kind has changed from %s to %s", kindNames[old.Kind], kindNames[s.Kind])
	case hasEdges && old.Window != s.Window:
		return nil, errors.New("its span, step, offset or zone has changed")
	case old.FiresByClock != s.FiresByClock:
		return nil, errors.New("it has changed between a trigger and a `with`")
	case !slices.EqualFunc(old.latest, s.latest, func(a, b int) bool { return sameField(old.typ.Record.Fields[a], s.typ.Record.Fields[b]) }):
		return nil, errors.New("the fields of its `latest` have changed")
	case old.panes == nil:
		return c, c.planRows()
	case s.panes == nil:
		return nil, errors.New("it stored only totals, and the rule now needs its events")
	}
	return c, c.planPanes()
}

func sameField(a, b value.Field) bool { return a.Name == b.Name && a.Type.Same(b.Type) }

// recaller returns what knows which fields went into the window's rows, but not yet which can be read back.
func (s *Spec) recaller(next *Spec) *recall.Events {
	events := recall.NewEvents(s.program, s.typ, next.typ, s.key)
	events.Merged(s.read...)
	events.Merged(s.fieldsOf(s.joins...)...)
	for _, a := range s.arguments {
		events.Merged(s.fieldsOf(a.expr)...)
	}
	return events
}

// fieldsOf returns the fields that some arguments, or inner sides of joins, read.
func (s *Spec) fieldsOf(exprs ...*network.Expr) (fields []int) {
	reads := kept.Reads{Funcs: s.program.Funcs}
	for _, e := range exprs {
		reads.Add(e, func(e *network.Expr) bool { return e.Op == network.OpItem || e.Op == network.OpThis })
	}
	for field := range s.typ.Fields {
		if reads.Has(field) {
			fields = append(fields, field)
		}
	}
	return fields
}

// plainField returns the field that an argument, or the inner side of a join, is. If it is anything else, that is -1.
func plainField(e *network.Expr) int {
	if e.Op == network.OpField && (e.Args[0].Op == network.OpItem || e.Args[0].Op == network.OpThis) {
		return e.Index
	}
	return -1
}

// reveal says which fields can be read back from the window's rows.
func (s *Spec) reveal(events *recall.Events) {
	var joined []int
	for _, inner := range s.joins {
		joined = append(joined, plainField(inner))
	}
	events.Packed(joined, &s.group)
	events.Packed(s.latest, &s.identity)
	for i, a := range s.arguments {
		if field := plainField(a.expr); field >= 0 {
			events.Stored(field, &s.arguments[i].column)
		}
	}
	events.Projected(s.read, s.event)
}

func (c *Carrier) sameMeaning(old, next *network.Expr) bool {
	return recall.Meaning(c.old.program, old) == recall.Meaning(c.next.program, next)
}

func (c *Carrier) planRows() error {
	old, next := c.old, c.next
	old.reveal(c.events)
	for _, a := range next.arguments {
		from := c.columnFor(a.expr)
		if from.column == nil {
			if err := c.events.Need(next.fieldsOf(a.expr)...); err != nil {
				return err
			}
		}
		c.arguments = append(c.arguments, from)
	}
	c.sameJoins = slices.EqualFunc(old.joins, next.joins, c.sameMeaning)
	if !c.sameJoins {
		if err := c.events.Need(next.fieldsOf(next.joins...)...); err != nil {
			return err
		}
	}
	if next.event == nil {
		return nil
	}
	return c.events.Need(next.read...)
}

// columnFor returns the old column that has an argument's values, if there is one.
func (c *Carrier) columnFor(argument *network.Expr) copied {
	for i := range c.old.arguments {
		if a := &c.old.arguments[i]; c.sameMeaning(a.expr, argument) {
			if convert, ok := recall.Conversion(a.expr.Type, argument.Type); ok {
				return copied{&a.column, convert}
			}
		}
	}
	return copied{}
}

func (c *Carrier) planPanes() error {
	old, next := c.old, c.next
	for _, a := range next.folds {
		from := copied{convert: func(v value.Value) value.Value { return v }}
		same := func(b *Aggregate) bool {
			return totalOf(a.name) == totalOf(b.name) && c.sameMeaning(b.argument, a.argument)
		}
		if i := slices.IndexFunc(old.folds, same); i >= 0 {
			from.column = &old.panes.totals[i]
		} else if !c.planConstant(a.argument) {
			return fmt.Errorf("it stored only totals, and %s(%s) is not among them", a.name, next.spell(a.argument))
		}
		c.arguments = append(c.arguments, from)
	}
	c.events.Projected(old.read, old.panes.first)
	c.last.Projected(old.read, old.panes.last)
	return cmp.Or(next.planEnd("first", c.events), next.planEnd("last", c.last))
}

// totalOf names what a pane keeps for an aggregate. A mean is kept as a sum, which has its count with it.
func totalOf(aggregate string) string {
	if aggregate == "avg" {
		return "sum"
	}
	return aggregate
}

// planConstant reports whether an argument is the same for all the events of an old pane. That is so if it reads only
// the key, and optional fields of which the old window knew nothing.
func (c *Carrier) planConstant(argument *network.Expr) bool {
	fields := c.next.fieldsOf(argument)
	return !slices.Contains(fields, c.next.typ.Time) && c.common.Need(fields...) == nil
}

// planEnd plans a pane's "first" or "last" event. Each has room for the fields that are read of either, and needs only its own.
func (s *Spec) planEnd(end string, events *recall.Events) error {
	own := kept.Reads{Funcs: s.program.Funcs}
	own.AddRule(s.rule, func(e *network.Expr) bool { return e.PicksEvent() && e.Index == s.source && e.Name == end })
	for _, field := range s.read {
		if err := events.Need(field); err != nil && own.Has(field) {
			return err
		}
	}
	return nil
}

// Carry fills an empty window from the earlier rule's, for the key in env. It reports whether `last` had no room for some rows.
// The caller lets out those that the window is now too short for.
func (p *Part) Carry(w *Window, c *Carrier, old *Part, from *Window, env *eval.Env) (lost bool) {
	for i := range int(from.count) {
		switch r := old.row(from, i); {
		case old.panes != nil:
			p.carryPane(w, c, old, r, env)
		case !old.isReplaced(r):
			p.carryRow(w, c, old, r, env)
		}
	}
	if p.Kind != network.Last || int64(w.count) <= p.Size {
		return false
	}
	p.keepNewest(w, uint64(p.Size))
	return true
}

func (p *Part) carryRow(w *Window, c *Carrier, old *Part, from row.Row, env *eval.Env) {
	time := *timeField.In(from)
	env.This = c.events.Event(old.heap, from, time, env.Key)
	env.Item = env.This
	argument := func(i int) value.Value {
		if c.arguments[i].column == nil {
			return p.arguments[i].work(env)
		}
		return c.arguments[i].in(old.heap, from)
	}
	if p.panes != nil {
		for i := range p.values {
			p.values[i] = argument(i)
		}
		p.addToPane(w, time, env.This)
		return
	}
	r := p.appendRow(w, time)
	for i := range p.arguments {
		p.heap.Put(r, &p.arguments[i].column, argument(i))
	}
	if p.event != nil {
		p.heap.PutEvent(r, p.event, env.This)
	}
	p.carryMarks(r, c, old, from, env)
}

// carryMarks fills the cells by which a row is found: its serial, its side of the joins and its identity.
func (p *Part) carryMarks(r row.Row, c *Carrier, old *Part, from row.Row, env *eval.Env) {
	switch {
	case p.hasSerials && old.hasSerials:
		*p.serial.In(r) = *old.serial.In(from)
	case p.hasSerials: // the rule's prior windows are new, so none has this event to leave out
		*p.serial.In(r) = 0
	}
	switch {
	case len(p.inner) > 0 && c.sameJoins:
		p.heap.Put(r, &p.group, old.heap.Get(from, &old.group))
	case len(p.inner) > 0:
		p.heap.Put(r, &p.group, p.groupOfEvent(env))
	}
	if p.Kind == network.Latest {
		p.heap.Put(r, &p.identity, old.heap.Get(from, &old.identity))
	}
}

func (p *Part) carryPane(w *Window, c *Carrier, old *Part, from row.Row, env *eval.Env) {
	key := env.Key
	l, time, since := p.panes, *timeField.In(from), *old.panes.since.In(from)
	r := p.openPane(w, since, c.events.Event(old.heap, from, since, key))
	*timeField.In(r), *l.events.In(r) = time, *old.panes.events.In(from)
	env.Item = c.common.Event(old.heap, from, time, key)
	for i, total := range c.arguments {
		if total.column != nil {
			p.heap.Replace(r, &l.totals[i], total.in(old.heap, from))
		} else if v := p.folds[i].work(env); !v.IsMissing() {
			p.repeatInTotal(r, i, v)
		}
	}
	p.setLast(r, c.last.Event(old.heap, from, time, key))
}

// repeatInTotal makes a pane's total that of one value for each of its events. It gets there by doubling.
func (p *Part) repeatInTotal(r row.Row, fold int, v value.Value) {
	if t, n := p.totals[fold], uint64(*p.panes.events.In(r)); t != nil {
		t.Reset()
		t.Add(v)
		for bit := bits.Len64(n) - 2; bit >= 0; bit-- {
			t.Merge(t.Append(nil))
			if n>>bit&1 == 1 {
				t.Add(v)
			}
		}
		v = value.Borrow(t.Append(nil))
	}
	p.heap.Replace(r, &p.panes.totals[fold], v)
}
