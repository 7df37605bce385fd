package clock

import (
	"slices"
	"time"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/status"
)

// StallAfter is how long the clock may stand while input waits, before that is a problem.
const StallAfter = 10 * time.Second

// Status is what an operator is shown of the clock.
type Status struct {
	Tick     uint64
	Until    int64 // the time up to which all that is due has run, or record.LongAgo
	Closed   int64 // the clock's own time, below which an event is late
	Channels []status.Channel
	Versions []record.Version
	Deployed int             // the highest version whose From is fixed and known to all slots
	Waiting  string          // what the clock waits for, in words; empty if nothing holds it
	Deploy   string          // the same for a deploy
	Slots    []record.SlotID // those that are furthest behind, unless all have run the last step
	Covered  []record.Covered
	Paused   []record.Partition // those that are ahead, and whose backlog is left where it is
	Stall    *Stall
	Stopped  bool // for good
}

// A Stall is why the clock has stood for [StallAfter] or more, while input waits.
type Stall struct {
	Kind  string // one word, for a metric
	Cause string // reads on from "waits for"
	Cure  string
	For   time.Duration
}

// Status returns the clock's status at a real time. It must be called often, since that is how a stall is timed.
func (c *Clock) Status(now int64) Status {
	s := &c.state
	wait := c.waitsFor(now, c.behind())
	shown := Status{
		Tick: s.Step.Tick.Number, Until: max(s.Watermark, min(s.Limit, c.due())), Closed: s.Watermark, Channels: c.channels(now), Versions: slices.Clone(s.Versions), Deployed: s.Deployed,
		Waiting: wait.Cause, Deploy: c.deployWaitsFor().Cause, Slots: c.behind(), Stopped: c.stopped(),
	}
	horizon, waits := c.horizon(), len(shown.Slots) > 0 || !c.polled()
	for _, in := range c.inputs {
		if !in.polled {
			continue
		}
		stuck := in.blocked < now-patience
		shown.Covered = append(shown.Covered, record.Covered{Partition: in.Seen.Partition, Through: in.Covered})
		if stuck && in.Newest > horizon {
			shown.Paused = append(shown.Paused, in.Seen.Partition)
		}
		waits = waits || !in.holdsNothing() && (stuck || in.Seen.Newest > record.LongAgo && in.Seen.Newest >= s.Watermark)
	}
	if !waits || s.Limit != c.stoodAt {
		c.stoodAt, c.stoodSince = s.Limit, now
	}
	// Slots that are a moment behind, as they are whenever input is taken in, are not why the clock stands.
	if slowest := c.slowest(); slowest != c.seenSlowest || len(shown.Slots) == 0 {
		c.seenSlowest, c.slowestMoved = slowest, now
	}
	if now-c.slowestMoved < minGap {
		wait = c.waitsFor(now, nil)
	}
	wait.For = time.Duration(now - c.stoodSince)
	if wait.For >= StallAfter && wait.Cause != "" {
		shown.Stall = &wait
	}
	return shown
}
