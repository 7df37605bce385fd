package engine

import (
	"unsafe"

	"cep/runtime/internal/engine/internal/prefetch"
)

// With many keys, an event's state is several misses of the cache away, and each must wait for the one before.
// So while one delivery runs, each of a few later ones follows one link and starts its next read. By its turn,
// all that it needs has come. Nothing here has any other effect.

const (
	// stride is how many deliveries run while a read is under way.
	stride = 4
	// reach is how far ahead a delivery's first read starts.
	reach = 5 * stride
)

// fetchAhead starts the reads that are due when the delivery at a place runs. That place may be negative, at the start.
func (st *stage) fetchAhead(deliveries []delivery, at int) {
	for link := 0; st.hasEntries && link < 3; link++ {
		if d := ahead(deliveries, at+(5-link)*stride); d != nil {
			d.fetchEntries(link)
		}
	}
	if d := ahead(deliveries, at+5*stride); d != nil && d.rule != nil {
		d.rule.sessions.Prefetch(d.hash)
	}
	if d := ahead(deliveries, at+4*stride); d != nil && d.rule != nil {
		if d.guess = d.rule.sessions.Peek(d.hash); d.guess != nil {
			prefetch.At(d.guess)
		}
	}
	if d, state := guessed(deliveries, at+3*stride); state != nil {
		if d.rule.hasAttempts() {
			prefetch.Bytes(state, unsafe.Sizeof(sessionWithAttempts{}))
		} else {
			prefetch.Bytes(state, unsafe.Sizeof(sessionWithWindow{}))
		}
	}
	if d, state := guessed(deliveries, at+2*stride); state != nil {
		for i := range state.windows {
			d.rule.windows[i].Prefetch(&state.windows[i])
		}
		if state.attempts != nil {
			state.attempts.PrefetchAttempts()
		}
	}
	if _, state := guessed(deliveries, at+stride); state != nil && state.attempts != nil {
		state.attempts.PrefetchEvents()
	}
}

// fetchEntries follows one link to the delivery's row of a table, or to its rule's states.
func (d *delivery) fetchEntries(link int) {
	if d.rule == nil {
		fetchEntry(&d.table.rows, d.hash, link)
		return
	}
	for _, v := range d.rule.variables {
		fetchEntry(&v.entries, d.hash, link)
	}
}

func fetchEntry(entries *sessions[entry], hash uint64, link int) {
	if link == 0 {
		entries.Prefetch(hash)
	} else if s := entries.Peek(hash); s != nil && link == 1 {
		prefetch.At(s)
	} else if s != nil {
		prefetch.At(s.State)
	}
}

// ahead returns the delivery at a place, if there is one.
func ahead(deliveries []delivery, at int) *delivery {
	if uint(at) < uint(len(deliveries)) {
		return &deliveries[at]
	}
	return nil
}

// guessed returns the delivery at a place, and the state that it will probably find.
func guessed(deliveries []delivery, at int) (*delivery, *session) {
	if uint(at) < uint(len(deliveries)) && deliveries[at].guess != nil {
		return &deliveries[at], deliveries[at].guess.State
	}
	return nil, nil
}

// eventBytes is how much of a packed event is fetched ahead. Most are no longer.
const eventBytes = 112

// fetchEvent starts the read of a later delivery's event, since another core may have decoded it.
func fetchEvent(events []byte, deliveries []delivery, at int) {
	if d := ahead(deliveries, at+3*stride); d != nil {
		prefetch.Bytes(&events[d.place], eventBytes)
	}
}

// fetchQueued starts the read that listing an event of a queue will need, if there is one.
func (st *stage) fetchQueued(events []byte, q *queued) {
	if q.input == severalHits {
		prefetch.Bytes(&events[q.place], eventBytes)
	} else if in := &st.shard.program.inputs[q.input]; in.follows && st.shard.rules[in.rule] != nil {
		st.shard.rules[in.rule].sessions.Prefetch(uint64(q.hash))
	}
}
