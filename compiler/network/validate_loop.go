package network

import (
	"slices"

	"cep/lang/value"
)

// fold checks an OpFold, and returns how many steps it takes with one item for each `for`.
func (v *validator) fold(e *Expr, p scope) (steps int) {
	steps = 1 + v.yields(at(e.Args, 0, "the number of operands"), p)
	for _, arg := range e.Args[1:] {
		steps += v.whole(arg, p)
	}
	require(steps <= MaxSteps, "the size of an expression")
	result := foldType(e)
	require(result != nil && Assignable(result, e.Type), "an aggregate's type")
	return steps
}

func foldType(e *Expr) *value.Type {
	if e.Name == "first" || e.Name == "last" {
		takes(e, operand(e, 0))
		return operand(e, 0)
	}
	if e.Ranks() {
		pair := e.Args[0].Yielded()
		require(pair.Op == OpRecord && len(pair.Args) == 2, "what a ranking is given")
		return rankingType(e, pair.Args[0].Type, pair.Args[1].Type)
	}
	return aggregateType(e)
}

// yields checks an OpFor that gives values, and the ones that follow it.
func (v *validator) yields(e *Expr, p scope) (steps int) {
	require(len(e.Args) == 3, "a `for`")
	inner, steps := v.loop(e, p)
	body := e.Args[2]
	if body.Op == OpFor {
		steps += v.yields(body, inner)
	} else {
		steps += v.whole(body, inner)
	}
	fits(body, e.Type)
	return steps
}

func (v *validator) each(a Action, p scope) {
	require(a.Type == -1 && a.State == -1 && a.Fields == nil && a.Value == nil && len(a.Each.Args) == 2, "an `each`")
	inner, _ := v.loop(a.Each, p)
	v.actions(a.Body, inner)
}

// loop checks what an OpFor goes through, and its condition. It returns the scope inside it.
func (v *validator) loop(e *Expr, p scope) (inner scope, steps int) {
	require(e.Op == OpFor, "a `for`")
	over, condition := e.Args[0], e.Args[1]
	if over.ListsEvents() {
		steps = v.events(over, p)
	} else {
		steps = v.whole(over, p)
	}
	inner = p
	inner.vars = slices.Concat(p.vars, variables(over.Type, e.Index))
	steps += 1 + v.whole(condition, inner)
	fits(condition, boolType)
	return inner, steps
}

func (v *validator) events(e *Expr, p scope) (steps int) {
	p.item = v.collection(e, p)
	require(len(e.Args) == 1 && e.Args[0].Op == OpItem && Assignable(value.ListOf(p.item), e.Type), "the events of a collection")
	return 1 + v.whole(e.Args[0], p)
}

// variables returns the types of the one or two variables that go through a value.
func variables(over *value.Type, count int) []*value.Type {
	item := over.Elem
	if over.Kind == value.JSON || over.Kind == value.Missing {
		item = over
	}
	if count == 2 {
		require(item != nil && over.Kind != value.List, "what a `for` goes through")
		return []*value.Type{stringType, item}
	}
	require(count == 1 && item != nil && over.Kind != value.Map, "what a `for` goes through")
	return []*value.Type{item}
}
