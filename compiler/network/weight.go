package network

import "cep/lang/value"

// Inside a `for` or an `each`, an operator that goes through the whole of an operand costs a step more for each
// StepWeight of it. Otherwise one step could sort a list, and the limit on steps would not bound the time.
//
// A text weighs its bytes, and a json those of its canonical text. A list, a map or a record weighs its parts,
// and PartWeight for each, since a part takes far longer than a byte. A json that is an object costs
// ObjectFactor times those steps, since its members must be sorted.
const (
	StepWeight   = 1024
	PartWeight   = 64
	ObjectFactor = 16
)

// Weighs reports whether an operator goes through the whole of one of its operands.
// A constant does not count, as its size is the author's choice and a list of patterns is prepared only once.
func (e *Expr) Weighs(operand int) bool {
	arg := e.Args[operand]
	kind := arg.Type.Kind
	if arg.Op == OpConst || kind.IsScalar() && kind != value.String {
		return false
	}
	switch e.Op {
	case OpCall:
		return operand > 0 || !glancesAt(e.Name, kind)
	case OpText, OpAdd, OpList, OpRecord, OpWhole, OpOrder:
		return true
	case OpFor: // sorts the members of a json, and yields values that may be hashed or copied
		return operand == 0 && kind == value.JSON && e.Index == 2 || operand == 2 && arg.Op != OpFor
	case OpEqual:
		return kind != value.String
	case OpIn:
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
