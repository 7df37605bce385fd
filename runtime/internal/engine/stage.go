package engine

import (
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/slab"
	"cep/runtime/internal/engine/internal/timer"
)

// A stage is the rules of one stage on one shard. It puts events, derived events and timers in their order.
type stage struct {
	shard       *Shard
	index       int
	tables      []*table               // made when first needed
	sessionSets []sessionSet           // of its rules, states and tables
	agenda      timer.Heap[*rule]      // by when a rule's first timer is due, and then by its turn
	sweeps      timer.Heap[sessionSet] // by when they look for expired sessions
	grown       []sessionSet           // those that are to look at the end of this run
	stale       bool                   // a restore has changed timers behind the agenda's back
	until       int64

	hasEntries bool // some of its sessionSets are states or tables

	out       *Output
	cause     cause
	delivered int64     // how many events its rules have seen
	incoming  []Derived // from earlier stages, whose turn has not come
	ordinals  ordinals

	draft   []value.Value // the fields of the emit at hand
	emitted []emitted     // by this stage, whose turn has not come or is not over
	hits    []Hit         // of those
	scratch slab.Slab     // for their fields and stamps

	event                  Event   // the input event at hand, unpacked
	opening                hashSet // of the keys for which the block at hand may open a session
	deliveries             []delivery
	eventKeys, derivedKeys keys.Builder
	_                      padding
}

func newStage(s *Shard, index int) *stage {
	return &stage{shard: s, index: index, tables: make([]*table, len(s.program.tables)), until: timer.LongAgo}
}

func (st *stage) run(batch Batch, queue int, derived []Derived, until int64, out *Output) {
	st.out, st.incoming = out, derived
	st.rearm()
	for _, events := range batch {
		if st.runQueue(events, queue); st.shard.err != nil {
			return
		}
	}
	for len(st.incoming) > 0 {
		st.arrive(st.nextIncoming())
	}
	st.advance(until, 0)
	st.sweep(until)
	st.until, st.out, st.incoming, st.cause = until, nil, nil, cause{}
}

// sweep removes the expired sessions of the sets that are due for it.
func (st *stage) sweep(now int64) {
	for len(st.sweeps) > 0 && st.sweeps[0].Major < now {
		st.sweeps.Pop().Item.sweep(now)
	}
	for _, set := range st.grown {
		set.sweepEarly(now)
	}
	st.grown = st.grown[:0]
}

// advance fires the timers that are due before a time, and at that time those of the rules whose turn is before rank.
func (st *stage) advance(time int64, rank int) {
	limit := timer.Entry[*rule]{Major: time, Minor: int64(rank)}
	for len(st.agenda) > 0 && st.agenda[0].Before(&limit) && st.shard.err == nil {
		if next := st.agenda.Pop(); next.Item.scheduled == next.Major {
			next.Item.wakeAll(next.Major)
		}
	}
}

func (st *stage) nextDue() int64 {
	if st.rearm(); len(st.agenda) == 0 {
		return timer.Never
	}
	return st.agenda[0].Major
}

// rearm makes the agenda anew after a restore. A standby restores again and again, and runs at most once.
func (st *stage) rearm() {
	if !st.stale {
		return
	}
	st.stale, st.agenda = false, nil
	for _, r := range st.shard.rules {
		if r != nil && r.stage == st {
			r.rearm()
		}
	}
}
