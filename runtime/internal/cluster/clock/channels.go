package clock

import (
	"time"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live/watermark"
)

// channels describes the running version's input channels, but for what the nodes count of them.
func (c *Clock) channels(now int64) (channels []status.Channel) {
	for _, channel := range c.programs[0].Net.Channels {
		if channel.From == "" {
			continue
		}
		shown := status.Channel{Name: channel.Name, Passive: channel.Passive}
		shown.Lateness = time.Duration(record.Lateness(channel, c.options.Lateness)).Seconds()
		for _, topic := range c.stalled {
			if topic.name == channel.From {
				shown.Stalled = max(time.Duration(topic.until-now).Round(time.Second), time.Second).Seconds()
			}
		}
		channels = append(channels, shown)
	}
	return channels
}

// noteDisorder notes how far a report's events are behind those before them, which another node may have taken.
func (c *Clock) noteDisorder(r *record.Report) {
	for _, taken := range r.Taken {
		in := c.find(taken.Partition)
		if len(taken.Entries) == 0 || !taken.Entries[0].First.After(in.Covered) {
			continue // it has repeats
		}
		for i := range r.Spans {
			if span := &r.Spans[i]; span.Partition == taken.Partition && span.Oldest < in.Newest {
				in.behind = max(in.behind, order.Add(in.Newest, -span.Oldest))
			}
		}
	}
}

// TakeDisorder returns the disorder that reports have shown since its last call.
func (c *Clock) TakeDisorder() (tally watermark.Tally) {
	net := c.programs[0].Net
	for _, in := range c.inputs {
		topic := in.Seen.Partition.Topic
		for _, channel := range net.Channels {
			// A row that only tables want is taken however late it is.
			if in.behind > 0 && channel.From == topic && !record.FillsTable(net.Program, topic) {
				tally.Note(channel.Name, in.behind, 0)
			}
		}
		in.behind = 0
	}
	return tally
}
