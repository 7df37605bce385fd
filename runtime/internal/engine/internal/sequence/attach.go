package sequence

import (
	"slices"

	"cep/runtime/internal/engine/internal/kept"
	"cep/runtime/internal/engine/internal/timer"
)

// An indexed key gives an event to its runs in three steps:
//
//  1. findRuns notes the runs that it fits, and changes none of them.
//  2. The attempts have their turns, oldest first. An attached one is drawn only for a later step or a doubtful `while`,
//     and a match may use the event up (withhold).
//  3. extendRuns adds it to the runs that it still fits, and attaches the attempts that have just reached their minimum.

// indexRuns enters in a new index the runs to which any attempt is attached.
func (m *Matcher) indexRuns() {
	x := m.index
	x.open, x.adjacent, x.patiences = nil, nil, nil
	for _, r := range x.all.Objects {
		if r != nil && r.attached > 0 {
			m.listRun(r)
		}
	}
}

func (m *Matcher) listRun(r *run) {
	x := m.index
	if x.open == nil {
		x.open = make(map[string][]*run)
	}
	r.tickets, x.open[r.key] = x.add(), append(x.open[r.key], r)
	r.allowances, r.wakes = nil, timer.Never
	if m.adjacent&r.step.holds != 0 {
		x.adjacent = append(x.adjacent, r)
	}
	m.scheduleRun(r)
}

// scheduleRun sets the time at which to look at a run again, unless an earlier one is set.
func (m *Matcher) scheduleRun(r *run) {
	if last := m.runsOut(r); last < r.wakes {
		r.wakes = last
		m.index.patiences.Push(timer.Entry[*run]{Major: last, Item: r})
	}
}

// expireRuns dissolves the runs that have waited too long for an event.
func (m *Matcher) expireRuns(horizon int64) {
	for x := m.index; x.patiences.Next() < horizon; {
		due := x.patiences.Pop()
		r := due.Item
		if due.Major != r.wakes {
			continue
		}
		r.wakes = timer.Never
		if m.runsOut(r) < horizon {
			m.dissolve(r)
		} else if r.attached > 0 {
			m.scheduleRun(r)
		}
	}
}

// dissolve detaches all of a run's attempts, which then wait by themselves again.
func (m *Matcher) dissolve(r *run) {
	for x := m.index; x.peek(r.tickets) != nil; {
		if t := x.nodes[x.pop(r.tickets)].ticket; m.isStillAttached(t) {
			m.detach(t.attempt)
			if m.walked {
				w := m.walkOf(t.attempt)
				w.schedule(r.lastTime)
			}
			m.enlist(t.attempt)
		}
	}
}

func (m *Matcher) isStillAttached(t ticket) bool {
	return m.index.valid(t) && m.progress(t.attempt).isAttached
}

// enlistAttached notes an attempt with its run. It returns the number among which to file its tickets for later steps.
func (m *Matcher) enlistAttached(t ticket) (among uint32) {
	r := m.runOf(t.attempt)
	m.index.push(r.tickets, m.id(t.attempt), t)
	if r.step.runs.limit != nil {
		own := m.allowance.In(m.rowOf(t.attempt))
		r.allowances = withRoom(r.allowances)
		r.allowances.Push(timer.Entry[ticket]{Major: rank(own.total - own.slack), Item: t})
	}
	if slices.Contains(m.greedy, r.step) {
		return r.number
	}
	return 0
}

// runKey returns that under which the runs of a repetition are open for the event.
func (m *Matcher) runKey(st *step) (key []byte, ok bool) {
	first := st.runs.tracks[0]
	return m.joinKey(first, first.inner)
}

// findRuns finds the runs that the event fits, and dissolves those whose adjacency it breaks.
func (m *Matcher) findRuns() {
	x := m.index
	for sources := m.input.Sources; sources != 0; sources = sources.Rest() {
		st := m.sources[sources.First()].together
		if st == nil || (m.input.Sources&st.holds).First() != sources.First() {
			continue
		}
		key, ok := m.runKey(st)
		runs := x.open[string(key)]
		if !ok || runs == nil {
			continue
		}
		open := slices.DeleteFunc(runs, func(r *run) bool {
			return r.attached == 0 || m.env.Now > timer.After(r.lastTime, m.longestGap(r.awaits()))
		})
		if len(open) < len(runs) {
			x.open[string(key)] = open
		}
		for _, r := range open {
			if s := m.fitRun(r); s != nil && (st.while == nil || m.stillHolds(r)) {
				r.fits, m.turn.fitting = s, append(m.turn.fitting, r)
			}
		}
	}
	m.dissolveUnfit()
	m.gatherGreedy()
}

// fitRun returns the source at which a run would take the event, or nil.
func (m *Matcher) fitRun(r *run) *source {
	last := m.lastOfRun(r)
	m.bindPrev(last.event, last.source.shape, false)
	for sources := m.input.Sources & r.awaits(); sources != 0; sources = sources.Rest() {
		s := &m.sources[sources.First()]
		if s.inGap(r.lastTime, m.env.Now) && kept.Passes(s.rest, m.env) { // the run's key has settled the joins
			return s
		}
	}
	return nil
}

func (m *Matcher) dissolveUnfit() {
	x := m.index
	x.adjacent = slices.DeleteFunc(x.adjacent, func(r *run) bool {
		if r.fits != nil || r.attached > 0 && r.awaits()&m.adjacent == 0 {
			return false
		}
		m.dissolve(r)
		return true
	})
}

// withhold keeps the event, which the given attempt has used up, from the runs that it fits.
//
// Attempts see an event oldest first. Say that 1, 2 and 4 are attached to a run that fits it, and that 3 uses it up.
// Had each been tried in turn, 1 and 2 would have taken it, and would now hold an event that is used up: so they end.
// It would never have been offered to 4: so that stays attached, and the run goes on without the event.
func (m *Matcher) withhold(user ID) {
	x := m.index
	for _, r := range m.turn.fitting {
		for first := x.peek(r.tickets); first != nil && first.compare(user) < 0; first = x.peek(r.tickets) {
			x.pop(r.tickets)
			if m.isStillAttached(first.ticket) {
				m.remove(first.attempt)
			}
		}
		r.fits = nil
	}
	m.turn.fitting = m.turn.fitting[:0]
	m.dissolveUnfit()
}

// extendRuns gives the event to the runs that it fits. Then each attempt that it has changed is attached to a run,
// if it can be, and gets new tickets.
func (m *Matcher) extendRuns() {
	for _, r := range m.turn.fitting {
		if r.holders > 0 {
			m.extend(r)
			m.scheduleRun(r)
		}
		r.fits = nil
	}
	m.turn.fitting = slices.DeleteFunc(m.turn.fitting, func(r *run) bool { return r.holders == 0 })
	for _, a := range m.turn.moved {
		if m.ended(a) {
			continue
		}
		if s := m.attachesAt(a); s != nil {
			m.attach(a, m.runFor(s))
		}
		m.enlist(a)
	}
	m.turn.moved, m.turn.fitting = m.turn.moved[:0], m.turn.fitting[:0]
}

// attachesAt returns the source at which an attempt has just taken the event, if it can be attached there, and else nil.
func (m *Matcher) attachesAt(a attempt) *source {
	st := m.state(a).step
	if st.runs == nil || m.progress(a).state != st.enough || m.progress(a).isAttached {
		return nil
	}
	if st.kind == repeat {
		if w := m.walkOf(a); !w.at(st.sides[0]).complete {
			return nil
		}
	}
	for _, s := range st.runs.tracks {
		if events := m.taken(a, s); events.all > 0 && events.serial(events.all-1) == m.input.Serial {
			return s
		}
	}
	return nil
}

// runFor returns a run that has just ended a round with the event, or taken it at its one source.
func (m *Matcher) runFor(s *source) *run {
	st := s.together
	if i := slices.IndexFunc(m.turn.fitting, func(r *run) bool { return r.step == st && r.phase == 0 }); i >= 0 {
		return m.turn.fitting[i]
	}
	key, _ := m.runKey(st)
	r := m.newRun(st, string(key))
	r.fits, r.phase = s, len(st.runs.phases)-1
	m.extend(r)
	r.fits = nil
	m.listRun(r)
	m.turn.fitting = append(m.turn.fitting, r)
	return r
}
