package clock

import (
	"slices"
	"strings"
	"time"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine/order"
)

// The broker logs every poll, so the clock polls fast only while there is something to learn.
const (
	pollBusy    = int64(25 * time.Millisecond)  // reports wait to be covered
	pollTimers  = int64(100 * time.Millisecond) // the clock runs on, and timers are due
	pollStalled = int64(250 * time.Millisecond) // there is work, but for a second nothing has moved
	pollIdle    = int64(time.Second)

	// minGap is the time without a poll that counts as an outage, and maxGrace the longest that producers
	// are given to return after one.
	minGap   = int64(3 * time.Second)
	maxGrace = int64(time.Minute)
	// heartbeat is how stale the committed time of the last poll may be, so that a new leader can judge the gap.
	heartbeat = pollIdle * 9 / 10
)

// A Poll is what the broker said of the topics.
type Poll struct {
	Time    int64 // the real time, read before the rest
	Cursors []Cursor
	Outputs []record.Output
}

// A Cursor is the application's place in a partition.
type Cursor struct {
	Partition record.Partition
	Acked     record.Position // the mark-delete position
	Last      record.Position
}

// Poll takes a poll. One that comes while an earlier one waits for its barrier is ignored.
func (c *Clock) Poll(p Poll) error {
	if c.awaited != nil {
		return nil
	}
	c.now = max(c.now, p.Time)
	for _, cursor := range p.Cursors {
		if in := c.find(cursor.Partition); cursor.Acked.After(in.Covered) {
			in.unheard, c.lastActivity = true, c.now
		}
	}
	if c.needsBarrier(p.Time) {
		p.Cursors, p.Outputs = slices.Clone(p.Cursors), slices.Clone(p.Outputs)
		c.awaited, c.pending.barrier = &p, true
		return nil
	}
	c.apply(&p)
	return c.stepDeploy()
}

// needsBarrier reports whether a report that is still unread could change a decision. Mostly it cannot: it would
// only have let the clock go further. But idleness, `started` and a deploy all rest on there being no other events.
func (c *Clock) needsBarrier(polled int64) bool {
	s := &c.state
	exact := len(s.Versions) > 1 || s.Versions[0].Started >= s.Watermark
	return slices.ContainsFunc(c.inputs, func(in *input) bool {
		return in.unheard && in.polled && (exact || polled >= order.Add(in.Rose, c.options.Idle))
	})
}

func (c *Clock) passBarrier() {
	for _, in := range c.inputs {
		in.unheard = false
	}
	c.apply(c.awaited)
	c.awaited, c.pending.barrier = nil, false
}

func (c *Clock) apply(p *Poll) {
	s := &c.state
	if newest, _ := c.newest(); newest > record.LongAgo && c.options.Idle != record.Never {
		if gap := p.Time - s.Polled; gap > minGap {
			s.GraceUntil = max(s.GraceUntil, p.Time+min(gap, maxGrace))
		}
		c.pending.commit = c.pending.commit || p.Time >= order.Add(c.committed, heartbeat)
	}
	s.Polled, c.polled = p.Time, true
	for _, cursor := range p.Cursors {
		c.find(cursor.Partition).observe(cursor, p.Time, c.now)
	}
	c.remember()
	for _, out := range p.Outputs {
		i, found := slices.BinarySearchFunc(s.Outputs, out.Topic, func(o record.Output, topic string) int {
			return strings.Compare(o.Topic, topic)
		})
		if !found {
			s.Outputs = slices.Insert(s.Outputs, i, out)
		}
		s.Outputs[i].Partitions = max(1, out.Partitions)
	}
	c.noteDrain(p)
}

// NextPoll returns the real time at which the clock wants its next poll.
func (c *Clock) NextPoll() int64 {
	switch {
	case c.awaited != nil:
		return record.Never
	case !c.polled:
		return record.LongAgo
	}
	return c.state.Polled + c.pollInterval()
}

func (c *Clock) pollInterval() int64 {
	s := &c.state
	pending, behind := c.allReady(), false
	for _, in := range c.inputs {
		pending = pending || in.polled && len(in.Pending) > 0
		behind = behind || in.polled && len(in.last) > 0
	}
	_, mark := c.newest()
	interval := pollIdle
	switch {
	case pending && order.Add(max(c.lastActivity, c.readyAt), pollIdle) > s.Polled:
		return pollBusy
	case pending || behind || len(s.Pace.Paused) > 0 || s.GraceUntil > s.Polled:
		interval = pollStalled
	case mark > s.Polled:
		interval = pollTimers
	}
	if due := min(s.Due, c.nextSwitch()); c.runningOn && due < order.Add(s.Watermark, interval) {
		interval = max(pollTimers, max(due, s.Watermark)-s.Watermark+int64(time.Millisecond))
	}
	if idle := c.options.Idle; c.runningOn && c.ticking() {
		interval = pollTimers // the notices have yet to say what is due
	} else if idle != record.Never && !c.runningOn && order.Add(order.Add(c.lastActivity, idle), pollIdle) > s.Polled {
		interval = min(interval, max(pollBusy, idle/10)) // partitions are about to be idle
	}
	return interval
}
