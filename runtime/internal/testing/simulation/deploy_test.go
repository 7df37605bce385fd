package simulation

import (
	"slices"
	"testing"

	"cep/runtime/internal/cluster/record"
)

// The features that read the topic `blocks` in a rule, and an order's detail.
const unchallenged, picking mix = 1 << 4, 1 << 10

func TestEachEventHasOneFateThroughDeploysThereAndBack(t *testing.T) {
	reasons := map[record.Reason]int{}
	for seed := range uint64(80) {
		const spending mix = 1 << 2
		w := newWorld(seed, flaw{}, new(seen))
		w.versions = [][]mix{{spending | unchallenged, spending, spending | unchallenged}, {spending, spending | picking, spending}}[seed%2]
		w.deploys = []int64{epoch + w.upTo(w.lastSent-epoch+1), epoch + w.upTo(w.lastSent-epoch+1)}
		slices.Sort(w.deploys)
		if err := simulate(w); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
		for _, r := range w.rejects {
			reasons[r.Reason]++
		}
	}
	if reasons[record.Deployed] == 0 {
		t.Error("no deploy left an event to no version")
	}
}
