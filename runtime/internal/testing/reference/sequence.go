package reference

import (
	"slices"

	"cep/compiler/network"
	"cep/lang/value"
)

// An attempt is a match in the making.
type attempt struct {
	chain
	first    mark        // the event that started it, which it may since have let go
	asked    value.Value // by `deadline`
	deadline int64
	due      int64 // that, or earlier if a side or a round stalls first
}

// last returns the event that `prev` stands for. Where there is none, it is of no type.
func (a *attempt) last() *Event {
	if a.latest.event == nil {
		return &Event{Type: -1}
	}
	return a.latest.event
}

// events returns what the attempt has bound to a source.
func (a *attempt) events(source int) (events []*Event) {
	for _, b := range a.bound() {
		if b.source == source {
			events = append(events, b.event)
		}
	}
	return events
}

// holds reports whether the attempt has bound an event. No attempt has none.
func (a *attempt) holds(e *Event) bool {
	return a != nil && slices.ContainsFunc(a.bound(), func(b binding) bool { return b.event.is(e) })
}

// needsAny reports whether the attempt has one of some events, bound or in an unfinished round.
func (a *attempt) needsAny(events []*Event) bool {
	return a.has(func(b binding) bool { return slices.Contains(events, b.event) })
}

// advance takes a key's attempts through one event.
func (d delivery) advance(e *Event) {
	if !slices.ContainsFunc(d.sources, func(i int) bool { return d.Sources[i].Window == nil }) {
		return // only a `with` has this type
	}
	for slices.ContainsFunc(d.attempts, d.isOverdue) {
		d.expire(d.attempts[slices.IndexFunc(d.attempts, d.isOverdue)])
	}
	d.seen++
	d.attempts = slices.DeleteFunc(d.attempts, func(a *attempt) bool { return !d.survivesGuards(a, e) })
	var usedUp []*Event
	for _, a := range slices.Clone(d.attempts) {
		if !slices.Contains(d.attempts, a) {
			continue // an older one has used one of its events
		}
		twin, t := *a, turn{delivery: d, event: e}
		usedUp = append(usedUp, t.move(a, !slices.Contains(usedUp, e))...)
		if t.wantsCopy && !slices.Contains(usedUp, e) && !twin.needsAny(usedUp) {
			usedUp = append(usedUp, d.add(&twin, e)...)
		}
	}
	if !slices.Contains(usedUp, e) {
		d.add(&attempt{chain: chain{steps: d.Sequence.Steps, at: -1}, first: mark{e, d.seen}}, e)
	}
	d.world.tooBusy = d.world.tooBusy || len(d.attempts) > maxAttempts
}

// isOverdue reports whether an edit has put an attempt's time in the past. It then sees no more events.
func (s *session) isOverdue(a *attempt) bool { return a.due < s.world.now }

func (d delivery) survivesGuards(a *attempt, e *Event) bool {
	t := turn{delivery: d, event: e}
	if t.fitsAny(a.chain, nil, d.Sequence.Unless) {
		return false
	}
	var f fate
	a.chain, f = t.guard(a.chain, nil)
	return !f.failed()
}

// move gives an attempt its turn, and returns the events used up.
func (t *turn) move(a *attempt, onOffer bool) []*Event {
	var f fate
	a.chain, f = t.show(a.chain, nil, onOffer)
	switch {
	case f.failed():
		t.end(a)
		return nil
	case f != taken && !a.canWait() && len(t.lastNos()) == 0:
		return t.finish(a) // it is complete, or it would have stalled
	}
	return t.fireOrSchedule(a, f == taken)
}

// add keeps a new attempt if it takes the event, and a copy if it does so at an `any`. It returns the events used up.
func (d delivery) add(a *attempt, e *Event) []*Event {
	t, isCopy := turn{delivery: d, event: e, takesAny: true}, a.at >= 0
	var f fate
	a.chain, f = t.show(a.chain, nil, true)
	if f != taken || isCopy && !a.has(func(b binding) bool { return b.event == e && b.mode == network.Any }) {
		return nil
	}
	at := len(d.attempts) // it is the youngest of those that have its first event
	for at > 0 && d.attempts[at-1].first.seen > a.first.seen {
		at--
	}
	d.attempts = slices.Insert(d.attempts, at, a)
	return d.fireOrSchedule(a, true)
}

// lastNos returns the sources of the `no`s that end the sequence.
func (s *session) lastNos() []int { return s.Sequence.Steps[len(s.Sequence.Steps)-1].No }

// fireOrSchedule fires an attempt that has nothing left to wait for, or else sets its deadline. It returns the events used up.
func (s *session) fireOrSchedule(a *attempt, tookEvent bool) []*Event {
	if s.isDone(a) {
		return s.finish(a)
	}
	if tookEvent && s.Sequence.Deadline != nil {
		certain := !slices.ContainsFunc(slices.Collect(s.Sequence.AllSteps()), func(step *network.Step) bool { return step.Many })
		a.asked = scope{session: s, attempt: a}.witnessed(certain).eval(s.Sequence.Deadline)
	}
	s.schedule(a, s.world.now)
	return nil
}

func (s *session) isDone(a *attempt) bool {
	return a.isComplete() && !a.canTake() && len(s.lastNos()) == 0
}

// schedule sets an attempt's times, of which none is before now.
func (s *session) schedule(a *attempt, now int64) {
	end := s.endOf(a.chain)
	if a.isComplete() && len(s.lastNos()) > 0 {
		end = s.endOfGaps(a.chain, s.lastNos())
	}
	if !a.asked.IsMissing() {
		end = min(end, a.asked.Int())
	}
	a.deadline = max(now, min(end, s.endOfWithin(a)))
	a.due = max(now, min(a.deadline, s.firstLapse(a.chain)))
}

func (s *session) endOfWithin(a *attempt) int64 { return after(a.first.event.Time, s.Sequence.Within) }

func (s *session) firstDeadline() int64 {
	first := never
	for _, a := range s.attempts {
		first = min(first, a.due)
	}
	return first
}

func (s *session) expireOldest() {
	s.expire(s.attempts[slices.IndexFunc(s.attempts, func(a *attempt) bool { return a.due <= s.world.now })])
}

// expire deals with an attempt that is due: it loses a side or a round, or else it ends.
func (s *session) expire(a *attempt) {
	now := a.due
	if rest, f := s.lapse(a.chain, now); now < a.deadline && !f.failed() {
		a.chain = rest
		if s.isDone(a) {
			s.finish(a)
		} else {
			s.schedule(a, now)
		}
		return
	}
	if now == s.endOfWithin(a) && !a.asked.IsMissing() && a.asked.Int() > now {
		s.world.CutShort++
	}
	if a.isComplete() {
		s.finish(a)
		return
	}
	s.end(a)
	if len(s.Sequence.Timeout) > 0 {
		s.actUnlessThrottled(scope{session: s, attempt: a}.withLets(), s.Sequence.Timeout)
		s.useUp(a)
	}
}

// finish ends a complete attempt as a match, and returns the events that it has used up.
func (s *session) finish(a *attempt) []*Event {
	s.end(a)
	if held, _ := s.match(scope{session: s, attempt: a}); !held {
		return nil
	}
	return s.useUp(a)
}

func (s *session) end(a *attempt) {
	s.attempts = slices.DeleteFunc(s.attempts, func(other *attempt) bool { return other == a })
}

// useUp returns those of an attempt's events that may not serve again, and drops the attempts that have any.
func (s *session) useUp(a *attempt) (used []*Event) {
	for _, b := range a.bound() {
		if !slices.Contains(s.Sequence.Reuse, b.source) {
			used = append(used, b.event)
		}
	}
	s.attempts = slices.DeleteFunc(s.attempts, func(other *attempt) bool { return other.needsAny(used) })
	return used
}
