package story

import (
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine"
)

// maxReadings is how many values are shown for one condition.
const maxReadings = 6

// falsePart returns the first part of a false conjunction that is false.
func falsePart(e *network.Expr, n engine.Note) *network.Expr {
	for e.Op == network.OpAnd {
		if n.Value(e.Args[0]).Bool() {
			e = e.Args[1]
		} else {
			e = e.Args[0]
		}
	}
	return e
}

// refusal says why a `where` does not hold.
func (l *Listener) refusal(n engine.Note) string {
	where := l.rule.Clauses[n.Clause].Expr
	if part := falsePart(where, n); part != where {
		return "`where` needs `" + l.spell(part) + "`, which is false" + l.readings(part, n)
	}
	return "`where " + l.spell(where) + "` is false" + l.readings(where, n)
}

// lookedInto is the operators whose operands tell more than their results.
var lookedInto = network.Ops(network.OpAnd, network.OpOr, network.OpNot, network.OpIsMissing, network.OpIn, network.OpWiden, network.OpList,
	network.OpEqual, network.OpLess, network.OpLessEqual, network.OpGreater, network.OpGreaterEqual, network.OpWhole, network.OpOrder)

// convertsJSON reports whether e makes a scalar of a json. If that fails, only the json shows why.
func convertsJSON(e *network.Expr) bool {
	return e.Op == network.OpCall && e.Name == e.Type.Kind.String() && len(e.Args) == 1 && e.Args[0].Type.Kind == value.JSON
}

// readings gives the values of what a condition compares or tests, as they are at a note.
func (l *Listener) readings(condition *network.Expr, n engine.Note) string {
	var readings []string
	var visit func(*network.Expr)
	visit = func(e *network.Expr) {
		switch {
		case e.Op == network.OpConst:
		case lookedInto&network.Ops(e.Op) != 0 || convertsJSON(e):
			for _, arg := range e.Args {
				visit(arg)
			}
		default:
			if len(readings) == maxReadings {
				return
			}
			reading := "`" + l.spell(e) + "` is " + shorten(string(value.AppendJSON(nil, n.Value(e), e.Type)))
			if !slices.Contains(readings, reading) {
				readings = append(readings, reading)
			}
		}
	}
	if visit(condition); len(readings) == 0 {
		return ""
	}
	return ": " + strings.Join(readings, ", ")
}
