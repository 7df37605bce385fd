package sequence

import "cep/compiler/network"

// offerPlain gives an attempt of a plain pattern its turn.
func (m *Matcher) offerPlain(a attempt) {
	st := m.state(a)
	switch s := m.choose(a, st); {
	case s != nil && s.step.mode == network.Any:
		if twin := m.copyOf(a); twin != none {
			m.take(twin, s)
		}
	case s != nil:
		m.take(a, s)
	case !st.needsNext || m.progress(a).isAttached:
		return // it waits on. If it is attached and needs the next event, its run sees to that
	case st.complete:
		m.fire(a)
	default:
		m.end(a, Broke, -1)
	}
}

// choose returns the source at which an attempt takes the event, or nil. One that is attached leaves its own step to its run.
func (m *Matcher) choose(a attempt, st *state) *source {
	if m.usedUp {
		return nil
	}
	sources := m.input.Sources
	if sources&m.adjacent != 0 && markOf.In(m.last(a)).serial != *m.previous.In(m.session) {
		sources &^= m.adjacent
	}
	for _, later := range st.ahead {
		if s := m.fit(a, sources&later.sources); s != nil {
			return s
		}
	}
	if m.progress(a).isAttached {
		return nil
	}
	return m.fit(a, sources&m.free(a, st))
}

// take binds the event to a source of an attempt, and fires it if that leaves nothing to wait for.
func (m *Matcher) take(a attempt, s *source) {
	if m.index != nil {
		m.detach(a)
	}
	if s.shape.plain {
		m.fill(m.roomAt(a, s), s.shape)
	} else {
		m.put(a, s, m.hold(s.shape))
	}
	p := m.progress(a)
	if m.states[p.state].step != s.step {
		p.count = 0
	}
	p.count++
	p.state, p.source = s.step.stateAt(int(p.count)), uint8(s.index)
	m.observe(Took, a, s.index)
	switch {
	case m.states[p.state].finished:
		m.fire(a)
	case m.index != nil:
		m.turn.moved = append(m.turn.moved, a)
	}
}
