package driver

import (
	"cmp"

	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live"
)

// isLate reports whether an event of a piece is behind its own part's watermark, or behind the clock.
func (d *Driver) isLate(a *arrival, time int64) bool {
	return time < a.input.Watermark(a.at) || d.isBehindClock(a, time)
}

// isBehindClock takes the clock's own instant to be open, unless events that go by an `@order` may have run in it.
func (d *Driver) isBehindClock(a *arrival, time int64) bool {
	if a.source.Ordered {
		return order.Mark{Time: time, Turn: order.TurnOf(a.source.Channel, 0)}.Before(d.clock)
	}
	return time < d.clock.Time
}

// takeLate reports an event, and gives it to the tables that want it.
func (d *Driver) takeLate(a *arrival, e engine.Packed) error {
	isWanted, isMissed := order.UseOfLate(d.Program, e)
	if isWanted {
		if err := d.catchUp(a); err != nil {
			return err
		}
	}
	if !isMissed && !d.isBehindClock(a, e.Time()) { // another part holds the clock, so it can still have its place
		d.first = min(d.first, e.Time())
		d.spare.AddPacked(e)
		return nil
	}
	if s := a.source; isMissed || s.Passive {
		d.counts.Late++
		s.late.Add(1, a.at)
		s.disorder.Note(d.latenessFor(a, e.Time()), a.at)
	}
	if isMissed && !a.source.Passive {
		a.Problems = append(a.Problems, a.chunk.Late(e, d.whyLate(a, e.Time()).Explain(d.command.Decoding.ForCommand)))
	}
	if !isWanted {
		return nil
	}
	return d.giveToTables(e)
}

// latenessFor returns one that would have admitted a late event. In silence the clock stops at the last thing that was due,
// but with more lateness it would have got there all the same, only later. So what counts is how far it could have gone.
func (d *Driver) latenessFor(a *arrival, time int64) int64 {
	clock := d.clock.Time
	if d.movedBy == order.Silence && d.isBehindClock(a, time) {
		clock = max(clock, d.limit)
	}
	return order.Add(max(a.input.Newest, order.Add(clock, a.source.Lateness)), -time)
}

// catchUp brings the clock to where the rows so far allow. So what follows does not depend on how input was cut into pieces.
func (d *Driver) catchUp(a *arrival) error {
	return cmp.Or(d.holdSpare(), d.runTo(d.inputs.Firm(a.at), order.Others))
}

// giveToTables has an event take effect where the clock is, whatever its time. No others may have been put aside.
func (d *Driver) giveToTables(e engine.Packed) error {
	defer d.spare.Reset()
	e.MarkLate()
	d.spare.AddPacked(e)
	return d.advance(engine.Batch{d.spare.Since(0)}, d.clock.Time)
}

// whyLate blames the event's own input before the clock, since no cure for that would admit it by itself.
func (d *Driver) whyLate(a *arrival, time int64) order.Late {
	in, s := a.input, a.source
	timing := order.Timing{Lateness: s.Lateness, Ordered: s.Ordered}
	l := order.Late{Timing: timing, Time: time, Arrived: a.at, Watermark: d.clock.Time, Newest: in.Newest}
	switch own := in.Watermark(a.at); {
	case time < d.restored:
		l.Cause, l.Watermark = order.Restored, d.restored
	case time < own && own == order.Add(in.Newest, -s.Lateness):
		l.Cause = order.NewerEvent
	case time < own:
		l.Cause, l.Watermark = order.ClockRow, own
	case d.movedBy != order.Silence || in.State == live.Ended:
		l.Cause = order.Others
	case d.schemas[s.Channel].HasPatterns():
		l.Cause = order.Unmatched
	default:
		l.Cause = order.Silence
	}
	return l
}
