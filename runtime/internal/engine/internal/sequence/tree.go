package sequence

import (
	"slices"

	"cep/compiler/eval"
	"cep/compiler/network"
)

// A pattern is a tree of chains and steps. `on A then (B then C)+ then (D then E) or F` is
//
//	chain ─ A ─ repeat ───────── either
//	            └ chain ─ B ─ C  ├ chain ─ D ─ E
//	                             └ chain ─ F

// A chain is steps that follow each other: the whole sequence, the round of a repeated group, or a side of `and` or `or`.
type chain struct {
	steps   []*step
	parent  *step       // nil for the whole sequence
	rounds  []*chain    // that it lies in, outermost first, and itself if it is one
	holds   Set         // the sources that take events, at any depth
	opening stateNumber // in which it has taken nothing yet
	chainPlace
}

func (c *chain) isRound() bool { return c.parent != nil && c.parent.kind == repeat }

// A step is where an attempt takes events, counting them, or counting the rounds of a group.
type step struct {
	kind      stepKind
	mode      network.Mode
	sources   Set // its own; a group has none
	all, many bool
	min, max  int // for `and` in a plain pattern, the number of sources
	no        Set // the sources of each `no` and `next no` that follows it
	follow
	// Its states: below the minimum, with the minimum and room for more, and full or closed.
	below, enough, full stateNumber

	number       int // among those that the rule has as written
	chain        *chain
	sides        []*chain
	firsts       Set // the sources at which it can begin
	holds        Set // those that take events, at any depth
	while, until *condition
	runs         *runSpec // if attempts can take its events together
}

type stepKind uint8

const (
	atoms  stepKind = iota // it has sources
	repeat                 // it has one side, its round
	either
	both
)

// A follow is what may come after some point of a chain.
type follow struct {
	ahead []*step // farthest first
	final bool    // nothing need come
}

// A builder makes a pattern's tree.
type builder struct {
	*Pattern
	*eval.Compiler
	written []*network.Step
}

func (b builder) chain(steps []network.Step, parent *step) *chain {
	c := &chain{parent: parent}
	if parent != nil {
		c.rounds = parent.chain.rounds
	}
	if c.isRound() {
		c.rounds = append(slices.Clip(c.rounds), c)
	}
	b.chains = append(b.chains, c)
	for i := range steps {
		st := b.step(&steps[i], c)
		c.steps, c.holds = append(c.steps, st), c.holds|st.holds
	}
	after := follow{final: true}
	for _, st := range slices.Backward(c.steps) {
		st.follow = after
		if st.min == 0 {
			after.ahead = append(slices.Clip(after.ahead), st)
		} else {
			after = follow{ahead: []*step{st}}
		}
	}
	return c
}

func (b builder) step(s *network.Step, c *chain) *step {
	st := &step{mode: s.Mode, many: s.Many, min: s.Min, max: s.Max, no: SetOf(s.No...) | SetOf(s.NotNext...), chain: c}
	st.number = slices.Index(b.written, s)
	b.steps = append(b.steps, st)
	if sides := b.sidesOf(s); sides != nil {
		b.group(st, sides, s.All)
	} else {
		b.atoms(st, s)
	}
	b.guards, b.adjacent = b.guards|st.no, b.adjacent|SetOf(s.NotNext...)
	for set := st.no; set != 0; set = set.Rest() {
		b.sources[set.First()].chain = c
	}
	st.while, st.until = b.condition(s.While, c, true), b.condition(s.Until, c, true)
	if c.parent == nil && b.plan.Sources[st.holds.First()].Together {
		b.shareRuns(st, s)
	}
	return st
}

// sidesOf returns those of a group. In a pattern that is walked, each source of an `and` is a side too.
func (b builder) sidesOf(s *network.Step) [][]network.Step {
	sides := s.Sides
	for i := 0; s.All && b.walked && i < len(s.Sources); i++ {
		sides = append(sides, []network.Step{{Mode: s.Mode, Sources: s.Sources[i : i+1], Min: 1, Max: 1}})
	}
	return sides
}

func (b builder) group(st *step, sides [][]network.Step, all bool) {
	switch {
	case len(sides) == 1:
		st.kind = repeat
	case all:
		st.kind = both
	default:
		st.kind = either
	}
	for _, steps := range sides {
		side := b.chain(steps, st)
		st.sides, st.firsts, st.holds = append(st.sides, side), st.firsts|side.steps[0].firsts, st.holds|side.holds
	}
}

func (b builder) atoms(st *step, s *network.Step) {
	st.sources = SetOf(s.Sources...)
	st.firsts, st.holds = st.sources, st.sources
	if s.All {
		st.all, st.min, st.max = true, len(s.Sources), len(s.Sources)
	}
	if st.mode == network.Next {
		b.adjacent |= st.sources
	}
	if st.mode == network.Any {
		b.branching |= st.sources
	}
	for _, index := range s.Sources {
		place := &b.sources[index]
		place.step, place.chain, place.listed = st, st.chain, st.many || len(st.chain.rounds) > 0
		b.places = append(b.places, place)
	}
}
