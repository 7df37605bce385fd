package sequence

import (
	"slices"

	"cep/compiler/network"
)

// A state is where an attempt stands in a chain, with all that follows from that. The table has three for each step.
type state struct {
	step       *step
	own        Set     // the sources of its step that can take more. For `and`, less those that are filled
	ahead      []*step // that it can go on to
	claims     []*step // those, and its own unless that can take no more, in the order of their claims on an event
	guards     Set     // the sources whose events end the chain
	hasMinimum bool
	complete   bool // the chain has all that it needs

	// In a plain pattern, these follow too.
	candidates Set   // the sources of the steps that have a claim
	patience   int64 // how long after its last event the attempt can still take one, or must watch
	finished   bool  // it is complete, and there is nothing to wait for
	needsNext  bool  // it can go on only by taking the key's very next event
}

// A stateNumber is a place in the table.
type stateNumber uint16

// ended is the state of an attempt that has ended, and of a chain that is not under way. It waits for nothing.
const ended stateNumber = 0

func (p *Pattern) tabulate() {
	p.states = []state{ended: {}}
	for _, st := range p.steps {
		st.below = p.addState(st, false, true)
		st.enough = p.addState(st, true, true)
		st.full = p.addState(st, true, false)
	}
	for _, c := range p.chains {
		c.opening, p.states = stateNumber(len(p.states)), append(p.states, state{claims: c.steps[:1]})
	}
}

func (p *Pattern) addState(st *step, hasMinimum, hasRoom bool) stateNumber {
	s := state{step: st, hasMinimum: hasMinimum, complete: hasMinimum && st.final}
	if hasRoom {
		s.own, s.candidates = st.sources, st.sources
	}
	if st.chain == p.whole {
		s.guards = p.unless
	}
	if hasMinimum {
		s.ahead, s.guards = st.ahead, s.guards|st.no
		for _, later := range st.ahead {
			s.candidates |= later.sources
		}
	}
	s.claims = slices.Clone(s.ahead)
	if hasRoom || st.kind == repeat { // the last round may not be over
		s.claims = append(s.claims, st)
	}
	greedyFirst(s.claims)
	if s.complete && st.no != 0 { // only a last `no` keeps it from being a match
		s.patience = p.longestGap(st.no)
	} else {
		s.patience, s.finished, s.needsNext = p.longestGap(s.candidates), s.candidates == 0, s.candidates&^p.adjacent == 0
	}
	p.states = append(p.states, s)
	return stateNumber(len(p.states) - 1)
}

// greedyFirst moves the steps with `while` to the front of some that are farthest first, and there the nearest leads.
func greedyFirst(steps []*step) {
	for i, st := range steps {
		if st.while != nil {
			copy(steps[1:], steps[:i])
			steps[0] = st
		}
	}
}

func (p *Pattern) longestGap(sources Set) (longest int64) {
	for ; sources != 0; sources = sources.Rest() {
		longest = max(longest, p.sources[sources.First()].gap.Max)
	}
	return longest
}

// stateAt returns the state of an attempt that has taken so many events at the step.
func (st *step) stateAt(count int) stateNumber {
	switch {
	case count < st.min:
		return st.below
	case st.max == network.Unlimited || count < st.max:
		return st.enough
	}
	return st.full
}
