package engine

// blockSize is how many events have their deliveries worked out together, which lets their sessions be fetched ahead.
const blockSize = 512

// runBlock runs some events, and the derived events that come before them.
func (st *stage) runBlock(events []Event) {
	st.eventKeys.Reset()
	st.deliveries = st.deliveries[:0]
	for i := range events {
		if st.fetchEvents(events, i); len(events[i].Hits) > 0 {
			st.gather(&events[i], &st.eventKeys)
		}
	}
	all := st.deliveries
	for at := -reach; at < 0; at++ {
		st.fetchAhead(all, at)
	}
	for from, to := 0, 0; from < len(all) && st.shard.err == nil; from = to {
		e := all[from].event
		for ; to < len(all) && all[to].event == e; to++ {
			st.fetchAhead(all, to)
		}
		if !e.Late {
			for len(st.incoming) > 0 && st.incoming[0].precedes(e) {
				st.arrive(st.nextIncoming())
			}
			if len(st.agenda) > 0 && st.agenda[0].Major < e.Time {
				st.advance(e.Time, 0)
			}
		}
		st.cause = cause{time: e.Time, event: e, rank: -1}
		st.deliver(all[from:to])
		st.shard.spillIfFull()
	}
}
