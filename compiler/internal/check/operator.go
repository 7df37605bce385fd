package check

import (
	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
)

var binaryOps = map[ast.Op]network.Op{
	ast.And: network.OpAnd, ast.Or: network.OpOr, ast.Coalesce: network.OpCoalesce,
	ast.Eq: network.OpEqual, ast.Ne: network.OpEqual, ast.In: network.OpIn, ast.NotIn: network.OpIn,
	ast.Lt: network.OpLess, ast.Le: network.OpLessEqual, ast.Gt: network.OpGreater, ast.Ge: network.OpGreaterEqual,
	ast.Add: network.OpAdd, ast.Sub: network.OpSubtract, ast.Mul: network.OpMultiply,
	ast.Div: network.OpDivide, ast.Rem: network.OpRemainder,
}

func not(e *network.Expr) *network.Expr {
	if e == nil {
		return nil
	}
	return operation(network.OpNot, boolType, e)
}

func (s *scope) unary(n *ast.Unary) *network.Expr {
	if n.Op == ast.Not {
		return not(s.condition(n.X, "`not`"))
	}
	if number, ok := n.X.(*ast.Number); ok {
		return s.number(number, "-") // the least int has no positive twin
	}
	x := s.numeric(s.expr(n.X))
	switch {
	case x == nil || x.Type.Kind == value.Missing:
		return x
	case x.Type.Kind.IsNumber() || x.Type.Kind == value.Duration:
		return operation(network.OpNegate, x.Type, x)
	}
	s.report(diag.BadOperands, n, "%s has no negative", described(x.Type)).
		Helpf("`-` is for numbers and durations; the opposite of a condition is `not`")
	return nil
}

func (s *scope) binary(n *ast.Binary) *network.Expr {
	op := binaryOps[n.Op]
	if n.Op == ast.Ne || n.Op == ast.NotIn {
		return not(s.operator(op, n))
	}
	return s.operator(op, n)
}

func (s *scope) operator(op network.Op, n *ast.Binary) *network.Expr {
	if t, name := s.tableNamed(n.Y); t != nil && op == network.OpIn {
		if row := s.row(t, name, n.X); row != nil {
			return not(operation(network.OpIsMissing, boolType, row))
		}
		return nil
	}
	var x, y *network.Expr
	logical := op == network.OpAnd || op == network.OpOr
	if logical {
		what := "`" + string(n.Op) + "`"
		x, y = s.condition(n.X, what), s.condition(n.Y, what)
	} else {
		x, y = s.expr(n.X), s.expr(n.Y)
	}
	switch {
	case x == nil || y == nil:
		return nil
	case logical:
		return operation(op, boolType, x, y)
	case op == network.OpCoalesce:
		return s.coalesce(n, x, y)
	case op == network.OpIn:
		return s.membership(n, x, s.recordAsMap(y))
	case op >= network.OpEqual && op <= network.OpGreaterEqual:
		return s.comparison(op, n, x, y)
	}
	return s.arithmetic(op, n, x, y)
}

func (s *scope) coalesce(n *ast.Binary, x, y *network.Expr) *network.Expr {
	a, b, t := s.unify(x, y)
	if t == nil {
		s.report(diag.TypeMismatch, n.Y, "%s cannot stand in for %s", described(y.Type), described(x.Type)).
			Helpf("%s", cure(y.Type, x.Type, n.Y, "both sides of `??` must have one type"))
		return nil
	}
	return operation(network.OpCoalesce, t.WithOptional(a.Type.Optional && b.Type.Optional), a, b)
}

func (s *scope) comparison(op network.Op, n *ast.Binary, x, y *network.Expr) *network.Expr {
	if op == network.OpEqual && isNull(y) {
		return operation(network.OpIsMissing, boolType, x)
	}
	if op == network.OpEqual && isNull(x) {
		return operation(network.OpIsMissing, boolType, y)
	}
	if isJSON(x) || isJSON(y) {
		if exact := s.jsonComparison(op, x, y); exact != nil {
			return exact
		}
	}
	a, b, t := s.unify(x, y)
	switch {
	case t == nil:
		s.report(diag.BadOperands, n.OpSpan, "cannot compare %s with %s", described(x.Type), described(y.Type)).
			Helpf("%s", cure(y.Type, x.Type, n.Y, "both sides must have one type"))
	case t.Kind == value.Missing:
		return literal(value.OfBool(false), boolType)
	case op != network.OpEqual && !t.Kind.IsScalar():
		s.report(diag.BadOperands, n.OpSpan, "%s has no order", described(t)).Helpf("compare a field, an item or the `len`")
	default:
		return operation(op, boolType, a, b)
	}
	return nil
}

func isNull(e *network.Expr) bool { return e.Op == network.OpConst && e.Type.Kind == value.Missing }

func (s *scope) membership(n *ast.Binary, x, y *network.Expr) *network.Expr {
	switch y.Type.Kind {
	case value.JSON:
		return s.inJSON(n, x, y)
	case value.Map:
		if x = s.assign(x, stringType, n.X, "a key of a map"); x != nil {
			return operation(network.OpIn, boolType, x, y)
		}
	case value.List:
		switch elem := y.Type.Elem; {
		case elem.Kind == value.JSON && !isJSON(x):
			return s.inJSON(n, x, y)
		case isJSON(x) && convertsTo(elem.Kind):
			x = s.assignExactly(x, elem, n.X, "`in`")
		}
		if t := common(x.Type, y.Type.Elem); t != nil {
			if item, list := s.convert(x, t), s.convert(y, value.ListOf(t)); item != nil && list != nil {
				return operation(network.OpIn, boolType, item, list)
			}
		}
		if x.Type.Kind.IsNumber() && y.Type.Elem.Kind == value.Int {
			return amongInts(x, y)
		}
		s.report(diag.BadOperands, n.OpSpan, "cannot look for %s in %s", described(x.Type), described(y.Type)).
			Helpf("%s", cure(x.Type, y.Type.Elem, n.X, "it must have the type of the items"))
	default:
		d := s.report(diag.BadOperands, n.Y, "`in` needs a list, a map, a json or a table, but this is %s", described(y.Type)).
			Helpf("a list is written as `[a, b]`")
		if _, parenthesised := n.Y.(*ast.Paren); y.Type.Kind == value.String && !parenthesised {
			d.Helpf("to search a text, write `strings.contains(%s, %s)`", quoted(n.Y), quoted(n.X))
		}
	}
	return nil
}

// amongInts looks for a float or a decimal in a list of ints that is not written out, and so cannot be widened.
func amongInts(x, list *network.Expr) *network.Expr {
	whole := &network.Expr{Op: network.OpCall, Type: intType.WithOptional(true), Name: "int", Args: []*network.Expr{x}}
	isWhole := operation(network.OpEqual, boolType, operation(network.OpWiden, x.Type.WithOptional(true), whole), x)
	return operation(network.OpAnd, boolType, isWhole, operation(network.OpIn, boolType, whole, list))
}

func (s *scope) arithmetic(op network.Op, n *ast.Binary, x, y *network.Expr) *network.Expr {
	var a, b *network.Expr
	switch left, right := x.Type.Kind, y.Type.Kind; {
	case left == value.Missing || right == value.Missing:
		return missing(nullType)
	case left.IsNumber() && right.IsNumber(), isJSON(x) && convertsTo(right), isJSON(y) && convertsTo(left):
		a, b, _ = s.unify(x, y)
	default:
		a, b = s.numeric(x), s.numeric(y)
	}
	if a != nil && b != nil {
		if kind, ok := eval.Arithmetic(op, a.Type.Kind, b.Type.Kind); ok {
			divides := op == network.OpDivide || op == network.OpRemainder
			return operation(op, scalarTypes[kind.String()].WithOptional(a.Type.Optional || b.Type.Optional || divides), a, b)
		}
	}
	s.report(diag.BadOperands, n.OpSpan, "`%s` does not work on %s and %s", n.Op, described(x.Type), described(y.Type)).
		Helpf("%s", arithmeticCure(n, x.Type, y.Type))
	return nil
}

func arithmeticCure(n *ast.Binary, x, y *value.Type) string {
	either := func(k value.Kind) bool { return x.Kind == k || y.Kind == k }
	switch {
	case either(value.JSON) && (either(value.Time) || either(value.Duration)):
		return "a json is a number here, which has no unit: multiply, as in `x * 1s`, or read it with `time.parse`"
	case either(value.String) && n.Op == ast.Add:
		return "to join them into a text, write `\"${a}${b}\"`; to add them, convert with `int(…)` or `float(…)`"
	case x.Kind.IsNumber() && y.Kind.IsNumber():
		return mixedNumbers
	case (either(value.Time) || either(value.Duration)) && (x.Kind.IsNumber() || y.Kind.IsNumber()):
		return "a number has no unit: write `5s`, or multiply, as in `n * 1s`"
	case either(value.Time):
		return "time minus time is a duration, and a duration adds to a time"
	}
	return "arithmetic is for numbers, times and durations"
}
