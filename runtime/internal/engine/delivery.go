package engine

import (
	"cep/runtime/internal/engine/internal/arena"
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/sequence"
)

// A delivery is an event on its way to one session of a rule, or to a table.
// It is listed from a hit alone, and is bound to its event and key only when its turn has come.
type delivery struct {
	rule    *rule
	table   *table
	guess   arena.Ref // the session that it will probably find; good only until the block starts to run
	hash    uint32
	sources sequence.Set
	turn    int32 // its first input, which orders it among the event's deliveries
	named   bool
	shared  bool
	place   int // of an input event, in its buffer

	event *Event
	key   string
}

// list appends a delivery for a hit.
func (st *stage) list(in *input, hit Hit) *delivery {
	st.deliveries = append(st.deliveries, delivery{})
	d := &st.deliveries[len(st.deliveries)-1]
	d.hash, d.sources, d.turn = hit.hash, in.sources, hit.input
	d.named, d.shared = in.named, in.Everywhere
	if in.rule >= 0 {
		d.rule = st.shard.rule(in.rule)
	} else {
		d.table = st.table(in.table)
	}
	return d
}

// gather appends the deliveries of a derived event in this stage and share.
func (st *stage) gather(e *Event) {
	first := len(st.deliveries)
	for _, hit := range e.Hits {
		if in := &st.shard.program.inputs[hit.input]; in.Stage == st.index && st.shard.owns(e, hit) {
			st.list(in, hit)
		}
	}
	st.bindFrom(first, e)
}

// bindFrom binds the last deliveries of the list to a derived event.
func (st *stage) bindFrom(first int, e *Event) {
	st.deliveries = st.deliveries[:first+len(st.bind(st.deliveries[first:], e, &st.derivedKeys))]
}

// bind gives an event's deliveries that event and their keys. It joins those that go to the same session,
// and returns what is left.
func (st *stage) bind(deliveries []delivery, e *Event, builder *keys.Builder) []delivery {
	var key string
	left, keyedAs := 0, int32(-1)
	for i := range deliveries {
		d := &deliveries[i]
		if e.Late && d.table == nil {
			continue
		}
		if in := &st.shard.program.inputs[d.turn]; in.keying != keyedAs {
			key, keyedAs = builder.Of(e.Fields, in.key), in.keying
		}
		d.event, d.key = e, key
		if d.joins(deliveries[:left]) {
			continue
		}
		if left != i {
			deliveries[left] = *d
		}
		left++
	}
	return deliveries[:left]
}

// joins adds a delivery to an earlier one of the same event to the same session, if there is one.
func (d *delivery) joins(earlier []delivery) bool {
	for i := len(earlier) - 1; i >= 0 && d.rule != nil && earlier[i].rule == d.rule; i-- {
		if other := &earlier[i]; other.shared == d.shared && other.key == d.key {
			other.sources |= d.sources
			other.named = other.named || d.named
			return true
		}
	}
	return false
}
