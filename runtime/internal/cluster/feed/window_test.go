package feed

import (
	"testing"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/intake"
	"cep/runtime/internal/cluster/record"
)

var ahead, behind = record.Partition{Topic: "a"}, record.Partition{Topic: "b"}

func (w *window) took(s *share, entry, time, bytes int64) {
	w.charge(s, []broker.Message{{Position: record.Position{Entry: entry}}}, intake.Load{Bytes: bytes - messageOverhead, Newest: time})
}

func covering(a, b int64) *record.Tick {
	return &record.Tick{Covered: []record.Covered{
		{Partition: ahead, Through: record.Position{Entry: a}}, {Partition: behind, Through: record.Position{Entry: b}},
	}}
}

func TestOnlyTheFeedThatIsAheadWaits(t *testing.T) {
	w := &window{limit: 1000}
	a, b := w.join(ahead), w.join(behind)
	w.took(a, 1, 500, 1200)
	for entry := range int64(5) {
		w.took(b, entry, entry, 400)
		if w.admits(a) || !w.admits(b) {
			t.Fatalf("at entry %d the one ahead goes on, or the one behind does not", entry)
		}
		w.pass(covering(1, entry), entry)
	}
	w.pass(covering(1, 4), 500)
	if len(a.freed) == 0 || !w.admits(a) || w.bytes != 0 {
		t.Errorf("%d bytes are left once the clock has passed all", w.bytes)
	}
}

func TestWhatIsNotCoveredCountsUntilAFeedReadsBeforeIt(t *testing.T) {
	w := &window{limit: 1000}
	s := w.join(ahead)
	w.took(s, 9, 0, 1200)
	if w.pass(covering(2, 0), 500); w.admits(s) {
		t.Error("it goes on")
	}
	if w.took(s, 3, 0, 100); !w.admits(s) {
		t.Error("it may not take what the clock waits for")
	}
	if w.leave(s); w.bytes != 0 {
		t.Errorf("%d bytes are left", w.bytes)
	}
}
