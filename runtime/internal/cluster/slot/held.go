package slot

import (
	"cmp"
	"slices"
	"time"
	"unsafe"

	"cep/runtime/internal/cluster/record"
)

// isSaved marks an item that is in a checkpoint. It is never stored.
const isSaved record.Flags = 1 << 7

// longWait is how far ahead of the real time an item is when it gets bytes of its own, so as not to pin its frame.
const longWait = int64(5 * time.Second)

// held is the input that a slot has read and not yet run, in the order of version and partition.
type held []*queue

// A queue holds one version's items of one partition.
type queue struct {
	version   int
	partition record.Partition
	uncovered []record.Item // as they came
	waiting   []record.Item // covered, sorted, and without repeats
	seeds     []record.Item // for tables, from before the start of a version that is the first to read the topic
}

// partitionItems are some sorted items of a partition.
type partitionItems struct {
	partition record.Partition
	items     []record.Item
}

// work is what a tick takes out of the queues.
type work struct{ rejected, late, forTables, due []partitionItems }

// add takes the items of a frame that the tick has not covered; the others are repeats.
func (h *held) add(frame *record.Frame, tick *record.Tick, flags record.Flags) error {
	for i := range frame.Runs {
		run := &frame.Runs[i]
		q, through := h.queue(run.Version, run.Partition), tick.CoveredOf(run.Partition)
		err := run.Each(func(item record.Item) {
			if item.Flags |= flags; item.Position.After(through) {
				q.uncovered = append(q.uncovered, item)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (h *held) queue(version int, p record.Partition) *queue {
	i, found := slices.BinarySearchFunc(*h, p, func(q *queue, p record.Partition) int {
		return cmp.Or(cmp.Compare(q.version, version), q.partition.Compare(p))
	})
	if !found {
		*h = slices.Insert(*h, i, &queue{version: version, partition: p})
	}
	return (*h)[i]
}

// takeDue takes out all that a tick decides on. What is left depends only on the items and on that tick,
// not on the ticks between, so it also brings a checkpoint's items up to date.
func (h *held) takeDue(tick *record.Tick, programs record.Programs) (work, error) {
	var w work
	newest := tick.Versions[len(tick.Versions)-1].Number
	kept := (*h)[:0]
	for _, q := range *h {
		fresh := q.cover(tick)
		switch place := slices.IndexFunc(tick.Versions, func(v record.Version) bool { return v.Number == q.version }); {
		case q.version == 0:
			w.rejected = q.appendItems(w.rejected, fresh)
		case place == 0:
			q.takeRunning(fresh, tick, &w)
		case place > 0:
			before, err := programs(tick.Versions[place-1].Number)
			if err != nil {
				return w, err
			}
			q.dropPassed(fresh, tick, !record.Reads(before, q.partition.Topic))
		case q.version < newest:
			continue // its version has ended
		}
		if len(fresh)+len(q.uncovered)+len(q.waiting)+len(q.seeds) > 0 { // a busy queue keeps its room
			kept = append(kept, q)
		}
	}
	clear((*h)[len(kept):])
	*h = kept
	return w, nil
}

func (q *queue) takeRunning(fresh []record.Item, tick *record.Tick, w *work) {
	late, fresh := splitAt(fresh, tick.Watermark)
	w.late = q.appendItems(w.late, having(late, record.Reporter))
	w.forTables = q.appendItems(w.forTables, append(q.seeds, having(late, record.Shared)...))
	q.seeds = nil
	w.due = q.appendItems(w.due, q.takeBefore(fresh, tick))
}

// dropPassed drops the items of a version that has yet to run, once the clock has passed them.
func (q *queue) dropPassed(fresh []record.Item, tick *record.Tick, newTopic bool) {
	passed := q.takeBefore(fresh, tick)
	if !newTopic {
		return
	}
	for _, item := range having(passed, record.Shared) {
		item.Body = slices.Clone(item.Body)
		q.seeds = append(q.seeds, item)
	}
}

// cover takes out the items that the tick covers, sorted and without repeats.
func (q *queue) cover(tick *record.Tick) []record.Item {
	through := tick.CoveredOf(q.partition)
	// Ranges deliver a partition's batches in any order. Once those are in order, the sort by time has little to do.
	var batches [][]record.Item
	for rest := q.uncovered; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Position == rest[0].Position {
			n++
		}
		if !rest[0].Position.After(through) {
			batches = append(batches, rest[:n])
		}
		rest = rest[n:]
	}
	slices.SortFunc(batches, func(a, b []record.Item) int { return a[0].Position.Compare(b[0].Position) })
	fresh := slices.Concat(batches...)
	q.uncovered = slices.DeleteFunc(q.uncovered, func(item record.Item) bool { return !item.Position.After(through) })
	// Of two copies the one with a note goes first, and stays.
	slices.SortFunc(fresh, func(a, b record.Item) int {
		if order := compare(&a, &b); order != 0 {
			return order
		}
		return cmp.Compare(b.Flags&record.Noted, a.Flags&record.Noted)
	})
	return slices.CompactFunc(fresh, func(a, b record.Item) bool { return compare(&a, &b) == 0 })
}

func compare(a, b *record.Item) int {
	if a.Time != b.Time {
		return cmp.Compare(a.Time, b.Time)
	}
	return cmp.Or(a.Position.Compare(b.Position), cmp.Compare(a.Index, b.Index), cmp.Compare(a.Type, b.Type))
}

// takeBefore adds newly covered items to those that wait, and takes out the ones that the tick's time has passed.
func (q *queue) takeBefore(fresh []record.Item, tick *record.Tick) []record.Item {
	fresh = slices.DeleteFunc(fresh, func(item record.Item) bool { return item.Flags&record.Needed == 0 })
	_, far := splitAt(fresh, tick.Real+longWait)
	for i := range far {
		far[i].Body = slices.Clone(far[i].Body)
	}
	var passed []record.Item
	if passed, q.waiting = splitAt(merge(q.waiting, fresh), tick.Until); len(q.waiting) < len(passed) {
		q.waiting = slices.Clone(q.waiting) // or it would pin the others, and their frames
	}
	return passed
}

// merge merges b into a from the back, so input that comes nearly in order moves little.
func merge(a, b []record.Item) []record.Item {
	if len(a) == 0 {
		return b
	}
	i, j := len(a)-1, len(b)-1
	for a = append(a, b...); j >= 0; {
		if i >= 0 && compare(&a[i], &b[j]) > 0 {
			a[i+j+1], i = a[i], i-1
		} else {
			a[i+j+1], j = b[j], j-1
		}
	}
	return a
}

func splitAt(sorted []record.Item, time int64) (before, rest []record.Item) {
	i, _ := slices.BinarySearchFunc(sorted, time, func(item record.Item, time int64) int { return cmp.Compare(item.Time, time) })
	return sorted[:i:i], sorted[i:]
}

func having(items []record.Item, flag record.Flags) (found []record.Item) {
	for _, item := range items {
		if item.Flags&flag != 0 {
			found = append(found, item)
		}
	}
	return found
}

func (q *queue) appendItems(lists []partitionItems, items []record.Item) []partitionItems {
	if len(items) == 0 {
		return lists
	}
	return append(lists, partitionItems{q.partition, items})
}

func (q *queue) lists() [][]record.Item { return [][]record.Item{q.seeds, q.waiting, q.uncovered} }

// earliest returns the time of the first event that waits for the clock.
func (h held) earliest(version int) int64 {
	earliest := record.Never
	for _, q := range h {
		if q.version == version && len(q.waiting) > 0 {
			earliest = min(earliest, q.waiting[0].Time)
		}
	}
	return earliest
}

func (h held) size() (items int, bytes int64) {
	for _, q := range h {
		for _, list := range q.lists() {
			items += len(list)
			for i := range list {
				bytes += int64(unsafe.Sizeof(list[i])) + int64(len(list[i].Body))
			}
		}
	}
	return items, bytes
}
