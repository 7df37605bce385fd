package check

import (
	"slices"

	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/value"
	"cep/stdlib/aggregate"
)

// folded returns an aggregate over what some loops yield.
//
// Where the first loop goes through a collection, the result is an aggregate of that collection if one says the same:
//
//	sum(e.n for e in w if e.ok)              sum(if w.ok then w.n else null)
//	max(i.qty for e in w for i in e.items)   max(max(i.qty for i in w.items))
//
// A window then follows its events as they come and go, where the loop would go through them all at each firing.
func (c *checker) folded(def *aggregate.Definition, loops []*network.Expr, yielded *network.Expr) *network.Expr {
	whole := foldOf(def, loops, yielded)
	first, combined := loops[0], def
	if len(loops) > 1 {
		combined, yielded = combining(def, yielded.Type), foldOf(def, loops[1:], yielded)
	}
	if !first.Args[0].ListsEvents() || combined == nil || def.OfEvents || c.measure(whole).steps > network.MaxSteps {
		return whole
	}
	if condition := first.Args[1]; !condition.Value.Bool() {
		yielded = operation(network.OpIf, yielded.Type.WithOptional(true), condition, yielded, missing(yielded.Type))
	}
	if mixesItems(yielded, 0) {
		return whole
	}
	arg := variableAsItem(yielded)
	if !arg.OfItemAlone() && arg.Uses(network.Ops(network.OpFold)) {
		return whole // loops within a scan multiply, so their work must be counted as one
	}
	return &network.Expr{Op: network.OpAggregate, Type: whole.Type, Name: combined.Name, Index: first.Args[0].Index, Args: []*network.Expr{arg}}
}

func foldOf(def *aggregate.Definition, loops []*network.Expr, yielded *network.Expr) *network.Expr {
	for _, loop := range slices.Backward(loops) {
		whole := *loop
		whole.Type, whole.Args = yielded.Type, []*network.Expr{loop.Args[0], loop.Args[1], yielded}
		yielded = &whole
	}
	return &network.Expr{Op: network.OpFold, Type: foldType(def, yielded.Type), Name: def.Name, Args: []*network.Expr{yielded}}
}

// foldType returns the type of an aggregate over the values of a `for`, or nil if it takes no such values.
func foldType(def *aggregate.Definition, arg *value.Type) *value.Type {
	if picksEnd(def) {
		return arg.WithOptional(true)
	}
	return def.ResultType(arg)
}

func picksEnd(def *aggregate.Definition) bool { return def.Name == "first" || def.Name == "last" }

// through returns the loop `for item in over`.
func through(over *network.Expr) []*network.Expr {
	return []*network.Expr{{Op: network.OpFor, Index: 1, Name: "item", Args: []*network.Expr{over, always()}}}
}

// itemOf returns the variable of the loop that [through] makes.
func itemOf(over *network.Expr) *network.Expr {
	t := optionalJSON
	if over.Type.Elem != nil {
		t = over.Type.Elem
	}
	return &network.Expr{Op: network.OpVar, Type: t, Name: "item"}
}

// combining returns the aggregate that makes def's result for all values from its results for groups of them, or nil.
func combining(def *aggregate.Definition, arg *value.Type) *aggregate.Definition {
	switch def.Name {
	case "min", "max", "any", "all":
		return def
	case "count":
		return aggregate.Lookup("sum")
	case "sum":
		if arg.Kind != value.Float { // which would be rounded for each group
			return def
		}
	}
	return nil
}

// mixesItems reports whether an OpItem cannot stand for the variable at index: e reads the event of an aggregate
// around it, or reads the variable inside an aggregate of its own.
func mixesItems(e *network.Expr, index int) bool {
	if e.Op == network.OpAggregate {
		found := false
		rewrite(e, index, func(leaf *network.Expr, index int) *network.Expr {
			found = found || leaf.Op == network.OpVar && leaf.Index == index
			return leaf
		})
		return found
	}
	for i, arg := range e.Args {
		if mixesItems(arg, index+boundFor(e, i)) {
			return true
		}
	}
	return e.Op == network.OpItem
}

// variableAsItem takes away the innermost variable around e, for which an OpItem then stands.
func variableAsItem(e *network.Expr) *network.Expr {
	return rewrite(e, 0, func(leaf *network.Expr, bound int) *network.Expr {
		switch {
		case leaf.Op != network.OpVar || leaf.Index < bound:
			return leaf
		case leaf.Index == bound:
			return operation(network.OpItem, leaf.Type)
		}
		return moved(leaf, -1)
	})
}

// shifted returns e as it must be written inside loops that bind so many more variables.
// The variables that it reads from outside are then that much further away: see [network.OpVar].
func (c *checker) shifted(e *network.Expr, variables int, at ast.Node) *network.Expr {
	if variables == 0 {
		return e
	}
	if steps := c.measure(e).steps; !c.spend(steps, at) || steps > network.MaxSteps {
		return e // it is part of an expression that will be refused
	}
	return rewrite(e, 0, func(leaf *network.Expr, bound int) *network.Expr {
		if leaf.Op == network.OpVar && leaf.Index >= bound {
			return moved(leaf, variables)
		}
		return leaf
	})
}

func moved(variable *network.Expr, by int) *network.Expr {
	copied := *variable
	copied.Index += by
	return &copied
}

// rewrite returns a copy of e with its leaves replaced. It adds to bound the variables of the loops around each.
func rewrite(e *network.Expr, bound int, replace func(leaf *network.Expr, bound int) *network.Expr) *network.Expr {
	if len(e.Args) == 0 {
		return replace(e, bound)
	}
	copied := *e
	copied.Args = make([]*network.Expr, len(e.Args))
	for i, arg := range e.Args {
		copied.Args[i] = rewrite(arg, bound+boundFor(e, i), replace)
	}
	return &copied
}

// boundFor returns how many variables e binds for one of its arguments.
func boundFor(e *network.Expr, arg int) int {
	if e.Op == network.OpFor && arg > 0 {
		return e.Index
	}
	return 0
}
