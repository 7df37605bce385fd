package driver

import (
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
)

// NextStep returns where the clock must go next for something before a limit to happen, if anything is due by then.
// It goes no further than that, so that silence makes an event late only if it has to.
func (d *Driver) NextStep(limit order.Mark) (to order.Mark, isDue bool) {
	if time, found := d.hold.LastBefore(limit); found {
		if to = (order.Mark{Time: time, Turn: order.AllTurns}); limit.Before(to) {
			return limit, true
		}
		return to, true
	}
	if firing, waits := d.engine.NextFiring(); waits && max(firing, d.clock.Time) < limit.Time {
		return order.Mark{Time: max(firing, d.clock.Time) + 1}, true
	}
	return to, false
}

// runTo moves the clock, unless it is further on already, and runs the events that are before it.
func (d *Driver) runTo(to order.Mark) error {
	if to.Before(d.clock) {
		to = d.clock
	}
	if d.first <= min(d.last, to.Time) && !d.engine.HasBegun() {
		d.engine.Begin(d.first)
	}
	for {
		events, err := d.hold.Next(to)
		if err != nil {
			return err
		}
		for _, some := range events {
			d.counts.Repeats += d.repeats.Drop(some)
			d.repeats.Remember(some)
		}
		until := to.Time
		if d.hold.HasBefore(to) {
			until = events.At(events.Len() - 1).Time()
		}
		if err := d.advance(events, until); err != nil {
			return err
		}
		if !d.hold.HasBefore(to) {
			d.clock = to
			return nil
		}
	}
}

// advance runs some events, and the engine's clock up to a time.
func (d *Driver) advance(events engine.Batch, until int64) error {
	return d.engine.Advance(events, d.clock.Time, until, func(ran engine.Batch, clock int64, out *engine.Output) error {
		if clock > d.clock.Time {
			d.clock = order.Mark{Time: clock}
		}
		d.counts.Results += int64(len(out.Results))
		d.counts.Faults += int64(len(out.Faults))
		return d.options.Output(d, ran, out)
	})
}
