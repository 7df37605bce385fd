package engine

import (
	"slices"

	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/kept"
	"cep/runtime/internal/engine/internal/sieve"
)

// An alpha is an alpha node, with the tests that are still to be made of it.
type alpha struct {
	tests  []*network.Expr
	inputs []int32
}

// An alphaIndex finds the alpha nodes that an event passes without trying them all.
//
// Nodes that compare the same subject with constants are told apart by one lookup: in a hash table for equalities,
// which leads to an index of what else they test, or in an interval tree for ranges. The others are tried in turn,
// but for those that a sieve rules out by their patterns.
type alphaIndex struct {
	plain  []compiledAlpha
	sieve  *sieve.Sieve // of those, or nil
	hashed []hashedAlphas
	ranged []rangedAlphas
}

type compiledAlpha struct {
	gate   gate
	tests  []eval.Test // those after the gate
	inputs []int32
}

type hashedAlphas struct {
	subject eval.Func
	strings map[string]*alphaIndex
	numbers map[int64]*alphaIndex
}

const (
	minIndexed    = 4 // fewer nodes are quicker to try than to look up
	maxIndexDepth = 4 // bounds the copies that lists of constants make
)

// An indexer makes the alpha indexes of one program.
type indexer struct {
	*eval.Compiler
	reader   *sieve.Reader
	compiled map[*network.Expr]eval.Test // since a list of constants puts a node in several indexes
}

func newIndexer(p *Program, c *eval.Compiler) *indexer {
	return &indexer{c, sieve.NewReader(p.Net.Program, p.library), make(map[*network.Expr]eval.Test)}
}

func (c *indexer) index(alphas []alpha, depth int) *alphaIndex {
	index := new(alphaIndex)
	if len(alphas) >= minIndexed && depth < maxIndexDepth {
		var groups [][]member
		groups, alphas = groupBySubject(alphas, asEquality)
		for _, group := range groups {
			index.hashed = append(index.hashed, newHashedAlphas(group, c, depth))
		}
		groups, alphas = groupBySubject(alphas, asBound)
		for _, group := range groups {
			index.ranged = append(index.ranged, newRangedAlphas(group, c))
		}
	}
	nodes := make([]sieve.Node, len(alphas))
	for i, a := range alphas {
		index.plain, nodes[i] = append(index.plain, c.compile(a)), a.tests
	}
	index.sieve = c.reader.Survey(nodes).Sieve(c.Compiler)
	return index
}

func (c *indexer) compile(a alpha) compiledAlpha {
	gate, rest := newGate(a.tests)
	tests := make([]eval.Test, len(rest))
	for i, e := range rest {
		if c.compiled[e] == nil {
			c.compiled[e] = c.Test(e)
		}
		tests[i] = c.compiled[e]
	}
	return compiledAlpha{gate, tests, a.inputs}
}

func compileTests(exprs []*network.Expr, c *eval.Compiler) []eval.Test {
	tests := make([]eval.Test, len(exprs))
	for i, e := range exprs {
		tests[i] = c.Test(e)
	}
	return tests
}

// A comparison is a test of a subject against constants.
type comparison struct {
	subject   *network.Expr
	constants []value.Value
	upper     bool // of a bound: the subject is to be below it
}

// A member is an alpha node with the one of its tests by which it is indexed.
type member struct {
	alpha
	comparison
	test int
}

// groupBySubject puts each node with the others that test its most telling subject, the one that is compared with
// the most different constants. It returns the groups that are large enough, and the nodes that are left.
func groupBySubject(alphas []alpha, as func(*network.Expr) (comparison, bool)) (groups [][]member, left []alpha) {
	type candidate struct {
		member
		subject string
	}
	candidates := make([][]candidate, len(alphas))
	users, variety, seen := make(map[string]int), make(map[string]int), make(map[string]bool)
	for i, a := range alphas {
		for j, test := range a.tests {
			if cmp, ok := as(test); ok {
				subject := cmp.subject.Signature()
				candidates[i] = append(candidates[i], candidate{member{a, cmp, j}, subject})
				users[subject]++
				if signature := test.Signature(); !seen[signature] {
					seen[signature] = true
					variety[subject]++
				}
			}
		}
	}
	places := make(map[string]int)
	for i, options := range candidates {
		options = slices.DeleteFunc(options, func(c candidate) bool { return users[c.subject] < minIndexed })
		if len(options) == 0 {
			left = append(left, alphas[i])
			continue
		}
		best := slices.MaxFunc(options, func(a, b candidate) int { return variety[a.subject] - variety[b.subject] })
		if _, ok := places[best.subject]; !ok {
			places[best.subject], groups = len(groups), append(groups, nil)
		}
		groups[places[best.subject]] = append(groups[places[best.subject]], best.member)
	}
	return groups, left
}

// againstConstant returns the side of a binary test that is not a constant, if the other is one.
func againstConstant(test *network.Expr) (side int, ok bool) {
	side = slices.IndexFunc(test.Args, func(e *network.Expr) bool { return e.Op != network.OpConst })
	return side, side >= 0 && test.Args[1-side].Op == network.OpConst && !test.Args[1-side].Value.IsMissing()
}

// asEquality recognises `subject == constant` and `subject in [constants]`, for kinds that are equal only if their bits are.
func asEquality(test *network.Expr) (comparison, bool) {
	if test.Op != network.OpEqual && test.Op != network.OpIn {
		return comparison{}, false
	}
	side, ok := againstConstant(test)
	if !ok {
		return comparison{}, false
	}
	subject, constant := test.Args[side], test.Args[1-side].Value
	hashable := subject.Type.Kind.IsScalar() && subject.Type.Kind != value.Decimal
	if test.Op == network.OpEqual {
		return comparison{subject: subject, constants: []value.Value{constant}}, hashable
	}
	if side != 0 || constant.Kind() != value.List {
		return comparison{}, false
	}
	constants := slices.DeleteFunc(slices.Clone(constant.Elems()), value.Value.IsMissing)
	slices.SortFunc(constants, value.Compare)
	return comparison{subject: subject, constants: slices.CompactFunc(constants, value.Equal)}, hashable
}

func newHashedAlphas(group []member, c *indexer, depth int) hashedAlphas {
	strings, numbers := make(map[string][]alpha), make(map[int64][]alpha)
	for _, m := range group {
		rest := alpha{slices.Delete(slices.Clone(m.tests), m.test, m.test+1), m.inputs}
		if len(m.constants) > 1 {
			depth = max(depth, maxIndexDepth-2) // lists within lists would multiply
		}
		for _, constant := range m.constants {
			if constant.Kind() == value.String {
				strings[constant.Str()] = append(strings[constant.Str()], rest)
			} else {
				numbers[constant.Int()] = append(numbers[constant.Int()], rest)
			}
		}
	}
	return hashedAlphas{c.Func(group[0].subject), indexEach(strings, c, depth+1), indexEach(numbers, c, depth+1)}
}

func indexEach[K comparable](groups map[K][]alpha, c *indexer, depth int) map[K]*alphaIndex {
	indexes := make(map[K]*alphaIndex, len(groups))
	for key, alphas := range groups {
		indexes[key] = c.index(alphas, depth)
	}
	return indexes
}

// match gives the router a hit for each input behind the nodes that its event passes.
func (x *alphaIndex) match(r *Router) {
	if x.sieve == nil {
		for i := range x.plain {
			if a := &x.plain[i]; a.gate.admits(r.fields) {
				a.matchRest(r)
			}
		}
	} else {
		for _, i := range x.sieve.Candidates(&r.env, &r.sieving) {
			x.plain[i].match(r)
		}
	}
	for i := range x.hashed {
		if next := x.hashed[i].find(&r.env); next != nil {
			next.match(r)
		}
	}
	for i := range x.ranged {
		x.ranged[i].match(r)
	}
}

// find returns the index of the nodes whose constant equals the subject, or nil.
func (h *hashedAlphas) find(env *eval.Env) *alphaIndex {
	switch v := h.subject(env); v.Kind() {
	case value.Missing:
		return nil
	case value.String:
		return h.strings[v.Str()]
	default:
		return h.numbers[v.Int()]
	}
}

func (a *compiledAlpha) match(r *Router) {
	if a.gate.admits(r.fields) {
		a.matchRest(r)
	}
}

// matchRest is match for an event that the gate has admitted.
func (a *compiledAlpha) matchRest(r *Router) {
	if kept.Passes(a.tests, &r.env) {
		for _, input := range a.inputs {
			r.hits = append(r.hits, Hit{input: input})
		}
	}
}
