package clock

import (
	"fmt"
	"slices"
	"time"

	"cep/internal/phrase"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/status"
)

// The kinds of [Stall].
const (
	kindPulsar  = "pulsar"
	kindSlot    = "slot"
	kindZone    = "zone"
	kindBacklog = "backlog"
	kindSilence = "silence"
	kindOutage  = "outage"
	kindDeploy  = "deploy"
)

func waitFor(kind, cure, format string, args ...any) Stall {
	return Stall{Kind: kind, Cause: fmt.Sprintf(format, args...), Cure: cure}
}

// waitsFor returns what keeps the clock where it is, if anything does.
func (c *Clock) waitsFor(now int64, behind []record.SlotID) Stall {
	s := &c.state
	switch {
	case c.stopped() && len(behind) == 0:
	case !c.polled() || !c.stopped() && now-c.counted > minGap:
		return waitFor(kindPulsar, "see that the brokers and their admin API are up, and read the leader's other problems",
			"an answer from Pulsar about its topics")
	case len(behind) > 0:
		return c.slotsToRun(behind)
	case s.Watermark >= c.nextSwitch():
		return c.deployWaitsFor()
	case len(c.stalled) > 0:
		topic := c.stalled[0]
		return waitFor(kindSilence, "see to its producers, or give --idle", "%s", status.StalledWait("the topic "+topic.name, time.Duration(topic.until-now)))
	case !c.runningOn:
		return c.inputWaitedFor()
	}
	return Stall{}
}

func (c *Clock) slotsToRun(slots []record.SlotID) Stall {
	step := &c.state.Step
	wait := c.waitForSlots(slots, fmt.Sprintf("run tick %d", step.Tick.Number))
	if stages := c.stages(); stages > 1 {
		wait.Cause += fmt.Sprintf(" (stage %d of %d)", step.Stage+1, stages)
	}
	return wait
}

// waitForSlots names the first of some sorted slots, or their zone if it is all of one.
func (c *Clock) waitForSlots(slots []record.SlotID, to string) Stall {
	const cure = "see that each has an owner, read that node's problems, and replace any node of an earlier release"
	switch first := slots[0]; {
	case len(slots) == c.options.Slots && first.Zone != "" && slots[len(slots)-1].Zone == first.Zone:
		return waitFor(kindZone, "start a node with --zone "+first.Zone+", or read that node's problems", "the slots of zone %q to %s", first.Zone, to)
	case len(slots) == 1:
		return waitFor(kindSlot, cure, "%v to %s", first, to)
	default:
		return waitFor(kindSlot, cure, "%v and %d more to %s", first, len(slots)-1, to)
	}
}

func (c *Clock) inputWaitedFor() Stall {
	var slowest, behind *input
	least := record.Never
	for in := range c.holders {
		if t := c.timeOf(in); t < least {
			slowest, least = in, t
		}
		if in.blocked != record.Never && (behind == nil || in.caughtUp < behind.caughtUp) {
			behind = in
		}
	}
	switch {
	case slowest == nil:
		return waitFor(kindPulsar, "read the leader's other problems", "an input topic")
	case slowest.blocked != record.Never:
		return slowest.backlog()
	case behind != nil && c.idle(slowest):
		return behind.backlog()
	}
	s, partition := &c.state, slowest.Seen.Partition
	newest, _ := c.newest()
	switch {
	case slowest.Mark > s.Polled:
		return waitFor(kindSilence, "check the leader's time of day", "the real time to reach a $clock row")
	case newest == record.LongAgo:
		return waitFor(kindSilence, "send events of a type that the program declares", "the first event")
	case c.options.Idle == record.Never:
		return waitFor(kindSilence, "send one, end the input with `cep send --until`, or give --idle a duration",
			"a newer event or a $clock row on %v, since --idle is never", partition)
	case s.GraceUntil > s.Polled:
		return waitFor(kindOutage, fmt.Sprintf("wait, or send a newer event on %v", partition),
			"producers to return after an outage: nothing is idle for another %v", time.Duration(s.GraceUntil-s.Polled).Round(time.Second))
	}
	return waitFor(kindSilence, "see that its producers' times rise, or shorten --idle",
		"a newer event on %v, or %v of silence", partition, time.Duration(c.options.Idle))
}

func (in *input) backlog() Stall {
	return waitFor(kindBacklog, "see that every slot has an owner, and end any transaction that is open on the topic; "+
		"if the next entry cannot be read, skip it with `pulsar-admin topics skip`",
		"the backlog of %v, which is taken in through %v", in.Seen.Partition, in.Covered)
}

func (c *Clock) deployWaitsFor() Stall {
	s := &c.state
	if v := c.announced(); v != nil {
		if unready := c.unready(); len(unready) > 0 {
			return c.waitForSlots(unready, fmt.Sprintf("take up version %d", v.Number))
		}
		if i := slices.IndexFunc(c.inputs, (*input).draining); s.Draining && i >= 0 {
			return c.inputs[i].backlog()
		}
		return waitFor(kindPulsar, "read the leader's other problems", "the next poll")
	}
	if len(s.Versions) == 1 {
		return Stall{}
	}
	next := s.Versions[1].Number
	if in := c.lagging(); in != nil && s.Watermark >= c.nextSwitch() {
		return waitFor(kindDeploy, "let it catch up, or send it a newer event or a $clock row",
			"%v, which version %d adds, to reach the time of the switch", in.Seen.Partition, next)
	}
	if unsaved := c.unsaved(); c.switchDue() && len(unsaved) > 0 {
		return c.waitForSlots(unsaved, fmt.Sprintf("save their last results before version %d takes over", next))
	}
	from := phrase.Time(c.nextSwitch())
	return waitFor(kindDeploy, "send newer events", "the clock to reach %s, when version %d takes over", from, next)
}
