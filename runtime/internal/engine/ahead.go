package engine

import (
	"cep/runtime/internal/engine/internal/arena"
	"cep/runtime/internal/engine/internal/prefetch"
	"cep/runtime/internal/engine/internal/row"
)

// With many keys, an event's state is three misses of the cache away, and each must wait for the one before:
// its place in the index, its session, and the rows of the session's parts. So a block of deliveries takes each of
// those steps together, before any of them runs, and their reads overlap. Listing them has taken the first.
// Nothing here has any other effect.

// fetchAhead fetches the state of some deliveries, and their events.
func (st *stage) fetchAhead(deliveries []delivery, events []byte) {
	for i := range deliveries {
		d := &deliveries[i]
		d.guess = d.sessions.fetchSession(d.hash)
		for _, v := range d.variables {
			v.sessions.fetchSession(d.hash)
		}
		prefetch.Bytes(&events[d.place], eventBytes) // another core may have decoded it
	}
	for i := range deliveries {
		switch d := &deliveries[i]; {
		case d.guess == 0:
		case d.rule != nil:
			d.rule.fetchParts(row.At(st.shard.pool.At(d.guess)))
		default:
			d.table.fetchRow(row.At(st.shard.pool.At(d.guess)))
		}
	}
}

// keyBytes is how much of a session is fetched beyond its fields. Most keys are no longer.
const keyBytes = 16

// fetchSession fetches the session that probably has a key of some hash, and returns it. It is 0 only if none has.
func (k *sessions) fetchSession(hash uint32) arena.Ref {
	block := k.Peek(hash)
	k.heap.Prefetch(block, k.size+keyBytes)
	return block
}

func (r *rule) fetchParts(s row.Row) {
	for i := range r.windows {
		r.windows[i].Prefetch(r.windows[i].in(s))
	}
	if r.hasAttempts() {
		r.matcher.Prefetch(s)
	}
}

func (t *table) fetchRow(s row.Row) { t.rows.heap.Prefetch(t.entry.In(s).event, t.layout.Size()) }

// eventBytes is how much of a packed event is fetched ahead. Most are no longer.
const eventBytes = 112
