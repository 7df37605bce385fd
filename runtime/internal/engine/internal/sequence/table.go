package sequence

import "cep/compiler/network"

// A state is where an attempt stands, with all that follows from that. The pattern's table has three for each step.
type state struct {
	step       *step
	own        Set     // the sources of its step that can take more. For `and`, less those that are filled
	ahead      []*step // that it can go on to
	candidates Set     // the sources of both
	guards     Set     // those whose events end the attempt
	patience   int64   // how long after its last event the attempt can still take one, or must watch

	hasMinimum bool
	complete   bool // the attempt is a match if nothing more comes
	finished   bool // and there is nothing to wait for
	needsNext  bool // it can go on only by taking the key's very next event
}

// A stateNumber is a place in the table.
type stateNumber uint8

// ended is the state of an attempt that has ended. It waits for nothing.
const ended stateNumber = 0

func (p *Pattern) tabulate() {
	p.states = []state{ended: {}}
	for _, st := range p.steps {
		st.below = p.addState(st, st.sources, false)
		st.enough = p.addState(st, st.sources, true)
		st.full = p.addState(st, 0, true)
	}
}

func (p *Pattern) addState(st *step, own Set, hasMinimum bool) stateNumber {
	s := state{step: st, own: own, candidates: own, guards: p.unless, hasMinimum: hasMinimum, complete: hasMinimum && st.final}
	if hasMinimum {
		s.ahead, s.guards = st.ahead, p.unless|st.no
		for _, later := range st.ahead {
			s.candidates |= later.sources
		}
	}
	if s.complete && st.no != 0 { // only a last `no` keeps it from being a match
		s.patience = p.longestGap(st.no)
	} else {
		s.patience, s.finished, s.needsNext = p.longestGap(s.candidates), s.candidates == 0, s.candidates&^p.adjacent == 0
	}
	p.states = append(p.states, s)
	return stateNumber(len(p.states) - 1)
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
