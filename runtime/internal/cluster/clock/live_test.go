package clock

import (
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/cluster/record"
)

const withList = plain + `
event Block { id: int @key at: time @time }
channel events: Order from "events" lateness 0s
channel blocks: Block from "blocks" passive
table blocked: Block by id ttl never
rule barred { on Order where id in blocked emit Barred { id } }`

func (r *rig) addTopic(name string) {
	r.cursors = append(r.cursors, Cursor{record.Partition{Topic: name}, record.Position{Entry: -1}, record.Position{Entry: -1}})
}

// steady sends an event of the present every 100 ms to each of some partitions.
func (r *rig) steady(length int64, partitions ...int) {
	for end := r.now + length; r.now < end; r.pass(100 * ms) {
		for _, p := range partitions {
			r.event(p, r.now)
		}
	}
}

func (r *rig) wantClosed(want int64) {
	r.Helper()
	if got := r.clock.Status(r.now).Closed; got != want {
		r.Fatalf("events are late before %d, which is %v from %d", got, time.Duration(got-want), want)
	}
}

func TestSilenceRunsTheClockOnlyToWhatIsDue(t *testing.T) {
	r := newRig(t, 3, second, plain)
	r.due = past + 5*second
	r.event(0, past)
	r.pass(4 * second)
	r.wantClosed(past + 1)
	r.succeed()
	r.pass(20 * second)
	r.wantClosed(past + 5*second + 1)
	r.wantBetween(time.Duration(r.clock.Status(r.now).Until-past), 21*time.Second, 22*time.Second)

	// The silence before an event does not count after it.
	r.event(1, past+6*second)
	r.wantBetween(r.timeToPass(past+9*second), 5*time.Second, 5150*time.Millisecond)
}

func TestADayOfOverduePeriodsTakesFewTicks(t *testing.T) {
	r := newRig(t, 1, second, plain)
	r.due, r.period = past+second, second
	r.event(0, past)
	r.pass(5 * second)
	r.now += 86400 * second
	r.succeed()
	r.pass(maxGrace + 5*second)
	if r.due < past+86400*second || len(r.ticks) > 100 {
		t.Errorf("%d ticks have come to %v", len(r.ticks), time.Duration(r.due-past))
	}
	r.wantClosed(r.due - second + 1)
}

func TestAnIdlePartitionMovesTheClockOnlyToWhatIsDue(t *testing.T) {
	r := newRig(t, 2, second, plain+` channel in: Order from "events" lateness 1h`)
	r.due = past
	r.event(0, past)
	for i := range int64(30) {
		r.event(0, past+7200*second+i)
		r.pass(100 * ms)
	}
	r.wantClosed(past + 1)
}

func TestAProducerThatStallsFiveTimesMakesNoFalseAbsence(t *testing.T) {
	falseAbsences := func(stalls bool) (count int) {
		r := newRig(t, 2, second, plain)
		r.options.Stalls = stalls
		r.succeed()
		r.steady(11*second, 0, 1)
		for range 5 {
			// An order's payment is on time, but is held up with all the rest.
			stopped := r.now
			r.due = stopped + 500*ms
			r.pass(2500 * ms)
			if r.tick().Until <= stopped-100*ms {
				t.Error("the events that wait have not taken effect")
			}
			r.succeed()
			if r.pass(2500 * ms); r.tick().Until > stopped+500*ms {
				count++
			}
			r.due = record.Never
			r.steady(2*second, 0, 1)
		}
		return count
	}
	if before, now := falseAbsences(false), falseAbsences(true); before != 5 || now != 0 {
		t.Errorf("%d stalls made an absence fire with --idle, and %d without", before, now)
	}
}

func TestAfterAStallTheClockJumps(t *testing.T) {
	r := newRig(t, 2, second, plain)
	r.options.Stalls = true
	r.succeed()
	r.steady(11*second, 0)
	last := r.now - 100*ms
	r.due = last + 10*second
	r.pass(5 * second)
	polls := r.polls
	r.pass(15 * second)
	r.wantTime(last + 1)
	r.wantWaiting("the topic events, whose steady events have stopped: it counts as stalled for another 10s")
	if s := r.clock.Status(r.now); s.Channels[0].Stalled != 10 || s.Stall != nil || r.polls-polls > 15 {
		t.Errorf("after %d polls the status is %+v", r.polls-polls, s)
	}
	r.wantBetween(r.timeToPass(r.due), 9800*time.Millisecond, 10*time.Second)
	r.pass(10 * ms)
	r.wantClosed(last + 10*second + 1)
	r.wantBetween(time.Duration(r.now-r.clock.Status(r.now).Until), 2*time.Second, 2100*time.Millisecond)
}

func TestAStalledTopicHoldsTheClockWhileAnotherGoesOn(t *testing.T) {
	r := newRig(t, 2, second, plain+`
event Visit { id: int @key at: time @time }
channel events: Order from "events"
channel visits: Visit from "visits"
rule far { on Visit emit Far { id } }`)
	r.options.Stalls = true
	r.succeed()
	r.addTopic("visits")
	r.steady(11*second, 0, 1, 2)
	last := r.now - 100*ms
	r.due = last + second
	r.steady(10*second, 2)
	r.wantTime(last + 1)

	// Its other partition gets the idle time to return too.
	r.steady(500*ms, 0, 2)
	r.wantTime(last + 1)
}

func TestAPassiveTopicHoldsTheClockOnlyUntilItIsCaughtUp(t *testing.T) {
	r := newRig(t, 1, record.Never, withList)
	r.addTopic("blocks")
	r.cursors[1].Last.Entry++
	r.event(0, past)
	r.pass(second)
	r.wantWaiting("the backlog of partition 0 of blocks")
	r.event(1, past-100*second)
	r.pass(second)
	r.wantTime(past)

	r.cursors[1].Last.Entry++
	r.pass(second)
	r.event(0, past+second)
	r.pass(10 * ms)
	r.wantTime(past + second)
}

func TestPassiveRowsWithNoTimeAreAllReadFirstAndDelayNoDeploy(t *testing.T) {
	source := strings.Replace(withList, "event Block { id: int @key at: time @time }", "event Block { id: int @key }", 1)
	r := newRig(t, 1, second, source, source)
	r.addTopic("blocks")
	r.event(0, past)
	r.event(1, r.now)
	r.cursors[1].Last.Entry++
	r.pass(5 * second)
	r.wantClosed(record.LongAgo)

	r.event(1, r.now)
	r.pass(5 * second)
	r.wantClosed(past + 1)
	r.append(&record.Deploy{Version: 2})
	r.pass(5 * second)
	if versions := r.tick().Versions; versions[0].Number != 2 {
		t.Errorf("the versions are %+v", versions)
	}
}

func TestAPassiveTopicNeitherLendsItsTimeNorEndsASilence(t *testing.T) {
	r := newRig(t, 1, second, withList)
	r.addTopic("blocks")
	r.event(0, past)
	r.steady(5*second, 1)
	r.wantBetween(time.Duration(r.clock.Status(r.now).Until-past), 3*time.Second, 4*time.Second)
}

func TestTheLatenessOfTheLeaderIsThatOfChannelsWhichDeclareNone(t *testing.T) {
	for source, want := range map[string]int64{plain: 7 * second, plain + ` channel in: Order from "events" lateness 2s`: 2 * second} {
		r := newRig(t, 1, record.Never, source)
		r.options.Lateness = 7 * second
		r.succeed()
		r.event(0, past)
		r.pass(100 * ms)
		r.wantTime(past - want)
		r.event(0, past-1500*ms)
		r.pass(100 * ms)
		channel := r.clock.Status(r.now).Channels[0]
		if seen := r.clock.TakeDisorder()[channel.Name]; channel.Lateness != float64(want/second) || seen.Behind != 1500*ms {
			t.Errorf("the channel is %+v, and has seen %+v", channel, seen)
		}
	}
}
