package engine

import (
	"cep/runtime/internal/engine/internal/timer"
)

// A live clock runs on in silence only as far as something is due, so it needs better than the timers, which may be
// stale or too early (clock.go). Here they are checked against their sessions ahead of their time. What is learnt is
// kept: a stale timer goes and an early one is armed again, as they would be once the clock got there.
//
// Due is whatever the clock has to decide: an attempt's deadline, the end of a window or a period, and a test of
// a `when`, as when a row leaves its window. Whether that gives a result is known only by doing it.

// FirstFiring returns when something is first due, if that is before a limit. It changes no result.
func (s *Shard) FirstFiring(before int64) (int64, bool) {
	first := before
	for _, st := range s.stages {
		first = st.firstFiring(first)
	}
	return first, first < before
}

// LastFiring returns the last time before a limit at which something is due, as things stand.
// It counts only the next of each session, and looks at every timer before the limit.
func (s *Shard) LastFiring(before int64) (int64, bool) {
	last := timer.LongAgo
	for _, st := range s.stages {
		for st.waiters > 0 && st.firings.Next() < before {
			st.fillAgendaEarly()
		}
		for t := range st.agenda.Below(before) {
			if t.Due <= last {
				continue
			}
			if due, armed := st.check(t); armed && due < before {
				last = due
			}
		}
	}
	return last, last != timer.LongAgo
}

// firstFiring returns the limit if nothing is due before it.
func (st *stage) firstFiring(before int64) int64 {
	for st.nextDue() < before && st.shard.err == nil {
		if st.firings.Next() < st.agenda.Next() {
			st.fillAgendaEarly()
		} else if len(st.agenda) > 0 && st.isFirstDue() {
			return min(st.agenda.Next(), before)
		}
		st.due = min(st.firings.Next(), st.agenda.Next())
	}
	return before
}

// fillAgendaEarly is fillAgenda for timers that the clock has yet to come near.
func (st *stage) fillAgendaEarly() {
	for t := range st.firings.TakeFirst() {
		if _, armed := st.shard.sets[t.Set].timed(t, true); armed {
			st.schedule(t)
		}
	}
}

// isFirstDue reports whether the first timer on the agenda is right, and otherwise drops or moves it.
func (st *stage) isFirstDue() bool {
	t := st.agenda[0].Item
	due, armed := st.check(t)
	if armed && due == t.Due {
		return true
	}
	st.agenda.Pop()
	if k := st.shard.sets[t.Set]; armed {
		s, _ := k.timed(t, true)
		k.disarm(s)
		k.setTimes(s, due, s.times().expires)
	}
	return false
}

// check returns when the session that a timer is armed for is really due, which is no earlier.
func (st *stage) check(t timer.Timer) (due int64, armed bool) {
	k := st.shard.sets[t.Set]
	s, armed := k.timed(t, true)
	if !armed || k.rule.Every != nil { // whose timer is all that it keeps
		return t.Due, armed
	}
	if s.is(flagSpilled) {
		k.load(s)
		defer st.shard.spillIfFull()
	}
	// The clock has nothing to do to the session before its timer, so it is as it will be just before that.
	r := k.rule
	r.session, r.env.Now = s.Row, t.Due-1
	if r.matcher != nil && !r.pattern.Instant {
		r.matcher.DropOutdated(s.Row)
	}
	due, _ = r.operator.next()
	return max(due, t.Due), true
}
