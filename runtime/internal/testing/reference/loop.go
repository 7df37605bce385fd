package reference

import (
	"iter"
	"slices"

	"cep/compiler/network"
	"cep/internal/weight"
	"cep/lang/value"
)

// turns yields a scope for each item that a `for` or an `each` goes through, with its variables bound.
func (in scope) turns(loop *network.Expr) iter.Seq[scope] {
	over := in.operand(loop, 0)
	if over.Kind() == value.JSON && loop.Index == 1 {
		over = value.OfList(itemsOf(over))
	} else if over.Kind() == value.JSON {
		over = membersOf(over)
	}
	return func(yield func(scope) bool) {
		outer := in.vars
		for variables := range slices.Chunk(over.Elems(), loop.Index) {
			in.vars = slices.Concat(outer, variables)
			if !yield(in) {
				return
			}
		}
	}
}

// fold works out an aggregate over a `for`, or the list that one makes.
func (in scope) fold(e *network.Expr) value.Value {
	var values []value.Value
	in.yield(e.Args[0], func(v value.Value) bool {
		values = append(values, v)
		settled := e.Name == "first" || e.Name == "any" && v.Bool() || e.Name == "all" && !v.Bool()
		return !settled
	})
	return in.summarise(e, values)
}

// yield passes on the values that are not missing, and reports whether it came to their end.
func (in scope) yield(loop *network.Expr, take func(value.Value) bool) bool {
	condition, body := loop.Args[1], loop.Args[2]
	cost := in.world.steps(body)
	if body.Op == network.OpFor {
		cost = 1 + in.world.steps(body.Args[0])
	}
	if condition.Op != network.OpConst {
		cost += in.world.steps(condition)
	}
	for turn := range in.turns(loop) {
		*in.work += cost
		switch {
		case *in.work > network.MaxSteps:
			return false
		case !turn.eval(condition).Bool():
		case body.Op == network.OpFor:
			if !turn.yield(body, take) {
				return false
			}
		default:
			if v := turn.operand(loop, 2); !v.IsMissing() && !take(v) {
				return false
			}
		}
	}
	return true
}

// steps returns the size of an expression with its functions written out.
func (w *world) steps(e *network.Expr) (steps int) {
	e.Walk(func(node *network.Expr) {
		steps++
		if node.Op == network.OpApply {
			steps += w.steps(w.Funcs[node.Index].Body)
		}
	})
	return steps
}

// operand evaluates one, and in a loop counts the steps for its weight.
func (in scope) operand(e *network.Expr, i int) value.Value {
	v := in.eval(e.Args[i])
	if in.work != nil && len(in.vars) > in.varsOutside && weight.Counts(e, i) {
		steps := weigh(v) / weight.PerStep
		if v.Kind() == value.JSON && typeOf(v) == "object" {
			steps *= weight.ObjectFactor
		}
		*in.work += steps
	}
	return v
}

func weigh(v value.Value) (total int) {
	switch v.Kind() {
	case value.String:
		return len(v.Str())
	case value.JSON:
		return len(value.AppendJSON(nil, v, value.Of(value.JSON)))
	case value.List, value.Map, value.Record:
		for _, part := range v.Elems() {
			total += weight.OfPart + weigh(part)
		}
	}
	return total
}

// metered evaluates an outermost `for` or call of a function, which is missing if its loops take too many steps.
func (in scope) metered(evaluate func(scope) value.Value) value.Value {
	if in.work != nil {
		return evaluate(in)
	}
	in.work = new(int)
	if v := evaluate(in); *in.work <= network.MaxSteps {
		return v
	}
	in.witness.tell(overflow)
	return missing
}

// rowsOf returns a fixed table's rows, less those that later ones replace.
func (w *world) rowsOf(index int) value.Value {
	table := w.Tables[index]
	keyOf := func(row value.Value) value.Value {
		key, _ := (&Event{Fields: row.Elems()}).pick(table.Key)
		key, _ = rowKey(table, key)
		return value.OfList(key)
	}
	var rows []value.Value
	for _, row := range table.Rows {
		rows = append(slices.DeleteFunc(rows, func(earlier value.Value) bool { return same(keyOf(earlier), keyOf(row)) }), row)
	}
	return value.OfList(rows)
}
