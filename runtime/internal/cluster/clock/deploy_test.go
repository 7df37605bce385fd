package clock

import (
	"testing"
	"time"

	"cep/runtime/internal/cluster/record"
)

const (
	tagged = `
event Order { id: int @key at: time @time }
event Visit { id: int @key at: time @time }
rule seen { on Order emit Seen { id } }`
	withPaid = tagged + `
event Paid { id: int @key at: time @time }
rule unpaid { on Order then no Paid within 1m emit Unpaid { id } }`
)

func (r *rig) wantDeployed(version int, from int64) {
	r.Helper()
	s := r.clock.Status(r.now)
	if last := s.Versions[len(s.Versions)-1]; s.Deployed != version || last.Number != version || last.From != from {
		r.Fatalf("want version %d from %d: %+v", version, from, s)
	}
}

func TestDeploySwitchesAfterAllThatTheOldIntakeRead(t *testing.T) {
	r := newRig(t, 1, record.Never, tagged, tagged+` rule visited { on Visit emit Visited { id } }`)
	r.event(0, past)
	r.take(0, func(s *record.Span) { s.Passed = r.now })
	r.cursors[0].Last.Entry++
	r.append(&record.Deploy{Version: 2})
	r.pass(second)
	r.wantWaiting("the backlog of partition 0")
	r.event(0, past+10*second)
	r.pass(second)
	from := past + 10*second + 1
	r.wantDeployed(2, from)
	r.wantWaiting("when version 2 takes over")

	r.event(0, past+60*second)
	r.pass(100 * ms)
	last, first := r.ticks[len(r.ticks)-2], r.tick()
	if last.Versions[0].Number != 1 || last.Until != from || first.Versions[0] != (record.Version{Number: 2, From: from, Started: past + 60*second}) {
		t.Errorf("the ticks at the switch are %+v and %+v", last, first)
	}
}

func TestNewTypeWaitsForWhatWasPassedOver(t *testing.T) {
	r := newRig(t, 1, second, tagged, withPaid)
	r.event(0, past)
	passed := r.now
	r.take(0, func(s *record.Span) { s.Passed = passed })
	r.append(&record.Deploy{Version: 2})
	r.pass(200 * ms)
	r.wantDeployed(2, passed+1)
}

func TestDeployToAnEmptyZoneHoldsNothingAndCanBeReplaced(t *testing.T) {
	r := newRig(t, 1, second, plain, plain+` rule far { on Order emit Far { id } zone "east" }`, plain)
	r.absent = func(id record.SlotID) bool { return id.Zone == "east" }
	r.append(&record.Deploy{Version: 2})
	r.event(0, past)
	r.pass(200 * ms)
	r.wantTime(past - second)
	r.wantWaiting(`the slots of zone "east" to take up version 2`)
	r.append(&record.Deploy{Version: 3})
	r.append(&record.Deploy{Version: 2})
	r.pass(200 * ms)
	r.wantDeployed(3, past+1)
}

// The new topic has been silent since a moment that the clock has already run on beyond.
func TestSilenceCountsOnceWhenADeployAddsATopic(t *testing.T) {
	r := newRig(t, 1, second, plain, plain+`
event Visit { id: int @key at: time @time }
channel events: Order from "events"
channel visits: Visit from "visits"
rule far { on Visit emit Far { id } zone "east" }`)
	r.event(0, past)
	r.pass(3 * second)
	r.absent = func(id record.SlotID) bool { return id.Zone == "east" }
	r.addTopic("visits")
	r.append(&record.Deploy{Version: 2})
	r.pass(10 * second)
	r.absent = func(record.SlotID) bool { return false }
	r.succeed()
	r.answer()
	r.pass(5 * second)
	if got := r.clock.Status(r.now).Deployed; got != 2 {
		t.Fatalf("version %d is deployed", got)
	}
	r.wantBetween(time.Duration(r.clock.state.Limit-past), 14*time.Second, 17*time.Second)
}
