package reference

import (
	"fmt"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/lang/value"
)

// A reading is one thing that a rule asks of a source's events after they have come.
type reading struct {
	what   string // the same for two programs if they ask the same
	fields []string
	merges bool // it may be worked out as the event comes, and the fields themselves be forgotten
}

type readings []reading

// onlyMerge reports whether a field is read, but perhaps is not there any more.
func (all readings) onlyMerge(field string) bool {
	found := slices.DeleteFunc(slices.Clone(all), func(r reading) bool { return !slices.Contains(r.fields, field) })
	return len(found) > 0 && !slices.ContainsFunc(found, func(r reading) bool { return !r.merges })
}

// readingsOf returns all that a rule asks of the events of one source.
func readingsOf(p *network.Program, r *network.Rule, index int) (all readings) {
	source := r.Sources[index]
	f := finder{rule: r, source: index, typ: p.Types[source.Type]}
	add := func(what string, merges bool, search func()) {
		f.found = nil
		search()
		all = append(all, reading{what + fmt.Sprint(f.found), f.found, merges})
	}
	for _, part := range conjuncts(source.Filter) {
		if source.Window != nil && (&rule{Rule: r}).waits(source, part) {
			add(spelling(p, source.Filter), part.Op == network.OpEqual, func() { f.search(part, allFields, around{this: true}) })
		}
	}
	if source.Window != nil {
		r.Walk(func(e *network.Expr) {
			if e.Op == network.OpAggregate && e.Index == index {
				isField := e.Args[0].Op == network.OpField && e.Args[0].Args[0].Op == network.OpItem
				add(e.Name+spelling(p, e.Args[0]), e.Args[0].OfItemAlone() && !isField, func() { f.searchArgument(e, around{}) })
			}
		})
	}
	add("later", false, f.searchRule)
	return all
}

// spelling returns an expression as a text that has names in place of indexes, and each function's body.
func spelling(p *network.Program, e *network.Expr) string {
	var text strings.Builder
	e.Walk(func(node *network.Expr) {
		fmt.Fprintf(&text, "(%d %d %q ", node.Op, len(node.Args), value.Append(nil, node.Value))
		switch node.Op {
		case network.OpField:
			text.WriteString(node.Args[0].Type.Fields[node.Index].Name)
		case network.OpState:
			text.WriteString(p.States[node.Index].Name)
		case network.OpRow:
			text.WriteString(p.Tables[node.Index].Name)
		case network.OpApply:
			text.WriteString(spelling(p, p.Funcs[node.Index].Body))
		case network.OpFor, network.OpVar:
			fmt.Fprint(&text, node.Index)
		default:
			fmt.Fprint(&text, node.Index, node.Name)
		}
	})
	return text.String()
}

// A finder finds the fields that expressions read of one source's events.
type finder struct {
	rule   *network.Rule
	source int
	typ    *network.EventType
	found  []string
}

// around says which of the names in scope stand for such an event.
type around struct {
	this, item bool
	vars       []bool // the innermost last
}

// What is wanted of a value is one of its fields, or else:
const (
	allFields = -1
	noFields  = -2
)

// searchRule leaves out what a window can work out as an event comes.
func (f *finder) searchRule() {
	for _, source := range f.rule.Sources {
		f.search(source.Filter, allFields, around{})
	}
	for _, c := range f.rule.Clauses {
		f.search(c.Expr, allFields, around{})
	}
	f.searchActions(f.rule.Actions, around{})
	if s := f.rule.Sequence; s != nil {
		for _, e := range s.Exprs() {
			f.search(e, allFields, around{})
		}
		f.searchActions(s.Timeout, around{})
	}
	if w := f.rule.When; w != nil {
		f.search(w.Condition, allFields, around{})
		f.searchActions(w.Clear, around{})
	}
}

func (f *finder) searchActions(actions []network.Action, in around) {
	for _, a := range actions {
		for _, e := range append(slices.Clip(a.Fields), a.Value, a.Each) {
			f.search(e, allFields, in)
		}
		if a.Each != nil {
			f.searchActions(a.Body, f.inside(a.Each, in))
		}
	}
}

func (f *finder) inside(loop *network.Expr, in around) around {
	over := loop.Args[0]
	vars := make([]bool, loop.Index)
	vars[0] = over.Op == network.OpAggregate && over.Index == f.source && (over.ListsEvents() || over.Ranks())
	in.vars = slices.Concat(in.vars, vars)
	return in
}

func (f *finder) search(e *network.Expr, wanted int, in around) {
	if e == nil {
		return
	}
	if f.isEvent(e, in) {
		f.note(wanted)
	}
	switch isRanking := len(e.Args) > 0 && e.Args[0].Op == network.OpAggregate && e.Args[0].Ranks(); {
	case e.Op == network.OpField:
		f.search(e.Args[0], e.Index, in)
	case e.Op == network.OpIndex && isRanking:
		f.search(e.Args[0], wanted, in)
		f.search(e.Args[1], allFields, in)
	case e.Op == network.OpFor:
		if isRanking {
			f.search(e.Args[0], noFields, in)
		} else {
			f.search(e.Args[0], allFields, in)
		}
		for _, arg := range e.Args[1:] {
			f.search(arg, allFields, f.inside(e, in))
		}
	case e.Op == network.OpAggregate:
		if f.rule.Sources[e.Index].Window == nil || !e.Args[0].OfItemAlone() {
			f.searchArgument(e, in)
		}
	default:
		for _, arg := range e.Args {
			f.search(arg, allFields, in)
		}
	}
}

func (f *finder) searchArgument(aggregate *network.Expr, in around) {
	in.item = aggregate.Index == f.source
	if aggregate.ReadsArgument() {
		f.search(aggregate.Args[0], allFields, in)
	}
}

// isEvent reports whether an expression stands for one of the source's events, or for a ranking of them.
func (f *finder) isEvent(e *network.Expr, in around) bool {
	switch source := f.rule.Sources[f.source]; e.Op {
	case network.OpThis:
		return in.this
	case network.OpItem:
		return in.item
	case network.OpEvent:
		return e.Index == f.source
	case network.OpPrev:
		return source.Window == nil && e.Index == source.Type
	case network.OpVar:
		return e.Index < len(in.vars) && in.vars[len(in.vars)-1-e.Index]
	case network.OpAggregate:
		return e.Index == f.source && (e.PicksEvent() || e.Ranks())
	}
	return false
}

func (f *finder) note(wanted int) {
	for i, field := range f.typ.Record.Fields {
		if place, found := slices.BinarySearch(f.found, field.Name); !found && (wanted == i || wanted == allFields) {
			f.found = slices.Insert(f.found, place, field.Name)
		}
	}
}
