package clock

import (
	"slices"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine/order"
)

// A Start says where a new application begins in a partition.
type Start struct {
	Partition record.Partition
	After     record.Position
	Newest    int64 // the partition's time up to there, or LongAgo if that is not known
	Backfill  bool  // see [record.ClockState.Backfills]
}

// A Past is what a new application takes over from a state file.
type Past struct {
	Time    int64 // all before it has happened
	Newest  int64 // of any input
	Started int64 // for the rules that have none; Never if the input is to tell
}

// Seed returns the first state of an application that does not start from nothing, at the real time now.
// With a past, the state has a first step, which the slots' first checkpoints are to include.
//
// Nothing in it says that a partition is caught up. So the clock runs on from the past only once a poll has found that
// there is no backlog, or the backlog has been covered.
func Seed(o Options, starts []Start, past *Past, now int64) (*record.ClockState, error) {
	c, err := New(o, nil)
	if err != nil {
		return nil, err
	}
	c.now = now
	s := &c.state
	for _, start := range starts {
		in := c.find(start.Partition)
		in.Covered = start.After
		if past != nil {
			in.resume(start.Newest, past)
		}
		if topic := start.Partition.Topic; start.Backfill && !slices.Contains(s.Backfills, topic) {
			s.Backfills = append(s.Backfills, topic)
		}
	}
	if past != nil {
		s.Watermark, s.Limit, s.Polled, s.Versions[0].Started = past.Time, past.Time, now, past.Started
		s.Newest, _ = c.newest()
		c.tick(false)
		// It is a tick that has been run. The next waits for every slot to say when it has something due.
		s.Step.Stage, s.Step.Awaited = c.stages()-1, true
	}
	s.Horizon = c.horizon()
	for _, in := range c.inputs {
		s.Inputs = append(s.Inputs, in.Input)
	}
	return s, nil
}

// resume gives a partition its time. One that has none takes that of the events which wait, so that a deploy comes
// after them, but no more than leaves the clock where it is.
func (in *input) resume(newest int64, past *Past) {
	in.Newest = max(newest, min(past.Newest, order.Add(past.Time, in.lateness)), past.Time)
	in.Seen.Newest, in.Seen.Furthest = in.Newest, in.Newest
}
