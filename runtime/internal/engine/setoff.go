package engine

import "strings"

// A `when`, and a bound of zero length, fire by the clock at the end of the instant in which an event set them off.
// Their stamps do not lead back to that event, and look like those of a deadline that merely falls in the same instant.
// So a shard tells, on request, what set off which turn of the clock.

// A Turn is the clock's visit to one session in one instant. All that it fires there, and all that follows, has that turn.
type Turn struct {
	Time int64
	Path string // the start of those stamps' paths
}

// Turn returns the turn of the clock from which a happening follows, unless it follows from an input event.
func (s Stamp) Turn() (t Turn, isClock bool) {
	const beforeKey, terminator = 1 + 4, "\x00\x00"
	if s.clockRank() < 0 {
		return t, false
	}
	return Turn{s.Time, s.Path[:beforeKey+strings.Index(s.Path[beforeKey:], terminator)+len(terminator)]}, true
}

// A SetOff says that a happening has made a session due in its own instant.
type SetOff struct {
	By   Stamp
	Turn Turn
}

// NoteSetOffs says whether the shard is to keep them, for TakeSetOffs.
func (s *Shard) NoteSetOffs(on bool) {
	for _, st := range s.stages {
		st.notesSetOffs = on
	}
}

// TakeSetOffs appends those since the last call.
func (s *Shard) TakeSetOffs(to []SetOff) []SetOff {
	for _, st := range s.stages {
		to, st.setOffs = append(to, st.setOffs...), nil
	}
	return to
}

// noteSetOff is called before a session's timer is set. An attempt that was due now anyway is not the cause's doing,
// but a `when` is tested once for all that has changed in the instant.
func (k *sessions) noteSetOff(s session, due int64) {
	st := k.stage
	if due != st.cause.time || k.rule == nil || k.rule.When == nil && s.is(flagWaits) && s.times().due == due {
		return
	}
	turn, _ := Stamp{due, string(appendClockRoot(nil, k.rule.plan.ClockRank, s.key(), 0))}.Turn()
	st.setOffs = append(st.setOffs, SetOff{Stamp{due, string(st.cause.appendPath(nil))}, turn})
}
