package engine

import (
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/sequence"
	"cep/runtime/internal/engine/internal/timer"
)

// A window on a replicated channel holds the events of all keys. Every shard has its own copy,
// in the rule's common session.
//
// An event may enter both that and a key's session, and a prior window must then know it for the same event.
// So the common session's serials go up in long strides, an event that entered it keeps its serial in the key's session,
// and the key's other events are numbered in between.

const commonStride = 1 << 24

var noKey = keys.Hash("")

func (r *rule) fillCommon(sources sequence.Set) {
	divisions := r.env.DivisionsByZero
	s := r.common.open("", noKey)
	for i := range r.shared {
		r.shared[i].Slide(&s.State.windows[i], r.env.Now)
	}
	s.State.serial += commonStride
	r.fill(s.State, r.shared, r.admitting(sources))
	r.commonEvent = r.stage.delivered
	r.common.markChanged(s, timer.Never) // its serials must not start again
	r.env.Key = r.env.Key[:0]            // a fault here is of no one key
	if !r.stage.shard.share.isFirst() {
		// Every copy meets the same faults, and the first shard tells of them.
		r.env.Fault, r.env.DivisionsByZero = "", divisions
	}
}

// nextSerial returns the serial of the event at hand in a key's session.
func (r *rule) nextSerial(state *session) int64 {
	if len(r.shared) == 0 {
		return state.serial + 1
	}
	least := int64(0)
	if s := r.common.find("", noKey); s != nil {
		least = s.State.serial
	}
	if r.commonEvent != r.stage.delivered {
		least++
	}
	return max(state.serial+1, least)
}
