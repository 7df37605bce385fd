package engine

import (
	"cmp"
	"slices"
	"strings"

	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/prefetch"
	"cep/runtime/internal/engine/internal/timer"
)

// A session has one timer. It is only ever moved earlier: one that turns out to be too early wakes the session
// for nothing, and is armed again. That spares most events any work on timers.

func (r *rule) arm(s *keys.Session[session], due int64) {
	if due >= s.Due {
		return
	}
	if s.Due == timer.Never {
		r.waiting++
	}
	s.Due = due
	r.timers.Push(due, s)
	r.schedule(due)
}

func (r *rule) disarm(s *keys.Session[session]) {
	if s.Due != timer.Never {
		s.Due = timer.Never
		r.waiting--
	}
}

func (r *rule) schedule(due int64) {
	if due < r.scheduled {
		r.scheduled = due
		r.stage.agenda.Push(timer.Entry[*rule]{Major: due, Minor: int64(r.plan.ClockRank), Item: r})
	}
}

// rearm makes the rule's timers anew from its sessions.
func (r *rule) rearm() {
	r.timers, r.scheduled = timer.Queue[*keys.Session[session]]{}, timer.Never
	var armed []*keys.Session[session]
	for _, s := range r.sessions.From(0) {
		if s.Due != timer.Never {
			armed = append(armed, s)
		}
	}
	slices.SortFunc(armed, func(a, b *keys.Session[session]) int { return cmp.Compare(a.Due, b.Due) })
	for _, s := range armed {
		r.timers.Push(s.Due, s)
		r.schedule(s.Due)
	}
	r.waiting = len(armed)
}

// nextDue returns when the clock may next make the rule do something for a session.
func (r *rule) nextDue(state *session) int64 {
	switch {
	case r.When != nil:
		return r.nextTest(state)
	case state.attempts != nil:
		return r.matcher.Due(state.attempts)
	case r.pattern == nil && r.windows[0].FiresByClock:
		return r.windows[0].NextChange(&state.windows[0], r.env.Now)
	}
	return timer.Never
}

// nextArmed returns the first timer that has not been moved or withdrawn.
func (r *rule) nextArmed() (int64, *keys.Session[session]) {
	for {
		due, s := r.timers.Next()
		if s == nil || s.Due == due {
			return due, s
		}
		r.timers.Pop()
		prefetch.At(r.timers.Soon())
	}
}

// wakeAll wakes the sessions whose timers are due now, by ascending key.
func (r *rule) wakeAll(now int64) {
	r.scheduled = timer.Never
	sessions := r.due[:0]
	for due, s := r.nextArmed(); due <= now; due, s = r.nextArmed() {
		r.disarm(s)
		sessions = append(sessions, s)
	}
	slices.SortFunc(sessions, func(a, b *keys.Session[session]) int { return strings.Compare(a.Key, b.Key) })
	for _, s := range sessions {
		r.wake(s, now)
		r.stage.shard.spillIfFull()
	}
	clear(sessions)
	r.due = sessions
	next, _ := r.nextArmed()
	r.schedule(next)
}

func (r *rule) wake(s *keys.Session[session], now int64) {
	r.stage.cause = cause{time: now, rank: r.plan.ClockRank, key: s.Key}
	if s.State == nil {
		r.sessions.load(s)
	}
	r.enter(s.Key, keys.Hash(s.Key))
	state := s.State
	r.turn, r.state = 0, state
	remembered := r.age(state)
	switch {
	case r.When != nil:
		if remembered {
			r.test(state)
		}
	case state.attempts != nil:
		r.matcher.Wake(state.attempts)
	case r.pattern == nil && r.windows[0].FiresByClock:
		trigger, w := r.windows[0], &state.windows[0]
		if trigger.Closes(w, now) {
			r.fire()
		}
		trigger.Pass(w, now)
	}
	r.endFiring()
	r.leave(s)
}

// endFiring runs what a firing of the clock has emitted, which all comes before the next firing.
func (r *rule) endFiring() {
	st := r.stage
	if r.env.Fault != "" {
		r.reportFault()
	}
	if len(st.emitted) > 0 {
		st.follow(0)
	}
	st.cause.firing++
}
