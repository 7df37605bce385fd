package engine

import (
	"iter"
	"slices"
	"sort"
)

// A Buffer holds packed events, and for each shard a queue of those that it wants.
//
// Whoever adds an event also partitions it, so that work is spread over the threads that decode, and a shard's work
// follows its own share of the events. A queue says enough to find a session, so a shard reads the event itself
// only if a rule has a use for it.
//
//	queue of shard 0    | hit |                       | hit |
//	                       ↓                             ↓
//	events              | event 0 | event 1 | event 2 | event 3 |
//	                                 ↑         ↑
//	queue of shard 1              | hit |   | hit |
//
// The zero Buffer has no queues, and serves events that are yet to be put in order.
type Buffer struct {
	program *Program
	events  []byte
	places  []int // where each event starts
	queues  []queue
	all     []int // the numbers of fields, from 0
	_       padding
}

// A queue is the events of a buffer that one shard wants.
type queue []queued

func (q *queue) add(hit Hit, place int) {
	if last := len(*q) - 1; last >= 0 && (*q)[last].place == place {
		(*q)[last].input = severalHits
	} else {
		*q = append(*q, queued{place, hit})
	}
}

// queued is an event in a shard's queue.
type queued struct {
	place int
	Hit   // its input is severalHits if the shard must look in the event for them
}

// severalHits keeps a queue's length from growing with the number of rules.
const severalHits = -1

// maxIdleBytes is the most room that an empty buffer keeps. A few long events must not take memory for good.
const maxIdleBytes = 4 << 20

// NewBuffer returns an empty buffer for the shards of a process that has so many.
func (p *Program) NewBuffer(shards int) *Buffer {
	// The queues of two buffers, which two threads fill, must not share a line of the cache.
	const spare = 3
	return &Buffer{program: p, queues: make([]queue, shards, shards+spare)}
}

// Reset empties the buffer. Other cores have read its memory, and clearing wins that back far faster than
// scattered writes do.
func (b *Buffer) Reset() {
	if cap(b.events) > maxIdleBytes && len(b.events) < cap(b.events)/4 {
		b.events, b.places = nil, nil
		clear(b.queues)
	}
	clear(b.events)
	b.events, b.places = b.events[:0], b.places[:0]
	for i := range b.queues {
		clear(b.queues[i])
		b.queues[i] = b.queues[i][:0]
	}
}

// Add copies a routed event.
func (b *Buffer) Add(e *Event) {
	for len(b.all) < len(e.Fields) {
		b.all = append(b.all, len(b.all))
	}
	b.AddFields(e, b.all[:len(e.Fields)])
}

// AddFields copies a routed event with only some of its fields. The others will be missing.
func (b *Buffer) AddFields(e *Event, chosen []int) {
	place := len(b.events)
	size := pack(b.events[place:cap(b.events)], e, chosen)
	for size == 0 {
		b.events = slices.Grow(b.events, cap(b.events)-place+headerBytes)
		size = pack(b.events[place:cap(b.events)], e, chosen)
	}
	b.events = b.events[:place+size]
	b.places = append(b.places, place)
	for i := 0; i < len(e.Hits) && len(b.queues) > 0; i++ {
		b.enqueue(e.Hits[i], place)
	}
}

// AddPacked copies an event that is packed already.
func (b *Buffer) AddPacked(p Packed) {
	place := len(b.events)
	b.events = append(b.events, p...)
	b.places = append(b.places, place)
	for i := 0; i < p.hits() && len(b.queues) > 0; i++ {
		b.enqueue(p.hit(i), place)
	}
}

func (b *Buffer) enqueue(hit Hit, place int) {
	in := &b.program.inputs[hit.input]
	if !in.Everywhere {
		b.queues[in.shard(hit.hash, len(b.queues))].add(hit, place)
		return
	}
	for i := range b.queues {
		b.queues[i].add(hit, place)
	}
}

// Len returns the number of events.
func (b *Buffer) Len() int { return len(b.places) }

// Since returns the events from the one with that number on.
func (b *Buffer) Since(first int) Range { return Range{b, first, len(b.places)} }

// placeOf returns where an event starts, or would if it were added.
func (b *Buffer) placeOf(i int) int {
	if i == len(b.places) {
		return len(b.events)
	}
	return b.places[i]
}

// A Range is some consecutive events of a buffer. It is good until that is reset. The zero Range is empty.
type Range struct {
	buffer   *Buffer
	from, to int
}

// Len returns the number of events.
func (r Range) Len() int { return r.to - r.from }

// At returns one of the events.
func (r Range) At(i int) Packed { return FirstPacked(r.buffer.events[r.buffer.places[r.from+i]:]) }

// Bytes returns how much memory the events take.
func (r Range) Bytes() int {
	if r.Len() == 0 {
		return 0
	}
	return r.buffer.placeOf(r.to) - r.buffer.placeOf(r.from)
}

// Cut returns the first n events, and the rest.
func (r Range) Cut(n int) (first, rest Range) {
	return Range{r.buffer, r.from, r.from + n}, Range{r.buffer, r.from + n, r.to}
}

// CountUpTo returns how many of the events, which must be in order, are no later than a time.
func (r Range) CountUpTo(time int64) int {
	if r.Len() == 0 || r.At(r.Len()-1).Time() <= time {
		return r.Len()
	}
	return sort.Search(r.Len(), func(i int) bool { return r.At(i).Time() > time })
}

// queue returns the part of a shard's queue that is in the range, which must not be empty.
func (r Range) queue(shard int) queue {
	queue := r.buffer.queues[shard]
	find := func(event int) int {
		place := r.buffer.placeOf(event)
		return sort.Search(len(queue), func(i int) bool { return queue[i].place >= place })
	}
	if r.Len() == r.buffer.Len() {
		return queue
	}
	return queue[find(r.from):find(r.to)]
}

// A Batch is events in order, as shards take them. None of its ranges is empty.
type Batch []Range

// With returns the batch with some later events added.
func (b Batch) With(r Range) Batch {
	if r.Len() == 0 {
		return b
	}
	return append(b, r)
}

// Len returns the number of events.
func (b Batch) Len() (n int) {
	for _, r := range b {
		n += r.Len()
	}
	return n
}

// At returns one of the events.
func (b Batch) At(i int) Packed {
	for ; i >= b[0].Len(); b = b[1:] {
		i -= b[0].Len()
	}
	return b[0].At(i)
}

// CountUpTo returns how many of the events are no later than a time.
func (b Batch) CountUpTo(time int64) (n int) {
	for _, r := range b {
		n += r.CountUpTo(time)
	}
	return n
}

// Cut returns the first n events, and the rest.
func (b Batch) Cut(n int) (first, rest Batch) {
	for _, r := range b {
		head, tail := r.Cut(min(n, r.Len()))
		first, rest, n = first.With(head), rest.With(tail), n-head.Len()
	}
	return first, rest
}

// All yields the events.
func (b Batch) All() iter.Seq[Packed] {
	return func(yield func(Packed) bool) {
		for _, r := range b {
			for i := range r.Len() {
				if !yield(r.At(i)) {
					return
				}
			}
		}
	}
}

// Unpack returns the events that shards take, or would if a rule wanted them. Their texts borrow the batch.
func (b Batch) Unpack() (events []Event) {
	for p := range b.All() {
		if p.Type() >= 0 && !p.IsDropped() { // a `$clock` row has no type
			events = append(events, Event{})
			p.Unpack(&events[len(events)-1])
		}
	}
	return events
}
