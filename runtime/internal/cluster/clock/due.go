package clock

import (
	"slices"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine/order"
)

// Beyond its firm time the clock goes only to just past something that is due, so that silence makes an event late
// only if it has to. The slots know what is due, and a step that names the limit asks them:
//
//	                          limit
//	due      x    x  x          |   x
//	notice   Due     Last       |         the next tick ends just past Last, and the one after that at the last x
//
// A notice is never needed for safety. One that is old or was not asked for only keeps the clock back until the next.

// target returns how far towards a limit the clock has to go.
func (c *Clock) target(limit int64) int64 {
	to := record.LongAgo
	for due := range c.ownDues {
		if due < limit {
			to = max(to, due+1)
		}
	}
	for _, id := range c.running {
		// If Last lies beyond the limit, the clock will pass it in a moment anyway.
		if p := c.progressOf(id); p.Due < limit && p.Last >= p.Due {
			to = max(to, min(order.Add(p.Last, 1), limit))
		}
	}
	return to
}

// A chase is a series of ticks, each of which ran what was overdue only to bring more to light. A session tells of
// just the next thing that it has due, such as the end of a period, or the leaving of one of its window's rows.
type chase struct {
	ticks int
	from  int64 // where the first ended
}

// exactTicks is how many ticks of a chase go no further than they have to.
const exactTicks = 16

// stride moves a target on if the chase has been long, so that each tick doubles the way that it has come.
// With a round for each thing that is due, the clock might take hours to reach the limit, or never do so.
func (c *Clock) stride(target, firm, limit int64) int64 {
	switch {
	case limit <= firm || limit <= c.due():
		c.chase = chase{}
	case target <= max(firm, c.state.Watermark):
	case c.chase.ticks == 0:
		c.chase = chase{1, target}
	case c.chase.ticks < exactTicks:
		c.chase.ticks++
	default:
		return min(order.Add(target, order.Add(target, -c.chase.from)), limit)
	}
	return target
}

// ownDues yields what the clock knows to be due without the slots, none of which need hold it: each partition's latest
// event and `$clock` row, a version's last instant, and the first event, with which timers may begin.
func (c *Clock) ownDues(yield func(int64) bool) {
	for _, in := range c.inputs {
		for _, due := range [...]int64{in.Seen.Furthest, order.Add(in.Mark, -1)} {
			if in.running && !in.passive && due != record.LongAgo && !yield(due) {
				return
			}
		}
	}
	if from := c.nextSwitch(); from != record.Never && from != record.LongAgo && !yield(from-1) {
		return
	}
	yield(c.state.Versions[0].Started)
}

// mustAsk reports whether a slot that has run the last step may have something due before a limit.
func (c *Clock) mustAsk(limit int64) bool {
	return slices.ContainsFunc(c.running, func(id record.SlotID) bool {
		p := c.progressOf(id)
		return p.Step == c.state.Step.Number && p.Due < limit
	})
}

// due returns a time before which nothing is left to run, as of the slots' notices.
func (c *Clock) due() int64 {
	first := record.Never
	for due := range c.ownDues {
		if due >= c.state.Watermark {
			first = min(first, due)
		}
	}
	for _, id := range c.running {
		first = min(first, c.progressOf(id).Due)
	}
	return first
}
