package engine

// A cause is what a stage is dealing with. Most causes emit nothing, so their stamps are made only on demand.
type cause struct {
	time   int64
	path   string // once known
	event  *Event // nil for a firing of the clock
	rank   int    // the turn of the rule whose firing of the clock is its root, or -1
	key    string // of that firing
	firing int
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
