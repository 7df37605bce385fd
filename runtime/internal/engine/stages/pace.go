package stages

import (
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
)

// Advance runs some events, and the clock from where it is up to until. It does so in steps that each give a bounded
// number of results, and tells of each: its events, the clock after it, and its output, which is good during the call.
func (g *Group) Advance(events engine.Batch, clock, until int64, each func(ran engine.Batch, clock int64, out *engine.Output) error) error {
	for len(events) > 0 || clock < until {
		s := g.pace.next(events, clock, until, g)
		now, later := events.Cut(s.events)
		g.output.Reset()
		if err := g.RunBatch(now, s.until, &g.output); err != nil {
			return err
		}
		events, clock = later, s.until
		g.pace.learn(s, len(g.output.Results)+len(g.output.Faults))
		if err := each(now, clock, &g.output); err != nil {
			return err
		}
	}
	return nil
}

// A pace cuts a batch into steps, because an event or a gap in the input may set off any number of firings.
// It limits a step in events and in time, much as TCP sets its window: a limit that ended a step with few results
// is doubled, and after a step with too many they are cut back. Results do not depend on it.
type pace struct {
	stride int64 // how far past the next firing a step may go
	coast  int64 // likewise, where there are no events
	events int   // how many a step may have
	// manyResults is how many a step should give at most, since all wait in memory for its end.
	manyResults int
}

func newPace(threads int) pace {
	return pace{stride: 1, coast: 1, events: 1, manyResults: min(max(threads, 2), 8) * 2048}
}

// A step is one run of the engine.
type step struct {
	events             int
	until              int64
	byStride, byEvents bool // which limits bound it
	coasts             bool // no event was left
}

func (p *pace) next(events engine.Batch, clock, until int64, group *Group) step {
	s := step{events: events.Len(), until: until, coasts: len(events) == 0}
	stride := *p.strideOf(s)
	next, fires := group.NextFiring()
	if s.events > 0 && (!fires || events.At(0).Time() < next) {
		next, fires = max(clock, events.At(0).Time()), true
	}
	s.byStride = fires && order.Add(next, stride) < until
	if s.byStride {
		s.until = max(clock, next+stride)
		s.events = events.CountUpTo(s.until)
	}
	s.byEvents = s.events > p.events
	if s.byEvents {
		s.events, s.until, s.byStride = p.events, max(clock, events.At(p.events).Time()), false
	}
	return s
}

func (p *pace) strideOf(s step) *int64 {
	if s.coasts {
		return &p.coast
	}
	return &p.stride
}

func (p *pace) learn(s step, results int) {
	switch stride := p.strideOf(s); {
	case results > p.manyResults:
		*stride, p.events = max(1, *stride/2), max(1, s.events*p.manyResults/results)
	case results > p.manyResults/2:
	case s.byStride && s.coasts && results > 0:
		// After the input's end nothing cancels what waits, so a trickle of results tends to become a flood.
		*stride = order.Add(*stride, *stride/32+1)
	case s.byStride:
		*stride = order.Add(*stride, *stride)
	case s.byEvents:
		p.events *= 2
	}
}
