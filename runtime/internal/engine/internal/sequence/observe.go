package sequence

// A Step is one thing that happened to an attempt.
type Step struct {
	Change   Change
	Attempt  ID
	From     ID  // the attempt that it branched from
	Source   int // that took the event, or that ended the attempt; else -1
	Deadline int64
}

// Change says what happened to an attempt.
type Change uint8

// What can happen to an attempt. From Guarded on, it is the attempt's end.
const (
	Took Change = iota
	Branched
	Guarded
	Broke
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
	m.Observe(Step{Change: change, Attempt: m.id(a), Source: source, Deadline: m.deadline(a)})
}

// observeInstant tells it about an event that is a match by itself.
func (m *Matcher) observeInstant(source int) {
	id := ID{Serial: m.input.Serial}
	m.Observe(Step{Change: Took, Attempt: id, Source: source, Deadline: m.env.Now})
	m.Observe(Step{Change: Matched, Attempt: id, Source: -1, Deadline: m.env.Now})
}
