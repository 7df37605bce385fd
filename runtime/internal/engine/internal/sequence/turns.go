package sequence

import "cep/runtime/internal/engine/internal/timer"

// These are the turns of an attempt that is walked: its start, the guards, the steps and the clock.

func (m *Matcher) startWalk(a attempt) {
	m.progress(a).state, m.times.In(m.rowOf(a)).asked = m.whole.opening, timer.Never
	w := m.walkOf(a)
	w.takesAny = true
	if result := w.offerTo(m.whole, m.input.Sources); result == took || result >= stalled {
		w.conclude(result)
	} else {
		m.end(a, Unmet, w.culprit) // it fitted only a side whose `while` is false
	}
}

func (m *Matcher) guardWalk(a attempt) {
	w := m.walkOf(a)
	result := w.prune(m.whole, func(c *chain) outcome {
		if s := w.fitIn(c, m.input.Sources&w.at(c).guards); s != nil {
			return w.fail(killed, Guarded, s.index)
		}
		w.changed = w.changed || !w.isAttached() && w.lapsed(c) != 0 // so that no further event draws it for nothing
		return passed
	})
	if w.survives(result) && w.changed {
		w.wait(m.env.Now)
		if m.index != nil {
			m.turn.guarded = append(m.turn.guarded, a)
		}
	}
}

func (m *Matcher) offerWalk(a attempt) {
	sources := m.input.Sources
	if m.usedUp {
		sources = 0
	}
	twin := none
	if sources&m.branching != 0 && m.wouldBranch(a, sources) {
		twin = m.copyOf(a)
		if m.ended(a) {
			return
		}
	}
	w := m.walkOf(a)
	w.conclude(w.offerTo(m.whole, sources))
	if twin != none {
		m.offerToCopy(twin)
	}
}

func (m *Matcher) wouldBranch(a attempt, sources Set) bool {
	w := m.walkOf(a)
	for set := sources & m.branching & w.candidates(m.whole); set != 0; set = set.Rest() {
		if w.fitIn(m.sources[set.First()].chain, SetOf(set.First())) != nil {
			return true
		}
	}
	return false
}

// offerToCopy gives a copy its turn. Unless it takes the event at `any`, it is no other than the original.
func (m *Matcher) offerToCopy(a attempt) {
	if m.ended(a) {
		return
	}
	w := m.walkOf(a)
	w.takesAny = true
	if !m.usedUp && w.offerTo(m.whole, m.input.Sources) == took && m.hasAt(a, m.branching, m.input.Serial) {
		w.conclude(took)
	} else {
		m.end(a, Withdrawn, -1)
	}
}

// survives ends the attempt if its turn has, and reports whether it goes on.
func (w *walk) survives(result outcome) bool {
	switch {
	case w.doomed:
		w.end(w.a, Spent, -1)
	case result >= stalled:
		w.end(w.a, w.cause, w.culprit)
	default:
		return true
	}
	return false
}

// conclude fires the attempt if the event has left it nothing to wait for, and else lets it wait.
func (w *walk) conclude(result outcome) {
	if !w.survives(result) {
		return
	}
	if w.at(w.whole).complete && !w.isAttached() && !w.watchesLastNo() {
		if w.candidates(w.whole) == 0 || result != took && w.needsNext(w.whole) {
			w.fire(w.a)
			return
		}
	}
	if !w.changed {
		return
	}
	if result == took && w.deadlineOf != nil {
		w.ask()
	}
	w.wait(w.env.Now)
	if w.index != nil {
		w.turn.moved = append(w.turn.moved, w.a)
	}
}

// ask works out the `deadline`.
func (w *walk) ask() {
	t := w.times.In(w.row)
	t.asked = timer.Never
	fault, divisions := w.env.Fault, w.env.DivisionsByZero
	if v := w.workOut(w.deadlineOf, lastEvent{}); !v.IsMissing() {
		t.asked = v.Int()
	}
	if (w.env.Fault != fault || w.env.DivisionsByZero != divisions) && w.spent(w.a) { // it had ended, and did not know
		w.env.Fault, w.env.DivisionsByZero = fault, divisions
	}
}

func (w *walk) wait(now int64) {
	w.schedule(now)
	if w.Observe != nil {
		w.note(Step{Change: Waits, Source: -1, Detail: Detail{Awaits: w.candidates(w.whole)}})
	}
}

// expireWalk lets the clock do to an attempt all that is due before the horizon.
func (m *Matcher) expireWalk(a attempt, horizon int64) {
	t := m.times.In(m.rowOf(a))
	for t.due < horizon && t.due < t.deadline {
		w, now := m.walkOf(a), t.due
		result := w.prune(m.whole, func(c *chain) outcome {
			if w.expires(c) && w.endOf(c) <= now {
				return w.fail(stalled, RanOut, -1)
			}
			return passed
		})
		if !w.survives(result) {
			return
		}
		w.wait(now)
	}
	if t.due < horizon {
		if t.asked != timer.Never && t.asked > t.deadline && t.deadline == m.longestWait(a) && !m.spent(a) {
			m.host.CutShort()
		}
		m.runOut(a)
	} else if m.index != nil {
		m.enlist(a)
	}
}

// prepareToFire makes an attempt ready to fire: it has no unfinished round, and expressions see its events.
func (m *Matcher) prepareToFire(a attempt) {
	if m.index != nil {
		m.detach(a)
	}
	w := m.walkOf(a)
	w.trim(m.whole)
	w.bindIn(m.firing, lastEvent{}, true)
}

// note tells the observer, if there is one, of something that has happened on a walk.
func (w *walk) note(s Step) {
	if w.Observe != nil {
		w.Observe(w.describe(w.a, s))
	}
}
