// Package stdlib is the functions that programs may call, and the means to add more.
//
// A [Function] holds all that is known of it: signatures, code, documentation and examples.
// The checker picks a signature with [Function.Resolve], the evaluator calls it, and the reference page is
// generated from the rest.
//
// Functions are pure, since a replay must give the same results. They never see a missing argument:
// such a call is missing without running.
package stdlib

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"cep/lang/value"
)

// MaxSize is the most bytes that a string, list or record may take if an expression builds it.
// No message that Pulsar accepts by default is as large, and a value that doubles at each step stops soon.
const MaxSize = 8 << 20

var (
	// ErrTooLarge is returned in place of a value beyond [MaxSize].
	ErrTooLarge = errors.New("overflow: the result is larger than 8 MiB")
	// ErrDivisionByZero makes a call missing. Unlike other errors it is only counted, not reported.
	ErrDivisionByZero = errors.New("division by zero")
)

// A Function is what a name means in a call.
type Function struct {
	Name       string // with its module, as in "strings.lower"
	Doc        string
	Signatures []Signature // of several that fit equally well, the first is taken
	Examples   []Example
	// Intervals says that a program passes two events where the signatures begin with four times:
	// the start and end of each.
	Intervals bool
}

// An Example is an expression, and its value as JSON.
type Example struct{ Expr, Result string }

// A Call holds the arguments of one call. They are borrowed: the result may share their contents,
// but nothing else may keep them.
type Call struct {
	Args     []value.Value
	Types    []*value.Type
	Prepared []any // for each parameter with a Prepare, what that returned
}

// A Library is a set of functions. It never changes, so goroutines may share it.
type Library struct{ functions map[string]*Function }

var standard = sync.OnceValue(func() *Library {
	return new(Library).With(slices.Concat(
		coreFunctions(), stringFunctions(), regexFunctions(), mathFunctions(), timeFunctions(),
		netFunctions(), geoFunctions(), hashFunctions(), decodeFunctions(), intervalFunctions(), listFunctions(),
	)...)
})

// Standard returns the functions that every program has.
func Standard() *Library { return standard() }

// With returns a library that has more functions. Each replaces any earlier one of its name.
func (l *Library) With(extra ...Function) *Library {
	functions := make(map[string]*Function, len(l.functions)+len(extra))
	maps.Copy(functions, l.functions)
	for _, f := range extra {
		functions[f.Name] = &f
	}
	return &Library{functions}
}

// Lookup returns the function of that name, or nil.
func (l *Library) Lookup(name string) *Function { return l.functions[name] }

// Names returns the names of all functions, sorted.
func (l *Library) Names() []string { return slices.Sorted(maps.Keys(l.functions)) }
