package engine

import (
	"cep/runtime/internal/engine/internal/timer"
)

// truth is what a `when` rule knows of its condition for one key.
type truth struct {
	since    int64 // when it became true
	holds    bool
	fired    bool // since then
	acted    bool // and that firing got past `where` and the throttle, so `clear` is owed
	untested bool // something has changed at this instant
}

// nextTest returns when the condition is next to be tested.
func (r *rule) nextTest(state *session) int64 {
	now := r.env.Now
	if state.untested {
		return now
	}
	next := timer.Never
	if lasted := timer.After(state.since, r.When.For); state.holds && !state.fired && lasted > now {
		next = lasted
	}
	for i := range r.windows {
		next = min(next, r.windows[i].NextChange(&state.windows[i], now))
	}
	if next > timer.After(state.lastEvent, r.TTL) {
		return timer.Never
	}
	return next
}

// test tests the condition, if anything has changed or it has just lasted long enough.
func (r *rule) test(state *session) {
	now := r.env.Now
	lasted := state.holds && !state.fired && now == timer.After(state.since, r.When.For)
	if !state.untested && !lasted {
		return
	}
	state.untested = false
	r.bindLets()
	for _, aggregate := range r.mentioned {
		if aggregate(&r.env).IsMissing() {
			r.trace(Note{Kind: Unknown})
			return
		}
	}
	if !r.condition(&r.env) {
		if state.holds {
			r.trace(Note{Kind: BecameFalse})
		}
		if state.acted {
			r.act(r.otherwise)
		}
		state.truth = truth{}
		return
	}
	if !state.holds {
		state.holds, state.since = true, now
		r.trace(Note{Kind: BecameTrue, Deadline: timer.After(now, r.When.For)})
	}
	if !state.fired && now >= timer.After(state.since, r.When.For) {
		state.fired, state.acted = true, r.fire()
	}
}

// poke tells a `when` rule that a state which it reads has changed for a key.
func (r *rule) poke(key string, hash uint64) {
	r.enter(key, hash)
	s := r.sessions.open(key, hash)
	r.age(s.State)
	s.State.lastEvent, s.State.untested = r.env.Now, true
	r.leave(s)
}
