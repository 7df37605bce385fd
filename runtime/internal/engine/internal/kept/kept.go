// Package kept cuts events down to what a rule needs of them later: some fields, and the values that it joins on.
package kept

import (
	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/value"
)

// Reads is the fields that some expressions read of an event. A kept event is made anew for each use, so a test
// of its id should not pay for its list of items. The zero Reads has none.
type Reads struct {
	whole  bool
	fields map[int]bool
}

// Has reports whether a field is read.
func (r *Reads) Has(field int) bool { return r.whole || r.fields[field] }

// Add adds what an expression, which may be nil, reads of the nodes that stand for the event.
func (r *Reads) Add(e *network.Expr, isEvent func(*network.Expr) bool) {
	if e == nil {
		return
	}
	args := e.Args
	switch {
	case isEvent(e):
		r.whole = true
	case e.Op == network.OpField && isEvent(args[0]):
		if r.fields == nil {
			r.fields = make(map[int]bool)
		}
		r.fields[e.Index], args = true, args[0].Args
	case e.Op == network.OpIsMissing && isEvent(args[0]):
		args = args[0].Args
	}
	for _, arg := range args {
		r.Add(arg, isEvent)
	}
}

// AppendJoin appends the bytes by which one side of some equalities is hashed.
// It reports false if a part is missing, since then the equalities cannot hold.
func AppendJoin(dst []byte, parts []eval.Func, env *eval.Env) ([]byte, bool) {
	for _, part := range parts {
		v := part(env)
		if v.IsMissing() {
			return dst, false
		}
		dst = value.Append(dst, v)
	}
	return dst, true
}

// Passes reports whether all the tests hold.
func Passes(tests []eval.Test, env *eval.Env) bool {
	for _, test := range tests {
		if !test(env) {
			return false
		}
	}
	return true
}
