package engine

import (
	"unsafe"

	"cep/internal/wire"
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/sequence"
	"cep/runtime/internal/engine/internal/timer"
	"cep/runtime/internal/engine/internal/window"
)

// A session is what one rule keeps for one key.
type session struct {
	windows    []window.Window
	attempts   *sequence.State // nil if the rule has none that wait
	serial     int64           // of the last event
	lastEvent  int64           // from which the ttl runs
	quietUntil int64           // by the throttle
	truth
}

// A session's parts come in one piece with it where they can, so that they are fetched together.
type (
	sessionWithWindow struct {
		session
		only [1]window.Window
	}
	sessionWithAttempts struct {
		session
		own sequence.State
	}
)

// sessionForm is the form of a rule's sessions.
type sessionForm struct {
	rule     *rule
	windows  []windowCode
	attempts bool
}

func (f *sessionForm) Blank() *session {
	var s *session
	if f.attempts {
		whole := new(sessionWithAttempts)
		s, whole.attempts = &whole.session, &whole.own
	} else {
		whole := new(sessionWithWindow)
		s, whole.windows = &whole.session, whole.only[:]
	}
	if len(s.windows) != len(f.windows) {
		s.windows = make([]window.Window, len(f.windows))
	}
	s.lastEvent, s.quietUntil = timer.LongAgo, timer.LongAgo
	return s
}

func (f *sessionForm) Reset(s *session) {
	for i := range s.windows {
		f.windows[i].Clear(&s.windows[i])
	}
	if f.attempts {
		f.rule.matcher.Reset(s.attempts)
	}
	*s = session{windows: s.windows, attempts: s.attempts, lastEvent: timer.LongAgo, quietUntil: timer.LongAgo}
}

func (f *sessionForm) Bytes(s *session) int {
	size := int(unsafe.Sizeof(*s))
	for i := range s.windows {
		size += s.windows[i].Bytes()
	}
	if f.attempts {
		size += int(unsafe.Sizeof(*s.attempts)) + s.attempts.Bytes()
	}
	return size
}

func (f *sessionForm) Write(out *wire.Writer, s *session, changes bool) {
	for _, n := range [...]int64{s.serial, s.lastEvent, s.quietUntil, s.since} {
		out.Int(n)
	}
	for _, b := range [...]bool{s.holds, s.fired, s.acted, s.untested} {
		out.Bool(b)
	}
	for i := range s.windows {
		f.windows[i].Write(out, &s.windows[i], changes)
	}
	if f.attempts {
		f.rule.pattern.Write(out, s.attempts)
	}
}

func (f *sessionForm) Read(in *wire.Reader, key string, s *session) {
	s.serial, s.lastEvent, s.quietUntil, s.since = in.Int(), in.Int(), in.Int(), in.Int()
	s.holds, s.fired, s.acted, s.untested = in.Bool(), in.Bool(), in.Bool(), in.Bool()
	for i := range s.windows {
		f.windows[i].Read(in, &s.windows[i])
	}
	if r := f.rule; f.attempts {
		r.env.Key, _ = keys.Parts(r.env.Key[:0], key, r.Key)
		// Indexing the attempts works out their joins again. What that meets is no news, and no fault of the key at hand.
		fault, divisions := r.env.Fault, r.env.DivisionsByZero
		r.matcher.Read(in, s.attempts)
		r.env.Fault, r.env.DivisionsByZero = fault, divisions
	}
}

func (f *sessionForm) Saved(s *session) {
	for i := range s.windows {
		s.windows[i].Saved()
	}
}
