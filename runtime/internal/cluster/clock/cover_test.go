package clock

import (
	"slices"
	"strings"
	"testing"

	"cep/runtime/internal/cluster/record"
)

// report has an intake report one entry of the first partition, which it does not acknowledge.
func (r *rig) report(at record.Position) {
	c := &r.cursors[0]
	c.Last = c.Last.Max(at)
	span := record.EmptySpan(c.Partition)
	span.Through, span.Oldest, span.Furthest, span.Newest = at, r.now, r.now, r.now
	r.append(&record.Report{Spans: []record.Span{span}, Taken: []record.Taken{{Partition: c.Partition, Entries: record.Extents{{First: at, Count: 1}}}}})
	r.pass(2 * ms)
}

func (r *rig) wantCovered(ledger, entry int64) {
	r.Helper()
	if got := r.tick().Covered[0].Through; got != (record.Position{Ledger: ledger, Entry: entry}) {
		r.Fatalf("covered through %v, want %d:%d", got, ledger, entry)
	}
}

func (r *rig) fills() []Question {
	return slices.DeleteFunc(slices.Clone(r.asked), func(q Question) bool { return q.Fill == record.Origin })
}

func TestReportsCoverAsFarAsTheyAreUnbroken(t *testing.T) {
	r := newRig(t, 1, second, plain)
	r.pass(10 * ms)
	for _, c := range []struct{ entry, covered int64 }{{0, 0}, {2, 0}, {4, 0}, {1, 2}, {1, 2}, {3, 4}} {
		r.report(record.Position{Entry: c.entry})
		r.wantCovered(0, c.covered)
	}
	r.report(record.Position{Entry: 6})
	r.pass(2 * second) // for a commit
	r.succeed()
	r.report(record.Position{Entry: 5})
	r.wantCovered(0, 6)
}

func TestFlowingPartitionsAreNotAskedAbout(t *testing.T) {
	r := newRig(t, 8, second, plain)
	r.pass(10 * ms)
	r.asked = nil
	for i := range 1000 {
		r.event(i%7, r.now)
		r.pass(5 * ms)
	}
	if i := slices.IndexFunc(r.asked, func(q Question) bool { return q.Acked || q.Partition.Index != 7 }); i >= 0 {
		t.Errorf("it asked %+v", r.asked[i])
	}
	if behind := r.now - r.clock.Status(r.now).Until; behind > 2200*ms {
		t.Errorf("the quiet partition keeps the clock %d ms behind", behind/ms)
	}
}

func TestAnEntryThatNobodyReportsIsFilled(t *testing.T) {
	for _, c := range []struct {
		next record.Position
		wait int64
	}{{record.Position{Entry: 2}, patience}, {record.Position{Ledger: 3}, ledgerPatience}} {
		r := newRig(t, 1, second, plain)
		r.pass(100 * ms)
		r.report(record.Position{})
		r.report(c.next)
		if r.pass(c.wait - 10*ms); len(r.fills()) > 0 {
			t.Fatalf("%v: it did not wait", c.next)
		}
		r.pass(40 * ms)
		if got := r.fills(); len(got) != 1 || got[0].Covered != (record.Position{}) || got[0].Fill != c.next || !got[0].Taken.Has(c.next) {
			t.Fatalf("%v: it asked %+v", c.next, got)
		}
		r.cursors[0].Acked = c.next.Before()
		r.pass(2 * second)
		r.wantCovered(c.next.Ledger, c.next.Entry)
	}
}

func TestAPartitionThatIsAheadIsLeftAlone(t *testing.T) {
	r := newRig(t, 2, record.Never, plain)
	r.event(0, past+100*second)
	r.event(1, past)
	r.cursors[0].Last.Entry += 5
	r.pass(3 * second)
	if paused := r.clock.Status(r.now).Paused; len(r.fills()) > 0 || len(paused) != 1 || paused[0].Index != 0 {
		t.Errorf("%v is paused, and it asked %+v", paused, r.fills())
	}
	r.event(1, past+100*second)
	if r.pass(second); len(r.fills()) == 0 {
		t.Error("it is not filled once it holds the clock")
	}
}

func TestAPartitionThatHasGoneHoldsNothing(t *testing.T) {
	r := newRig(t, 2, record.Never, plain)
	r.event(0, past+50*second)
	r.event(1, past)
	r.pass(second)
	r.cursors = r.cursors[:1]
	r.pass(5 * second)
	r.wantTime(past + 49*second)
}

func TestAPartitionThatACountHasYetToShowIsNotGone(t *testing.T) {
	r := newRig(t, 1, second, plain)
	r.pass(100 * ms)
	span := record.EmptySpan(record.Partition{Topic: "events", Index: 1})
	span.Through = record.Position{Entry: 5}
	r.append(&record.Report{Spans: []record.Span{span}})
	r.pass(100 * ms)
	r.succeed()
	if r.pass(2 * second); r.tick().Covered[1].Through != record.Origin {
		t.Errorf("it is covered through %v", r.tick().Covered[1].Through)
	}
}

func TestAStallIsNamedWhileInputWaits(t *testing.T) {
	for kind, cause := range map[string]func(*rig){
		"":          func(r *rig) { r.clockRow(past + 5*second) },
		kindSilence: func(r *rig) { r.event(0, past+5*second) },
		kindBacklog: func(r *rig) { r.cursors[0].Last.Entry++ },
		kindSlot: func(r *rig) {
			r.absent = func(id record.SlotID) bool { return id.Index == 1 }
			r.event(0, past+5*second)
		},
		kindPulsar: func(r *rig) { r.unread = true; r.event(0, past+5*second) },
	} {
		r := newRig(t, 1, record.Never, plain)
		r.event(0, past)
		r.pass(100 * ms)
		cause(r)
		var stall *Stall
		for i := range 24 {
			r.pass(second / 2)
			if stall = r.clock.Status(r.now).Stall; stall != nil && i < 19 {
				t.Fatalf("%s: a stall after %v", kind, stall.For)
			}
		}
		if (stall == nil) != (kind == "") || stall != nil && (stall.Kind != kind || strings.TrimSpace(stall.Cure) == "") {
			t.Errorf("%s: %+v", kind, stall)
		}
	}
}
