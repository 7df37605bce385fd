// Package diff compares the results of two programs on one input.
//
// A result is its rule, type, key, time and data. Results are paired in three rounds, each among what the last left:
//
//	same      all five agree
//	changed   all but the data agree
//	moved     all but the time agree
//
// What is then left of the old program's is gone, and what is left of the new one's is new.
//
// The first round reads both runs side by side in order of time, and forgets each pair as it meets. So memory follows
// what differs, and at worst the results of one instant. The other rounds group by hashing, and walk each group once.
package diff

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
)

// A Kind is a way in which results differ.
type Kind string

// The kinds of difference.
const (
	Changed Kind = "changed"
	Moved   Kind = "moved"
	Gone    Kind = "gone"
	New     Kind = "new"
)

var kinds = []Kind{Changed, Moved, Gone, New}

// A difference is a pair of results, or one that has no partner.
type difference struct {
	kind     Kind
	old, new *result
}

// first returns the old result, if there is one.
func (d difference) first() *result { return cmp.Or(d.old, d.new) }

// A Comparison is the outcome.
type Comparison struct {
	same        map[string]int // by rule
	differences []difference   // by time
}

// Differs reports whether any result is not the same.
func (c *Comparison) Differs() bool { return len(c.differences) > 0 }

// Compare reads two runs' results, as `cep run` prints them.
func Compare(ctx context.Context, oldLines, newLines io.Reader) (*Comparison, error) {
	c := &Comparison{same: map[string]int{}}
	left, err := c.dropSame(ctx, newRun(oldLines, true), newRun(newLines, false))
	if err != nil {
		return nil, err
	}
	left = c.pair(left, Changed, func(f facts) facts { f.data = ""; return f })
	left = c.pair(left, Moved, func(f facts) facts { f.time = 0; return f })
	for _, r := range left {
		if r.isOld {
			c.differences = append(c.differences, difference{kind: Gone, old: r})
		} else {
			c.differences = append(c.differences, difference{kind: New, new: r})
		}
	}
	slices.SortFunc(c.differences, func(a, b difference) int { return inOrder(a.first(), b.first()) })
	return c, nil
}

// inOrder is a total order, by time first, that keeps the order in which a rule gave a key's results.
func inOrder(a, b *result) int {
	side := func(r *result) int {
		if r.isOld {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(a.time, b.time), strings.Compare(a.rule, b.rule), side(a)-side(b), a.number-b.number)
}

// dropSame counts the results that both runs have, and returns the others.
func (c *Comparison) dropSame(ctx context.Context, a, b *run) ([]*result, error) {
	waiting := map[facts][]*result{} // each list is of one run
	meet := func(r *result) {
		switch alike := waiting[r.facts]; {
		case len(alike) == 0 || alike[0].isOld == r.isOld:
			waiting[r.facts] = append(alike, r)
			return
		case len(alike) == 1:
			delete(waiting, r.facts)
		default:
			waiting[r.facts] = alike[1:]
		}
		c.same[r.rule]++
	}
	// Within an instant the runs take turns, so that neither gets far ahead.
	for ; a.next != nil || b.next != nil; a, b = b, a {
		if ctx.Err() != nil {
			return nil, errors.New("interrupted")
		}
		if a.next != nil && (b.next == nil || a.next.time <= b.next.time) {
			meet(a.take())
		}
	}
	return slices.Concat(slices.Collect(maps.Values(waiting))...), cmp.Or(a.err, b.err)
}

// pair makes differences of the old and new results that have the same blurred facts, and returns the rest.
func (c *Comparison) pair(results []*result, kind Kind, blur func(facts) facts) (left []*result) {
	type group struct{ old, new []*result }
	groups := map[facts]group{}
	slices.SortFunc(results, inOrder)
	for _, r := range results {
		g := groups[blur(r.facts)]
		if r.isOld {
			g.old = append(g.old, r)
		} else {
			g.new = append(g.new, r)
		}
		groups[blur(r.facts)] = g
	}
	for _, g := range groups {
		if len(g.old) > len(g.new) {
			g.old, left = nearest(g.old, g.new, left)
		} else {
			g.new, left = nearest(g.new, g.old, left)
		}
		for i := range g.old {
			c.differences = append(c.differences, difference{kind, g.old[i], g.new[i]})
		}
	}
	return left
}

// nearest chooses one of many for each of few, without changing their order, and appends the others to left.
// As long as there are some to spare, it passes over one if the next is nearer in time, or still earlier.
func nearest(many, few, left []*result) (chosen, _ []*result) {
	for i, r := range few {
		for len(many) > len(few)-i && (many[1].time < r.time || apart(many[1], r) < apart(many[0], r)) {
			left, many = append(left, many[0]), many[1:]
		}
		chosen, many = append(chosen, many[0]), many[1:]
	}
	return chosen, append(left, many...)
}

// apart returns the nanoseconds between two results, which may be more than an int64 holds.
func apart(a, b *result) uint64 { return uint64(max(a.time, b.time) - min(a.time, b.time)) }
