package slot

import (
	"cmp"
	"slices"
	"unsafe"

	"cep/runtime/internal/cluster/record"
)

// held is the input that a slot has read and not yet run. An item waits first for a tick to cover it, and then,
// in the queue of its version, for the clock to pass its time.
type held struct {
	programs record.Programs
	blobs    blobStore
	inputs   []*input // in the order of version and partition
	queues   []*queue // in the order of version
}

// An input has one version's items of one partition that no tick has covered, as they came.
type input struct {
	version   int
	partition record.Partition
	items     []record.Item
}

// A rejection is an item that is Rejected, with its partition.
type rejection struct {
	partition record.Partition
	record.Item
}

// A taker is given all that a tick decides on, in an order that follows from the log alone.
type taker interface {
	rejected([]rejection) error
	// prompt gets the running version's entries that wait for nothing. It comes before due.
	prompt([]entry) error
	// due gets the running version's entries below the tick's time, the late ones first.
	due(*queue, []entry) error
	// stranded gets the entries that a version still has when it ends.
	stranded(*queue, []entry) error
}

// nobody is the taker of what has been dealt with before.
type nobody struct{}

func (nobody) rejected([]rejection) error     { return nil }
func (nobody) prompt([]entry) error           { return nil }
func (nobody) due(*queue, []entry) error      { return nil }
func (nobody) stranded(*queue, []entry) error { return nil }

// add takes the items of a frame that the tick has not covered; the others are repeats.
// With no tick it takes all, even those of a state file, which lie before the Origin.
func (h *held) add(frame *record.Frame, tick *record.Tick, flags record.Flags) error {
	for i := range frame.Runs {
		run := &frame.Runs[i]
		in, through := h.input(run.Version, run.Partition), tick.CoveredOf(run.Partition)
		err := run.Each(func(item record.Item) {
			item.Flags |= flags
			if tick == nil || item.Position.After(through) {
				in.items = append(in.items, item)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (h *held) input(version int, p record.Partition) *input {
	i, found := slices.BinarySearchFunc(h.inputs, p, func(in *input, p record.Partition) int {
		return cmp.Or(cmp.Compare(in.version, version), in.partition.Compare(p))
	})
	if !found {
		h.inputs = slices.Insert(h.inputs, i, &input{version: version, partition: p})
	}
	return h.inputs[i]
}

func (h *held) queue(version int) (*queue, error) {
	i, found := slices.BinarySearchFunc(h.queues, version, func(q *queue, version int) int { return cmp.Compare(q.version, version) })
	if !found {
		q, err := newQueue(version, h.programs, &h.blobs)
		if err != nil {
			return nil, err
		}
		h.queues = slices.Insert(h.queues, i, q)
	}
	return h.queues[i], nil
}

// takeDue takes out all that a tick decides on. While no switch is scheduled anew, what is left depends only on the
// items and on that tick, not on the ticks between. So it also brings a checkpoint's items up to date.
func (h *held) takeDue(tick *record.Tick, to taker) error {
	rejections, err := h.cover(tick)
	if err != nil {
		return err
	}
	if err := to.rejected(inOrder(rejections)); err != nil {
		return err
	}
	for _, q := range h.queues {
		if err := q.takeDue(tick, to); err != nil {
			return err
		}
	}
	h.queues = slices.DeleteFunc(h.queues, func(q *queue) bool { return placeOf(tick, q.version) < 0 })
	return nil
}

// cover moves the events that the tick covers to their queues, and returns the messages that are rejected.
func (h *held) cover(tick *record.Tick) (rejections []rejection, err error) {
	h.inputs = slices.DeleteFunc(h.inputs, func(in *input) bool { return len(in.items) == 0 }) // a busy one keeps its room
	for _, in := range h.inputs {
		through := tick.CoveredOf(in.partition)
		if rejections, err = h.admit(in, in.batches(through), tick, rejections); err != nil {
			return nil, err
		}
		in.items = slices.DeleteFunc(in.items, func(item record.Item) bool { return !item.Position.After(through) })
	}
	return rejections, nil
}

// batches returns the items up to a position. Ranges deliver a partition's batches in any order.
// Once those are in order, the sort by time has little to do.
func (in *input) batches(through record.Position) (batches [][]record.Item) {
	for rest := in.items; len(rest) > 0; {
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
	return batches
}

// admit passes on those of an input's covered items that are their version's to deal with.
func (h *held) admit(in *input, batches [][]record.Item, tick *record.Tick, rejections []rejection) ([]rejection, error) {
	term, err := termOf(tick, in.version, in.partition.Topic, h.programs)
	if err != nil {
		return nil, err
	}
	var way *inlet
	for _, batch := range batches {
		for i := range batch {
			switch item, hasWaited := &batch[i], batch[i].Flags&record.Owned != 0; {
			case !term.owns(item):
			case item.Flags&record.Rejected != 0:
				rejections = append(rejections, rejection{in.partition, *item})
			default:
				if way == nil {
					if way, err = h.inlet(in, tick); err != nil {
						return nil, err
					}
				}
				if err := way.add(item, hasWaited); err != nil {
					return nil, err
				}
			}
		}
	}
	return rejections, nil
}

func (h *held) inlet(in *input, tick *record.Tick) (*inlet, error) {
	q, err := h.queue(in.version)
	if err != nil {
		return nil, err
	}
	return q.inlet(in.partition, len(in.items), placeOf(tick, in.version) > 0)
}

// inOrder sorts rejections, and leaves one for each message and reason.
func inOrder(rejections []rejection) []rejection {
	compare := func(a, b rejection) int {
		return cmp.Or(a.partition.Compare(b.partition), a.Position.Compare(b.Position), cmp.Compare(a.Index, b.Index), cmp.Compare(a.Type, b.Type))
	}
	slices.SortStableFunc(rejections, compare)
	return slices.CompactFunc(rejections, func(a, b rejection) bool { return compare(a, b) == 0 })
}

// waiting returns a version's events that wait for the clock.
func (h *held) waiting(version int) *spillHeap {
	for _, q := range h.queues {
		if q.version == version {
			return &q.waiting
		}
	}
	return new(spillHeap)
}

// inBlocks returns how many events are in blocks.
func (h *held) inBlocks() (events int) {
	for _, q := range h.queues {
		events += q.waiting.inBlocks + q.history.inBlocks
	}
	return events
}

// size returns how many items are held, and the memory that they take.
func (h *held) size() (items int, bytes int64) {
	items, bytes = h.inBlocks(), h.blobs.used
	for _, in := range h.inputs {
		items += len(in.items)
		for i := range in.items {
			bytes += int64(unsafe.Sizeof(in.items[i])) + int64(len(in.items[i].Body))
		}
	}
	for _, q := range h.queues {
		items += len(q.waiting.front) + len(q.history.front)
		bytes += sizeOf(q.waiting.front) + sizeOf(q.history.front)
	}
	return items, bytes
}
