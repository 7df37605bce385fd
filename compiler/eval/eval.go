// Package eval turns typed expressions into closures.
//
// Each node becomes a closure that was chosen for its operand types, so nothing is looked up or switched on
// while events flow, and work on scalars allocates nothing. A condition becomes a [Test], which returns a plain
// bool. The commonest shapes, such as a field of the event compared with a constant, are fused into one closure.
//
// Closures hold no state and may be shared by goroutines. All that changes is in the [Env].
//
// No evaluation fails. What has no value is missing, and the cause, if a user should hear of it, is left in the Env.
// A result may borrow from the values that it was made of, but never from the Env itself.
package eval

import (
	"errors"

	"cep/compiler/network"
	"cep/lang/value"
	"cep/stdlib"
)

// A Func computes an expression.
type Func func(*Env) value.Value

// A Test computes a condition. A missing one is false.
type Test func(*Env) bool

// An Env is what expressions read, and where they leave their complaints. It serves one goroutine.
type Env struct {
	This, Item, Prev  value.Value
	PrevType          int
	Events, Lets, Key []value.Value
	Now, Started      int64
	Host              Host

	DivisionsByZero int64
	Fault           string // the first overflow or the like, in words; the caller clears it
	Steps           int64  // the work that `for` has done so far

	vars      []value.Value // of the loops in progress, the innermost last
	gathering gathering     // of the innermost OpFold
	meter     meter
	memos     map[*network.Expr]*memo // while there are vars

	stack    []value.Value // the arguments of the calls in progress
	frame    int           // where those of the innermost declared function begin
	tableKey []byte
	call     stdlib.Call
	prepared preparedCache
}

// A Host keeps what outlives an evaluation. Its methods may evaluate other expressions in the same Env.
type Host interface {
	// Aggregate returns the aggregate to which [Compiler.Aggregate] gave the number n.
	Aggregate(n int) value.Value
	// State returns a state variable.
	State(index int) value.Value
	// Row returns a live table's row. The key has no missing part, and is good only during the call.
	Row(table int, key []value.Value) value.Value
}

var missing value.Value

// fail notes why an operation has no result, and returns the missing value that stands for it.
func (env *Env) fail(operation string, err error) value.Value {
	switch {
	case errors.Is(err, stdlib.ErrDivisionByZero):
		env.DivisionsByZero++
	case env.Fault == "":
		env.Fault = err.Error() + ", in `" + operation + "`"
	}
	return missing
}

// push evaluates arguments onto the stack, and returns where they begin.
func (env *Env) push(args []Func) int {
	base := len(env.stack)
	for _, arg := range args {
		v := arg(env) // may itself grow the stack
		env.stack = append(env.stack, v)
	}
	return base
}

func anyMissing(values []value.Value) bool {
	for _, v := range values {
		if v.IsMissing() {
			return true
		}
	}
	return false
}
