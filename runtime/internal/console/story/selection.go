package story

import "slices"

// maxKeys is how many keys have a chapter. A further one gets one only by firing.
const maxKeys = 200_000

// A tally counts what became of one key's events.
type tally struct {
	key      key
	number   int // in the order of their making
	events   int
	outcomes [outcomes]int32
	asked    int // episodes that the question is about, whether or not there was room for them
}

// A selection counts all episodes, and keeps those that are to be told.
type selection struct {
	at            *int64
	pools         *pools
	before, after *Episode // the nearest to that time, of those that are not under way at it

	tallies   map[key]*tally
	keys      int // how many have had a tally
	untallied int // events of the keys beyond maxKeys
	outcomes  [outcomes]int
}

func newSelection(q Question) selection {
	room := roomForAll
	if q.Key != nil {
		room = roomForOne
	}
	return selection{at: q.At, pools: newPools(room), tallies: map[key]*tally{}}
}

func (s *selection) hasChapter(k key) bool {
	return len(s.tallies) < maxKeys || k == noKey || s.tallies[k] != nil
}

func (s *selection) tallyOf(k key) *tally {
	if s.tallies[k] == nil {
		s.keys++
		s.tallies[k] = &tally{key: k, number: s.keys}
	}
	return s.tallies[k]
}

func (s *selection) countEvent(k key) {
	if s.hasChapter(k) {
		s.tallyOf(k).events++
	} else {
		s.untallied++
	}
}

// isAside reports whether an episode is not of the time that was asked for.
// A rejected row never is, since what it would have changed may come long after it.
func (s *selection) isAside(e *Episode) bool {
	return s.at != nil && e.Outcome != Rejected && (e.End < *s.at || e.Start > *s.at)
}

// wants reports whether an episode could be told, and so is worth wording. It must have its outcome, times and miss.
func (s *selection) wants(e *Episode) bool {
	switch {
	case !s.hasChapter(e.key) && !e.Outcome.acted():
		return false
	case !s.isAside(e):
		return s.pools.of(e).wants(e)
	case e.End < *s.at:
		return s.before == nil || e.End > s.before.End
	}
	return s.after == nil || e.Start < s.after.Start
}

// keep takes an episode that has ended.
func (s *selection) keep(e *Episode) {
	s.outcomes[e.Outcome]++
	isWanted := s.wants(e)
	if !isWanted && !s.hasChapter(e.key) {
		return
	}
	t := s.tallyOf(e.key)
	t.outcomes[e.Outcome]++
	if !s.isAside(e) {
		t.asked++
	}
	switch {
	case !isWanted:
	case !s.isAside(e):
		s.pools.of(e).add(e)
	case e.End < *s.at:
		s.before = e
	default:
		s.after = e
	}
}

// fallBackOnNearest keeps the episodes before and after the time that was asked for, if none was under way at it.
// It reports whether it did.
func (s *selection) fallBackOnNearest() (did bool) {
	for _, t := range s.tallies {
		if t.asked > int(t.outcomes[Rejected]) {
			return false
		}
	}
	for _, e := range []*Episode{s.before, s.after} {
		if e != nil {
			s.tallies[e.key].asked++
			s.pools.of(e).add(e)
			did = true
		}
	}
	return did
}

// drop takes episodes out of the story, though they stay in its summary.
func (s *selection) drop(isDropped func(*Episode) bool) {
	for kind := range s.pools {
		s.pools[kind].episodes = slices.DeleteFunc(s.pools[kind].episodes, isDropped)
	}
	for _, nearest := range []**Episode{&s.before, &s.after} {
		if *nearest != nil && isDropped(*nearest) {
			*nearest = nil
		}
	}
}
