package check

import (
	"fmt"
	"strings"

	"cep/compiler/network"
	"cep/internal/phrase"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
	"cep/stdlib/aggregate"
)

// An aggregation is an aggregate whose argument is being checked.
type aggregation struct {
	call       *ast.Call
	bare       bool    // the argument is a name and no more
	collection *source // the first that the argument has named
}

// withFor spells the call as it would be written to go through a list that its argument reads.
func (a *aggregation) withFor(list ast.Expr) string {
	arg, at := a.call.Args[0].Loc(), list.Loc()
	text, over, rank := arg.Source(), quoted(list), ""
	text = shortened(text[:at.Start-arg.Start] + "i" + text[at.End-arg.Start:])
	if len(a.call.Args) > 1 {
		rank = ", " + quoted(a.call.Args[1])
	}
	if src := a.collection; src != nil && strings.HasPrefix(over, src.out.Name+".") {
		return fmt.Sprintf("%s(%s for e in %s for i in e%s%s)", a.call.Func.Text, text, src.out.Name, over[len(src.out.Name):], rank)
	}
	return fmt.Sprintf("%s(%s for i in %s%s)", a.call.Func.Text, text, over, rank)
}

// item resolves the name of a collection, which stands for each of its events in turn.
func (s *scope) item(src *source, n *ast.Name) *network.Expr {
	switch a := s.aggregate; {
	case a == nil:
		s.report(diag.CollectionAsValue, n, "`%s` is a collection of events, which only an aggregate can read", n.Text).
			Helpf("write `count(%s)`, `last(%[1]s).FIELD`, `sum(%[1]s.FIELD)`, `collect(%[1]s.FIELD)` or the like, or go through it with `for e in %[1]s`", n.Text)
	case a.collection != nil && a.collection != src:
		s.report(diag.BadAggregate, n, "this aggregate already runs over `%s`, and cannot run over `%s` too", a.collection.out.Name, n.Text).
			Helpf("give each collection an aggregate of its own")
	default:
		a.collection = src
		if s.depend(reads{now: src.readsNow}, n) {
			return operation(network.OpItem, src.record())
		}
	}
	return nil
}

func (s *scope) aggregateCall(def *aggregate.Definition, n *ast.Call) *network.Expr {
	if s.Index != nil {
		s.useBuiltIn(n.Func, "aggregate", def.Name, def.Name+" takes "+def.Takes, nil)
	}
	if !s.aggregateArity(def, n) {
		return nil
	}
	if def.Ranks {
		return s.ranking(def, n)
	}
	if loops, ok := n.Args[0].(*ast.For); ok {
		return s.aggregateOfLoops(def, n, loops)
	}
	arg, inner := s.overCollection(def, n, s.expr)
	if arg == nil {
		return nil
	}
	if def.OfEvents && arg.Op != network.OpItem {
		return s.endField(def, n, arg, inner.collection)
	}
	arg = aggregated(def, arg)
	e := &network.Expr{Op: network.OpAggregate, Type: def.ResultType(arg.Type), Name: def.Name, Index: inner.collection.index, Args: []*network.Expr{arg}}
	if e.Type == nil {
		d := s.notTaken(def, n.Args[0], arg).
			Helpf("its argument is worked out for each event, as in `sum(w.price * w.qty)` or `any(w.qty > 2)`")
		if inner.bare {
			d.Helpf("name a field, as in `%s(%s.FIELD)`", def.Name, quoted(n.Args[0]))
		} else if arg.Type.Kind == value.List {
			d.Helpf("go through its items, as in `%s`", inner.withFor(n.Args[0]))
		}
		return nil
	}
	if countsCondition(def, arg) {
		s.report(diag.CountsCondition, n.Args[0], "`count` counts every event here, whether this is true or false").
			Helpf("write `sum(if %s then 1 else 0)`, or put the condition in the source's filter", quoted(n.Args[0]))
	}
	return s.completeAggregate(e, n)
}

// overCollection checks an aggregate's argument, which must name a collection.
func (s *scope) overCollection(def *aggregate.Definition, n *ast.Call, check func(ast.Expr) *network.Expr) (*network.Expr, *aggregation) {
	_, bare := ast.Unparen(n.Args[0]).(*ast.Name)
	outer, inner := s.aggregate, &aggregation{call: n, bare: bare}
	s.aggregate = inner
	arg := check(n.Args[0])
	s.aggregate = outer
	if arg != nil && inner.collection == nil {
		s.noCollection(def, inner, arg)
		return nil, nil
	}
	return arg, inner
}

// aggregateOfLoops checks an aggregate whose argument has `for`.
func (s *scope) aggregateOfLoops(def *aggregate.Definition, n *ast.Call, arg *ast.For) *network.Expr {
	loops, yielded := s.loops(arg)
	if def.OfEvents && !picksEnd(def) {
		s.report(diag.BadAggregate, arg, "`%s` takes a collection by itself, and no `for`", def.Name).
			Helpf("write `%s(w)`; the earliest and the latest of some times are their `min` and `max`", def.Name)
		return nil
	}
	if yielded == nil {
		return nil
	}
	if yielded = aggregated(def, yielded); foldType(def, yielded.Type) == nil {
		s.notTaken(def, arg.Value, yielded).
			Helpf("this is worked out for each item, as in `sum(i.qty for i in o.items)` or `any(i.qty > 2 for i in o.items)`")
		return nil
	}
	if countsCondition(def, yielded) {
		s.report(diag.CountsCondition, arg.Value, "`count` counts every item here, whether this is true or false").
			Helpf("write `count(1 for … if %s)`", quoted(arg.Value))
	}
	return s.completeAggregate(s.folded(def, loops, yielded), n)
}

func (c *checker) notTaken(def *aggregate.Definition, node ast.Expr, arg *network.Expr) *diag.Diagnostic {
	return c.report(diag.BadAggregate, node, "`%s` takes %s, but this is %s", def.Name, def.Takes, described(arg.Type))
}

// countsCondition reports whether `count` is given something that is true or false, and never missing.
func countsCondition(def *aggregate.Definition, arg *network.Expr) bool {
	return def.Name == "count" && arg.Op >= network.OpAnd && arg.Op <= network.OpGreaterEqual && arg.Op != network.OpCoalesce
}

func (s *scope) completeAggregate(e *network.Expr, n *ast.Call) *network.Expr {
	if s.bounded(e.Type, n) == nil || e.Name == "percentile" && !s.addRank(e, n.Args[1]) {
		return nil
	}
	return e
}

func (s *scope) aggregateArity(def *aggregate.Definition, n *ast.Call) bool {
	want, example := 1, def.Name+"(w.amount)"
	switch {
	case def.Name == "percentile":
		want, example = 2, "percentile(w.amount, 99)"
	case def.Ranks:
		want, example = 2, def.Name+"(w.amount, 3)"
	case def.Name == "count" || def.OfEvents:
		example = def.Name + "(w)"
	}
	if len(n.Args) == want {
		return true
	}
	d := s.report(diag.BadAggregate, n, "`%s` takes %s, not %d", def.Name, phrase.Count(want, "argument"), len(n.Args)).
		Helpf("for a collection `w`, write `%s`", example)
	if s.Library.Lookup("math."+def.Name) != nil && len(n.Args) == 2 {
		d.Helpf("it runs over a collection; for two values, write `math.%s(%s, %s)`", def.Name, quoted(n.Args[0]), quoted(n.Args[1]))
	}
	return false
}

// overRanking spells the call as it would be written to go through the events of the ranking that is its argument.
func (a *aggregation) overRanking(ranking *network.Expr) string {
	field, rank := "FIELD", ""
	if by := ranking.Args[0]; by.Op == network.OpField && by.Args[0].Op == network.OpItem {
		field = by.Args[0].Type.Fields[by.Index].Name
	}
	if len(a.call.Args) > 1 {
		rank = ", " + quoted(a.call.Args[1])
	}
	return fmt.Sprintf("%s(e.%s for e in %s%s)", a.call.Func.Text, field, quoted(a.call.Args[0]), rank)
}

func (s *scope) noCollection(def *aggregate.Definition, a *aggregation, arg *network.Expr) {
	n := a.call
	d := s.report(diag.BadAggregate, n.Args[0], "`%s` runs over a collection, but this names none", def.Name).
		Helpf("a collection is a source with a window or a repetition, as in `w: Login over sliding(5m)`")
	switch loops, isFor := soleFor(n.Args[0]); {
	case isFor:
		d.Helpf("leave out the brackets: `%s(%s)`", def.Name, quoted(loops))
	case hasItems(arg.Type) && (def.OfEvents || def.Name == "count"):
		d.Helpf("this is %s: `len(…)` counts its items, `[0]` is the first, and `for` goes through them", described(arg.Type))
	case arg.Op == network.OpAggregate && arg.Ranks():
		d.Helpf("this is a list of events: go through them, as in `%s`", a.overRanking(arg))
	case def.Ranks && arg.Op == network.OpRecord && arg.Type.Name == "":
		d.Helpf("to rank the items of a list, write `%s`", a.withFor(n.Args[0]))
	case arg.Type.Kind == value.Map:
		d.Helpf("go through its values, as in `%s(v for k, v in %s)`", def.Name, quoted(n.Args[0]))
	case hasItems(arg.Type):
		d.Helpf("go through its items, as in `%s`", a.withFor(n.Args[0]))
	case s.rule == nil:
		d.Helpf("only a rule has collections; aggregate there, and pass the result on")
	case s.source != nil && s.source.isCollection() && arg.Uses(network.Ops(network.OpThis)):
		d.Helpf("in its own filter a source is the one event being tested; `prev` is the one before, and `where` sees them all")
		if s.source.decl.Repeat != nil {
			d.Helpf("in its own filter a source is the one event being tested; to test all so far with that one, "+
				"write `while` after the repetition, as in `%s+ while %s …`", s.source.decl.Type.Text, quoted(n))
		}
	case arg.Op == network.OpEvent && arg.Type.Optional:
		d.Helpf("this is one event that may be missing: test it with `%s != null`", quoted(n.Args[0]))
	}
}

// endField reads first(w.x) as first(w).x. They differ only if x can be missing, since aggregates skip such values.
func (s *scope) endField(def *aggregate.Definition, n *ast.Call, arg *network.Expr, src *source) *network.Expr {
	t := def.ResultType(src.record())
	if t.Kind == value.Record && arg.Op == network.OpField && arg.Args[0].Op == network.OpItem && !arg.Type.Optional {
		return field(&network.Expr{Op: network.OpAggregate, Type: t, Name: def.Name, Index: src.index, Args: arg.Args}, arg.Index)
	}
	d := s.report(diag.BadAggregate, n.Args[0], "`%s` takes the collection by itself", def.Name).Helpf("write `%s(%s)`", def.Name, src.out.Name)
	if t.Kind == value.Record {
		d.Helpf("it gives an event, whose fields follow a dot: `%s(%s).FIELD`", def.Name, src.out.Name)
	}
	return nil
}

// addRank gives a percentile its second argument.
func (s *scope) addRank(e *network.Expr, node ast.Expr) bool {
	rank, ok := s.constantOf(node, floatType, "the rank of `percentile`")
	if ok && (rank.Float() < 0 || rank.Float() > 100) {
		s.report(diag.BadConstant, node, "a percentile is from 0 to 100").Helpf("the median is `percentile(w.x, 50)`")
		return false
	}
	e.Args = append(e.Args, literal(rank, floatType))
	return ok
}
