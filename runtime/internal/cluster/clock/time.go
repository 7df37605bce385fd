package clock

import (
	"slices"
	"time"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine/order"
)

// firm returns the time that follows from the events and `$clock` rows alone, and which it is. The clock goes there at once.
func (c *Clock) firm() (int64, record.Cause) {
	least, cause := record.Never, record.NewerEvents
	for in := range c.holders {
		if t, why := c.timeAt(in, in.Newest, in.Mark); t < least {
			least, cause = t, why
		}
	}
	return c.bounded(least), cause
}

// limit returns the time that silence allows the clock too. That is only a guess, so it goes there as things fall due.
func (c *Clock) limit() int64 {
	least, allIdle, caughtUp, lastNews := record.Never, true, record.Never, record.LongAgo
	for in := range c.holders {
		least, allIdle = min(least, c.timeOf(in)), allIdle && c.idle(in)
		caughtUp, lastNews = min(caughtUp, in.caughtUp), max(lastNews, in.Rose, in.Heard)
	}
	// Events that share one time leave their partition idle, but the clock runs on only in silence.
	since := order.Add(lastNews, c.options.Idle)
	c.runningOn = least != record.Never && allIdle && caughtUp >= since && max(least, c.state.Watermark) > record.LongAgo
	if c.runningOn {
		least = max(least, c.runOn(least, since, caughtUp))
	}
	return c.holdForStalls(c.bounded(least))
}

// bounded keeps the least of the partitions' times within the real time and the running version. Never is that of none.
func (c *Clock) bounded(least int64) int64 {
	if least == record.Never {
		return record.LongAgo
	}
	return min(least, c.state.Polled, c.nextSwitch())
}

// runOn returns how far a time has run on by now, in a silence that has lasted for the idle time at since.
//
// It starts again after each event. A partition or a topic that is added also moves since, but the silence before
// that still counts.
func (c *Clock) runOn(from, since, now int64) int64 {
	s := &c.state
	heard := slices.ContainsFunc(c.inputs, func(in *input) bool { return !in.passive && in.Heard >= s.IdleSince })
	switch {
	case since <= s.IdleSince:
	case s.IdleSince == record.LongAgo || heard && from == record.LongAgo:
		s.IdleSince, s.IdleFrom = since, max(from, s.Watermark)
	case heard || from > order.Add(s.IdleFrom, since-s.IdleSince):
		s.IdleSince, s.IdleFrom = since, from
	}
	return order.Add(s.IdleFrom, max(0, now-s.IdleSince))
}

// holders yields the inputs that the clock waits for. A passive one is among them until this leader has seen it caught up.
func (c *Clock) holders(yield func(*input) bool) {
	for _, in := range c.inputs {
		if in.running && !in.holdsNothing() && !yield(in) {
			return
		}
	}
}

// holdsNothing is true of a passive partition that has once caught up.
func (in *input) holdsNothing() bool { return in.passive && in.caughtUp != record.LongAgo }

// timeOf returns the time below which a partition will have no more events, unless they are late.
func (c *Clock) timeOf(in *input) int64 {
	own, _ := c.timeAt(in, in.Newest, in.Mark)
	if c.idle(in) {
		// What was sent to it along with the others' events of that moment has had the idle time to arrive.
		then := c.history.at(in.caughtUp - c.options.Idle)
		borrowed, _ := c.timeAt(in, then.newest, then.mark)
		return max(own, borrowed)
	}
	return own
}

// transitTime is how long a live event may take to reach the broker, while a `$clock` row runs the clock.
const transitTime = int64(time.Second)

// timeAt returns a partition's time, given its newest event and `$clock` row. A row that is still in the future runs
// the clock at the real rate, but as far behind as leaves live events on time.
func (c *Clock) timeAt(in *input, newest, mark int64) (int64, record.Cause) {
	if mark > c.state.Polled {
		mark = order.Add(in.caughtUp, -order.Add(in.lateness, transitTime))
	}
	if t := order.Add(newest, -in.lateness); t >= mark {
		return t, record.NewerEvents
	}
	return mark, record.ClockRow
}

// idle reports whether nothing that was published to a partition in the idle time up to in.caughtUp raised its time.
// It measures up to then, and not up to now, so that no backlog, however it came about, can pass for silence.
func (c *Clock) idle(in *input) bool {
	return c.options.Idle != record.Never && in.caughtUp >= c.state.GraceUntil &&
		in.caughtUp >= order.Add(in.Rose, c.options.Idle) && in.Seen.Newest == in.Newest && in.Seen.Mark == in.Mark
}

// newest returns the greatest covered time and mark of the inputs that are in use, and not passive.
func (c *Clock) newest() (newest, mark int64) {
	newest, mark = record.LongAgo, record.LongAgo
	for _, in := range c.inputs {
		if in.running && !in.passive {
			newest, mark = max(newest, in.Newest), max(mark, in.Mark)
		}
	}
	return newest, mark
}

// A history tells what the newest time was at recent moments. Where it has forgotten, it tells an earlier time.
type history []moment

type moment struct{ real, newest, mark int64 }

const (
	historySteps = 32                     // moments that are told apart in one idle time
	historySlack = int64(5 * time.Second) // how far behind a partition may be, and still look back by the idle time
)

// recordHistory adds the present to the history, and drops what no partition can look back to.
func (c *Clock) recordHistory() {
	if c.options.Idle == record.Never {
		return
	}
	next := moment{real: record.LongAgo}
	next.newest, next.mark = c.newest()
	for _, in := range c.inputs {
		if in.running && !in.passive {
			next.real = max(next.real, in.Rose)
		}
	}
	h := c.history
	switch n := len(h); {
	case n > 0 && h[n-1].newest == next.newest && h[n-1].mark == next.mark:
		return
	case n > 1 && h[n-1].real-h[n-2].real < c.options.Idle/historySteps:
		h = h[:n-1]
	}
	h = append(h, next)
	for len(h) > 1 && order.Add(h[1].real, c.options.Idle) < c.now-historySlack {
		h = h[1:]
	}
	c.history = h
}

func (h history) at(real int64) moment {
	for _, m := range slices.Backward(h) {
		if m.real <= real {
			return m
		}
	}
	return moment{real, record.LongAgo, record.LongAgo}
}
