package engine

import (
	"cep/runtime/internal/engine/internal/sequence"
	"cep/runtime/internal/engine/internal/timer"
	"cep/runtime/internal/engine/internal/window"
)

// An everyOperator fires at each end of a period. It keeps nothing but the session's timer, so a key costs
// only its firings, and a session that no end is left for goes with the rule's ttl.
type everyOperator struct {
	noEvents
	*rule
	ends window.Ends
	done int64 // the last instant whose firing, if it has one, is behind the session at hand
}

// see counts any event of the key, even one that fits no filter: a key that has only those is to report its zeros.
func (o *everyOperator) see(sources sequence.Set, _ bool) {
	o.age()
	o.admit(sources, true)
	o.done = o.horizon() - 1
}

func (o *everyOperator) wake() {
	o.age()
	o.done = o.env.Now
	if o.done <= o.stage.shard.everyUntil {
		o.fire()
	}
}

func (o *everyOperator) next() (due, expires int64) {
	due, expires = o.ends.After(o.done), o.forgets()
	if len(o.Key) == 0 {
		due, expires = o.ends.After(max(o.done, o.env.Started)), timer.Never
	}
	if due > min(expires, o.stage.shard.everyUntil) {
		return timer.Never, expires
	}
	return due, expires
}

// startEvery gives a global `every` its one session, which needs no event, if that is the shard's.
func (s *Shard) startEvery(index int) {
	code := s.program.rules[index]
	if code.Every == nil || len(code.Key) > 0 || !s.ownsKey(code.plan, "", nil) {
		return
	}
	r := s.rule(index)
	r.enter("", noKey)
	r.env.Now = r.env.Started
	session := r.sessions.open("", noKey)
	r.session, r.operator.(*everyOperator).done = session.Row, r.env.Now
	r.leave(session)
}

// StopEvery keeps `every` from firing after an instant. A clock that is to run until nothing waits would else never stop.
func (s *Shard) StopEvery(last int64) { s.everyUntil = last }
