package network

import (
	"encoding/binary"

	"cep/lang/value"
)

// An Expr is a typed expression. Operands already have the types that their operator needs:
// the checker has made every widening explicit.
type Expr struct {
	Op    Op
	Type  *value.Type
	Args  []*Expr
	Index int
	Name  string
	Value value.Value
}

// Op is what an expression does.
type Op uint8

// The operators. Their numbers are stored in compiled programs, so new ones go last.
const (
	OpConst   Op = iota // Value
	OpThis              // the event that a filter, a computed field or `delete when` looks at
	OpItem              // the event for which the innermost aggregate's argument is worked out
	OpPrev              // the event that the attempt took last, if it has the type at Index in Program.Types
	OpEvent             // the event that the source at Index took
	OpKey               // the key's part at Index
	OpLet               // the value of the clause at Index
	OpParam             // the function's parameter at Index
	OpState             // the state at Index
	OpNow               // the time of firing; in a filter, that of the event being tested
	OpStarted           // the time of the first event
	OpRow               // what the table at Index holds for the key Args

	// OpAggregate is the aggregate Name over the collection of the source at Index. Args[0] is its argument,
	// which is a bare OpItem in count(w), first(w) and window_start(w). Args[1] is the constant float of percentile.
	OpAggregate

	OpCall  // the library function Name, with Args
	OpApply // the program's function at Index, with Args

	OpField  // the field at Index of the record Args[0]
	OpIndex  // Args[0][Args[1]], of a list or a map
	OpList   // a list of Args
	OpRecord // a record of Args
	OpText   // the texts of Args, joined
	OpWiden  // the int Args[0] as a float or a decimal

	OpIf        // Args[1] if Args[0], else Args[2]
	OpAnd       // of two Args
	OpOr        // of two Args
	OpNot       // also for != and `not in`
	OpIsMissing // Args[0] == null
	OpCoalesce  // ??
	OpIn        // Args[0] is in the list, or a key of the map, Args[1]

	OpEqual
	OpLess
	OpLessEqual
	OpGreater
	OpGreaterEqual

	OpAdd
	OpSubtract
	OpMultiply
	OpDivide
	OpRemainder
	OpNegate
)

// Walk calls visit on e and everything in it. A nil expression has nothing.
func (e *Expr) Walk(visit func(*Expr)) {
	if e == nil {
		return
	}
	visit(e)
	for _, arg := range e.Args {
		arg.Walk(visit)
	}
}

// An OpSet is a set of operators.
type OpSet uint64

// Ops returns the set of the given operators.
func Ops(ops ...Op) OpSet {
	var set OpSet
	for _, op := range ops {
		set |= 1 << op
	}
	return set
}

// Uses reports whether any of the operators occurs in e.
func (e *Expr) Uses(set OpSet) bool {
	found := false
	e.Walk(func(node *Expr) { found = found || set&(1<<node.Op) != 0 })
	return found
}

// Context is the operators that read more than the event at hand.
const Context OpSet = 1<<OpPrev | 1<<OpEvent | 1<<OpKey | 1<<OpLet | 1<<OpState |
	1<<OpNow | 1<<OpStarted | 1<<OpRow | 1<<OpAggregate

// OfItemAlone reports whether an aggregate's argument can be worked out once, as each event arrives.
func (e *Expr) OfItemAlone() bool { return !e.Uses(Context | Ops(OpThis)) }

// ReadsArgument reports whether an aggregate looks at values, and not only at which events there are.
func (e *Expr) ReadsArgument() bool {
	switch e.Name {
	case "first", "last", "window_start", "window_end":
		return false
	}
	return e.Name != "count" || e.Args[0].Op != OpItem
}

// PicksEvent reports whether e is first(w) or last(w).
func (e *Expr) PicksEvent() bool {
	return e.Op == OpAggregate && (e.Name == "first" || e.Name == "last")
}

// Signature returns a string that is the same for two expressions of one rule, or two tests of one type of event,
// exactly if they are the same.
func (e *Expr) Signature() string {
	var b []byte
	e.Walk(func(node *Expr) {
		b = binary.AppendVarint(append(b, byte(node.Op), byte(node.Type.Kind)), int64(node.Index))
		b = binary.AppendUvarint(b, uint64(len(node.Args)))
		b = value.Append(append(append(b, node.Name...), 0), node.Value)
		if node.Op == OpRecord {
			b = append(b, node.Type.String()...)
		}
	})
	return string(b)
}
