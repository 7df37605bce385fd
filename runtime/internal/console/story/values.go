package story

import (
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine"
)

// maxValues is how many values are shown for one expression.
const maxValues = 12

var (
	comparisons = network.Ops(network.OpLess, network.OpLessEqual, network.OpGreater, network.OpGreaterEqual)
	// lookedInto is the operators whose operands tell more than their results.
	lookedInto = comparisons | network.Ops(network.OpEqual, network.OpAnd, network.OpOr, network.OpNot, network.OpIsMissing, network.OpIn,
		network.OpWiden, network.OpList, network.OpWhole, network.OpOrder)
	// workedOut is the operators whose results are made of their operands' values.
	workedOut = network.Ops(network.OpAdd, network.OpSubtract, network.OpMultiply, network.OpDivide, network.OpRemainder, network.OpNegate,
		network.OpIf, network.OpCoalesce, network.OpCall, network.OpApply, network.OpText, network.OpRecord)
)

func isOneOf(e *network.Expr, ops network.OpSet) bool { return ops&network.Ops(e.Op) != 0 }

// refusal says why a `where` does not hold.
func (l *Listener) refusal(where *network.Expr, n engine.Note) string {
	part := where
	for part.Op == network.OpAnd {
		if n.Value(part.Args[0]).Bool() {
			part = part.Args[1]
		} else {
			part = part.Args[0]
		}
	}
	if part != where {
		return "`where` needs `" + l.spell(part) + "`, which is false" + l.values(part, n)
	}
	return "`where " + l.spell(where) + "` is false" + l.values(where, n)
}

// tellLet gives the value of a `let`, unless the episode has just given it.
func (l *Listener) tellLet(e *Episode, let network.Clause, n engine.Note) {
	text := "`let " + let.Name + " = " + l.spell(let.Expr) + "` is " + valueText(let.Expr, n) + l.list(inputsOf(let.Expr), n)
	if !slices.ContainsFunc(e.Lines, func(line Line) bool { return line.Time == n.Time && line.Text == text }) {
		e.say(n.Time, "%s", text)
	}
}

// values gives what a condition compares or tests, and then what that was worked out from, as they are at a note.
func (l *Listener) values(condition *network.Expr, n engine.Note) string {
	parts := operandsOf(condition)
	for _, operand := range slices.Clone(parts) {
		parts = append(parts, inputsOf(operand)...)
	}
	return l.list(parts, n)
}

func (l *Listener) list(parts []*network.Expr, n engine.Note) string {
	var values []string
	for i, part := range parts {
		if slices.ContainsFunc(parts[:i], func(earlier *network.Expr) bool { return l.spell(earlier) == l.spell(part) }) {
			continue
		}
		if len(values) == maxValues {
			values = append(values, "…")
			break
		}
		values = append(values, "`"+l.spell(part)+"` is "+valueText(part, n))
	}
	if values == nil {
		return ""
	}
	return ": " + strings.Join(values, ", ")
}

func valueText(e *network.Expr, n engine.Note) string {
	return shown(string(value.AppendJSON(nil, n.Value(e), e.Type)))
}

// operandsOf returns what a condition compares or tests, but for constants.
func operandsOf(e *network.Expr) (operands []*network.Expr) {
	switch {
	case e.Op == network.OpConst:
		return nil
	case !isOneOf(e, lookedInto) && !convertsJSON(e):
		return []*network.Expr{e}
	}
	for _, arg := range e.Args {
		operands = append(operands, operandsOf(arg)...)
	}
	return operands
}

// convertsJSON reports whether e makes a scalar of a json. If that fails, only the json shows why.
func convertsJSON(e *network.Expr) bool {
	return e.Op == network.OpCall && e.Name == e.Type.Kind.String() && len(e.Args) == 1 && e.Args[0].Type.Kind == value.JSON
}

// inputsOf returns what a value comes from: the fields, aggregates, states and `let`s in its arithmetic and its calls,
// and the whole row of a table whose field it takes.
func inputsOf(e *network.Expr) (inputs []*network.Expr) {
	if row := rowOf(e); row != nil && row != e {
		return []*network.Expr{row}
	}
	if !isOneOf(e, lookedInto|workedOut) {
		return nil
	}
	for _, arg := range e.Args {
		switch {
		case arg.Op == network.OpConst:
		case isOneOf(arg, lookedInto|workedOut):
			inputs = append(inputs, inputsOf(arg)...)
		case rowOf(arg) != nil:
			inputs = append(inputs, rowOf(arg))
		default:
			inputs = append(inputs, arg)
		}
	}
	return inputs
}

// rowOf returns the row of a table that e is or takes a part of, or nil.
func rowOf(e *network.Expr) *network.Expr {
	for e.Op == network.OpField || e.Op == network.OpIndex {
		e = e.Args[0]
	}
	if e.Op == network.OpRow && len(e.Args) > 0 {
		return e
	}
	return nil
}
