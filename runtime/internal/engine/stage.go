package engine

import (
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/slab"
	"cep/runtime/internal/engine/internal/timer"
)

// A stage is the rules of one stage on one shard. It puts events, derived events and timers in their order.
type stage struct {
	shard    *Shard
	index    int
	tables   []*table    // made when first needed
	sets     []*sessions // of its rules, states and tables
	sessions int         // in all of those
	until    int64       // of the run at hand, or the last
	clock

	out       *Output
	cause     cause
	delivered int64     // how many events its rules have seen
	incoming  []Derived // from earlier stages, whose turn has not come
	ordinals  ordinals

	notesSetOffs bool
	setOffs      []SetOff

	draft   []value.Value // the fields of the emit at hand
	emitted []emitted     // by this stage, whose turn has not come or is not over
	hits    []Hit         // of those
	scratch slab.Slab     // for their fields and stamps, and the texts that are read from states

	event                  Event   // the input event at hand, unpacked
	opening                hashSet // of the keys for which the block at hand may open a session
	deliveries             []delivery
	eventKeys, derivedKeys keys.Builder
	_                      padding
}

func newStage(s *Shard, index int) *stage {
	return &stage{shard: s, index: index, tables: make([]*table, len(s.program.tables)), until: timer.LongAgo, clock: clock{due: timer.Never}}
}

func (st *stage) run(batch Batch, queue int, derived []Derived, until int64, out *Output) {
	st.until, st.out, st.incoming = until, out, derived
	for _, events := range batch {
		st.runQueue(events, queue)
		if st.shard.err != nil {
			return
		}
	}
	for len(st.incoming) > 0 {
		st.arrive(st.nextIncoming())
	}
	st.advance(until, 0)
	st.expire(until)
	st.tidyTimers()
	st.shard.checkRoom()
	st.out, st.incoming, st.cause = nil, nil, cause{}
}
