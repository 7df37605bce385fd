package engine

import (
	"cep/lang/value"
)

// A cause is what a stage is dealing with. Most causes emit nothing, so their stamps are made only on demand.
type cause struct {
	time   int64
	path   string // of a derived event; good only while that runs
	event  *Event // nil for a firing of the clock
	rank   int    // the turn of the rule whose firing of the clock is its root, or -1
	key    string // of that firing
	firing int
}

func (c *cause) appendPath(path []byte) []byte {
	switch {
	case c.path != "":
		return append(path, c.path...)
	case c.event != nil:
		return appendEventRoot(path, c.event.Pos)
	}
	return appendClockRoot(path, c.rank, c.key, c.firing)
}

// An emitted event waits until all rules have seen its cause. Unless it leaves the stage, its fields are in the
// scratch, which is reused once all that follows from an input event, or from a firing of the clock, has run.
type emitted struct {
	Event
	turn, number int // the last step of its stamp
}

func (st *stage) nextIncoming() *Derived {
	d := &st.incoming[0]
	st.incoming = st.incoming[1:]
	return d
}

// Precedes reports whether a derived event takes effect before an input event.
func (d *Derived) Precedes(e *Event) bool {
	if d.Stamp.Time != e.Time {
		return d.Stamp.Time < e.Time
	}
	var room [40]byte
	return d.Stamp.Path < string(appendEventRoot(room[:0], e.Pos))
}

// arrive runs an event that an earlier stage emitted.
func (st *stage) arrive(d *Derived) {
	st.advance(d.Stamp.Time, max(0, d.Stamp.clockRank()))
	st.derivedKeys.Reset()
	st.runIncoming(d)
	st.shard.spillIfFull()
}

func (st *stage) runIncoming(d *Derived) {
	start := len(st.deliveries)
	st.gather(&d.Event)
	st.runDerived(&d.Event, d.Stamp, start)
}

// runDerived runs the deliveries of a derived event, which are those from start on.
func (st *stage) runDerived(e *Event, stamp Stamp, start int) {
	c := &st.cause
	c.time, c.path, c.event, c.rank = stamp.Time, stamp.Path, e, stamp.clockRank()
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

// follow runs the emitted events from a place in their list on, each with all that follows from it.
// They all come of the present cause, so their paths differ only in the last step, and take turns in one place.
func (st *stage) follow(start int) {
	outer := st.cause
	path := st.pathWithRoomForStep()
	stamp := Stamp{outer.time, value.Borrow(path).Str()}
	for i, end := start, len(st.emitted); i < end; i++ {
		e := &st.emitted[i] // if the list grows, this stays good as a copy
		appendStep(path[:len(path)-stepBytes], stepEvent, e.turn, e.number)
		// A rule of an earlier stage may have seen the same cause first, and then its events come first.
		for len(st.incoming) > 0 && st.incoming[0].Stamp.Compare(stamp) < 0 {
			st.runIncoming(st.nextIncoming())
		}
		st.runEmitted(e, stamp)
	}
	clear(st.emitted[start:])
	st.cause, st.emitted = outer, st.emitted[:start]
	if start == 0 {
		st.hits = st.hits[:0]
		st.scratch.Reuse()
		st.derivedKeys.Reset()
	}
}

// runEmitted hands an event to the later stages that want it, and runs it in this one.
func (st *stage) runEmitted(e *emitted, stamp Stamp) {
	var later []Hit
	shard, start := st.shard, len(st.deliveries)
	for _, hit := range e.Hits {
		switch in := &shard.program.inputs[hit.input]; {
		case in.Stage > st.index:
			later = append(later, hit)
		case in.hashed && shard.share.hasZone(in.Zone) || shard.owns(&e.Event, hit):
			// The plan leaves a hashed input in the emitter's stage only if the event keeps the emitter's key.
			st.list(st.target(hit.input), hit.hash, 0)
		}
	}
	st.bindFrom(start, &e.Event)
	if out := st.out; len(later) > 0 {
		passed := Event{Time: e.Time, Type: e.Type, Fields: e.Fields, Hits: later}
		out.Derived = append(out.Derived, Derived{Stamp{stamp.Time, out.room.String(stamp.Path)}, passed})
	}
	st.runDerived(&e.Event, stamp, start)
}

// stamp returns the stamp of something that comes of the present cause, for the output.
func (st *stage) stamp(mark byte, turn, emit int) Stamp {
	var room [96]byte
	return Stamp{st.cause.time, st.out.room.Text(appendStep(st.cause.appendPath(room[:0]), mark, turn, emit))}
}

// pathWithRoomForStep returns the path of the present cause and one step more, which is yet to be written.
func (st *stage) pathWithRoomForStep() []byte {
	var room [96]byte
	start := st.cause.appendPath(room[:0])
	path := st.scratch.Bytes(len(start) + stepBytes)
	copy(path, start)
	return path
}
