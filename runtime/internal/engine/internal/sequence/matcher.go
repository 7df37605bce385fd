package sequence

import (
	"cep/compiler/eval"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/kept"
	"cep/runtime/internal/engine/internal/row"
	"cep/runtime/internal/engine/internal/timer"
)

// A Host is the rule that a Matcher works for.
type Host interface {
	// Fire is called with an attempt's events bound. It reports false if `where` turned the match down.
	Fire(timedOut bool) bool
	// Capped is called when the key has as many attempts as it may, or else they hold as many copies.
	Capped(byCopies bool)
	// CutShort is called when `within` ends an attempt before its `deadline`.
	CutShort()
}

// A Matcher runs a pattern for one shard, on one key's session at a time.
type Matcher struct {
	Pattern
	Observe func(Step) // if set, it is told of all that happens to an attempt

	env       *eval.Env
	host      Host
	heap      *row.Heap
	indexFrom int   // the number of attempts from which a key gets an index
	branched  int64 // the number of the last branching, under any key
	indexes   row.Numbered[attemptIndex]
	running   row.Numbered[runningTotals]

	key
	input  Input
	usedUp bool    // a match has used the input up
	held   *shape  // of the input, once it is in event
	event  row.Row // the one copy of the input, whose boxes the attempts that take it share
	bound  attempt // whose events are in env

	// On a walk.
	boundIn *chain     // from where those events are seen
	working *condition // that is being worked out
	pending *source    // that its `while` sees the input at
	taker   *source    // that took the input last

	rooms, prevRooms [][]value.Value // for bound events: of each source, and of each shape
	turn             turn
}

// An Input is an event of one of the types that a sequence names. Its fields are in Env.This, and its time is Env.Now.
type Input struct {
	Serial  int64
	Sources Set   // those whose tests of the event alone it has passed
	Horizon int64 // deadlines before this have gone by
}

// NewMatcher returns a matcher that keeps attempts in a heap, and indexes a key's from that many on.
func (p *Pattern) NewMatcher(env *eval.Env, host Host, heap *row.Heap, indexFrom int) *Matcher {
	m := &Matcher{Pattern: *p, env: env, host: host, heap: heap, indexFrom: indexFrom, bound: none, rooms: make([][]value.Value, len(p.sources))}
	for _, s := range p.places {
		m.rooms[s.index] = make([]value.Value, s.shape.fields.Width())
	}
	for _, s := range p.shapes {
		m.prevRooms = append(m.prevRooms, make([]value.Value, s.fields.Width()))
	}
	m.event = row.New(p.largestShape().Size())
	return m
}

// MatchAtOnce gives an event to a pattern that is Instant.
func (m *Matcher) MatchAtOnce(in Input) {
	m.input = in
	s := m.fit(none, in.Sources&m.Starts)
	if s == nil {
		return
	}
	if len(m.places) > 1 { // the other sides of an `or` are missing
		m.bind(none, true)
	}
	m.env.Events[s.index] = m.env.This
	if m.Observe != nil {
		m.observeInstant(s.index)
	}
	m.host.Fire(false)
}

// Offer gives an event to a key's attempts.
func (m *Matcher) Offer(session row.Row, in Input) {
	m.open(session)
	m.input, m.usedUp = in, false
	switch {
	case m.index != nil:
		m.expireByIndex(in.Horizon)
		m.offerByIndex()
	case m.live > 0:
		m.expireEach(in.Horizon)
		m.offerToEach()
	}
	if s := m.fit(none, in.Sources&m.Starts); s != nil && !m.usedUp && m.mayAdd() {
		a := m.add(mark{in.Serial, m.env.Now}, 0)
		if m.walked {
			m.startWalk(a)
		} else {
			m.take(a, s)
		}
	}
	if m.index != nil {
		m.extendRuns()
	}
	if m.countsCopies() {
		m.shed()
	}
	if m.adjacent != 0 {
		*m.previous.In(session) = in.Serial
	}
	if m.held != nil {
		m.heap.Release(m.event, &m.held.Layout)
		m.held = nil
	}
	m.tidy()
}

// Wake lets the deadlines up to Env.Now go by.
func (m *Matcher) Wake(session row.Row) {
	m.open(session)
	m.expireAll(m.env.Now + 1)
	m.tidy()
}

func (m *Matcher) expireAll(horizon int64) {
	if m.index != nil {
		m.expireByIndex(horizon)
	} else {
		m.expireEach(horizon)
	}
}

// expireEach ends the attempts whose deadline is before the horizon. Only those at the clock's present can fire:
// for any that could, the clock has stopped at its deadline.
func (m *Matcher) expireEach(horizon int64) {
	for a := range m.count() {
		if m.due(a) < horizon {
			m.expire(a, horizon)
		} else if m.expiresInOrder() {
			return
		}
	}
}

func (m *Matcher) expire(a attempt, horizon int64) {
	if m.walked {
		m.expireWalk(a, horizon)
	} else {
		m.runOut(a)
	}
}

func (m *Matcher) runOut(a attempt) {
	if m.state(a).complete || m.timeout {
		m.fire(a)
	} else {
		m.end(a, RanOut, -1)
	}
}

func (m *Matcher) offerToEach() {
	count := m.count() // without the branches that this event makes
	if m.input.Sources&m.guards != 0 {
		for a := range count {
			m.guard(a)
		}
	}
	for a := range count {
		if st := m.state(a); m.input.Sources&st.candidates != 0 || st.needsNext || m.walked && !m.ended(a) {
			m.offer(a)
		}
	}
}

// offer gives an attempt its turn.
func (m *Matcher) offer(a attempt) {
	if m.walked {
		m.offerWalk(a)
	} else {
		m.offerPlain(a)
	}
}

func (m *Matcher) guard(a attempt) {
	if m.walked {
		m.guardWalk(a)
	} else if s := m.fit(a, m.input.Sources&m.state(a).guards); s != nil {
		m.end(a, Guarded, s.index)
	}
}

// fit returns the first of the sources that the event fits for an attempt, or for a new one, or nil.
func (m *Matcher) fit(a attempt, sources Set) *source {
	if sources == 0 {
		return nil
	}
	return m.firstFit(a, sources)
}

func (m *Matcher) firstFit(a attempt, sources Set) *source {
	for ; sources != 0; sources = sources.Rest() {
		s := &m.sources[sources.First()]
		if m.hasGaps && a != none && !s.inGap(markOf.In(m.last(a)).time, m.env.Now) {
			continue
		}
		if len(s.tests) == 0 {
			return s
		}
		m.bind(a, false)
		if kept.Passes(s.tests, m.env) {
			return s
		}
	}
	return nil
}

func (s *source) inGap(last, now int64) bool {
	return now >= timer.After(last, s.gap.Min) && now <= timer.After(last, s.gap.Max)
}

// copyOf returns a copy of an attempt, to take the event at `any`, or none if there may be none.
func (m *Matcher) copyOf(a attempt) attempt {
	if m.spent(a) {
		m.end(a, Spent, -1)
		return none
	}
	if !m.mayAdd() {
		return none
	}
	m.branched++
	b := m.add(*m.start(a), m.branched)
	*m.progress(b) = *m.progress(a)
	m.copyEvents(b, a)
	if m.Observe != nil {
		m.Observe(Step{Change: Branched, Attempt: m.id(b), From: m.id(a), Source: -1})
	}
	return b
}

// hold returns the input as a row whose copies share its texts.
func (m *Matcher) hold(s *shape) row.Row {
	if m.held == nil {
		m.fill(m.event, s)
		m.held = s
	}
	return m.event
}

// fill makes a row of the input.
func (m *Matcher) fill(event row.Row, s *shape) {
	*markOf.In(event) = mark{m.input.Serial, m.env.Now}
	m.heap.PutEvent(event, s.fields, m.env.This)
}

// fire ends an attempt as a match if it is complete, and else as a timeout.
func (m *Matcher) fire(a attempt) {
	if m.spent(a) {
		m.end(a, Spent, -1)
		return
	}
	change := TimedOut
	if m.state(a).complete {
		change = Matched
	}
	if m.walked {
		m.prepareToFire(a)
	} else {
		m.bind(a, true)
	}
	m.observe(change, a, -1)
	if m.host.Fire(change == TimedOut) {
		m.use(a)
	}
	m.remove(a)
}

func (m *Matcher) end(a attempt, why Change, source int) {
	if m.Observe != nil && m.spent(a) {
		why, source = Spent, -1
	}
	m.observe(why, a, source)
	m.remove(a)
}
