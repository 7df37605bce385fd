package engine

// blockSize is about how many deliveries are listed together, which lets their sessions be fetched ahead.
const blockSize = 512

// runQueue runs a shard's events of one range, and the derived events and timers that come before them.
func (st *stage) runQueue(r Range, shard int) {
	for queue := r.queue(shard); len(queue) > 0 && st.shard.err == nil; {
		queue = st.listBlock(r.buffer, queue, shard)
		st.runBlock(r.buffer.events)
	}
}

// listBlock lists the deliveries at the start of a queue, as yet without their events and keys. It returns the rest.
func (st *stage) listBlock(b *Buffer, queue []queued, shard int) []queued {
	st.deliveries = st.deliveries[:0]
	program := st.shard.program
	for ; len(queue) > 0 && len(st.deliveries) < blockSize; queue = queue[1:] {
		q := &queue[0]
		if q.input != severalHits {
			st.listQueued(q, q.Hit)
			continue
		}
		fetchHits(b.events, queue)
		for hit := range Packed(b.events[q.place:]).Hits() {
			if from, to := program.Shards(hit, len(b.queues)); from <= shard && shard < to {
				st.listQueued(q, hit)
			}
		}
	}
	return queue
}

func (st *stage) listQueued(q *queued, hit Hit) {
	if in := &st.shard.program.inputs[hit.input]; in.Stage == st.index {
		d := st.list(in, hit)
		d.time, d.place = q.time, q.place
	}
}

// runBlock runs the deliveries that are listed.
func (st *stage) runBlock(events []byte) {
	all := st.deliveries
	for at := -reach; at < 0; at++ {
		st.fetchAhead(all, at)
		fetchEvent(events, all, at)
	}
	for from, to := 0, 0; from < len(all) && st.shard.err == nil; from = to {
		first := &all[from]
		idle := !st.hasWorkBefore(first.time)
		for ; to < len(all) && all[to].place == first.place; to++ {
			st.fetchAhead(all, to)
			fetchEvent(events, all, to)
			idle = idle && all[to].isIdle()
		}
		if !idle {
			st.runEvent(FirstPacked(events[first.place:]), all[from:to])
		}
	}
}

// hasWorkBefore reports whether a derived event or a timer may come before an event of that time. Either can open a session.
func (st *stage) hasWorkBefore(time int64) bool {
	return len(st.incoming) > 0 && st.incoming[0].Stamp.Time <= time || len(st.agenda) > 0 && st.agenda[0].Major < time
}

func (st *stage) runEvent(p Packed, deliveries []delivery) {
	if p.IsDropped() {
		return
	}
	e := &st.event
	p.Unpack(e)
	if !e.Late {
		for len(st.incoming) > 0 && st.incoming[0].precedes(e) {
			st.arrive(st.nextIncoming())
		}
		if len(st.agenda) > 0 && st.agenda[0].Major < e.Time {
			st.advance(e.Time, 0)
		}
	}
	st.eventKeys.Reset()
	st.cause = cause{time: e.Time, event: e, rank: -1}
	st.deliver(st.bind(deliveries, e, &st.eventKeys))
	st.shard.spillIfFull()
}
