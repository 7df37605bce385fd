package clock

import (
	"slices"
	"testing"

	"cep/runtime/internal/cluster/record"
)

func TestOnlyPartitionsAheadArePaused(t *testing.T) {
	r := newRig(t, 2, record.Never, plain)
	r.events(0, past, 2000)
	r.events(1, past+100*second, 2000)
	r.pass(100 * ms)
	r.wantPaused(1)
	r.events(0, past+100*second, 2000)
	r.pass(100 * ms)
	r.wantPaused()
}

func TestAllArePausedWhileASlotIsStuck(t *testing.T) {
	r := newRig(t, 2, second, plain)
	r.absent = func(id record.SlotID) bool { return id.Index == 1 }
	r.pass(100 * ms)
	r.events(0, past, 600)
	r.events(1, past, 600)
	r.pass(100 * ms)
	r.wantPaused(0, 1)
	r.wantWaiting("slot 1 to run tick 1")
	r.absent = func(record.SlotID) bool { return false }
	r.append(&record.Notice{Slot: record.SlotID{Index: 1}, Tick: 1, Due: record.Never})
	r.pass(100 * ms)
	r.wantPaused()
}

func TestIdleTopicOfWiderLatenessDoesNotPauseForEver(t *testing.T) {
	r := newRig(t, 1, second, plain+`
		event Block { at: time @time }
		channel blocks: Block from "blocks" lateness 1h`)
	r.cursors = append(r.cursors, Cursor{record.Partition{Topic: "blocks"}, record.Origin, record.Origin})
	r.events(0, past, 2000)
	r.cursors[0].Last.Entry++
	r.pass(500 * ms)
	r.wantPaused(0)
	r.pass(second)
	r.wantPaused()
}

func TestStuckPartitionOnlyTakesBreaths(t *testing.T) {
	r := newRig(t, 1, second, plain)
	r.events(0, past, 2000)
	r.cursors[0].Acked.Entry = -1 // as behind a delayed message
	open := 0
	for range 300 {
		if r.pass(100 * ms); len(r.pace.Paused) == 0 {
			open++
		}
	}
	if open < 3 || open > 30 {
		t.Errorf("it was open for %d of 300 moments", open)
	}
}

func TestALaggingRangeCatchesUpWhileTheOthersWait(t *testing.T) {
	const entries = 4 * maxQueue
	r := newRig(t, 1, record.Never, plain)
	r.pass(breathPeriod - r.now%breathPeriod + 2*breath)
	cursor := &r.cursors[0]
	cursor.Last.Entry = 2 * entries
	report := func(entry int64) {
		span := record.EmptySpan(cursor.Partition)
		time := past + entry*second
		span.Through.Ledger, span.Through.Entry = 0, entry
		span.Oldest, span.Furthest, span.Newest, span.Bytes = time, time, time, 50
		r.append(&record.Report{Spans: []record.Span{span}})
	}
	// One range has the odd entries, and takes the last of them first.
	for entry := int64(entries - 1); entry > 0; entry -= 2 {
		report(entry)
	}
	r.pass(100 * ms)
	report(entries + 1) // what was under way must not let the others go further
	r.pass(100 * ms)
	want := []record.Pause{{Partition: cursor.Partition, After: record.Position{Entry: entries - 1}}}
	if !slices.Equal(r.pace.Paused, want) {
		t.Fatalf("the pauses are %v, want %v", r.pace.Paused, want)
	}
	for entry := int64(0); entry < entries; entry += 2 {
		report(entry)
		cursor.Acked.Entry = entry + 1
		r.pass(50 * ms)
		if behind := past + entry*second - r.clock.Status(r.now).Until; entry > entries/8 && behind > entries/8*second {
			t.Fatalf("with entry %d covered, the clock is %d entries behind", entry, behind/second)
		}
	}
	r.wantPaused()
}
