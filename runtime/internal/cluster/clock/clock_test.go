package clock

import (
	"errors"
	"testing"
	"time"

	"cep/runtime/internal/cluster/record"
)

func TestSlowestPartitionSetsTheTime(t *testing.T) {
	r := newRig(t, 2, record.Never, plain)
	r.pass(second)
	r.wantWaiting("the first event")
	r.event(0, past+50*second)
	r.pass(10 * second)
	r.wantTime(record.LongAgo)
	r.wantWaiting("a newer event or a $clock row on partition 1 of events")
	r.event(1, past+20*second)
	r.pass(50 * ms)
	r.wantTime(past + 19*second)
	if started := r.tick().Versions[0].Started; started != past+20*second {
		t.Errorf("started is %d", started)
	}
}

func TestLoneEventAmongUnusedPartitions(t *testing.T) {
	for _, wait := range []time.Duration{0, 2 * time.Second} {
		r := newRig(t, 4, second, plain)
		r.pass(5300 * ms)
		r.event(2, r.now)
		// That is the idle time and then the lateness.
		r.wantBetween(r.timeToPass(r.now+int64(wait)), wait+2*time.Second, wait+2150*time.Millisecond)
	}
}

func TestBusyStreamIsReleasedAtOnce(t *testing.T) {
	r := newRig(t, 2, second, plain+` channel in: Order from "events" lateness 0s`)
	for i := range 300 {
		r.event(i%2, r.now)
		if r.pass(5 * ms); i > 10 && r.now-r.tick().Until > 15*ms {
			t.Fatalf("the clock is %v behind", time.Duration(r.now-r.tick().Until))
		}
	}
}

func TestSilenceCostsNoTicks(t *testing.T) {
	r := newRig(t, 4, second, plain)
	r.event(0, past)
	r.pass(5 * second)
	ticks, polls, commits, records := len(r.ticks), r.polls, r.commits, len(r.log)
	r.pass(60 * second)
	if len(r.ticks) > ticks || len(r.log) > records || r.polls-polls > 60 || r.commits-commits > 60 {
		t.Errorf("a minute took %d ticks, %d records, %d polls and %d commits", len(r.ticks)-ticks, len(r.log)-records, r.polls-polls, r.commits-commits)
	}
	r.event(0, past+30*second)
	r.pass(50 * ms)
	if tick := r.tick(); tick.Watermark != past+1 || tick.Cause != record.Idling {
		t.Errorf("the clock had gone beyond the last event: %+v", tick)
	}
}

func TestATickPassesTheFirstEventThoughNoSlotHoldsIt(t *testing.T) {
	r := newRig(t, 1, second, plain)
	r.event(0, past)
	if r.pass(5 * second); r.tick().Until <= past {
		t.Errorf("the last tick ends %v before it", time.Duration(past-r.tick().Until))
	}
}

func TestBacklogIsNotSilence(t *testing.T) {
	r := newRig(t, 2, second, plain)
	r.event(0, past)
	r.event(1, past+100*second)
	r.pass(500 * ms)
	r.cursors[0].Last.Entry++ // its owner is away
	r.pass(30 * second)
	r.wantTime(past - second)
	r.wantWaiting("the backlog of partition 0 of events")
}

func TestOtherTagsDoNotHoldTheClock(t *testing.T) {
	r := newRig(t, 1, second, plain)
	r.event(0, past)
	for range 400 {
		r.take(0, func(s *record.Span) { s.Passed = r.now })
		r.cursors[0].Last.Entry++ // there is always one more
		r.pass(10 * ms)
	}
	if got := r.clock.Status(r.now).Until; got < past+second {
		t.Errorf("the clock has run on by only %v", time.Duration(got-past))
	}
}

func TestEventsOfOneTimeAreNotSilence(t *testing.T) {
	r := newRig(t, 2, second, plain)
	for range 50 {
		r.event(0, past)
		r.pass(200 * ms)
	}
	r.wantTime(past - second)
}

func TestUnreadReportIsNotSilence(t *testing.T) {
	r := newRig(t, 1, second, plain)
	r.event(0, past)
	r.event(0, past+10*second)
	r.pass(500 * ms)
	r.unread = true
	r.event(0, past+11*second)
	r.pass(2 * second)
	r.wantTime(past + 9*second)
}

func TestClockRowsNeverPassTheRealTime(t *testing.T) {
	r := newRig(t, 2, record.Never, plain)
	r.clockRow(past)
	r.pass(50 * ms)
	r.wantTime(past + 1)
	ahead := r.now + 3*second
	r.clockRow(ahead)
	r.pass(second)
	r.wantWaiting("the real time")
	r.wantBetween(r.timeToPass(ahead), 2*time.Second, 2150*time.Millisecond)
	r.pass(2 * second)
	r.wantTime(ahead + 1)
}

func TestAClockRowInTheFutureLeavesRoomForLiveEvents(t *testing.T) {
	r := newRig(t, 2, record.Never, plain)
	r.clockRow(r.now + 3000*second)
	r.pass(10 * second)
	r.wantBetween(time.Duration(r.now-r.tick().Until), 2*time.Second, 2150*time.Millisecond) // the lateness, and a second
}

func TestProducersMayReturnAfterAnOutage(t *testing.T) {
	for _, c := range []struct{ outage, calm time.Duration }{
		{time.Second, 0}, {10 * time.Second, 10 * time.Second}, {time.Hour, time.Minute},
	} {
		r := newRig(t, 1, second, plain)
		r.event(0, past)
		r.pass(5 * second)
		stopped := r.clock.Status(r.now).Until
		r.now += int64(c.outage)
		r.succeed()
		r.wantWaiting("an answer from Pulsar")
		if r.pass(10 * ms); c.calm > 0 {
			r.wantWaiting("producers to return")
		}
		for start := r.now; ; r.pass(ms) {
			if r.clock.Status(r.now).Until > stopped {
				r.wantBetween(time.Duration(r.now-start), c.calm-20*time.Millisecond, c.calm+1300*time.Millisecond)
				break
			}
		}
	}
}

func TestCoverNeverGoesBack(t *testing.T) {
	r := newRig(t, 1, second, plain)
	r.event(0, past)
	r.pass(100 * ms)
	r.cursors[0].Acked.Entry = -1
	r.pass(3 * second)
	if through := r.tick().Covered[0].Through; through.Entry != 0 {
		t.Errorf("covered through %v", through)
	}
}

func TestNewPartitionHoldsTheClockUntilItIsIdle(t *testing.T) {
	r := newRig(t, 1, second, plain)
	r.event(0, past)
	r.pass(100 * ms)
	r.addPartition()
	r.pass(100 * ms) // until it is counted
	for i := range int64(15) {
		r.event(0, past+(i+1)*100*second)
		if r.pass(100 * ms); i < 8 {
			r.wantTime(past - second)
		}
	}
	if got := r.clock.Status(r.now).Until; got < past+300*second || got > past+500*second {
		t.Errorf("the clock is at %v, and not at the newest time of a second ago", time.Duration(got-past))
	}
}

func TestSuccessorGoesOnFromTheLastStep(t *testing.T) {
	r := newRig(t, 1, second, plain+` rule again global { on Seen emit Again { n: 1 } zone "east" }`)
	r.absent = func(id record.SlotID) bool { return id.Zone == "east" }
	r.event(0, past)
	r.pass(2 * second)
	r.wantWaiting(`the slots of zone "east" to run tick 1 (stage 1 of 2)`)
	r.absent = func(record.SlotID) bool { return false }
	r.succeed()
	r.answer()
	r.pass(100 * ms)
	if len(r.ticks) < 2 || r.ticks[1].Number != 2 || r.step.Number != 2*r.tick().Number {
		t.Errorf("step %d of ticks %+v", r.step.Number, r.ticks)
	}
}

func TestOnlySoManyStepsAreMadeAheadOfASlot(t *testing.T) {
	r := newRig(t, 1, second, plain)
	r.pass(100 * ms)
	r.absent = func(id record.SlotID) bool { return id.Index == 1 }
	before := r.step.Number
	for i := range int64(2 * maxLead) {
		r.event(0, past+i)
		r.pass(10 * ms)
	}
	if state := r.committed(); r.step.Number != before+maxLead || state.Saved != before {
		t.Errorf("after step %d came step %d, and %d is saved", before, r.step.Number, state.Saved)
	}
	r.wantWaiting("slot 1 to run tick")
}

func TestAStateOfFormat1GoesOnFromItsTickAfterABarrier(t *testing.T) {
	for released, want := range []int{0, 1, 1} {
		r := newRig(t, 1, second, plain+` rule again global { on Seen emit Again { n: 1 } }`)
		r.event(0, past)
		r.pass(100 * ms)
		old := r.committed()
		old.Step, old.Slots, old.Saved = record.Step{Stage: released, Tick: old.Step.Tick}, nil, 0
		old.Log.Entry = int64(len(r.log) - 1)
		r.state, r.step = record.Encode(old), record.Step{}
		r.succeed()
		r.absent, r.unread = func(record.SlotID) bool { return true }, true
		if r.pass(100 * ms); r.step.Number != 0 {
			t.Fatalf("step %+v came before the barrier", r.step)
		}
		r.unread = false
		r.event(0, past+second)
		if r.pass(100 * ms); r.step.Number != 1 || r.step.Stage != want || r.step.Tick.Number != old.Step.Tick.Number {
			t.Errorf("with stage %d released, it made %+v", released, r.step)
		}
	}
}

func TestSlotsAheadOfTheClockAreAnError(t *testing.T) {
	r := newRig(t, 1, second, plain)
	notice := record.Encode(&record.Notice{Slots: []record.Progress{{Step: 7}}})
	if err := r.clock.Read(notice, record.Position{}, r.now); !errors.Is(err, errLost) {
		t.Error(err)
	}
}
