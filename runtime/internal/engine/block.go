package engine

import "cep/runtime/internal/engine/internal/prefetch"

// A shard takes its queue in blocks. It first lists a block's deliveries from the hits alone, and leaves out those that
// need a session where there is none. Then it runs the list, with sessions and events fetched ahead.

// blockSize is about how many deliveries are listed together.
const blockSize = 256

// lookAhead is how many events further on in a queue the index is fetched for, while one is listed.
const lookAhead = 20

// A hashSet is a Bloom filter with one bit for each hash: it may seem to hold more than was added, but never less.
type hashSet [blockSize / 2]uint64 // 32 bits for each delivery

func (s *hashSet) add(hash uint32)          { s[hash/64%uint32(len(s))] |= 1 << (hash % 64) }
func (s *hashSet) mayHave(hash uint32) bool { return s[hash/64%uint32(len(s))]&(1<<(hash%64)) != 0 }

// runQueue runs a shard's events of one range, and the derived events and timers that come before them.
func (st *stage) runQueue(r Range, shard int) {
	for queue := r.queue(shard); len(queue) > 0 && st.shard.err == nil; {
		queue = st.listBlock(r.buffer, queue, shard)
		st.runBlock(r.buffer.events)
		st.shard.checkRoom()
	}
}

// listBlock lists the deliveries at the start of a queue, and returns the rest.
func (st *stage) listBlock(b *Buffer, queue queue, shard int) queue {
	st.deliveries, st.opening = st.deliveries[:0], hashSet{}
	for i := range queue {
		if i+lookAhead < len(queue) {
			if q := &queue[i+lookAhead]; q.input == severalHits {
				prefetch.Bytes(&b.events[q.place], eventBytes)
			} else if t := st.shard.targets[q.input]; t != nil {
				t.sessions.Prefetch(q.hash)
			}
		}
		if q := &queue[i]; q.input == severalHits {
			st.listSeveral(b, q.place, shard)
		} else if st.shard.program.Stage(q.Hit) == st.index {
			if t := st.target(q.input); !st.isIdle(t, q.hash) {
				st.listQueued(t, q.hash, q.place)
			}
		}
		if len(st.deliveries) >= blockSize {
			return queue[i+1:]
		}
	}
	return nil
}

// listSeveral lists all of an event's deliveries, or none if all are idle. One that is idle by itself may join another.
func (st *stage) listSeveral(b *Buffer, place, shard int) {
	program, first, idle := st.shard.program, len(st.deliveries), true
	for hit := range Packed(b.events[place:]).Hits() {
		in := &program.inputs[hit.input]
		if from, to := in.shards(hit.hash, len(b.queues)); in.Stage == st.index && from <= shard && shard < to {
			t := st.target(hit.input)
			t.sessions.Prefetch(hit.hash)
			idle = idle && st.isIdle(t, hit.hash)
			st.listQueued(t, hit.hash, place)
		}
	}
	if idle {
		st.deliveries = st.deliveries[:first]
	}
}

func (st *stage) listQueued(t *target, hash uint32, place int) {
	st.list(t, hash, place)
	if !t.follows {
		st.opening.add(hash)
	}
	for _, v := range t.variables {
		v.sessions.Prefetch(hash)
	}
}

// isIdle reports whether a hit would surely do nothing: it needs a session, and its key has none,
// nor may get one from a delivery that is listed before it.
func (st *stage) isIdle(t *target, hash uint32) bool {
	return t.follows && !st.opening.mayHave(hash) && t.sessions.Peek(hash) == 0
}

// runBlock runs the deliveries that are listed.
func (st *stage) runBlock(events []byte) {
	all := st.deliveries
	st.fetchAhead(all, events)
	for from, to := 0, 0; from < len(all) && st.shard.err == nil; from = to {
		place := all[from].place
		for to < len(all) && all[to].place == place {
			to++
		}
		if p := FirstPacked(events[place:]); !p.IsDropped() {
			p.Unpack(&st.event)
			st.runEvent(&st.event, all[from:to])
		}
	}
}

func (st *stage) runEvent(e *Event, deliveries []delivery) {
	if !e.Late {
		for len(st.incoming) > 0 && st.incoming[0].Precedes(e) {
			st.arrive(st.nextIncoming())
		}
		if st.due < e.Time {
			st.advance(e.Time, 0)
		}
	}
	st.eventKeys.Reset()
	st.cause = cause{time: e.Time, event: e, rank: -1}
	st.deliver(st.bind(deliveries, e, &st.eventKeys))
	st.shard.spillIfFull()
}
