package simulation

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"testing"
)

const (
	// endless is the feature with a global `every`, which leaves no silence without something due.
	endless mix = 1 << 13
	// passiveBlocks is no feature, but makes the topic `blocks` passive.
	passiveBlocks mix = 1 << 31

	// warmUp is long enough for input to count as steady.
	warmUp = 13 * second
)

// beSteady sends visits for a while, at their own times.
func (s *sender) beSteady() {
	for end := s.real + warmUp; s.real < end; s.real, s.base = s.real+500*ms, s.base+500*ms {
		s.first, s.last, s.started = min(s.first, s.base), s.base, true
		s.send("shop", message{time: s.base, payload: fmt.Appendf(nil, `{"type":"Visit","user":"z","at":%d,"page":0}`, s.base/ms)})
	}
	s.calmUntil = s.real
}

// stall holds up all that follows, until the events' times have caught up with the real time.
func (s *sender) stall() {
	s.base += 100 * ms // beyond their disorder, since the events that wait take effect meanwhile
	s.real += 3*second + s.upTo(5*second)
}

// With --idle never and no `$clock` row, a topic that held the clock would do so for good.
func TestAPassiveTopicIsCaughtUpWithAndThenHoldsNothing(t *testing.T) {
	results := 0
	for seed := range uint64(200) {
		w := newWorld(seed, flaw{}, new(seen))
		if w.style != inPieces {
			continue
		}
		w.versions, w.deploys, w.start = []mix{blockTable | passiveBlocks}, nil, max(w.start, epoch+ms)
		for _, e := range w.unpublished {
			if e.partition.id.Topic != "blocks" {
				continue
			}
			e.published = epoch
			for i, m := range e.messages {
				if bytes.Contains(m.payload, []byte("$clock")) {
					e.messages[i] = message{payload: []byte("{"), malformed: true}
				}
			}
		}
		slices.SortStableFunc(w.unpublished, func(a, b *entry) int { return cmp.Compare(a.published, b.published) })
		if err := simulate(w); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
		results += len(w.results)
	}
	if results == 0 {
		t.Error("no rule found a row")
	}
}
