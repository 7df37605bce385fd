package sieve

import (
	"math"
	"net/netip"
	"slices"
	"sync"

	"cep/compiler/network"
	"cep/internal/cidr"
	"cep/internal/pattern"
	"cep/lang/value"
	"cep/stdlib"
)

// A Reader finds the tests of texts against constants in the expressions of one program.
type Reader struct {
	program  *network.Program
	library  *stdlib.Library
	tests    map[*network.Expr]*test
	subjects map[string]*subject // by signature
	bodies   map[*network.Expr]*network.Expr
	written  int    // the operations in those
	loops    []bool // for each of the program's functions
}

// NewReader returns a reader for a program that runs with the library.
func NewReader(p *network.Program, lib *stdlib.Library) *Reader {
	return &Reader{
		program: p, library: lib, tests: make(map[*network.Expr]*test),
		subjects: make(map[string]*subject), bodies: make(map[*network.Expr]*network.Expr), loops: looping(p.Funcs),
	}
}

// A subject is a text of the event, apart from its letter case.
type subject struct {
	text  *network.Expr
	quiet bool
}

// A test holds only if its subject fits one of some constants.
type test struct {
	subject    *subject
	constants  []string
	form       pattern.Form
	ofNetworks bool // and so it has no form
	work       int

	reading sync.Once // since the searches that share a test are made on any goroutine
	read    []pattern.Pattern
}

var forms = map[string]pattern.Form{
	"strings.contains": pattern.Part, "strings.starts_with": pattern.Prefix, "strings.ends_with": pattern.Suffix,
	"strings.like": pattern.Like, "strings.glob": pattern.Glob, "regex.match": pattern.Regex,
}

// testOf returns the test that e is, or nil.
func (r *Reader) testOf(e *network.Expr) *test {
	if len(e.Args) != 2 {
		return nil
	}
	text, constants := e.Args[0], e.Args[1]
	if e.Op == network.OpEqual && text.Op == network.OpConst {
		text, constants = constants, text
	}
	if text.Type.Kind != value.String || constants.Op != network.OpConst || constants.Value.IsMissing() || constants.Type.Kind == value.Map {
		return nil
	}
	if known := r.tests[e]; known != nil {
		return known
	}
	t := &test{work: patternWork}
	switch form, isPattern := forms[e.Name]; {
	case e.Op == network.OpEqual || e.Op == network.OpIn:
		t.form, t.work = pattern.Whole, equalityWork
	case isPattern && r.calls(e, e.Name):
		t.form = form
	case r.calls(e, "net.in_cidr"):
		t.ofNetworks = true
	default:
		return nil
	}
	for r.calls(text, "strings.lower") || r.calls(text, "strings.upper") { // neither a search nor an address heeds case
		text = text.Args[0]
	}
	t.subject, t.constants = r.subjectOf(text), textsOf(constants.Value)
	r.tests[e] = t
	return t
}

// calls reports whether e calls a standard function, and not one that a host has put in its place.
func (r *Reader) calls(e *network.Expr, name string) bool {
	return e.Op == network.OpCall && e.Name == name && r.library.Lookup(name) == stdlib.Standard().Lookup(name)
}

func (r *Reader) subjectOf(text *network.Expr) *subject {
	signature := text.Signature()
	if r.subjects[signature] == nil {
		r.subjects[signature] = &subject{text, r.quiet(text, nil)}
	}
	return r.subjects[signature]
}

// textsOf returns a string, or those of a list.
func textsOf(constant value.Value) []string {
	items := []value.Value{constant}
	if constant.Kind() == value.List {
		items = constant.Elems()
	}
	texts := make([]string, 0, len(items))
	for _, item := range items {
		if !item.IsMissing() {
			texts = append(texts, item.Str())
		}
	}
	return texts
}

func (t *test) patterns() []pattern.Pattern {
	t.reading.Do(func() {
		for i := 0; !t.ofNetworks && i < len(t.constants); i++ {
			t.read = append(t.read, t.form.Read(t.constants[i]))
		}
	})
	return t.read
}

// networks leaves out a constant that is none, for which the program is refused.
func (t *test) networks() (all []netip.Prefix) {
	for i := 0; t.ofNetworks && i < len(t.constants); i++ {
		if network, err := cidr.Network(t.constants[i]); err == nil {
			all = append(all, network)
		}
	}
	return all
}

// chance guesses what share of all texts a search would take to fit a constant.
func (t *test) chance(constant int) float64 {
	if !t.ofNetworks {
		return t.patterns()[constant].Chance()
	}
	network, _ := cidr.Network(t.constants[constant])
	return math.Ldexp(1, -network.Bits()/2) // addresses crowd into a few networks
}

var quietOps = network.Ops(
	network.OpConst, network.OpThis, network.OpField, network.OpIndex, network.OpWiden, network.OpWhole, network.OpOrder,
	network.OpIf, network.OpAnd, network.OpOr, network.OpNot, network.OpIsMissing, network.OpCoalesce, network.OpIn,
	network.OpEqual, network.OpLess, network.OpLessEqual, network.OpGreater, network.OpGreaterEqual,
)

// quiet reports whether e can neither fault nor divide by zero, but for the subjects that are watched, if any.
func (r *Reader) quiet(e *network.Expr, watched func(*subject) bool) bool {
	e = r.inlined(e)
	if t := r.testOf(e); t != nil {
		return t.subject.quiet || watched != nil && watched(t.subject)
	}
	return (quietOps&network.Ops(e.Op) != 0 || e.Op == network.OpCall && r.neverFails(e)) &&
		!slices.ContainsFunc(e.Args, func(arg *network.Expr) bool { return !r.quiet(arg, watched) })
}

func (r *Reader) neverFails(call *network.Expr) bool {
	function := r.library.Lookup(call.Name)
	if function == nil {
		return false
	}
	types := make([]*value.Type, len(call.Args))
	for i, arg := range call.Args {
		types[i] = arg.Type
	}
	fitting := slices.IndexFunc(function.Signatures, func(s stdlib.Signature) bool { return s.Takes(types) })
	if fitting < 0 {
		return false
	}
	signature := &function.Signatures[fitting]
	for i, param := range signature.Params {
		if param.Prepare != nil && call.Args[i].Op != network.OpConst {
			return false
		}
	}
	return signature.Total()
}
