package engine

import (
	"unsafe"

	"cep/lang/value"
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/prefetch"
)

// With many keys, an event's state is several misses of the cache away, and each must wait for the one before.
// So a block of events is prepared in passes. Each pass follows one link for every event, and only starts the next reads,
// which are then all under way together. Nothing here has any other effect.

// fetchEvents fetches the keys of events, which another core has probably decoded.
func (st *stage) fetchEvents(events []Event) {
	for i := range events {
		e := &events[i]
		if len(e.Hits) == 0 || !st.shard.share.hasHash(e.Hits[0].hash) {
			continue
		}
		if key := st.shard.program.inputs[e.Hits[0].input].key; len(key) > 0 && e.Fields[key[0]].Kind() == value.String {
			prefetch.String(e.Fields[key[0]].Str())
		}
	}
}

// A guess is the session that a delivery will probably find.
type guess struct {
	rule    *rule
	session *keys.Session[session]
}

// fetchSessions fetches what the deliveries will need of their sessions.
func (st *stage) fetchSessions(deliveries []delivery) {
	for i := range deliveries {
		if d := &deliveries[i]; d.rule != nil {
			d.rule.sessions.Prefetch(d.hash)
		}
	}
	guesses := st.guesses[:0]
	for i := range deliveries {
		if d := &deliveries[i]; d.rule != nil {
			if s := d.rule.sessions.Peek(d.hash); s != nil {
				prefetch.At(s)
				guesses = append(guesses, guess{d.rule, s})
			}
		}
	}
	st.guesses = guesses
	for _, g := range guesses {
		if g.rule.hasAttempts() {
			prefetch.Bytes(g.session.State, unsafe.Sizeof(sessionWithAttempts{}))
		} else {
			prefetch.Bytes(g.session.State, unsafe.Sizeof(sessionWithWindow{}))
		}
	}
	for _, g := range guesses {
		if state := g.session.State; state != nil {
			for i := range state.windows {
				g.rule.windows[i].Prefetch(&state.windows[i])
			}
			if state.attempts != nil {
				state.attempts.PrefetchAttempts()
			}
		}
	}
	for _, g := range guesses {
		if state := g.session.State; state != nil && state.attempts != nil {
			state.attempts.PrefetchEvents()
		}
	}
}
