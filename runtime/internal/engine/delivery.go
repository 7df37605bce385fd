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
	guess   *keys.Session[session] // the one that it will probably find
	key     string
	hash    uint64
	sources sequence.Set
	turn    int32 // its first input, which orders it among the event's deliveries
	named   bool
	shared  bool
}

// gather appends the deliveries of an event in this stage and share.
func (st *stage) gather(e *Event, builder *keys.Builder) {
	shard, first := st.shard, len(st.deliveries)
	var key string
	var hash uint64
	keyedAs := int32(-1)
	for _, hit := range e.Hits {
		in := &shard.program.inputs[hit.input]
		if !st.takes(in, hit) || e.Late && in.table < 0 {
			continue
		}
		if in.keying != keyedAs {
			key, keyedAs = builder.Of(e.Fields, in.key), in.keying
			hash = keys.Hash(key)
		}
		st.addDelivery(first, e, hit, key, hash)
	}
}

// addDelivery adds a hit to the deliveries of its event, which are those from first on.
func (st *stage) addDelivery(first int, e *Event, hit Hit, key string, hash uint64) {
	in := &st.shard.program.inputs[hit.input]
	if in.rule >= 0 && merge(st.deliveries[first:], in, key) {
		return
	}
	st.deliveries = append(st.deliveries, delivery{})
	d := &st.deliveries[len(st.deliveries)-1]
	d.event, d.key, d.hash = e, key, hash
	d.sources, d.turn, d.named, d.shared = in.sources, hit.input, in.named, in.Everywhere
	if in.rule >= 0 {
		d.rule = st.shard.rule(in.rule)
	} else {
		d.table = st.table(in.table)
	}
}

// takes reports whether a hit is for this stage and share.
func (st *stage) takes(in *input, hit Hit) bool {
	share := &st.shard.share
	return in.Stage == st.index && (in.Everywhere || share.hasHash(hit.hash)) && share.hasZone(in.Zone)
}

// merge adds an input to an earlier delivery of the same event to the same session, if there is one.
func merge(deliveries []delivery, in *input, key string) bool {
	for i := len(deliveries) - 1; i >= 0 && deliveries[i].rule != nil && deliveries[i].rule.index == in.rule; i-- {
		if earlier := &deliveries[i]; earlier.shared == in.Everywhere && earlier.key == key {
			earlier.sources |= in.sources
			earlier.named = earlier.named || in.named
			return true
		}
	}
	return false
}
