package clock

import (
	"fmt"
	"slices"
	"time"

	"cep/runtime/internal/cluster/record"
)

// Status is what an operator is shown of the clock.
type Status struct {
	Tick     uint64
	Until    int64 // the clock's time, or record.LongAgo
	Versions []record.Version
	Deployed int             // the highest version whose From is fixed and known to all slots
	Waiting  string          // what the clock waits for, in words; empty if nothing holds it
	Deploy   string          // the same for a deploy
	Slots    []record.SlotID // those that the tick waits for
	Paused   []record.Partition
	Held     int64 // about how many bytes of events wait in slots, beyond those within the lateness
}

// Status returns the clock's status at a real time.
func (c *Clock) Status(now int64) Status {
	s := &c.state
	status := Status{
		Tick: s.Tick.Number, Until: s.Watermark, Versions: slices.Clone(s.Versions), Deployed: s.Deployed,
		Deploy: c.deployWaitsFor(),
	}
	for _, pause := range s.Pace.Paused {
		status.Paused = append(status.Paused, pause.Partition)
	}
	for _, in := range c.inputs {
		status.Held += in.bytesAhead() + in.bytesPending()
	}
	if c.ticking() {
		status.Slots = slices.DeleteFunc(slices.Clone(c.running), func(id record.SlotID) bool { return contains(s.Noticed, id) })
	}
	switch {
	case !c.polled || now-s.Polled > minGap:
		status.Waiting = "an answer from Pulsar about its topics"
	case c.ticking():
		status.Waiting = fmt.Sprintf("%s to run tick %d", listSlots(status.Slots, c.options.Slots), s.Tick.Number)
		if stages := c.programs[0].Net.Stages; stages > 1 {
			status.Waiting += fmt.Sprintf(" (stage %d of %d)", s.Stage+1, stages)
		}
	case s.Watermark >= c.nextSwitch():
		status.Waiting = status.Deploy
	case !c.runningOn:
		status.Waiting = c.inputWaitedFor()
	}
	return status
}

func (c *Clock) inputWaitedFor() string {
	var slowest, behind *input
	least := record.Never
	for _, in := range c.inputs {
		if !in.running {
			continue
		}
		if t, _ := c.timeOf(in); t < least {
			slowest, least = in, t
		}
		if len(in.last) > 0 && (behind == nil || in.caughtUp < behind.caughtUp) {
			behind = in
		}
	}
	if slowest == nil {
		return "an input topic"
	}
	if behind != nil && (len(slowest.last) > 0 || c.idle(slowest)) {
		if len(slowest.last) > 0 {
			behind = slowest
		}
		return behind.backlog()
	}
	newest, _ := c.newest()
	switch {
	case least > c.state.Polled:
		return "the real time to reach a $clock row"
	case newest == record.LongAgo:
		return "the first event"
	case c.options.Idle == record.Never:
		return fmt.Sprintf("a newer event or a $clock row on %v, since --idle is never", slowest.Seen.Partition)
	case c.state.GraceUntil > c.state.Polled:
		left := time.Duration(c.state.GraceUntil - c.state.Polled).Round(time.Second)
		return fmt.Sprintf("producers to return after an outage: nothing is idle for another %v", left)
	}
	return fmt.Sprintf("a newer event on %v, or %v of silence", slowest.Seen.Partition, time.Duration(c.options.Idle))
}

func (in *input) backlog() string {
	return fmt.Sprintf("the backlog of %v, which is acknowledged through %v", in.Seen.Partition, in.Covered)
}

func (c *Clock) deployWaitsFor() string {
	s := &c.state
	if v := c.announced(); v != nil {
		if unready := c.unready(); len(unready) > 0 {
			return fmt.Sprintf("%s to take up version %d", listSlots(unready, c.options.Slots), v.Number)
		}
		if i := slices.IndexFunc(c.inputs, (*input).draining); s.Draining && i >= 0 {
			return c.inputs[i].backlog()
		}
		return "the next poll"
	}
	if len(s.Versions) == 1 {
		return ""
	}
	if in := c.lagging(); in != nil && s.Watermark >= c.nextSwitch() {
		return fmt.Sprintf("%v, which version %d adds, to reach the time of the switch", in.Seen.Partition, s.Versions[1].Number)
	}
	from := time.Unix(0, c.nextSwitch()).UTC().Format(time.RFC3339Nano)
	return fmt.Sprintf("the clock to reach %s, when version %d takes over", from, s.Versions[1].Number)
}

// listSlots names the first of some sorted slots, or their zone if it is all of one.
func listSlots(slots []record.SlotID, perZone int) string {
	first := slots[0]
	switch {
	case len(slots) == perZone && first.Zone != "" && slots[perZone-1].Zone == first.Zone:
		return fmt.Sprintf("the slots of zone %q", first.Zone)
	case len(slots) == 1:
		return first.String()
	}
	return fmt.Sprintf("%v and %d more", first, len(slots)-1)
}
