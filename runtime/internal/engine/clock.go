package engine

import (
	"slices"
	"strings"

	"cep/runtime/internal/engine/internal/timer"
)

// A session has one timer: for when the clock may next make its rule fire, or else for its expiry.
// It is only ever moved earlier. One that turns out to be too early is armed again, which spares most events
// any work on timers. One that has been moved stays where it was, and finds no session that is due at its time.

// A clock is the timers of one stage.
type clock struct {
	firings  timer.Wheel
	agenda   timer.Heap[timer.Timer] // the firings that are near, by their time and then their rule's turn
	due      int64                   // no firing is earlier
	expiries timer.Wheel
	waiters  int // how many sessions wait for a firing

	taken []timer.Timer
	woken []session
}

// setTimes notes until when a session matters, and moves its timer if need be.
func (k *sessions) setTimes(s session, due, expires int64) {
	t := s.times()
	t.expires = expires
	*s.flags |= flagRecent
	switch {
	case s.is(flagWaits):
		if due < t.due {
			k.arm(s, due)
		}
	case due != timer.Never:
		*s.flags |= flagWaits
		k.waiting++
		k.stage.waiters++
		k.arm(s, due)
	case expires < t.due:
		k.arm(s, expires)
	}
}

func (k *sessions) arm(s session, due int64) {
	st, t := k.stage, timer.Timer{Due: due, Set: k.number, Hash: s.Hash}
	s.times().due = due
	switch {
	case !s.is(flagWaits):
		st.expiries.Push(t)
		return
	case due == st.cause.time:
		st.schedule(t)
	default:
		st.firings.Push(t)
	}
	st.due = min(st.due, due)
}

func (k *sessions) disarm(s session) {
	if s.is(flagWaits) {
		*s.flags &^= flagWaits
		k.waiting--
		k.stage.waiters--
	}
	s.times().due = timer.Never
}

// timed returns a session that a timer is still armed for, as one that waits for a firing or as one that does not.
func (k *sessions) timed(t timer.Timer, waits bool) (session, bool) {
	for block := range k.Matching(t.Hash) {
		if s := k.at(t.Hash, block); s.times().due == t.Due && s.is(flagWaits) == waits {
			return s, true
		}
	}
	return session{}, false
}

func (st *stage) schedule(t timer.Timer) {
	st.agenda.Push(timer.Entry[timer.Timer]{Major: t.Due, Minor: int64(st.shard.sets[t.Set].rule.plan.ClockRank), Item: t})
}

// take returns the next timers of a wheel that are due before a limit and may find a session, and fetches those.
func (st *stage) take(wheel *timer.Wheel, limit int64) []timer.Timer {
	sets := st.shard.sets
	st.taken = wheel.Take(st.taken, limit)
	for _, t := range st.taken {
		sets[t.Set].Prefetch(t.Hash)
	}
	return slices.DeleteFunc(st.taken, func(t timer.Timer) bool { return sets[t.Set].fetchSession(t.Hash) == 0 })
}

// advance fires the timers that are due before a time, and at that time those of the rules whose turn is before rank.
func (st *stage) advance(time int64, rank int) {
	limit := timer.Entry[timer.Timer]{Major: time, Minor: int64(rank)}
	for st.shard.err == nil {
		if next := st.firings.Next(); next <= min(time, st.agenda.Next()) && next != timer.Never {
			st.fillAgenda(max(time, st.until))
		} else if len(st.agenda) > 0 && st.agenda[0].Before(&limit) {
			st.wakeNext()
		} else {
			break
		}
	}
	st.due = min(st.firings.Next(), st.agenda.Next())
}

// fillAgenda moves some of the firings that are due up to a time onto the agenda. Most have been moved or have lost
// their session by then, and those are dropped here, many at a time.
func (st *stage) fillAgenda(time int64) {
	for _, t := range st.take(&st.firings, timer.After(time, 1)) {
		k := st.shard.sets[t.Set]
		if s, armed := k.timed(t, true); armed {
			k.rule.fetchParts(s.Row)
			st.schedule(t)
		}
	}
}

// wakeNext wakes the sessions of the first rule on the agenda that are due at its time, by ascending key.
func (st *stage) wakeNext() {
	first, woken := st.agenda[0].Item, st.woken[:0]
	k := st.shard.sets[first.Set]
	for len(st.agenda) > 0 && st.agenda[0].Major == first.Due && st.agenda[0].Item.Set == first.Set {
		if s, armed := k.timed(st.agenda.Pop().Item, true); armed {
			k.disarm(s)
			woken = append(woken, s)
		}
	}
	slices.SortFunc(woken, func(a, b session) int { return strings.Compare(a.key(), b.key()) })
	for _, s := range woken {
		k.rule.wake(s, first.Due)
		st.shard.spillIfFull()
	}
	clear(woken)
	st.woken = woken
}

// expire removes the sessions that expired before now. Rules treat such a session as they do a blank one,
// so when it goes cannot show in results.
func (st *stage) expire(now int64) {
	for st.expiries.Next() < now {
		for _, t := range st.take(&st.expiries, now) {
			k := st.shard.sets[t.Set]
			switch s, armed := k.timed(t, false); {
			case !armed:
			case s.times().expires < now:
				k.remove(s)
			case s.times().expires == timer.Never:
				k.disarm(s)
			default:
				k.arm(s, s.times().expires)
			}
		}
	}
}

// fewTimers are never worth making anew.
const fewTimers = 4 * timer.Batch

// tidyTimers makes the timers anew from the sessions, once most find none. Attempts that may wait for a month,
// and that end within a second, would else leave a month of timers behind.
func (st *stage) tidyTimers() {
	if st.firings.Len()+st.expiries.Len()+len(st.agenda) <= fewTimers+4*st.sessions {
		return
	}
	st.firings.Reset()
	st.expiries.Reset()
	st.agenda, st.due, st.taken, st.woken = nil, timer.Never, nil, nil
	for _, k := range st.sets {
		for _, s := range k.from(0) {
			if due := s.times().due; due != timer.Never {
				k.arm(s, due)
			}
		}
	}
}

// nextDue returns a time before which the clock makes none of the stage's rules fire, or Never if none waits for it.
func (st *stage) nextDue() int64 {
	if st.waiters == 0 {
		return timer.Never
	}
	return st.due
}
