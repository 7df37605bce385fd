package watermark

import (
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live"
)

// Silence says what is made of input that gives nothing.
type Silence struct {
	Idle   int64 // after which an input no longer holds the clock; 0 is never
	Stalls bool  // whether a steady source that stops holds it for longer
	// Awake is since when the process has been listening. What was sent before then gets the time to arrive.
	Awake int64
	// Lag is for how long pieces have been waiting to be taken. Nothing is known of silence in that time.
	Lag int64
}

// A Limit is how far the clock may go, and why no further.
type Limit struct {
	order.Mark
	Holder       *Input // nil if only the real time holds it
	StalledUntil int64  // if the holder's source is taken to have stalled, until when; else 0
}

// Limit returns how far the clock may go by now. Whatever arrives from now on must be given a later time.
func (s *Set) Limit(now int64, silence Silence) Limit {
	limit, isHeld := Limit{Mark: order.Mark{Time: now + 1}}, false
	borrowed := order.Add(s.Newest, s.runOn(now, silence))
	reached := borrowed
	for _, in := range s.Inputs {
		if in.Source.Recorded {
			reached = max(reached, in.Newest)
		}
		if !in.holdsClock() {
			continue
		}
		isHeld = true
		if own := s.limitOf(in, borrowed, now, silence); own.Before(limit.Mark) {
			limit = own
		}
	}
	if !isHeld && reached != order.Start {
		limit.Time = min(limit.Time, order.Add(reached, 1))
	}
	return limit
}

// runOn returns for how long all inputs have been idle. Time in which the process was not there counts, once it has listened.
func (s *Set) runOn(now int64, silence Silence) int64 {
	if s.Newest == order.Start || !silence.hasLasted(s.Heard, silence.Idle, now) {
		return 0
	}
	return now - silence.Lag - s.Heard - silence.Idle
}

func (s Silence) hasLasted(since, length, now int64) bool {
	return s.Idle > 0 && now-s.Lag >= order.Add(max(since, s.Awake), length)
}

func (s *Set) limitOf(in *Input, borrowed, now int64, silence Silence) Limit {
	source := in.Source
	limit := Limit{Mark: in.markAt(in.Watermark(now)), Holder: in}
	further := limit.Mark
	switch isUntimed := source.Untimed && !source.Passive; {
	case isUntimed && silence.Idle > 0: // whatever it gives next is later than now
		further = order.Mark{Time: now + 1}
	case isUntimed:
		further = order.Mark{Time: order.Add(s.Newest, 1)}
	case in.State == live.CaughtUp && silence.hasLasted(in.quietSince(silence), silence.Idle, now):
		further = in.markAt(order.Add(borrowed, -source.Lateness))
		if stop, until := s.stall(in, now, silence); until != 0 && stop.Before(further) {
			further, limit.StalledUntil = stop, until
		}
	}
	if limit.Before(further) {
		limit.Mark = further
	}
	return limit
}

// quietSince starts afresh when a source is back from a stall, since the backlogs of its parts do not come all at once.
func (in *Input) quietSince(silence Silence) int64 {
	if pulse := &in.Source.Pulse; silence.Stalls && pulse.Steady {
		return max(in.Quiet, pulse.Since)
	}
	return in.Quiet
}

// stall returns where the clock stops and until when, if an idle input's source is taken to have stalled.
func (s *Set) stall(in *Input, now int64, silence Silence) (stop order.Mark, until int64) {
	pulse := &in.Source.Pulse
	until = order.Add(max(pulse.Heard, in.Quiet, silence.Awake), Stall)
	if !silence.Stalls || !pulse.IsSteady() || now-silence.Lag >= until || !silence.hasLasted(pulse.Heard, silence.Idle, now) {
		return stop, 0
	}
	newest := order.Add(in.Source.Newest, in.Source.lead)
	return order.Mark{Time: pulse.Stop(newest, max(newest, s.Newest), s.Heard, silence.Idle)}, until
}
