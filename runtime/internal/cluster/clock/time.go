package clock

import (
	"slices"
	"time"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine/order"
)

// inputWatermark returns the time that the input allows the clock, and what allows it.
func (c *Clock) inputWatermark() (int64, record.Cause) {
	s := &c.state
	least, cause := record.Never, record.NewerEvents
	allIdle, caughtUp, heard := true, record.Never, record.LongAgo
	for _, in := range c.inputs {
		if !in.running {
			continue
		}
		if t, why := c.timeOf(in); t < least {
			least, cause = t, why
		}
		allIdle = allIdle && c.idle(in)
		caughtUp, heard = min(caughtUp, in.caughtUp), max(heard, in.Rose, in.Heard)
	}
	if least == record.Never {
		return record.LongAgo, cause
	}
	// Events that share one time leave their partition idle, but the clock runs on only in silence.
	since := order.Add(heard, c.options.Idle)
	c.runningOn = allIdle && caughtUp >= since && max(least, s.Watermark) > record.LongAgo
	if c.runningOn {
		if since > s.IdleSince {
			s.IdleSince, s.IdleFrom = since, max(least, order.Add(s.Watermark, -c.ranOnAfter(since, caughtUp)))
		}
		if t := order.Add(s.IdleFrom, max(0, caughtUp-s.IdleSince)); t > least {
			least, cause = t, record.Idling
		}
	}
	return min(least, s.Polled, c.nextSwitch()), cause
}

// ranOnAfter returns how much of the real time between since and now the clock has already run on for. There is some
// when a deploy adds an input that has been silent for less long than the others, and it must not count twice.
func (c *Clock) ranOnAfter(since, now int64) int64 {
	s := &c.state
	if s.IdleSince == record.LongAgo {
		return 0
	}
	ranOnUntil := order.Add(s.IdleSince, order.Add(s.Watermark, -s.IdleFrom))
	return min(max(ranOnUntil, since), now) - since
}

// timeOf returns the time below which a partition will have no more events, unless they are late.
func (c *Clock) timeOf(in *input) (int64, record.Cause) {
	own, cause := c.timeAt(in, in.Newest, in.Mark)
	if c.idle(in) {
		// What was sent to it along with the others' events of that moment has had the idle time to arrive.
		then := c.history.at(in.caughtUp - c.options.Idle)
		if borrowed, _ := c.timeAt(in, then.newest, then.mark); borrowed > own {
			return borrowed, record.Idling
		}
	}
	return own, cause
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

// newest returns the greatest covered time and mark of the inputs that are in use.
func (c *Clock) newest() (newest, mark int64) {
	newest, mark = record.LongAgo, record.LongAgo
	for _, in := range c.inputs {
		if in.running {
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

func (c *Clock) remember() {
	if c.options.Idle == record.Never {
		return
	}
	next := moment{real: record.LongAgo}
	next.newest, next.mark = c.newest()
	for _, in := range c.inputs {
		if in.running {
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
