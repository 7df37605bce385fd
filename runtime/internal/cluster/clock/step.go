package clock

import (
	"slices"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine/order"
)

// maxLead is how many steps the clock may make beyond the slowest slot's notice. Nodes give notice ten times a second
// when nothing waits for it, so this is some times what a healthy cluster needs.
const maxLead = 64

// Commit moves the clock on if it can, and returns the state to store, or nil. It must be stored before the next call.
// The clock's log may then be acknowledged through the position.
func (c *Clock) Commit() (state []byte, log record.Position) {
	c.advance()
	s := &c.state
	if !c.uncommitted && !c.ordersNewlySaved() {
		return nil, s.Log
	}
	c.uncommitted, c.committed = false, c.now
	s.Horizon, s.Saved, s.Inputs = c.horizon(), max(s.Saved, c.saved()), s.Inputs[:0]
	for _, in := range c.inputs {
		s.Inputs = append(s.Inputs, in.Input)
	}
	state = record.Encode(s)
	s.Step.Frames = nil
	return state, s.Log
}

// advance makes the next step, if slots need one and are ready for it.
func (c *Clock) advance() {
	last := &c.state.Step
	switch lead := last.Number - c.slowest(); {
	case !c.polled() || c.upgrading() && !c.sealed:
	case c.upgrading():
		c.step(min(last.Stage, c.stages()-1))
		last.Awaited = true
	case lead >= maxLead || lead > 0 && last.Awaited:
	case last.Number > 0 && last.Stage < c.stages()-1:
		c.step(last.Stage + 1)
	case c.finishing || c.stopped() || c.now > c.counted+countAge:
	case !c.switchDue():
		c.tick(false)
	case c.sealed:
		c.switchVersion()
		c.tick(true)
	}
}

// Finish makes the present tick the last, and reports whether all slots have run it.
func (c *Clock) Finish() bool {
	c.finishing = true
	return c.state.Step.Number == 0 || c.tickIsRun()
}

// tickIsRun reports whether every slot has given notice of the last tick's last stage.
func (c *Clock) tickIsRun() bool {
	last := &c.state.Step
	return last.Stage == c.stages()-1 && c.slowest() == last.Number
}

// upgrading reports whether the state is of format 1, whose ticks are in the slots' logs. After a barrier has found the
// ends of those, the first step repeats the last tick as far as it had been released.
func (c *Clock) upgrading() bool { return c.state.Step.Number == 0 && c.state.Step.Tick.Number > 0 }

func (c *Clock) stages() int { return max(1, c.programs[0].Net.Stages) }

// tick makes the next tick, if the clock has to move or slots have more to learn.
func (c *Clock) tick(switched bool) {
	s := &c.state
	last := &s.Step.Tick
	firm, cause := c.firm()
	limit, to := c.limit(), firm
	if target := c.stride(c.target(limit), firm, limit); target > firm {
		to, cause = target, record.Idling
	}
	s.Limit = max(s.Limit, limit, to)
	switch {
	case last.Number == 0 || switched || c.changed() || to > s.Watermark:
	case limit <= s.Watermark:
		return
	case c.runningOn && !last.RunningOn: // so that it is known what is due, before any of that is
	case !c.mustAsk(limit):
		return
	}
	s.Step.Limit = limit
	if limit <= firm && !c.runningOn {
		s.Step.Limit = record.LongAgo
	}
	*last = record.Tick{
		Number: last.Number + 1, Real: s.Polled, Watermark: s.Watermark, Until: max(to, s.Watermark), Cause: s.Cause, Newest: s.Newest,
		RunningOn: c.runningOn, Versions: slices.Clone(s.Versions), Outputs: slices.Clone(s.Outputs), Lateness: c.options.Lateness,
	}
	for _, in := range c.inputs {
		last.Covered = append(last.Covered, record.Covered{Partition: in.Seen.Partition, Through: in.Covered})
	}
	if len(s.Orders) > 0 {
		last.Orders, s.Orders, c.ordered = s.Orders, nil, s.Step.Number+1
	}
	c.raise(to, cause)
	c.step(0)
}

// step has slots run a stage of the last tick. The clock waits for their notices only where it needs what they say:
// where derived events are, when something is next due, and that a deploy is known.
func (c *Clock) step(stage int) {
	step := &c.state.Step
	step.Number, step.Stage, step.Logs = step.Number+1, stage, slices.Clone(c.state.Logs)
	step.Frames, c.state.Frames = c.state.Frames, nil
	step.Awaited = stage < c.stages()-1 || step.Tick.RunningOn || len(step.Tick.Versions) > 1
	c.uncommitted, c.sealing, c.sealed = true, false, false
}

func (c *Clock) raise(to int64, cause record.Cause) {
	if s := &c.state; to > s.Watermark {
		s.Watermark, s.Cause = to, cause
		s.Newest, _ = c.newest()
	}
}

// changed reports whether slots have more to learn than the time.
func (c *Clock) changed() bool {
	s, last := &c.state, &c.state.Step.Tick
	sameVersion := func(a, b record.Version) bool { return a.Number == b.Number && a.From == b.From }
	samePosition := func(a record.Covered, b *input) bool { return a.Through == b.Covered }
	return len(s.Orders) > 0 || !slices.EqualFunc(last.Versions, s.Versions, sameVersion) ||
		!slices.EqualFunc(last.Covered, c.inputs, samePosition) ||
		!slices.Equal(last.Outputs, s.Outputs)
}

// horizon is the time beyond which a partition is ahead, so that more of it would only wait in the slots.
// It allows the widest lateness of all, because an idle partition which has that keeps the clock as far behind the
// newest time, and only more input can help.
func (c *Clock) horizon() int64 {
	var widest int64
	for _, in := range c.inputs {
		widest = max(widest, in.lateness)
	}
	return order.Add(c.state.Limit, widest)
}
