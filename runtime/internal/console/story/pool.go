package story

import (
	"cmp"
	"slices"
	"sort"
)

// How many bytes of text each pool holds. Every episode is counted all the same.
const (
	roomForAll  = 4 << 20  // in a story of all keys
	roomForOne  = 64 << 20 // in a story of one key, so that a question cannot exhaust a server's memory
	roomForNone = 16 << 10 // for the rows with no key, which every story has
	roomOnPage  = 1 << 20  // of either, since a browser needs far more for each
)

// Each kind of episode has a pool of its own, so that a flood of one cannot push out another.
type poolKind int

// Chapters go in the order of the first pool that they have something in.
const (
	unkeyedPool poolKind = iota
	firedPool
	rejectedPool
	endedPool
	readingPool
	passedPool
	poolKinds
)

type pools [poolKinds]pool

func newPools(room int) *pools {
	s := new(pools)
	for kind := range s {
		s[kind].room = room
	}
	s[unkeyedPool].room = roomForNone
	return s
}

func (s *pools) of(e *Episode) *pool {
	switch {
	case e.key == noKey:
		return &s[unkeyedPool]
	case e.Outcome.acted():
		return &s[firedPool]
	case e.Outcome == Rejected:
		return &s[rejectedPool]
	case e.Outcome.isReading():
		return &s[readingPool]
	case e.Outcome.isPassed():
		return &s[passedPool]
	}
	return &s[endedPool]
}

// A pool keeps the episodes that are most worth telling, and shares its room fairly among keys: every key's best
// episode goes before any key's second best. Of two, the better is the nearer miss, and then the earlier.
//
//	ann: 1.0 1.2 1.4     bob: 1.1     cy: 1.3 1.5     stand as     1.0 1.1 1.3 | 1.2 1.5 | 1.4
//
// It fills to twice its room and is then thinned, so that an episode costs little more than an append.
type pool struct {
	room, size int
	episodes   []*Episode

	// These are as the last thinning left them.
	bar    *standing         // of the best episode that has been dropped, if any has
	misses map[key][]float64 // of the episodes that were kept, ascending
}

// A standing is an episode's claim to a place. The less, the better.
type standing struct {
	rank int // among the episodes of its key
	miss float64
}

func (a standing) compare(b standing) int { return cmp.Or(a.rank-b.rank, cmp.Compare(a.miss, b.miss)) }

// wants reports whether an episode could be told, and so is worth wording.
func (s *pool) wants(e *Episode) bool {
	if s.bar == nil {
		return true
	}
	misses := s.misses[e.key]
	rank := sort.Search(len(misses), func(i int) bool { return misses[i] > e.miss })
	return standing{rank, e.miss}.compare(*s.bar) < 0
}

func (s *pool) add(e *Episode) {
	s.episodes = append(s.episodes, e)
	s.size += e.size()
	if s.size > 2*s.room {
		s.thin()
	}
}

// thin sorts the episodes by their standing, and drops those beyond the room.
func (s *pool) thin() {
	slices.SortFunc(s.episodes, byMiss)
	ranks, standings := map[key]int{}, make(map[*Episode]standing, len(s.episodes))
	for _, e := range s.episodes {
		standings[e] = standing{ranks[e.key], e.miss}
		ranks[e.key]++
	}
	slices.SortStableFunc(s.episodes, func(a, b *Episode) int { return standings[a].rank - standings[b].rank })
	if kept := s.within(s.room); len(kept) < len(s.episodes) {
		s.bar, s.episodes = new(standings[s.episodes[len(kept)]]), slices.Clone(kept)
	}
	s.size, s.misses = 0, map[key][]float64{}
	for _, e := range s.episodes {
		s.size += e.size()
		s.misses[e.key] = append(s.misses[e.key], e.miss)
	}
}

// within returns the best episodes of a pool that has been thinned: as many as fit a room, and at least one.
func (s *pool) within(room int) []*Episode {
	for i, e := range s.episodes {
		room -= e.size()
		if room < 0 && i > 0 {
			return s.episodes[:i]
		}
	}
	return s.episodes
}
