// Package weight says what a long operand costs inside a `for` or an `each`.
//
// An operator that goes through the whole of an operand costs a step more for each [PerStep] of its weight.
// Otherwise one step could sort a list, and the limit on steps would not bound the time.
// A text weighs its bytes, and a json those of its canonical text. A list, a map or a record weighs what its parts do,
// and [OfPart] more for each.
package weight

import (
	"cep/compiler/network"
	"cep/lang/value"
)

const (
	// PerStep is the weight that costs one step.
	PerStep = 1024
	// OfPart is what each part of a list, a map or a record adds, since a part takes far longer than a byte.
	OfPart = 64
	// ObjectFactor multiplies the steps for a json that is an object, since its members must be sorted.
	ObjectFactor = 16
)

// Counts reports whether an operator goes through the whole of one of its operands.
// A constant does not count, as its size is the author's choice and a list of patterns is prepared only once.
func Counts(e *network.Expr, operand int) bool {
	arg := e.Args[operand]
	kind := arg.Type.Kind
	if arg.Op == network.OpConst || kind.IsScalar() && kind != value.String {
		return false
	}
	switch e.Op {
	case network.OpCall:
		return operand > 0 || !glancesAt(e.Name, kind)
	case network.OpText, network.OpAdd, network.OpList, network.OpRecord, network.OpWhole, network.OpOrder:
		return true
	case network.OpFor: // sorts the members of a json, and yields values that may be hashed or copied
		return operand == 0 && kind == value.JSON && e.Index == 2 || operand == 2 && arg.Op != network.OpFor
	case network.OpEqual:
		return kind != value.String
	case network.OpIn:
		return !e.Args[0].Type.Kind.IsScalar() // scalars are found by an index
	}
	return false
}

// glancesAt reports whether a function of the standard library takes no longer for a long subject than for a short one.
func glancesAt(function string, subject value.Kind) bool {
	switch function {
	case "len":
		return subject != value.String
	case "json.type", "lists.slice", "strings.starts_with", "strings.ends_with":
		return true
	}
	return false
}
