package clock

import (
	"slices"
	"time"

	"cep/runtime/internal/order"
	"cep/runtime/internal/record"
)

const (
	// defaultMaxHeld is a few seconds of input at the rate at which a node drains a backlog.
	defaultMaxHeld = 64 << 20

	// A partition whose mark-delete position is stuck takes in events only for a breath in each period.
	// To stop it altogether would also keep out the message that it is stuck on.
	breath       = int64(500 * time.Millisecond)
	breathPeriod = int64(10 * time.Second)
)

// pace pauses the partitions that are ahead of the clock while slots hold too much.
// The one that holds the clock back is never ahead once a tick has been made, so there is no deadlock;
// and while no tick can be made, all are ahead.
func (c *Clock) pace() {
	s, limit := &c.state, c.options.MaxHeld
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
	var paused []record.Partition
	for _, in := range c.inputs {
		mark := limit
		if slices.Contains(s.Pace.Paused, in.Seen.Partition) {
			mark /= 2 // so that it does not flutter
		}
		ahead := total > mark && in.bytesAhead() > mark/int64(2*len(c.inputs))
		if stuck := in.polled && in.bytesPending() > limit; ahead || stuck && c.now%breathPeriod > breath {
			paused = append(paused, in.Seen.Partition)
		}
	}
	if !slices.Equal(paused, s.Pace.Paused) {
		s.Pace = record.Pace{Number: s.Pace.Number + 1, Paused: paused}
		c.owed.commit, c.owed.pace = true, true
	}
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
			return max(order.Add(h.newest, -widest), h.mark) <= c.state.Floor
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
