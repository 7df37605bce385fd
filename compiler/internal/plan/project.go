package plan

import (
	"slices"
	"strings"

	"cep/compiler/network"
)

// project finds the fields that are read at all, and those that each source must keep. In
//
//	on a: Payment(amount > 500) then b: Payment(merchant == a.merchant) … emit Alert { id: b.id }
//
// a decoder must give amount, merchant and id. But `a` keeps only merchant, since its amount is tested as it arrives.
func project(net *network.Network) {
	net.Read = make([][]bool, len(net.Types))
	for i, typ := range net.Types {
		net.Read[i] = make([]bool, len(typ.Fields))
		markRead(net, i, typ.ID)
		markRead(net, i, typ.Order)
		if len(typ.ID) > 0 {
			markRead(net, i, typ.Key)
		}
	}
	for _, table := range net.Tables {
		markRead(net, table.Type, allFields(net.Types[table.Type]))
	}
	for i, rule := range net.Rules {
		p := projector{net: net, rule: rule, plan: net.Plans[i]}
		p.project()
	}
}

func markRead(net *network.Network, typ int, fields []int) {
	for _, field := range fields {
		net.Read[typ][field] = true
	}
}

func allFields(typ *network.EventType) []int {
	fields := make([]int, len(typ.Fields))
	for i := range fields {
		fields[i] = i
	}
	return fields
}

// A projector follows one rule's expressions down to the fields that they read.
type projector struct {
	net  *network.Network
	rule *network.Rule
	plan *network.RulePlan
	vars []*reading // for each variable in scope, the innermost last; nil unless it is a collection's event
}

// A reading is the source whose event This or Item stands for, and whether that event has been kept by then.
type reading struct {
	source int
	kept   bool
}

// These stand for every field, and for none.
const (
	wholeEvent = -1
	noField    = -2
)

// ranksEvents reports whether e is a list of the best events of a collection.
func ranksEvents(e *network.Expr) bool { return e.Op == network.OpAggregate && e.Ranks() }

func (p *projector) project() {
	for i, source := range p.rule.Sources {
		markRead(p.net, source.Type, source.Key)
		markRead(p.net, source.Type, source.Latest)
		sp := &p.plan.Sources[i]
		arriving := reading{source: i}
		for _, test := range slices.Concat(p.net.Alphas[sp.Alpha].Tests, sp.Entry) {
			p.visit(test, wholeEvent, arriving, reading{})
		}
		for _, join := range sp.Joins {
			p.visit(join.Inner, wholeEvent, arriving, reading{})
			p.visit(join.Outer, wholeEvent, arriving, reading{})
		}
		for _, test := range sp.Rest {
			p.visit(test, wholeEvent, reading{source: i, kept: source.Window != nil}, reading{})
		}
	}
	p.firing()
	for i, source := range p.rule.Sources {
		names := p.net.Types[source.Type].Record.Fields
		slices.SortFunc(p.plan.Sources[i].Keep, func(a, b int) int { return strings.Compare(names[a].Name, names[b].Name) })
	}
}

func (p *projector) firing() {
	for _, clause := range p.rule.Clauses {
		p.whole(clause.Expr)
	}
	p.actions(p.rule.Actions)
	if seq := p.rule.Sequence; seq != nil {
		p.actions(seq.Timeout)
		p.conditions(seq)
	}
	if when := p.rule.When; when != nil {
		p.whole(when.Condition)
		p.actions(when.Clear)
	}
}

func (p *projector) actions(actions []network.Action) {
	for _, a := range actions {
		p.whole(a.Fields...)
		p.whole(a.Value, a.Each)
		if a.Each != nil {
			p.inside(a.Each, func() { p.actions(a.Body) })
		}
	}
}

// whole visits expressions of a firing, which may be nil.
func (p *projector) whole(exprs ...*network.Expr) {
	for _, e := range exprs {
		if e != nil {
			p.visit(e, wholeEvent, reading{}, reading{})
		}
	}
}

// inside calls visit with the variables of an OpFor in scope.
func (p *projector) inside(loop *network.Expr, visit func()) {
	outer := len(p.vars)
	p.vars = append(p.vars, make([]*reading, loop.Index)...)
	if over := loop.Args[0]; over.ListsEvents() || ranksEvents(over) {
		p.vars[outer] = &reading{source: over.Index, kept: true}
	}
	visit()
	p.vars = p.vars[:outer]
}

// visitList is visit for a list, of whose items only a field is wanted. That spares a ranking the other fields.
func (p *projector) visitList(list *network.Expr, field int, this, item reading) {
	if !ranksEvents(list) {
		field = wholeEvent
	}
	p.visit(list, field, this, item)
}

// visit notes what is read by e, of whose value only the given field is wanted.
func (p *projector) visit(e *network.Expr, field int, this, item reading) {
	switch e.Op {
	case network.OpField:
		p.visit(e.Args[0], e.Index, this, item)
	case network.OpThis:
		p.note(this, field)
	case network.OpItem:
		p.note(item, field)
	case network.OpEvent:
		p.note(reading{source: e.Index, kept: true}, field)
	case network.OpPrev:
		for i, source := range p.rule.Sources {
			if source.Type == e.Index && source.Window == nil {
				p.note(reading{source: i, kept: true}, field)
			}
		}
	case network.OpVar:
		if event := p.vars[len(p.vars)-1-e.Index]; event != nil {
			p.note(*event, field)
		}
	case network.OpIndex:
		p.visitList(e.Args[0], field, this, item)
		p.visit(e.Args[1], wholeEvent, this, item)
	case network.OpFor:
		p.visitList(e.Args[0], noField, this, item)
		p.inside(e, func() {
			for _, arg := range e.Args[1:] {
				p.visit(arg, wholeEvent, this, item)
			}
		})
	case network.OpAggregate:
		if e.PicksEvent() || e.Ranks() && field != noField {
			p.note(reading{source: e.Index, kept: true}, field)
		}
		if e.ReadsArgument() {
			onArrival := p.rule.Sources[e.Index].Window != nil && e.Args[0].OfItemAlone()
			p.visit(e.Args[0], wholeEvent, this, reading{source: e.Index, kept: !onArrival})
		}
	default:
		for _, arg := range e.Args {
			p.visit(arg, wholeEvent, this, item)
		}
	}
}

func (p *projector) note(r reading, field int) {
	typ := p.rule.Sources[r.source].Type
	fields := []int{field}
	if field == wholeEvent {
		fields = allFields(p.net.Types[typ])
	}
	markRead(p.net, typ, fields)
	if r.kept {
		sp := &p.plan.Sources[r.source]
		for _, f := range fields {
			sp.Keep = addOnce(sp.Keep, f)
		}
	}
}

// conditions visits `while`, `until` and `deadline`.
func (p *projector) conditions(seq *network.Sequence) {
	for step := range seq.AllSteps() {
		if condition := step.Condition(); condition != nil {
			p.visit(condition, wholeEvent, reading{source: step.Taking()[0]}, reading{})
		}
	}
	p.whole(seq.Deadline)
}
