package order

import (
	"bytes"
	"cmp"
	"slices"

	"cep/runtime/internal/engine"
)

// runOverhead is about what a run in memory takes beside its records. It matters when rows trickle in one by one.
const runOverhead = 128

// A batch of released events, with the records that they borrow, takes at most these bytes and this part
// of the buffer's limit. The part counts when many inputs share the memory, and each has a batch waiting.
const (
	batchBytes = 1 << 20
	batchShare = 16
)

// A buffer holds events as sorted runs. Runs are ranked by age, and a younger one has later positions,
// so time and rank give the order without a look inside the records.
type buffer struct {
	limit int64
	spill *Spill

	runs  heads[*run]
	made  int   // how many runs there have been
	bytes int64 // of the runs in memory

	order   []place
	encoder encoder
	decoder decoder
}

// A place stands for an event while a chunk is sorted, being much smaller to move.
type place struct {
	time  int64
	index int
}

func (b *buffer) empty() bool { return len(b.runs) == 0 }

// due reports whether any event is at or below the watermark.
func (b *buffer) due(watermark int64) bool { return len(b.runs) > 0 && b.runs[0].time <= watermark }

// add copies events, which are in the order of their positions, into a new run.
func (b *buffer) add(events []engine.Event) error {
	if len(events) == 0 {
		return nil
	}
	b.order = b.order[:0]
	for i := range events {
		b.order = append(b.order, place{events[i].Time, i})
	}
	slices.SortFunc(b.order, func(p, q place) int {
		if p.time != q.time {
			return cmp.Compare(p.time, q.time)
		}
		return p.index - q.index
	})
	b.encoder.reset()
	for _, p := range b.order {
		b.encoder.add(&events[p.index])
	}
	r := &run{block: bytes.Clone(b.encoder.records)}
	r.memory = int64(cap(r.block)) + runOverhead
	b.push(r)
	if b.bytes > b.limit {
		return b.spillMemory()
	}
	return nil
}

// seal lets go of what only adding needs.
func (b *buffer) seal() { b.order, b.encoder = nil, encoder{} }

func (b *buffer) push(r *run) {
	b.runs.push(head[*run]{time: recordTime(r.block), rank: b.made, of: r})
	b.made++
	b.bytes += r.memory
}

// take removes the earliest record of some runs.
func (b *buffer) take(runs *heads[*run]) ([]byte, error) {
	r := (*runs)[0].of
	record, err := r.next(b.spill)
	switch {
	case err != nil:
		return nil, err
	case len(r.block) > 0:
		runs.advance(recordTime(r.block))
	default:
		runs.pop()
		b.bytes -= r.memory
	}
	return record, nil
}

// release returns the events up to the watermark, or a batch's worth of them.
func (b *buffer) release(watermark int64) (Batch, error) {
	b.decoder.reset()
	for b.due(watermark) {
		if b.decoder.bytes > min(batchBytes, b.limit/batchShare) {
			return Batch{Events: b.decoder.events, Until: b.runs[0].time}, nil
		}
		record, err := b.take(&b.runs)
		if err == nil {
			err = b.decoder.add(record)
		}
		if err != nil {
			return Batch{}, err
		}
	}
	return Batch{Events: b.decoder.events, Until: watermark}, nil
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
		record, err := b.take(&inMemory)
		if err != nil {
			return err
		}
		if block = append(block, record...); len(block) >= blockSize || len(inMemory) == 0 {
			if err := merged.extend(block, b.spill); err != nil {
				return err
			}
			block = block[:0]
		}
	}
	b.push(merged)
	return nil
}

// A run is records in order: a block in memory, and then any blocks on disk.
// A block is never written to again, since released events borrow it.
type run struct {
	block  []byte
	later  []extent
	memory int64 // what it counts against the limit; 0 for a run that was spilled
}

func (r *run) extend(block []byte, spill *Spill) error {
	if r.block == nil {
		r.block = bytes.Clone(block)
		return nil
	}
	written, err := spill.write(block)
	r.later = append(r.later, written)
	return err
}

func (r *run) next(spill *Spill) (record []byte, err error) {
	size := recordSize(r.block)
	record, r.block = r.block[:size], r.block[size:]
	if len(r.block) == 0 && len(r.later) > 0 {
		r.block, err = spill.read(r.later[0])
		r.later = r.later[1:]
	}
	return record, err
}
