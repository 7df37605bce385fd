package clock

import (
	"slices"

	"cep/runtime/internal/cluster/record"
)

// Ranges report their entries in any order, and a partition is covered as far as those are unbroken:
//
//	entry     4  5  6  7  8  9
//	reported  x  x  x  .  x  x     Covered is 6, and Taken has 8 and 9
//
// Mostly 7 is in the next report. But it may be one that no range is given soon, or at all: a delayed message, a
// transaction's marker, or a chunk. Nor does anything say that 6 was the last of its ledger. A poll settles those.

// maxExtents bounds the extents of all partitions, and so the size of a commit. A poll covers what is left out.
const maxExtents = 16 << 10

func (c *Clock) take(taken *record.Taken) {
	in := c.find(taken.Partition)
	in.Taken = in.Taken.Union(taken.Entries...)
	in.cover(in.Covered, c.now)
	in.Taken = in.Taken[:min(len(in.Taken), max(maxExtents/len(c.inputs), 16))]
}

// cover moves Covered to a position, and on through the entries that adjoin it.
func (in *input) cover(through record.Position, now int64) {
	before := in.Covered
	in.Covered = in.Covered.Max(through) // a broker that crashed may have forgotten acknowledgements
	for len(in.Taken) > 0 && in.Taken[0].Adjoins(in.Covered) {
		in.Covered, in.Taken = in.Covered.Max(in.Taken[0].Last()), in.Taken[1:]
	}
	in.Pending = slices.DeleteFunc(in.Pending, func(span record.Span) bool {
		covered := !span.Through.After(in.Covered)
		if covered {
			in.noteCovered(&span, now)
		}
		return covered
	})
	for i, seen := range slices.Backward(in.last) {
		if !seen.last.After(in.Covered) {
			in.caughtUp, in.last = seen.time, slices.Delete(in.last, 0, i+1)
			break
		}
	}
	if !in.end().After(in.Covered) {
		in.blocked = record.Never
	} else if in.Covered != before || in.blocked == record.Never {
		in.blocked = now
	}
}

// end returns the last entry that the partition is known to have.
func (in *input) end() record.Position {
	if n := len(in.last); n > 0 {
		return in.last[n-1].last.Max(in.Seen.Through)
	}
	return in.Seen.Through
}

// observe takes what a poll made at the real time saw.
func (in *input) observe(cursor Cursor, polled, now int64) {
	if n := len(in.last); n > 0 {
		// The admin API sees into an open transaction, and a later answer from elsewhere must not undo that.
		cursor.Last = cursor.Last.Max(in.last[n-1].last)
		if n == maxQueue || in.last[n-1].last == cursor.Last {
			in.last = in.last[:n-1]
		}
	}
	in.last = append(in.last, sighting{polled, cursor.Last})
	in.cover(cursor.Acked, now)
}

// notePartitions says which partitions existed at a real time. One that has gone, as when a topic is made again with fewer,
// holds nothing up, and what was reported of it takes effect. But a report may be the first news of a new one, and a
// count may be a little out of date, so it must be missing for a while.
func (c *Clock) notePartitions(partitions []record.Partition, at int64) {
	for _, p := range partitions {
		c.find(p)
	}
	for _, in := range c.inputs {
		p := in.Seen.Partition
		_, exists := slices.BinarySearchFunc(partitions, p, record.Partition.Compare)
		_, counted := slices.BinarySearchFunc(partitions, record.Partition{Topic: p.Topic}, record.Partition.Compare)
		if exists || !counted {
			c.notePresent(in)
			continue
		}
		in.missing = min(in.missing, at)
		if at >= in.missing+minGap && !in.gone {
			in.gone, in.last, in.caughtUp = true, nil, record.LongAgo
			c.describe(in)
			in.cover(in.Seen.Through, c.now)
		}
	}
}

// notePresent takes back any doubt that a partition exists.
func (c *Clock) notePresent(in *input) {
	in.missing = record.Never
	if in.gone {
		in.gone = false
		c.describe(in)
	}
}
