package slot

import (
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
)

// A View is a slot's state between two steps. It must not be changed, and is good until the next step.
type View struct {
	Version int           // 0 before the first tick
	Shard   *engine.Shard // nil if the version does not use the slot
	Clock   int64         // up to which all stages have run
	MidTick bool          // some have run further
}

// View returns the slot's state as it stands.
func (s *Slot) View() View {
	if s.tick == nil {
		return View{Clock: record.LongAgo}
	}
	v := View{Version: s.tick.Versions[0].Number, Clock: s.tick.Until}
	if s.rules != nil {
		v.Shard = s.rules.shard
	}
	if s.round != nil {
		v.Clock, v.MidTick = s.round.from, true
	}
	return v
}
