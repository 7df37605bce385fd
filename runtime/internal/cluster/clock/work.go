package clock

import (
	"slices"

	"cep/runtime/internal/cluster/record"
)

// Work is what the clock needs done, in the order of the fields, each stored before the next begins.
type Work struct {
	Commit  []byte          // for the state topic, where it replaces all before it
	Log     record.Position // with Commit: the log may be acknowledged through here
	Barrier []byte          // for the clock's own log
	Send    [][]byte        // for the log of each slot in To
	To      []record.SlotID
}

// Work returns what is to be done next, or nil. It must all be done before Work is called again.
func (c *Clock) Work() *Work {
	if !c.pending.tick {
		c.advance()
		c.pace()
	}
	s, pending := &c.state, c.pending
	c.pending = pendingWork{}
	var w Work
	if pending.commit {
		w.Commit, w.Log = c.commit(), s.Log
	}
	if pending.barrier {
		w.Barrier = record.Encode(&record.Barrier{Poll: c.awaited.Time})
	}
	if pending.tick {
		w.Send = append(w.Send, record.Encode(&s.Tick))
	}
	// A release needs no commit: the notices that justify it stay true, whoever leads.
	if pending.release && c.ticking() && s.Stage > 0 {
		w.Send = append(w.Send, record.Encode(&record.Release{Tick: s.Tick.Number, Stage: s.Stage}))
	}
	if pending.pace {
		w.Send = append(w.Send, record.Encode(&s.Pace))
	}
	if w.Send != nil {
		w.To = c.audience
	} else if w.Commit == nil && w.Barrier == nil {
		return nil
	}
	return &w
}

// pendingWork is what the next Work must hold.
type pendingWork struct{ commit, barrier, tick, release, pace bool }

func (c *Clock) commit() []byte {
	c.committed = c.now
	c.state.Inputs = c.state.Inputs[:0]
	for _, in := range c.inputs {
		c.state.Inputs = append(c.state.Inputs, in.Input)
	}
	return record.Encode(&c.state)
}

// advance moves the clock, with a tick if slots need one.
func (c *Clock) advance() {
	if c.ticking() || !c.polled {
		return
	}
	s := &c.state
	to, cause := c.inputWatermark()
	switched := c.switchVersion()
	if switched {
		to, cause = c.inputWatermark()
	}
	switch {
	case s.Tick.Number == 0 || switched || c.changed():
	case to <= s.Watermark:
		return
	case c.runningOn && s.Tick.RunningOn && to <= s.Due && to < c.nextSwitch():
		// No slot has anything to run. The next tick's Watermark will tell them that this time has passed.
		c.raise(to, cause)
		return
	}
	if !switched {
		c.forgetRetired()
	}
	s.Tick = record.Tick{
		Number: s.Tick.Number + 1, Real: s.Polled, Watermark: s.Watermark, Until: max(to, s.Watermark), Cause: s.Cause, Newest: s.Newest,
		RunningOn: c.runningOn, Versions: slices.Clone(s.Versions), Outputs: slices.Clone(s.Outputs),
	}
	c.raise(to, cause)
	for _, in := range c.inputs {
		s.Tick.Covered = append(s.Tick.Covered, record.Covered{Partition: in.Seen.Partition, Through: in.Covered})
	}
	c.forgetHeld()
	s.Stage, s.Noticed, s.Due = 0, nil, record.Never
	c.pending.commit, c.pending.tick = true, true
}

func (c *Clock) raise(to int64, cause record.Cause) {
	if s := &c.state; to > s.Watermark {
		s.Watermark, s.Cause = to, cause
		s.Newest, _ = c.newest()
	}
}

// changed reports whether slots have more to learn than the time.
func (c *Clock) changed() bool {
	s := &c.state
	sameVersion := func(a, b record.Version) bool { return a.Number == b.Number && a.From == b.From }
	samePosition := func(a record.Covered, b *input) bool { return a.Through == b.Covered }
	return !slices.EqualFunc(s.Tick.Versions, s.Versions, sameVersion) ||
		!slices.EqualFunc(s.Tick.Covered, c.inputs, samePosition) ||
		!slices.Equal(s.Tick.Outputs, s.Outputs)
}
