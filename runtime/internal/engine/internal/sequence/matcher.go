package sequence

import (
	"slices"
	"time"

	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/runtime/internal/engine/internal/kept"
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/timer"
)

// A Host is the rule that a Matcher works for.
type Host interface {
	// Fire is called with an attempt's events bound. It reports false if `where` turned the match down.
	Fire(timedOut bool) bool
	// Capped is called when the key has as many attempts as it may.
	Capped()
}

// A Matcher runs a pattern for one shard, on one key's state at a time.
type Matcher struct {
	*Pattern
	Env       *eval.Env
	Host      Host
	IndexFrom int        // the number of attempts from which a key gets a crowd
	Observe   func(Step) // if set, it is told of all that happens to an attempt

	state       *State
	input       Input
	event       *held    // the input, once an attempt has taken it
	bound       *attempt // whose events are in Env; nil before the first step
	spare       keys.Spares[attempt]
	spareEvents keys.Spares[held]
	turn        turn
}

// An Input is an event of one of the types that a sequence names. Its fields are in Env.This, and its time is Env.Now.
type Input struct {
	Serial  int64
	Sources Set   // those whose tests of the event alone it has passed
	Horizon int64 // deadlines before this have gone by
}

// Offer gives an event to a key's attempts.
func (m *Matcher) Offer(s *State, in Input) {
	m.state, m.input, m.event = s, in, nil
	if m.Instant {
		m.matchAtOnce()
		return
	}
	m.expire(in.Horizon)
	if s.crowd != nil {
		m.offerToCrowd()
	} else {
		m.offerToEach()
	}
	if source := m.fit(nil, in.Sources&m.Starts); source >= 0 && !m.usedUp() && m.mayAdd() {
		a := m.newAttempt(ID{Serial: in.Serial})
		a.start = m.Env.Now
		m.take(a, source)
	}
	if s.crowd != nil {
		m.board()
	}
	s.previous = in.Serial
	if m.event != nil {
		m.release(m.event)
	}
	m.tidy()
}

// Wake lets the deadlines up to Env.Now go by.
func (m *Matcher) Wake(s *State) {
	m.state, m.event = s, nil
	m.expire(m.Env.Now + 1)
	m.tidy()
}

func (m *Matcher) matchAtOnce() {
	if source := m.fit(nil, m.input.Sources&m.Starts); source >= 0 {
		m.bind(nil)
		m.Env.Events[source] = m.Env.This
		m.observe(Took, nil, source)
		m.Host.Fire(false)
	}
}

// expire ends the attempts whose deadline is before the horizon. Only those at the clock's present can fire:
// for any that could, the clock has stopped at its deadline.
func (m *Matcher) expire(horizon int64) {
	if m.state.crowd != nil {
		m.expireCrowd(horizon)
		return
	}
	for _, a := range m.state.attempts {
		if !a.ended() && a.deadline < horizon {
			m.runOut(a)
		}
	}
}

func (m *Matcher) runOut(a *attempt) {
	if a.complete() || m.timeout {
		m.fire(a)
	} else {
		m.end(a, RanOut, -1)
	}
}

func (m *Matcher) offerToEach() {
	attempts := m.state.attempts // without the branches that this event makes
	for _, a := range attempts {
		if m.input.Sources&m.guards != 0 && !a.ended() {
			m.guard(a)
		}
	}
	for _, a := range attempts {
		if !a.ended() {
			m.offer(a)
		}
	}
}

func (m *Matcher) guard(a *attempt) {
	if source := m.fit(a, m.input.Sources&m.guardsOf(a)); source >= 0 {
		m.end(a, Guarded, source)
	}
}

func (m *Matcher) usedUp() bool { return m.event != nil && m.event.used }

// offer gives an attempt its turn.
func (m *Matcher) offer(a *attempt) {
	source := m.choose(a)
	switch {
	case source >= 0 && m.sources[source].step.mode == network.Any:
		m.branch(a, source)
	case source >= 0:
		m.take(a, source)
	case a.rides != nil || !m.needsNext(a):
	case a.complete():
		m.fire(a)
	default:
		m.end(a, Broke, -1)
	}
}

// choose returns the source at which an attempt takes the event, or -1. A rider leaves its own step to its run.
func (m *Matcher) choose(a *attempt) int {
	if m.usedUp() {
		return -1
	}
	adjacent := a.last().serial == m.state.previous
	if a.hasMinimum() {
		for _, st := range a.step.ahead {
			if adjacent || st.mode != network.Next {
				if source := m.fit(a, m.input.Sources&st.sources); source >= 0 {
					return source
				}
			}
		}
	}
	if a.rides == nil && (adjacent || a.step.mode != network.Next) {
		return m.fit(a, m.input.Sources&m.free(a))
	}
	return -1
}

// fit returns the first of the sources that the event fits for an attempt, or for a new one, or -1.
func (m *Matcher) fit(a *attempt, sources Set) int {
	for ; sources != 0; sources = sources.Rest() {
		s := &m.sources[sources.First()]
		if a != nil && !s.inGap(a.last(), m.Env.Now) {
			continue
		}
		if len(s.tests) > 0 {
			m.bind(a)
		}
		if kept.Passes(s.tests, m.Env) {
			return sources.First()
		}
	}
	return -1
}

func (s *source) inGap(last *held, now int64) bool {
	return now >= timer.After(last.time, s.gap.Min) && now <= timer.After(last.time, s.gap.Max)
}

func (m *Matcher) branch(a *attempt, source int) {
	if a.spent(m.state.newestUsed) {
		m.end(a, Spent, -1)
		return
	}
	if !m.mayAdd() {
		return
	}
	m.state.branches++
	b := m.newAttempt(ID{a.Serial, m.state.branches})
	b.step, b.count, b.start, b.newest = a.step, a.count, a.start, a.newest
	m.grow(b, a.bytes-b.bytes)
	for i, p := range a.places {
		if b.places[i] = p; p.many != nil {
			b.places[i].many = &collection{slices.Clip(p.many.own), p.many.run, p.many.from, p.many.to}
		}
		for h := range p.own() {
			h.holders++
		}
	}
	if m.Observe != nil {
		m.Observe(Step{Change: Branched, Attempt: b.ID, From: a.ID, Source: source})
	}
	m.take(b, source)
}

// longestQuiet is how long a key may stay at the cap before that is reported again.
const longestQuiet = int64(time.Hour)

// mayAdd reports whether the key may have one more attempt. Only those that can still match count.
func (m *Matcher) mayAdd() bool {
	s := m.state
	if m.cap == 0 || s.live < m.cap {
		return true
	}
	if m.purge(); s.live < m.cap {
		return true
	}
	if !s.capped || m.Env.Now > s.quietUntil {
		s.capped, s.quietUntil = true, timer.After(m.Env.Now, min(m.within, longestQuiet))
		m.Host.Capped()
	}
	return false
}

// take binds the event to a source of an attempt, and fires it if that leaves nothing to wait for.
func (m *Matcher) take(a *attempt, source int) {
	a.alight()
	s, h := &m.sources[source], m.hold(source)
	if a.step != s.step {
		a.step, a.count = s.step, 0
	}
	switch p := &a.places[s.place]; {
	case !s.step.many:
		p.one = h
	case p.many == nil:
		p.many = &collection{own: []*held{h}}
	default:
		p.many.own = append(p.many.own, h)
	}
	a.count++
	h.holders++
	a.newest = h
	m.grow(a, int(h.bytes))
	a.deadline = m.deadline(a)
	m.observe(Took, a, source)
	if m.candidates(a) == 0 && !a.watches() {
		m.fire(a)
		return
	}
	m.state.latest = max(m.state.latest, a.deadline)
	if m.state.crowd != nil {
		m.turn.moved = append(m.turn.moved, a)
	}
}

// fire ends an attempt as a match if it is complete, and else as a timeout.
func (m *Matcher) fire(a *attempt) {
	s := m.state
	if a.spent(s.newestUsed) {
		m.end(a, Spent, -1)
		return
	}
	m.bind(a)
	change := TimedOut
	if a.complete() {
		change = Matched
	}
	m.observe(change, a, -1)
	if m.Host.Fire(change == TimedOut) {
		for i, source := range m.places {
			if m.reuse.Has(source) {
				continue
			}
			for h := range a.places[i].events() {
				h.used, s.newestUsed, s.purged = true, max(s.newestUsed, h.serial), false
			}
		}
	}
	m.remove(a)
}

func (m *Matcher) end(a *attempt, why Change, source int) {
	if m.Observe != nil && a.spent(m.state.newestUsed) {
		why, source = Spent, -1
	}
	m.observe(why, a, source)
	m.remove(a)
}

func (m *Matcher) remove(a *attempt) {
	a.alight()
	if m.state.crowd == nil {
		m.letGo(a)
	}
	clear(a.places)
	a.step, a.newest = nil, nil
	a.version++
	m.grow(a, -a.bytes)
	m.state.live--
}

// purge ends the attempts that hold an event which is used up.
func (m *Matcher) purge() {
	s := m.state
	for i := 0; !s.purged && i < len(s.attempts); i++ {
		if a := s.attempts[i]; !a.ended() && a.spent(s.newestUsed) {
			m.end(a, Spent, -1)
		}
	}
	s.purged = true
}

// tidy puts the state in order for the next event.
func (m *Matcher) tidy() {
	s := m.state
	if s.crowd != nil {
		m.tidyCrowd()
		return
	}
	m.purge()
	live := s.attempts[:0]
	for _, a := range s.attempts {
		if a.ended() {
			m.recycle(a)
			continue
		}
		live = append(live, a)
		for i := len(live) - 1; i > 0 && byAge(a, live[i-1]) < 0; i-- { // a branch goes behind its kin
			live[i], live[i-1] = live[i-1], a
		}
	}
	clear(s.attempts[len(live):])
	if cap(live) > len(s.few) && len(live) <= len(s.few)/2 {
		live = append(s.few[:0], live...)
	}
	s.attempts = live
	if s.live >= m.IndexFrom {
		m.index()
	}
}
