package order

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"cep/runtime/internal/engine"
)

// runOverhead is about what a run in memory takes beside its events. It matters when rows trickle in one by one.
const runOverhead = 128

// A batch of released events takes at most these bytes and this part
// of the buffer's limit. The part counts when many inputs share the memory, and each has a batch waiting.
const (
	batchBytes = 1 << 20
	batchShare = 16
)

// A buffer holds events as sorted runs. A run is ranked by the part of its next event, and then by age, as a younger one
// has later positions in that part. So turn and rank give the order.
type buffer struct {
	limit int64
	spill Spill

	runs   heads[*run]
	made   int64 // how many runs there have been
	bytes  int64 // of the runs in memory
	latest turn  // no event that is held is later

	order []place
	out   *engine.Buffer // for what is released
}

// A place stands for an event while a chunk is sorted, being much smaller to move.
type place struct {
	time  int64
	index int
}

// endsBy reports whether no event is later than a turn.
func (b *buffer) endsBy(t turn) bool { return len(b.runs) == 0 || !t.before(&b.latest) }

// due reports whether any event is at or below a time.
func (b *buffer) due(through int64) bool { return len(b.runs) > 0 && b.runs[0].time <= through }

// add copies events, which are in the order of their positions, into a new run.
func (b *buffer) add(events []engine.Packed) error {
	if len(events) == 0 {
		return nil
	}
	b.order = b.order[:0]
	size, ordered := 0, false
	for i, e := range events {
		b.order, size = append(b.order, place{e.Time(), i}), size+len(e)
		ordered = ordered || e.Order().Given || e.Channel() != events[0].Channel()
	}
	slices.SortFunc(b.order, func(p, q place) int {
		if p.time != q.time {
			return cmp.Compare(p.time, q.time)
		}
		if ordered {
			return events[p.index].Pos().Compare(events[q.index].Pos())
		}
		return p.index - q.index
	})
	r := &run{block: make([]byte, 0, size)}
	for _, p := range b.order {
		r.block = append(r.block, events[p.index]...)
	}
	if latest := turnOf(events[b.order[len(b.order)-1].index]); b.endsBy(latest) {
		b.latest = latest
	}
	r.memory = int64(cap(r.block)) + runOverhead
	b.push(r)
	if b.bytes > b.limit {
		return b.spillMemory()
	}
	return nil
}

// seal lets go of what only adding needs.
func (b *buffer) seal() { b.order = nil }

func (b *buffer) push(r *run) {
	r.age = b.made
	b.runs.push(head[*run]{turn: turnOf(engine.FirstPacked(r.block)), rank: r.rank(), of: r})
	b.made++
	b.bytes += r.memory
}

// first returns the earliest event. There must be one.
func (b *buffer) first() engine.Packed { return engine.FirstPacked(b.runs[0].of.block) }

// take removes the earliest event of some runs.
func (b *buffer) take(runs *heads[*run]) (engine.Packed, error) {
	r := (*runs)[0].of
	event, err := r.next(b.spill)
	switch {
	case err != nil:
		return nil, err
	case len(r.block) > 0:
		(*runs)[0].rank = r.rank()
		runs.advance(turnOf(engine.FirstPacked(r.block)))
	default:
		runs.pop()
		b.bytes -= r.memory
	}
	return event, nil
}

// release returns the events up to a time, or a batch's worth of them. With the last of them goes the watermark.
func (b *buffer) release(through, watermark int64) (Batch, error) {
	first, room := b.out.Len(), min(batchBytes, b.limit/batchShare)
	for b.due(through) {
		if room < 0 {
			return Batch{Events: b.out.Since(first), Until: b.runs[0].time}, nil
		}
		event, err := b.take(&b.runs)
		if err != nil {
			return Batch{}, err
		}
		b.out.AddPacked(event)
		room -= int64(len(event))
	}
	return Batch{Events: b.out.Since(first), Until: watermark}, nil
}

// spillMemory merges the runs in memory into one on disk. They are the youngest, so ranks stay in order.
func (b *buffer) spillMemory() error {
	var inMemory, onDisk heads[*run]
	for _, h := range b.runs {
		if h.of.memory > 0 {
			inMemory.push(h)
		} else {
			onDisk.push(h)
		}
	}
	b.runs = onDisk
	merged := &run{}
	var block []byte
	for len(inMemory) > 0 {
		event, err := b.take(&inMemory)
		if err != nil {
			return err
		}
		block = append(block, event...)
		if len(block) >= blockSize || len(inMemory) == 0 {
			if err := merged.extend(block, b.spill); err != nil {
				return err
			}
			block = block[:0]
		}
	}
	b.push(merged)
	return nil
}

// A run is events in order: a block in memory, and then any blocks on disk.
type run struct {
	block  []byte
	later  []int // their numbers in the spill
	memory int64 // what it counts against the limit; 0 for a run that was spilled
	age    int64 // how many runs there were before it
}

func (r *run) rank() int64 {
	const ageBits = 47
	return int64(engine.FirstPacked(r.block).Part())<<ageBits | r.age
}

func (r *run) extend(block []byte, spill Spill) error {
	if r.block == nil {
		r.block = bytes.Clone(block)
		return nil
	}
	number, err := spill.Put(block)
	if err != nil {
		return fmt.Errorf("holding more events than --memory has room for: %w", err)
	}
	r.later = append(r.later, number)
	return nil
}

func (r *run) next(spill Spill) (event engine.Packed, err error) {
	event = engine.FirstPacked(r.block)
	r.block = r.block[len(event):]
	if len(r.block) > 0 || len(r.later) == 0 {
		return event, nil
	}
	number := r.later[0]
	r.later = r.later[1:]
	if r.block, err = spill.Get(number); err != nil {
		return nil, fmt.Errorf("reading back held events: %w", err)
	}
	return event, spill.Free(number)
}
