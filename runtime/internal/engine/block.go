package engine

import (
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/prefetch"
)

// A shard takes its queue in blocks. It first lists a block's deliveries from the hits alone, and leaves out those that
// need a session where there is none. Then it runs the list, with sessions and events fetched ahead.

// blockSize is about how many deliveries are listed together.
const blockSize = 256

// reach is how far ahead in a queue the read starts that listing an event will need.
const reach = 20

// A hashSet is a set of hashes that may seem to hold more than was added, but never less.
type hashSet [blockSize / 2]uint64 // 32 bits for each delivery

func (s *hashSet) add(hash uint32)          { s[hash/64%uint32(len(s))] |= 1 << (hash % 64) }
func (s *hashSet) mayHave(hash uint32) bool { return s[hash/64%uint32(len(s))]&(1<<(hash%64)) != 0 }

// runQueue runs a shard's events of one range, and the derived events and timers that come before them.
func (st *stage) runQueue(r Range, shard int) {
	if st.probes == nil {
		st.probes = make([]*keys.Index, len(st.shard.program.inputs))
	}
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
		if i+reach < len(queue) {
			if q := &queue[i+reach]; q.input == severalHits {
				prefetch.Bytes(&b.events[q.place], eventBytes)
			} else if index := st.probes[q.input]; index != nil {
				index.Prefetch(q.hash)
			}
		}
		switch q := &queue[i]; {
		case q.input == severalHits:
			st.listSeveral(b, q.place, shard)
		case st.isIdle(q.Hit):
			continue
		case st.shard.program.inputs[q.input].Stage == st.index:
			st.listQueued(q.Hit, q.place)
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
			idle = idle && st.isIdle(hit)
			st.listQueued(hit, place)
		}
	}
	if idle {
		st.deliveries = st.deliveries[:first]
	}
}

func (st *stage) listQueued(hit Hit, place int) {
	in := &st.shard.program.inputs[hit.input]
	d := st.list(in, hit)
	d.place = place
	if !in.follows {
		st.opening.add(hit.hash)
	} else if st.probes[hit.input] == nil {
		st.probes[hit.input] = &d.rule.sessions.Index
	}
}

// isIdle reports whether a hit would surely do nothing: it needs a session, and its key has none,
// nor may get one from a delivery that is listed before it.
func (st *stage) isIdle(hit Hit) bool {
	index := st.probes[hit.input]
	return index != nil && !st.opening.mayHave(hit.hash) && index.Peek(hit.hash) == 0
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
		for len(st.incoming) > 0 && st.incoming[0].precedes(e) {
			st.arrive(st.nextIncoming())
		}
		if st.due < e.Time {
			st.advance(e.Time, 0)
		}
	}
	st.eventKeys.Reset()
	st.cause = cause{time: e.Time, event: e, rank: -1}
	if len(deliveries) == 1 && !e.Late { // as most events have, which leaves nothing to join or to leave out
		d := &deliveries[0]
		d.event, d.key = e, st.eventKeys.Of(e.Fields, st.shard.program.inputs[d.turn].key)
	} else {
		deliveries = st.bind(deliveries, e, &st.eventKeys)
	}
	st.deliver(deliveries)
	st.shard.spillIfFull()
}
