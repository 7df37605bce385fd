package driver

import (
	"cep/compiler/network"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
)

// NextStep returns where the clock must go next for something before a limit to happen, if anything is due by then.
// It goes no further than that, so that silence makes an event late only if it has to.
func (d *Driver) NextStep(limit order.Mark) (to order.Mark, isDue bool) {
	if time, found := d.hold.LastBefore(limit); found {
		to = order.Mark{Time: time, Turn: order.AllTurns}
		if limit.Before(to) {
			return limit, true
		}
		return to, true
	}
	clock := d.clock.Time
	switch {
	case clock < d.marked && d.marked <= limit.Time:
		return order.Mark{Time: d.marked}, true
	case clock < d.first && d.first < limit.Time: // it starts `every`, even if nothing needs it
		return order.Mark{Time: d.first, Turn: order.AllTurns}, true
	}
	if firing, waits := d.engine.FirstFiring(limit.Time); waits && max(firing, clock) < limit.Time {
		return order.Mark{Time: max(firing, clock) + 1}, true
	}
	return to, false
}

// MarkFor translates a mark of an old program for one that may number its channels otherwise. If the mark's channel is gone,
// it moves on to the start of the next old channel that is still read, or else to the end of its instant.
func MarkFor(net *network.Network, m order.Mark, old *network.Network) order.Mark {
	const parts = 1 << 16
	if m.Turn == 0 {
		return m
	}
	for channel, part := int(m.Turn/parts), uint16(m.Turn); channel < len(old.Channels); channel, part = channel+1, 0 {
		if i := InboundChannel(net, old.Channels[channel].Name); i >= 0 {
			return order.Mark{Time: m.Time, Turn: order.TurnOf(uint16(i), part)}
		}
	}
	return order.Mark{Time: m.Time, Turn: order.AllTurns}
}

// runTo moves the clock, unless it is further on already, and runs the events that are before it.
// The cause is for the reports of events that it leaves behind.
func (d *Driver) runTo(to order.Mark, cause order.Cause) error {
	if d.Ceiling.Before(to) {
		to = d.Ceiling
	}
	if d.clock.Before(to) {
		d.movedBy = cause
	} else {
		to = d.clock
	}
	if d.first <= min(d.last, to.Time) && d.command.Relay == nil && !d.engine.HasBegun() {
		d.engine.Begin(d.first)
	}
	for {
		events, err := d.hold.Next(to)
		if err != nil {
			return err
		}
		until, isLast := to.Time, !d.hold.HasBefore(to)
		if !isLast {
			until = events.At(events.Len() - 1).Time()
		}
		if err := d.advance(events, until); err != nil {
			return err
		}
		if isLast {
			d.clock = to
			return nil
		}
	}
}

// advance runs some events, and the engine's clock up to a time.
func (d *Driver) advance(events engine.Batch, until int64) error {
	if relay := d.command.Relay; relay != nil {
		return relay(events, until)
	}
	for _, some := range events {
		d.counts.Repeats += d.repeats.Drop(some)
		d.repeats.Remember(some)
	}
	return d.engine.Advance(events, d.clock.Time, until, func(ran engine.Batch, clock int64, out *engine.Output) error {
		if clock > d.clock.Time {
			d.clock = order.Mark{Time: clock}
		}
		d.counts.Results += int64(len(out.Results))
		d.counts.Faults += int64(len(out.Faults))
		return d.options.Output(d, ran, out)
	})
}
