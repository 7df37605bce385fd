package clock

import (
	"slices"
	"time"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine/order"
)

const (
	// defaultMaxHeld is a few seconds of input at the rate at which a node drains a backlog.
	defaultMaxHeld = 64 << 20

	// A partition whose mark-delete position is stuck takes in new events only for a breath in each period.
	// The message that it is stuck on may be delivered only after them.
	breath       = int64(500 * time.Millisecond)
	breathPeriod = int64(10 * time.Second)
)

// pace pauses the partitions that are ahead of the clock while slots hold too much.
// The one that holds the clock back is never ahead once a tick has been made, so there is no deadlock;
// and while no tick can be made, all are ahead.
func (c *Clock) pace() {
	s := &c.state
	if !c.polled {
		return
	}
	if !c.ticking() {
		c.forgetHeld()
	}
	var total int64
	for _, in := range c.inputs {
		total += in.bytesAhead()
	}
	var paused []record.Pause
	for _, in := range c.inputs {
		if after, ok := c.pauseAfter(in, total); ok {
			paused = append(paused, record.Pause{Partition: in.Seen.Partition, After: after})
		}
	}
	if !slices.Equal(paused, s.Pace.Paused) {
		s.Pace = record.Pace{Number: s.Pace.Number + 1, Paused: paused}
		c.pending.commit, c.pending.pace = true, true
	}
}

// pauseAfter returns the position beyond which a partition is to pause, given the bytes that all are ahead.
func (c *Clock) pauseAfter(in *input, total int64) (record.Position, bool) {
	limit := c.options.MaxHeld
	last, wasPaused := record.PauseOf(c.state.Pace.Paused, in.Seen.Partition)
	if wasPaused {
		limit /= 2 // so that it does not flutter
	}
	switch {
	case total > limit && in.bytesAhead() > limit/int64(2*len(c.inputs)):
		return record.Origin, true
	case !in.polled || in.bytesPending() <= limit || c.now%breathPeriod <= breath:
		return record.Origin, false
	case wasPaused && last.After.After(in.Covered):
		return last.After, true
	}
	// Some range lags behind the others. They wait where they are, and it must not.
	return in.Seen.Through, true
}

// forgetHeld stops counting the events that the clock has passed, or would have but for the lateness.
// It takes the widest of all, because an idle partition that has it keeps the clock that far behind the newest time,
// and only more input can help.
func (c *Clock) forgetHeld() {
	var widest int64
	for _, in := range c.inputs {
		widest = max(widest, in.lateness)
	}
	for _, in := range c.inputs {
		in.ahead = slices.DeleteFunc(in.ahead, func(h holding) bool {
			return max(order.Add(h.newest, -widest), h.mark) <= c.state.Watermark
		})
	}
}

func (in *input) bytesAhead() (bytes int64) {
	for _, h := range in.ahead {
		bytes += h.bytes
	}
	return bytes
}

func (in *input) bytesPending() (bytes int64) {
	for i := range in.Pending {
		bytes += in.Pending[i].Bytes
	}
	return bytes
}
