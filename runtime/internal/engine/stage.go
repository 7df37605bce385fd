package engine

import (
	"slices"

	"cep/runtime/internal/engine/internal/keys"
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
	emitted   []Derived // by this stage, likewise
	ordinals  ordinals

	deliveries             []delivery
	eventKeys, derivedKeys keys.Builder
	_                      padding
}

// A cause is what a stage is dealing with. Most causes emit nothing, so their stamps are made only on demand.
type cause struct {
	time   int64
	path   string // once known
	event  *Event // nil for a firing of the clock
	rank   int    // the turn of the rule whose firing of the clock is its root, or -1
	key    string // of that firing
	firing int
}

// blockSize is how many events have their deliveries worked out together, which lets their sessions be fetched ahead.
const blockSize = 512

func newStage(s *Shard, index int) *stage {
	return &stage{shard: s, index: index, tables: make([]*table, len(s.program.tables)), until: timer.LongAgo}
}

func (st *stage) run(events []Event, derived []Derived, until int64, out *Output) {
	st.out, st.incoming = out, derived
	st.rearm()
	for block := range slices.Chunk(events, blockSize) {
		if st.runBlock(block); st.shard.err != nil {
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

// runBlock runs some events, and the derived events that come before them.
func (st *stage) runBlock(events []Event) {
	st.eventKeys.Reset()
	st.deliveries = st.deliveries[:0]
	for i := range events {
		if st.fetchEvents(events, i); len(events[i].Hits) > 0 {
			st.gather(&events[i], &st.eventKeys)
		}
	}
	all := st.deliveries
	for at := -reach; at < 0; at++ {
		st.fetchAhead(all, at)
	}
	for from, to := 0, 0; from < len(all) && st.shard.err == nil; from = to {
		e := all[from].event
		for ; to < len(all) && all[to].event == e; to++ {
			st.fetchAhead(all, to)
		}
		if !e.Late {
			for len(st.incoming) > 0 && st.incoming[0].precedes(e) {
				st.arrive(st.nextIncoming())
			}
			if len(st.agenda) > 0 && st.agenda[0].Major < e.Time {
				st.advance(e.Time, 0)
			}
		}
		st.cause = cause{time: e.Time, event: e, rank: -1}
		st.deliver(all[from:to])
		st.shard.spillIfFull()
	}
}

func (st *stage) nextIncoming() *Derived {
	d := &st.incoming[0]
	st.incoming = st.incoming[1:]
	return d
}

// precedes reports whether a derived event takes effect before an input event.
func (d *Derived) precedes(e *Event) bool {
	if d.Stamp.Time != e.Time {
		return d.Stamp.Time < e.Time
	}
	var room [32]byte
	return d.Stamp.Path < string(appendEventRoot(room[:0], e.Pos))
}

// arrive runs an event that an earlier stage emitted.
func (st *stage) arrive(d *Derived) {
	st.advance(d.Stamp.Time, max(0, d.Stamp.clockRank()))
	st.derivedKeys.Reset()
	st.runDerived(d)
	st.shard.spillIfFull()
}

func (st *stage) runDerived(d *Derived) {
	start := len(st.deliveries)
	st.gather(&d.Event, &st.derivedKeys)
	st.cause = cause{time: d.Stamp.Time, path: d.Stamp.Path, event: &d.Event, rank: d.Stamp.clockRank()}
	st.deliver(st.deliveries[start:])
	st.deliveries = st.deliveries[:start]
}

// deliver lets every table and rule see one event, and then runs what they emitted.
func (st *stage) deliver(deliveries []delivery) {
	start := len(st.emitted)
	st.delivered++
	for i := range deliveries {
		if d := &deliveries[i]; d.rule != nil {
			d.rule.deliver(d)
		} else {
			d.table.take(d)
		}
	}
	if len(st.emitted) > start {
		st.follow(start)
	}
}

// follow runs the emitted events from a place in their list on, each with all that follows from it,
// and hands them to the later stages that want them.
func (st *stage) follow(start int) {
	if start == 0 && st.cause.path == "" {
		st.derivedKeys.Reset()
	}
	outer := st.cause
	for i, end := start, len(st.emitted); i < end; i++ {
		d := st.emitted[i]
		// A rule of an earlier stage may have seen the same cause first, and then its events come first.
		for len(st.incoming) > 0 && st.incoming[0].Stamp.Compare(d.Stamp) < 0 {
			st.runDerived(st.nextIncoming())
		}
		var later []Hit
		for _, hit := range d.Event.Hits {
			if st.shard.program.inputs[hit.input].Stage > st.index {
				later = append(later, hit)
			}
		}
		if len(later) > 0 {
			passed := d
			passed.Event.Hits = later
			st.out.Derived = append(st.out.Derived, passed)
		}
		st.runDerived(&d)
	}
	clear(st.emitted[start:])
	st.cause, st.emitted = outer, st.emitted[:start]
}

// stamp returns the stamp of something that comes of the present cause.
func (st *stage) stamp(mark byte, turn, emit int) Stamp {
	var room [96]byte
	path := room[:0]
	switch c := &st.cause; {
	case c.path != "":
		path = append(path, c.path...)
	case c.event != nil:
		path = appendEventRoot(path, c.event.Pos)
	default:
		path = appendClockRoot(path, c.rank, c.key, c.firing)
	}
	return Stamp{st.cause.time, string(appendStep(path, mark, turn, emit))}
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
