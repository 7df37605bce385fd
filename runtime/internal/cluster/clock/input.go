package clock

import (
	"slices"

	"cep/compiler/network"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/live/watermark"
)

// maxQueue bounds each list that is kept for a partition. Beyond it, an entry takes in the next,
// which can only make the clock slower.
const maxQueue = 32

// An input is one partition.
type input struct {
	record.Input
	polled   bool  // some version reads it; if none does, it is kept in case a later one will
	running  bool  // the version that runs reads it
	lateness int64 // the greatest of the channels that read it, in the first version that does
	passive  bool  // all of those are, and that version has a topic that is not
	timeless bool  // it is passive, and its rows apply as they come
	behind   int64 // see noteDisorder

	last     []sighting // the last positions that polls saw, and that are not covered
	caughtUp int64      // all that was published before this real time is covered
	blocked  int64      // since when an entry beyond Covered has been known, and Covered has not moved; or Never
	missing  int64      // since when its topic has been without it, or Never
	gone     bool       // and that is for good

	// When it was last filled, and last asked for its mark-delete position.
	filled, askedAcked int64
}

func newInput(stored record.Input) *input {
	const never = record.LongAgo
	return &input{Input: stored, caughtUp: never, blocked: record.Never, missing: record.Never, filled: never, askedAcked: never}
}

type sighting struct {
	time int64
	last record.Position
}

// find returns a partition's input, which it adds if need be.
func (c *Clock) find(p record.Partition) *input {
	i, found := slices.BinarySearchFunc(c.inputs, p, func(in *input, p record.Partition) int {
		return in.Seen.Partition.Compare(p)
	})
	if found {
		return c.inputs[i]
	}
	in := newInput(record.Input{
		Seen: record.EmptySpan(p), Covered: record.Origin, Drain: record.Origin,
		Newest: record.LongAgo, Mark: record.LongAgo, Rose: c.now, Heard: record.LongAgo,
	})
	c.describe(in)
	c.inputs = slices.Insert(c.inputs, i, in)
	return in
}

// describe notes how the programs read an input.
func (c *Clock) describe(in *input) {
	in.polled, in.running, in.passive, in.timeless, in.lateness = false, false, false, false, 0
	topic := in.Seen.Partition.Topic
	i := slices.IndexFunc(c.programs, func(p *engine.Program) bool { return record.Reads(p, topic) })
	if i < 0 || in.gone {
		return
	}
	net := c.programs[i].Net
	passive, untimed := slices.ContainsFunc(net.Channels, func(c *network.Channel) bool { return c.From != "" && !c.Passive }), true
	for index, channel := range net.Channels {
		if channel.From == topic {
			in.lateness = max(in.lateness, record.Lateness(channel, c.options.Lateness))
			passive, untimed = passive && channel.Passive, untimed && watermark.IsUntimed(net, index)
		}
	}
	in.polled, in.running, in.passive, in.timeless = true, i == 0, passive, passive && untimed
}

func (c *Clock) report(r *record.Report) {
	c.hear(c.now)
	c.lastActivity = c.now
	c.state.Logs.Add(r.Logs...)
	c.state.Frames = append(c.state.Frames, r.Frames...)
	c.noteDisorder(r)
	for i := range r.Spans {
		c.noteSpan(&r.Spans[i])
	}
	for i := range r.Taken {
		c.take(&r.Taken[i])
	}
	c.recordHistory()
}

func (c *Clock) noteSpan(span *record.Span) {
	in := c.find(span.Partition)
	c.notePresent(in)
	if in.timeless {
		// Their arrival says nothing of how far the table has been read, and is no time that the clock has to reach.
		span.Newest = record.LongAgo
	}
	if span.Oldest <= span.Furthest && span.Furthest >= c.state.Watermark || span.Mark > c.state.Watermark {
		c.hearOnTime(in, span)
	}
	for i := range c.state.Versions {
		c.noteFirst(i, span)
	}
	in.Seen.Add(span)
	in.addPending(span)
	in.cover(in.Covered, c.now)
}

// hearOnTime notes a span that has an event or a `$clock` row which is not late.
func (c *Clock) hearOnTime(in *input, span *record.Span) {
	s := &c.state
	in.Heard = c.now
	c.notePulse(in)
	if in.running && !in.passive {
		s.Limit = max(s.Watermark, min(s.Limit, max(span.Furthest, span.Mark)))
	}
}

// addPending keeps a span until it is covered. Ranges report in any order, so spans are sorted, and where there are too
// many the lightest neighbours join. The clock then follows a range that catches up in even steps.
func (in *input) addPending(span *record.Span) {
	i, _ := slices.BinarySearchFunc(in.Pending, span.Through, func(s record.Span, p record.Position) int { return s.Through.Compare(p) })
	in.Pending = slices.Insert(in.Pending, i, *span)
	if len(in.Pending) <= maxQueue {
		return
	}
	weight := func(i int) int64 { return in.Pending[i].Bytes + in.Pending[i+1].Bytes }
	lightest := maxQueue - 1
	for i := lightest - 1; i >= 0; i-- {
		if weight(i) < weight(lightest) {
			lightest = i
		}
	}
	in.Pending[lightest].Add(&in.Pending[lightest+1])
	in.Pending = slices.Delete(in.Pending, lightest+1, lightest+2)
}

// noteFirst lowers the time at which a version started, if the span has an earlier event of its own that is not late.
func (c *Clock) noteFirst(version int, span *record.Span) {
	v := &c.state.Versions[version]
	if v.Number == 1 && slices.Contains(c.state.Backfills, span.Partition.Topic) {
		return
	}
	if from := max(v.From, c.state.Watermark); span.Furthest >= from && record.Reads(c.programs[version], span.Partition.Topic) {
		v.Started = min(v.Started, max(span.Oldest, from))
	}
}

// noteCovered raises the partition's time by a span that has just been covered.
func (in *input) noteCovered(span *record.Span, now int64) {
	if span.Newest > in.Newest || span.Mark > in.Mark {
		in.Newest, in.Mark, in.Rose = max(in.Newest, span.Newest), max(in.Mark, span.Mark), now
	}
}
