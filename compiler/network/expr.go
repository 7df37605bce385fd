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

	// OpRow is what the table at Index holds for the key Args. With no Args, it is the list of a fixed table's rows,
	// in their order and without those that a later row of the same key replaces.
	OpRow

	// OpAggregate is the aggregate Name over the collection of the source at Index. Args[0] is its argument,
	// which is a bare OpItem in count(w), first(w) and window_start(w). Args[1] is the constant float of percentile.
	// For "top" and "bottom" it is a constant int, and the result is a list of at most that many of the events.
	// With the Name "events" and a bare OpItem, it is the list of the events, and is only ever what an OpFor goes through.
	OpAggregate

	OpCall  // the library function Name, with Args
	OpApply // the program's function at Index, with Args

	OpField  // the field at Index of the record Args[0]
	OpIndex  // Args[0][Args[1]], of a list or a map; of a json, its member for a string and its element for an int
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

	// OpFold is the aggregate Name over the values that the OpFor Args[0] yields, less the missing ones.
	// Args[1] is the constant float of percentile. `[… for …]` is "collect", which may not exceed the size of a list.
	// For "top" and "bottom" it is an int, and what is yielded is an OpRecord of a value and the item to give for it.
	// "first" and "last" are those of the values. "first", "any" and "all" stop at the value that settles them.
	//
	// Each item that is visited costs the steps of its OpFor's condition and value, and more for each long text or list
	// that they go through. Beyond MaxSteps there is a fault, and the outermost OpFold, or call of a function that has one,
	// is missing.
	OpFold
	// OpFor goes through Args[0], binding Index variables for Args[1] and Args[2]. For each item of which Args[1] is true
	// it yields Args[2], or all that that yields if it is an OpFor too. Type is that of what it yields.
	//
	// With one variable, the items are those of a list, missing ones too, or of a json: an array's elements, or else
	// the value itself. With two, they are the keys and values of a map or a json object, by ascending key.
	// Whatever is missing has no items. Name is the variables as written, such as "k, v".
	OpFor
	// OpVar is a variable of an OpFor around it. Index is a de Bruijn index, which counts outwards from 0: inside
	// `for i in a for k, v in i`, v is 0, k is 1 and i is 2. So an expression means the same wherever it stands.
	// Name is only for showing it.
	OpVar

	// OpWhole is the int that the json Args[0] is or spells exactly. It is missing for 1.5.
	OpWhole
	// OpOrder is the int -1, 0 or 1 as Args[0] is below, at or above Args[1]. One is a json, and the other an int,
	// a decimal or a json. If both are or spell numbers they are compared exactly, and else if both are JSON strings,
	// as texts. Otherwise it is missing.
	OpOrder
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
func (e *Expr) OfItemAlone() bool { return !e.Uses(Context|Ops(OpThis)) && !e.HasFreeVar() }

// HasFreeVar reports whether e reads a variable of a `for` or an `each` that is outside it.
func (e *Expr) HasFreeVar() bool { return e.readsVarFrom(0) }

func (e *Expr) readsVarFrom(index int) bool {
	for i, arg := range e.Args {
		if e.Op == OpFor && i == 1 {
			index += e.Index
		}
		if arg.readsVarFrom(index) {
			return true
		}
	}
	return e.Op == OpVar && e.Index >= index
}

// ReadsArgument reports whether an aggregate looks at values, and not only at which events there are.
func (e *Expr) ReadsArgument() bool {
	switch e.Name {
	case "first", "last", "window_start", "window_end", "events":
		return false
	}
	return e.Name != "count" || e.Args[0].Op != OpItem
}

// PicksEvent reports whether e is first(w) or last(w).
func (e *Expr) PicksEvent() bool {
	return e.Op == OpAggregate && (e.Name == "first" || e.Name == "last")
}

// ListsEvents reports whether e is the events of a collection, for a `for` to go through.
func (e *Expr) ListsEvents() bool { return e.Op == OpAggregate && e.Name == "events" }

// Ranks reports whether e is `top` or `bottom`.
func (e *Expr) Ranks() bool {
	return (e.Op == OpAggregate || e.Op == OpFold) && (e.Name == "top" || e.Name == "bottom")
}

// Yielded returns the value that an OpFor, or the last of those that follow it, yields.
func (e *Expr) Yielded() *Expr {
	for e.Op == OpFor {
		e = e.Args[2]
	}
	return e
}

// Signature returns a string that is the same for two expressions of one rule, or two tests of one type of event,
// exactly if they are the same.
func (e *Expr) Signature() string {
	var b []byte
	e.Walk(func(node *Expr) {
		b = binary.AppendVarint(append(b, byte(node.Op), byte(node.Type.Kind)), int64(node.Index))
		b = binary.AppendUvarint(b, uint64(len(node.Args)))
		if node.Op != OpFor && node.Op != OpVar {
			b = append(b, node.Name...)
		}
		b = value.Append(append(b, 0), node.Value)
		if node.Op == OpRecord || node.Op == OpVar {
			b = append(b, node.Type.String()...)
		}
	})
	return string(b)
}
