package sequence

import (
	"slices"
	"unsafe"

	"cep/runtime/internal/engine/internal/prefetch"
	"cep/runtime/internal/engine/internal/timer"
)

// A State is one key's attempts. The zero State has none.
type State struct {
	// attempts are oldest first. In a crowd they are in no order, and those that have ended linger for a while.
	attempts []*attempt
	few      [4]*attempt // room for them, while they are that few
	crowd    *crowd
	live     int
	bytes    int

	previous   int64 // the serial of the last event of the types that the sequence names
	newestUsed int64 // the highest serial of an event that is used up
	branches   int64
	latest     int64 // no deadline is later
	quietUntil int64 // if capped
	capped     bool  // reaching the cap has been reported, and is not reported again for a while
	purged     bool  // no attempt holds an event that is used up
}

// Bytes estimates the memory of the attempts.
func (s *State) Bytes() int {
	const perTicket = 3 * int(unsafe.Sizeof(timer.Entry[ticket]{}))
	if s.crowd != nil {
		return s.bytes + s.crowd.bytes + s.live*perTicket
	}
	return s.bytes
}

// Expires returns the last instant at which the state matters.
func (s *State) Expires() int64 {
	expires := timer.LongAgo
	if s.live > 0 {
		expires = s.latest
	}
	if s.capped {
		expires = max(expires, s.quietUntil)
	}
	return expires
}

// prefetchable returns the attempts that the next event will walk.
func (s *State) prefetchable() []*attempt {
	if s.crowd != nil {
		return nil
	}
	return s.attempts
}

// PrefetchAttempts fetches the attempts.
func (s *State) PrefetchAttempts() {
	for _, a := range s.prefetchable() {
		prefetch.At(a)
	}
}

// PrefetchEvents fetches the event that each attempt took last.
func (s *State) PrefetchEvents() {
	for _, a := range s.prefetchable() {
		prefetch.At(a.newest)
	}
}

// Due returns when the clock may next make an attempt fire. An observer is also to hear of silent ends on time.
func (m *Matcher) Due(s *State) int64 {
	due := timer.Never
	switch {
	case !m.byClock && m.Observe == nil || s.live == 0:
	case s.crowd != nil:
		due = s.crowd.deadlines[0].Major
	default:
		for _, a := range s.attempts {
			due = min(due, a.deadline)
		}
	}
	return due
}

// Reset ends every attempt silently.
func (m *Matcher) Reset(s *State) {
	if s.crowd == nil {
		for _, a := range s.attempts {
			m.letGo(a)
			m.recycle(a)
		}
	}
	*s = State{}
}

func byAge(a, b *attempt) int { return a.compare(b.ID) }

// sorted returns the attempts that have not ended, oldest first.
func (s *State) sorted() []*attempt {
	live := slices.DeleteFunc(slices.Clone(s.attempts), (*attempt).ended)
	slices.SortFunc(live, byAge)
	return live
}
