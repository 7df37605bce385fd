package engine

import (
	"cep/runtime/internal/engine/internal/arena"
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/sequence"
)

// A target is where an input leads on one shard: to a rule or to a table.
type target struct {
	input
	turn      int32 // the input's number, which orders an event's deliveries
	rule      *rule
	table     *table
	sessions  *sessions   // of either
	variables []*variable // of the rule
}

// target returns where one of the stage's inputs leads.
func (st *stage) target(input int32) *target {
	if t := st.shard.targets[input]; t != nil {
		return t
	}
	return st.newTarget(input)
}

func (st *stage) newTarget(input int32) *target {
	t := &target{input: st.shard.program.inputs[input], turn: input}
	if t.input.rule >= 0 {
		t.rule = st.shard.rule(t.input.rule)
		t.sessions, t.variables = &t.rule.sessions, t.rule.variables
	} else {
		t.table = st.table(t.input.table)
		t.sessions = &t.table.rows
	}
	st.shard.targets[input] = t
	return t
}

// A delivery is an event on its way to one session of a rule, or to a table.
// It is listed from a hit alone, and is bound to its event and key only when its turn has come.
type delivery struct {
	*target           // of its first input
	guess   arena.Ref // the session that it will probably find; good only until the block starts to run
	hash    uint32
	sources sequence.Set // of all its inputs
	named   bool         // by any of them
	place   int          // of an input event, in its buffer

	event *Event
	key   string
}

// list appends a delivery.
func (st *stage) list(t *target, hash uint32, place int) {
	st.deliveries = append(st.deliveries, delivery{target: t, hash: hash, sources: t.sources, named: t.named, place: place})
}

// gather appends the deliveries of a derived event in this stage and share.
func (st *stage) gather(e *Event) {
	first := len(st.deliveries)
	for _, hit := range e.Hits {
		if st.shard.program.Stage(hit) == st.index && st.shard.owns(e, hit) {
			st.list(st.target(hit.input), hit.hash, 0)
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
	if len(deliveries) == 1 && !e.Late { // as most events have, which leaves nothing to join or to leave out
		d := &deliveries[0]
		d.event, d.key = e, builder.Of(e.Fields, d.input.key)
		return deliveries
	}
	var key string
	left, keyedAs := 0, int32(-1)
	for i := range deliveries {
		d := &deliveries[i]
		if e.Late && d.table == nil {
			continue
		}
		if d.keying != keyedAs {
			key, keyedAs = builder.Of(e.Fields, d.input.key), d.keying
		}
		d.event, d.key = e, key
		if left > 0 && d.joins(deliveries[:left]) {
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
		if other := &earlier[i]; other.Everywhere == d.Everywhere && other.key == d.key {
			other.sources |= d.sources
			other.named = other.named || d.named
			return true
		}
	}
	return false
}
