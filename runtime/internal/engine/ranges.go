package engine

import (
	"slices"

	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/sieve"
)

// rangedAlphas is alpha nodes that bound one subject, as an interval tree laid out in a slice:
// sorted by lower bound, with the middle of each subslice as its root, which knows that subtree's highest upper bound.
type rangedAlphas struct {
	subject eval.Func
	ranges  []alphaRange
	// sieve, if it is set, picks the ranges to try in place of the tree. Rules that each look for their own
	// patterns often share a bound, which tells none of them apart.
	sieve *sieve.Sieve
}

// An alphaRange includes its bounds, and lacks one where that is missing. Its node still makes every test,
// which settles what happens at the edges.
type alphaRange struct {
	compiledAlpha
	node               sieve.Node
	low, high, highest value.Value
}

// asBound recognises a subject that is to be above or below a constant.
func asBound(test *network.Expr) (comparison, bool) {
	less := test.Op == network.OpLess || test.Op == network.OpLessEqual
	if !less && test.Op != network.OpGreater && test.Op != network.OpGreaterEqual {
		return comparison{}, false
	}
	side, ok := againstConstant(test)
	if !ok {
		return comparison{}, false
	}
	return comparison{test.Args[side], []value.Value{test.Args[1-side].Value}, less == (side == 0)}, true
}

func newRangedAlphas(group []member, c *indexer) rangedAlphas {
	subject := group[0].subject.Signature()
	ranges := make([]alphaRange, len(group))
	for i, m := range group {
		ranges[i].compiledAlpha, ranges[i].node = c.compile(m.alpha), m.tests
		for _, test := range m.tests {
			switch bound, ok := asBound(test); {
			case !ok || bound.subject.Signature() != subject:
			case bound.upper:
				ranges[i].high = bound.constants[0]
			default:
				ranges[i].low = bound.constants[0]
			}
		}
	}
	slices.SortStableFunc(ranges, func(a, b alphaRange) int { return value.Compare(a.low, b.low) })
	noteHighest(ranges)
	ranged, nodes := rangedAlphas{subject: c.Func(group[0].subject), ranges: ranges}, make([]sieve.Node, len(ranges))
	for i := range ranges {
		nodes[i] = ranges[i].node
	}
	if survey := c.reader.Survey(nodes); survey.Selective() {
		ranged.sieve = survey.Sieve(c.Compiler)
	}
	return ranged
}

func noteHighest(ranges []alphaRange) value.Value {
	middle := len(ranges) / 2
	highest := ranges[middle].high
	for _, half := range [][]alphaRange{ranges[:middle], ranges[middle+1:]} {
		if len(half) == 0 {
			continue
		}
		if high := noteHighest(half); high.IsMissing() || !reaches(highest, high) {
			highest = high
		}
	}
	ranges[middle].highest = highest
	return highest
}

func reaches(high, v value.Value) bool { return high.IsMissing() || value.Compare(v, high) <= 0 }

func (x *rangedAlphas) match(router *Router) {
	switch v := x.subject(&router.env); {
	case v.IsMissing():
	case x.sieve == nil:
		matchRanges(x.ranges, v, router)
	default:
		for _, i := range x.sieve.Candidates(&router.env, &router.sieving) {
			if r := &x.ranges[i]; value.Compare(r.low, v) <= 0 && reaches(r.highest, v) { // just those that the tree would try
				r.match(router)
			}
		}
	}
}

func matchRanges(ranges []alphaRange, v value.Value, router *Router) {
	for len(ranges) > 0 {
		middle := len(ranges) / 2
		r := &ranges[middle]
		if !reaches(r.highest, v) {
			break
		}
		if value.Compare(r.low, v) > 0 {
			ranges = ranges[:middle]
			continue
		}
		matchRanges(ranges[:middle], v, router)
		r.match(router)
		ranges = ranges[middle+1:]
	}
}
