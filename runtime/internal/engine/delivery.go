package engine

import (
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/sequence"
)

// A delivery is an event on its way to one session of a rule, or to a table.
type delivery struct {
	event   *Event
	rule    *rule
	table   *table
	key     string
	hash    uint64
	sources sequence.Set
	turn    int32 // its first input, which orders it among the event's deliveries
	named   bool
	shared  bool
}

// gather appends the deliveries of an event in this stage and share.
func (st *stage) gather(e *Event, builder *keys.Builder) {
	shard := st.shard
	var key string
	var hash uint64
	keyedAs := int32(-1)
	for _, hit := range e.Hits {
		in := &shard.program.inputs[hit.input]
		address := in.Address
		if address.Hash = hit.hash; in.Stage != st.index || !shard.share.Owns(address) || e.Late && in.table < 0 {
			continue
		}
		if in.keying != keyedAs {
			key, keyedAs = builder.Of(e.Fields, in.key), in.keying
			hash = keys.Hash(key)
		}
		d := delivery{event: e, key: key, hash: hash, sources: in.sources, turn: hit.input, named: in.named, shared: in.Everywhere}
		if in.table >= 0 {
			d.table = st.table(in.table)
		} else if d.rule = shard.rule(in.rule); st.merge(&d) {
			continue
		}
		st.deliveries = append(st.deliveries, d)
	}
}

// merge adds a delivery to an earlier one of the same event to the same session, if there is one.
func (st *stage) merge(d *delivery) bool {
	for i := len(st.deliveries) - 1; i >= 0; i-- {
		earlier := &st.deliveries[i]
		if earlier.event != d.event || earlier.rule != d.rule {
			break
		}
		if earlier.shared == d.shared && earlier.key == d.key {
			earlier.sources |= d.sources
			earlier.named = earlier.named || d.named
			return true
		}
	}
	return false
}
