package clock

import (
	"slices"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine/order"
)

// A stalledTopic is one whose steady events have stopped, and that holds the clock for that until a real time.
type stalledTopic struct {
	name  string
	until int64
}

// notePulse notes that an input's topic has just given events.
func (c *Clock) notePulse(in *input) {
	name := in.Seen.Partition.Topic
	if i := slices.IndexFunc(c.state.Topics, func(t record.Topic) bool { return t.Name == name }); i >= 0 {
		pulse := &c.state.Topics[i].Pulse
		pulse.Overlook(in.caughtUp, c.now)
		pulse.Hear(c.now)
	}
	if i := slices.IndexFunc(c.stalled, func(t stalledTopic) bool { return t.name == name }); i >= 0 {
		// What was held up for its other partitions gets the idle time to arrive.
		c.stalled = slices.Delete(c.stalled, i, i+1)
		for _, other := range c.inputs {
			if other.Seen.Partition.Topic == name {
				other.Rose = c.now
			}
		}
	}
}

// holdForStalls lowers a limit to where the topics that seem to have stalled leave it, and notes which those are.
func (c *Clock) holdForStalls(limit int64) int64 {
	c.stalled = nil
	held := limit
	for i := range c.state.Topics {
		topic := &c.state.Topics[i]
		if !c.options.Stalls || !topic.Pulse.IsSteady() {
			continue
		}
		if stop, until := c.stallOf(topic); until != 0 && stop < limit {
			held, c.stalled = min(held, stop), append(c.stalled, stalledTopic{topic.Name, until})
		}
	}
	return held
}

// stallOf returns where a topic stops the clock and until when, or 0 for that if it has not stalled.
func (c *Clock) stallOf(topic *record.Topic) (stop, until int64) {
	own, all, heard := record.LongAgo, record.LongAgo, record.LongAgo
	first, last := record.Never, record.LongAgo // of the moments up to which its partitions are known to be silent
	for in := range c.holders {
		latest := in.latest(c.state.Polled)
		all, heard = max(all, latest), max(heard, in.Heard)
		if in.Seen.Partition.Topic == topic.Name {
			own, first, last = max(own, latest), min(first, in.caughtUp), max(last, in.caughtUp)
		}
	}
	// It begins with the first partition that is idle, and lasts until all have been silent for long enough.
	if last < order.Add(topic.Pulse.Heard, c.options.Idle) || first >= topic.Pulse.StalledUntil() {
		return 0, 0
	}
	return topic.Pulse.Stop(own, all, heard, c.options.Idle), topic.Pulse.StalledUntil()
}

// latest returns the time of a partition's last event or `$clock` row, but not of one that is well ahead of its arrival.
func (in *input) latest(now int64) int64 {
	latest := in.Newest
	if in.Seen.Furthest <= order.Add(in.Newest, transitTime) {
		latest = max(latest, in.Seen.Furthest)
	}
	if in.Mark <= now {
		latest = max(latest, order.Add(in.Mark, -1))
	}
	return latest
}
