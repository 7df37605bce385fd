package sequence

import (
	"iter"

	"cep/runtime/internal/engine/internal/row"
)

// A Step is one thing that happened to an attempt.
type Step struct {
	Change   Change
	Attempt  ID
	From     ID  // the attempt that it branched from
	Source   int // that took the event, or that ended the attempt; for a condition, the number of its step; else -1
	Deadline int64
	Detail
}

// Detail is what more there is to say of an attempt whose pattern is not plain.
type Detail struct {
	Blank   bool   // it has yet to take its first event
	Awaits  Set    // Waits: the sources at which it could take an event
	Count   int    // LetGo: how many of the source's newest events
	Cause   Change // Dropped: Guarded, Broke, RanOut or Unmet
	Culprit int    // Dropped: the source or the step to blame, or -1
	Copies  bool   // of the host's note on the cap: it is that on copies
	Round   bool   // Dropped: it is a round, and not a side
}

// Change says what happened to an attempt.
type Change uint8

// What can happen to an attempt. From Guarded on, it is the attempt's end.
const (
	Took Change = iota
	Branched
	Waits
	Closed
	Dropped
	LetGo
	Guarded
	Broke
	Unmet
	Withdrawn
	Shed
	RanOut
	Spent
	Matched
	TimedOut
)

// observe tells the observer about an attempt, if there is an observer.
func (m *Matcher) observe(change Change, a attempt, source int) {
	if m.Observe != nil {
		m.tell(change, a, source)
	}
}

func (m *Matcher) tell(change Change, a attempt, source int) {
	m.Observe(m.describe(a, Step{Change: change, Source: source}))
}

// describe fills in what a step says of its attempt.
func (m *Matcher) describe(a attempt, s Step) Step {
	s.Attempt, s.Deadline = m.id(a), m.deadline(a)
	if m.walked {
		w := m.walkOf(a)
		s.Blank = w.lastOf(m.whole).source == nil
	}
	return s
}

// observeInstant tells it about an event that is a match by itself.
func (m *Matcher) observeInstant(source int) {
	id := ID{Serial: m.input.Serial}
	m.Observe(Step{Change: Took, Attempt: id, Source: source, Deadline: m.env.Now})
	m.Observe(Step{Change: Matched, Attempt: id, Source: -1, Deadline: m.env.Now})
}

// A Held is an attempt that is under way.
type Held struct {
	Step
	Start int64
	Taken []int // how many events each source has
}

// Held yields a session's attempts by their IDs, but for those that a match has spent.
func (m *Matcher) Held(session row.Row) iter.Seq[Held] {
	return func(yield func(Held) bool) {
		for _, a := range m.liveByAge(session) {
			if m.spent(a) {
				continue
			}
			held := Held{Step: m.describe(a, Step{}), Start: m.start(a).time, Taken: make([]int, len(m.rule.Sources))}
			held.Awaits, _ = m.nextSources(a)
			for _, s := range m.places {
				held.Taken[s.index] = m.taken(a, s).all
			}
			if !yield(held) {
				return
			}
		}
	}
}
