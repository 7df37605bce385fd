package plan

import (
	"slices"
	"strconv"

	"cep/compiler/network"
)

var (
	this = network.Ops(network.OpThis)
	// Names that a rule binds as it goes.
	bindings = network.Ops(network.OpPrev, network.OpEvent, network.OpLet, network.OpAggregate)
	// What may change while an attempt waits, and so cannot be hashed for it.
	changing = network.Context &^ network.Ops(network.OpEvent, network.OpKey)
)

// alphaSet gives sources with the same tests the same alpha node.
type alphaSet struct {
	net   *network.Network
	known map[string]int
}

func (s *alphaSet) share(typ int, tests []*network.Expr) int {
	signatures := make([]string, len(tests))
	for i, test := range tests {
		signatures[i] = test.Signature()
	}
	slices.Sort(signatures)
	key := append(strconv.AppendInt(nil, int64(typ), 10), ':')
	for _, signature := range signatures {
		key = append(key, signature...)
	}
	index, ok := s.known[string(key)]
	if !ok {
		index = len(s.net.Alphas)
		s.known[string(key)] = index
		s.net.Alphas = append(s.net.Alphas, &network.Alpha{Type: typ, Tests: tests})
	}
	return index
}

func conjuncts(dst []*network.Expr, e *network.Expr) []*network.Expr {
	switch {
	case e == nil:
		return dst
	case e.Op == network.OpAnd:
		return conjuncts(conjuncts(dst, e.Args[0]), e.Args[1])
	}
	return append(dst, e)
}

// splitFilter sorts the parts of a filter by when they can be tested. In a step that follows `a: Payment`:
//
//	amount > 500             the event alone      Alpha: once, for all rules
//	country in watched       a table or the key   Entry: once for this rule, as the event arrives
//	merchant == a.merchant   an equality          Joins: attempts are hashed on it
//	amount > 2 * a.amount    anything else        Rest: for each attempt
func splitFilter(source *network.Source, isTrigger bool, alphas *alphaSet) network.SourcePlan {
	// An attempt's firing may set a state before the next attempt's turn. A window is read later than it is filled.
	deferred := bindings | network.Ops(network.OpState)
	if source.Window != nil {
		deferred = bindings
		if !isTrigger && source.Window.Kind != network.Last {
			deferred |= network.Ops(network.OpNow)
		}
		if source.Shared { // it is filled for all keys at once
			deferred |= network.Ops(network.OpKey, network.OpState)
		}
	}
	var sp network.SourcePlan
	var tests []*network.Expr
	for _, part := range conjuncts(nil, source.Filter) {
		switch {
		case !part.Uses(network.Context):
			tests = append(tests, part)
		case !part.Uses(deferred):
			sp.Entry = append(sp.Entry, part)
		default:
			if join, ok := asJoin(part); ok && (source.Window != nil || !join.Outer.Uses(changing)) {
				sp.Joins = append(sp.Joins, join)
			} else {
				sp.Rest = append(sp.Rest, part)
			}
		}
	}
	sp.Alpha = alphas.share(source.Type, tests)
	return sp
}

// asJoin takes apart an equality of which one side reads only the event being tested, and the other does not read it.
func asJoin(test *network.Expr) (network.Join, bool) {
	if test.Op == network.OpEqual {
		for side, inner := range test.Args {
			if outer := test.Args[1-side]; inner.Uses(this) && !inner.Uses(network.Context) && !outer.Uses(this) {
				return network.Join{Inner: inner, Outer: outer}, true
			}
		}
	}
	return network.Join{}, false
}
