// Package story tells why a rule did or did not fire.
//
// A [Listener] gathers the engine's notes into episodes: an attempt from its first event to its end, one firing of a
// window, one test of a condition or the time for which that held, an event that the trigger had no use for, or a row
// that was rejected. It counts every episode for its key, and keeps those that fit in its pools (pool.go).
// A [Story] has a chapter for each key, and writes those as text or draws them as a page.
package story

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Story is what one rule did.
type Story struct {
	IsServed bool // its page is a server's, and links to the console and to other stories

	question Question
	rule     string
	summary  []string
	tallies  map[key]*tally
	pools    *pools
}

// A chapter is what is told of one key.
type chapter struct {
	*tally
	Episodes []*Episode // by their start
	Passed   []*Episode // the events that the trigger had no use for, the nearest miss first
	LeftOut  int        // episodes for which there was no room

	first poolKind // the foremost pool that has any of its episodes
	miss  float64  // of the nearest of those
}

// chapters returns the keys that fired first, and then the others by how near they came.
// It takes at most so many bytes from each pool.
func (s *Story) chapters(room int) []*chapter {
	byKey := make(map[key]*chapter, len(s.tallies))
	for k, t := range s.tallies {
		byKey[k] = &chapter{tally: t, LeftOut: t.asked, first: poolKinds, miss: noMiss}
	}
	for kind := range poolKinds {
		for _, e := range s.pools[kind].within(room) {
			byKey[e.key].take(e, kind)
		}
	}
	var all []*chapter
	for _, c := range byKey {
		if s.tells(c) {
			c.arrange()
			all = append(all, c)
		}
	}
	slices.SortFunc(all, func(a, b *chapter) int {
		return cmp.Or(cmp.Compare(a.first, b.first), cmp.Compare(a.miss, b.miss), a.number-b.number)
	})
	return all
}

// tells reports whether a chapter answers the question. One about a time leaves out the keys that had nothing under way.
func (s *Story) tells(c *chapter) bool {
	return s.question.At == nil || s.question.Key != nil || c.key == noKey || c.asked > int(c.outcomes[Rejected])
}

func (c *chapter) take(e *Episode, kind poolKind) {
	if e.Outcome.isPassed() {
		c.Passed = append(c.Passed, e)
	} else {
		c.Episodes = append(c.Episodes, e)
	}
	c.LeftOut--
	if kind <= c.first {
		c.first, c.miss = kind, min(c.miss, e.miss)
	}
}

// arrange puts the episodes in their order, and makes one of each series of readings.
func (c *chapter) arrange() {
	slices.SortFunc(c.Passed, byMiss)
	slices.SortFunc(c.Episodes, func(a, b *Episode) int { return cmp.Or(cmp.Compare(a.Start, b.Start), a.number-b.number) })
	var arranged []*Episode
	for rest := c.Episodes; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[0].Outcome.isReading() && rest[n].Outcome == rest[0].Outcome {
			n++
		}
		arranged, rest = append(arranged, join(rest[:n], rest[0].Subject)), rest[n:]
	}
	c.Episodes = arranged
}

// maxNearest is how many near misses stand before the chapters.
const maxNearest = 5

// nearest returns the episodes that a filter, a `where` or a condition stopped most narrowly, each of another key.
// A story of one chapter has none, since that says it all.
func (s *Story) nearest() []*Episode {
	if len(s.tallies) < 2 {
		return nil
	}
	var misses []*Episode
	for kind := range poolKinds {
		for _, e := range s.pools[kind].episodes {
			if e.gist != "" && e.key != noKey {
				misses = append(misses, e)
			}
		}
	}
	slices.SortFunc(misses, byMiss)
	var nearest []*Episode
	for _, e := range misses {
		if len(nearest) < maxNearest && !slices.ContainsFunc(nearest, func(other *Episode) bool { return other.key == e.key }) {
			nearest = append(nearest, e)
		}
	}
	return nearest
}

// Counts says what became of the key's events: "9 events: 1 fired, 5 passed over".
func (c *chapter) Counts() string {
	var counts []string
	for outcome, n := range c.outcomes {
		if n > 0 {
			counts = append(counts, Outcome(outcome).counted(int(n)))
		}
	}
	if counts == nil {
		return count(c.events, "event")
	}
	return count(c.events, "event") + ": " + strings.Join(counts, ", ")
}

// mark says what a chapter leaves out, and how to see it. It is empty if the chapter is whole.
func (s *Story) mark(c *chapter) string {
	cure := "--at TIME shows those of one time"
	switch {
	case c.LeftOut == 0:
		return ""
	case c.key == noKey && c.outcomes[Rejected] > 0:
		cure = "--rejected FILE keeps every rejected row, and a server has them for `cep tail --rejected`"
	case c.key != noKey && c.key != (key{}) && s.question.Key == nil:
		cure = "--key shows them"
	}
	return fmt.Sprintf("… and %d more not shown; %s", c.LeftOut, cure)
}
