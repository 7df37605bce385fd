package clock

import (
	"slices"
	"strings"
	"time"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine/order"
)

// While events flow, reports tell the clock all that it needs, and a poll only counts partitions. It asks about one
//
//   - that is quiet: where it ends, to tell silence from a backlog;
//   - that is stuck: to have the leader read the entries that nobody reports;
//   - now and then in either case, and at first: for its mark-delete position, which only the admin API has.
const (
	pollTimers  = int64(100 * time.Millisecond) // the clock runs on, and timers are due
	pollStalled = int64(250 * time.Millisecond) // there is work, but nothing moves
	pollIdle    = int64(time.Second)
	pollFastest = int64(25 * time.Millisecond)

	// A partition is stuck when an entry beyond Covered has been known for so long, and Covered has not moved.
	// Nodes that keep up report within a few flushes of each other. At a new ledger there is nothing to wait for.
	patience       = int64(250 * time.Millisecond)
	ledgerPatience = int64(40 * time.Millisecond)

	// countAge is how old the count of partitions may be when a tick is made. A new one has to hold the clock.
	countAge = 2 * pollIdle

	// minGap is the time without word from the broker that counts as an outage, and maxGrace the longest that
	// producers are given to return after one.
	minGap   = int64(3 * time.Second)
	maxGrace = int64(time.Minute)
	// heartbeat is how stale the committed time of the last poll may be, so that a new leader can judge the gap.
	heartbeat = pollIdle * 9 / 10
)

// A Question is what the clock wants to know of a partition: at least where it ends.
type Question struct {
	Partition record.Partition
	Covered   record.Position
	Acked     bool // its mark-delete position is wanted

	// Unless Fill is Origin, the partition is stuck. The leader is to take in what lies after Covered and up to Fill,
	// or the first part of that, but for the entries that are Taken.
	Fill  record.Position
	Taken record.Extents
}

// A Poll is what the broker said of the topics.
type Poll struct {
	Time       int64              // the real time, read before the rest
	Partitions []record.Partition // all that the inputs have
	Cursors    []Cursor           // the answers, of which some may be missing
	Outputs    []record.Output
}

// A Cursor is the application's place in a partition.
type Cursor struct {
	Partition record.Partition
	Acked     record.Position // all up to here has its frames and its report stored; Origin if nothing is known
	Last      record.Position
}

// Ask returns the questions of a poll, and the last tick, for whose programs any entries are to be read.
func (c *Clock) Ask(partitions []record.Partition, now int64) ([]Question, record.Tick) {
	c.now = max(c.now, now)
	var questions []Question
	quiet := min(c.options.Idle/2, pollIdle/2)
	silent := order.Add(c.lastActivity, quiet) <= now
	horizon, fills := c.fillHorizon()
	for _, p := range partitions {
		in := c.find(p)
		q := Question{Partition: p, Covered: in.Covered, Fill: record.Origin}
		q.Acked = in.askedAcked == record.LongAgo || in.Covered == record.Origin || silent && now >= in.askedAcked+heartbeat
		if fills && now >= in.fillTime(horizon) {
			// An operator may have skipped the entries, which only the mark-delete position tells.
			if now >= order.Add(c.askedAcked, pollIdle) {
				q.Acked, c.askedAcked = true, now
			}
			q.Fill, q.Taken, in.filled = in.end(), slices.Clone(in.Taken), now
		}
		if q.Acked {
			in.askedAcked = now
		}
		if q.Acked || q.Fill != record.Origin || now >= in.Rose+quiet || c.needsDrain() {
			questions = append(questions, q)
		}
	}
	return questions, c.state.Step.Tick
}

// fillHorizon returns the time up to which a partition that is stuck is filled. One that is ahead has paused for a
// reason. None is filled while slots are far behind, since a range with no owner is then the likely cause,
// or before a tick has the newest version, since the last tick says what to read for.
func (c *Clock) fillHorizon() (horizon int64, fills bool) {
	last := &c.state.Step
	current := slices.EqualFunc(last.Tick.Versions, c.state.Versions, func(a, b record.Version) bool { return a.Number == b.Number })
	return c.horizon(), last.Number > 0 && current && !c.stopped() && last.Number-c.slowest() < maxLead/2
}

// fillTime returns when a partition is to be filled, or Never.
func (in *input) fillTime(horizon int64) int64 {
	if !in.polled || in.blocked == record.Never || in.Newest > horizon {
		return record.Never
	}
	wait := patience
	if len(in.Taken) > 0 && in.Taken[0].First.Entry == 0 && in.filled < in.blocked {
		wait = ledgerPatience
	}
	return max(in.blocked, in.filled) + wait
}

// Poll takes a poll. If it returns slots, the poll waits for a barrier, which the leader is to write to their logs and
// then to the clock's. No other may come meanwhile.
//
// A barrier is needed where the broker says that more is stored than the reports have, and before a step that must
// follow all that is in the logs, reported or not.
func (c *Clock) Poll(p Poll) (barrier []record.SlotID, err error) {
	c.now, c.askedAt, c.sealing = max(c.now, p.Time), p.Time, c.needsSeal()
	if c.sealing || slices.ContainsFunc(p.Cursors, func(cursor Cursor) bool { return cursor.Acked.After(c.find(cursor.Partition).Covered) }) {
		c.awaited = &p
		return c.Slots(), nil
	}
	c.apply(&p)
	return nil, c.stepDeploy()
}

// needsSeal reports whether the next step waits for a barrier.
func (c *Clock) needsSeal() bool {
	return !c.sealed && (c.upgrading() || c.switchDue() && c.canSwitch())
}

func (c *Clock) passBarrier(b *record.Barrier) {
	c.state.Logs.Add(b.Logs...)
	if c.awaited != nil && c.awaited.Time == b.Poll {
		c.apply(c.awaited)
		c.awaited, c.sealed, c.lastActivity = nil, c.sealed || c.sealing, c.now
	}
}

func (c *Clock) apply(p *Poll) {
	s := &c.state
	c.hear(p.Time)
	c.counted = p.Time
	c.notePartitions(p.Partitions, p.Time)
	for _, cursor := range p.Cursors {
		c.find(cursor.Partition).observe(cursor, p.Time, c.now)
	}
	c.recordHistory()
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

// hear notes that the broker was there at a real time.
func (c *Clock) hear(at int64) {
	s := &c.state
	if newest, _ := c.newest(); newest > record.LongAgo && c.options.Idle != record.Never {
		if gap := at - s.Polled; s.Polled != record.LongAgo && gap > minGap {
			s.GraceUntil = max(s.GraceUntil, at+min(gap, maxGrace))
		}
		// While a slot is behind, no commit can be trimmed, and that may last for days.
		c.uncommitted = c.uncommitted || at >= order.Add(c.committed, heartbeat) && c.slowest() == s.Step.Number
	}
	s.Polled = max(s.Polled, at)
}

// NextPoll returns the real time at which the clock wants its next poll.
func (c *Clock) NextPoll() int64 {
	switch {
	case c.awaited != nil || c.polled() && c.stopped():
		return record.Never
	case !c.polled() || c.needsSeal():
		return record.LongAgo
	}
	next := c.askedAt + c.pollInterval()
	if horizon, fills := c.fillHorizon(); fills {
		for _, in := range c.inputs {
			next = min(next, in.fillTime(horizon))
		}
	}
	return max(next, c.askedAt+pollFastest)
}

func (c *Clock) pollInterval() int64 {
	s := &c.state
	_, mark := c.newest()
	interval := pollIdle
	switch {
	case c.needsDrain():
		return pollFastest
	case mark > s.Polled:
		interval = pollTimers
	case s.GraceUntil > s.Polled || slices.ContainsFunc(c.inputs, func(in *input) bool { return in.polled && len(in.last) > 0 }):
		interval = pollStalled
	}
	for _, topic := range c.stalled {
		interval = min(interval, max(pollTimers, topic.until-c.askedAt))
	}
	if due := c.due(); c.runningOn && len(c.stalled) == 0 && due < order.Add(s.Limit, interval) {
		interval = max(pollTimers, max(due, s.Limit)-s.Limit+int64(time.Millisecond))
	}
	if idle := c.options.Idle; c.runningOn && c.slowest() < s.Step.Number {
		interval = pollTimers // the notices have yet to say what is due
	} else if idle != record.Never && !c.runningOn && order.Add(order.Add(c.lastActivity, idle), pollIdle) > s.Polled {
		interval = min(interval, idle/10) // partitions may be about to be idle
	}
	return interval
}
