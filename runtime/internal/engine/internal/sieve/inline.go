package sieve

import (
	"slices"

	"cep/compiler/network"
)

// maxInlined bounds the operations that are written out for one program, since functions that call each other
// multiply them. Further calls are not looked into, which changes no result.
const maxInlined = 1 << 20

// inlined returns e or, for a call of the program's own function, its body with the arguments in place.
// A guard of the body guards the call too, which differs only in being missing if it lacks an argument.
func (r *Reader) inlined(e *network.Expr) *network.Expr {
	if e.Op != network.OpApply || r.loops[e.Index] {
		return e
	}
	if r.bodies[e] == nil {
		r.bodies[e] = e
		if !slices.ContainsFunc(e.Args, func(arg *network.Expr) bool { return !r.quiet(arg, nil) }) {
			if body := r.substitute(r.program.Funcs[e.Index].Body, e.Args); body != nil {
				r.bodies[e] = r.inlined(body)
			}
		}
	}
	return r.bodies[e]
}

// substitute returns a copy of e with the arguments in place of its parameters, or nil beyond the bound.
func (r *Reader) substitute(e *network.Expr, args []*network.Expr) *network.Expr {
	r.written++
	if r.written > maxInlined {
		return nil
	}
	if e.Op == network.OpParam {
		return r.substitute(args[e.Index], nil)
	}
	copied := *e
	copied.Args = make([]*network.Expr, len(e.Args))
	for i, arg := range e.Args {
		copied.Args[i] = r.substitute(arg, args)
		if copied.Args[i] == nil {
			return nil
		}
	}
	return &copied
}

// looping tells which functions have a `for`. All those of one call share an allowance of steps, so they may fault
// together where none would alone. A function calls only those before it.
func looping(funcs []*network.Func) []bool {
	loops := make([]bool, len(funcs))
	for i, f := range funcs {
		f.Body.Walk(func(e *network.Expr) {
			loops[i] = loops[i] || e.Op == network.OpFold || e.Op == network.OpApply && loops[e.Index]
		})
	}
	return loops
}
