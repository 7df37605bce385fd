package sieve

import (
	"math"
	"slices"

	"cep/compiler/network"
)

// A Node is the tests of an alpha node, in their order.
type Node = []*network.Expr

// A Survey knows how some nodes use texts and constants, and so which guards would serve them best.
type Survey struct {
	*Reader
	nodes    []Node
	subjects []*subject // as they were met
	tests    []*test
	work     map[*subject]int // of all the tests of each
	users    map[constant]int // counted when there is first a choice to make
}

type constant struct {
	subject *subject
	text    string
}

// The work of tests and of a search, in comparisons of two strings. A text with less to spare is not searched.
const (
	equalityWork = 1
	patternWork  = 4
	searchWork   = 32
)

// Survey looks over the nodes that are to be tried for the same events.
func (r *Reader) Survey(nodes []Node) *Survey {
	s := &Survey{Reader: r, nodes: nodes, work: make(map[*subject]int)}
	for _, node := range nodes {
		for _, e := range node {
			s.count(e)
		}
	}
	return s
}

func (s *Survey) count(e *network.Expr) {
	e = s.inlined(e)
	if e.Op == network.OpFold {
		return // its texts are those of its items
	}
	t := s.testOf(e)
	if t == nil {
		for _, arg := range e.Args {
			s.count(arg)
		}
		return
	}
	if s.work[t.subject] == 0 {
		s.subjects = append(s.subjects, t.subject)
	}
	s.work[t.subject] += t.work
	s.tests = append(s.tests, t)
}

// usersOf returns how many tests look for a constant in a subject.
func (s *Survey) usersOf(subject *subject, text string) int {
	if s.users == nil {
		s.users = make(map[constant]int, len(s.tests))
		for _, t := range s.tests {
			for _, text := range t.constants {
				s.users[constant{t.subject, text}]++
			}
		}
	}
	return s.users[constant{subject, text}]
}

func (s *Survey) searches(subject *subject) bool { return s.work[subject] >= searchWork }

// Selective reports whether most nodes have a guard that they share with few others.
func (s *Survey) Selective() bool {
	isCommon := func(t *test) bool {
		return slices.ContainsFunc(t.constants, func(text string) bool {
			users := s.usersOf(t.subject, text)
			return users*users > len(s.nodes)
		})
	}
	singled := 0
	for _, node := range s.nodes {
		if g, ok := s.guardOfAll(node); ok && !slices.ContainsFunc(g, isCommon) {
			singled++
		}
	}
	return 2*singled > len(s.nodes)
}

// A guard of a condition is tests such that, if none of them holds, the condition quietly does not.
type guard []*test

func (s *Survey) guardOf(e *network.Expr) (g guard, ok bool) {
	e = s.inlined(e)
	if t := s.testOf(e); t != nil && s.searches(t.subject) {
		return guard{t}, true
	}
	switch e.Op {
	case network.OpConst:
		return nil, !e.Value.Bool()
	case network.OpAnd:
		return s.guardOfAll(conjuncts(nil, e))
	case network.OpOr, network.OpCoalesce:
		left, leftOK := s.guardOf(e.Args[0])
		if right, rightOK := s.guardOf(e.Args[1]); leftOK && rightOK {
			return append(left, right...), true
		}
	}
	return nil, false
}

func conjuncts(dst []*network.Expr, e *network.Expr) []*network.Expr {
	if e.Op == network.OpAnd {
		return conjuncts(conjuncts(dst, e.Args[0]), e.Args[1])
	}
	return append(dst, e)
}

// guardOfAll returns the guard that is least often met, of conditions that are tried in turn until one fails.
func (s *Survey) guardOfAll(conditions []*network.Expr) (best guard, found bool) {
	var guards []guard
	for i, e := range conditions {
		if i > 0 && !s.quiet(conditions[i-1], s.searches) {
			break
		}
		if g, ok := s.guardOf(e); ok {
			guards = append(guards, g)
		}
	}
	if len(guards) == 1 {
		return guards[0], true
	}
	least := math.Inf(+1)
	for _, g := range guards {
		if chance := s.chance(g); chance < least {
			best, least = g, chance
		}
	}
	return best, guards != nil
}

// chance guesses how often a guard is met. What many rules look for is likely to be common, as "powershell" is.
func (s *Survey) chance(g guard) (sum float64) {
	for _, t := range g {
		for i, text := range t.constants {
			sum += t.chance(i) * float64(s.usersOf(t.subject, text))
		}
	}
	return sum
}
