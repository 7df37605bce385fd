package cluster

import (
	"testing"

	"cep/runtime/internal/engine"
)

// Direct delivery rests on a slot's range being the hashes of its own sessions, and a gap would stall a partition.
func TestRangesAreTheSlotsOwnHashes(t *testing.T) {
	for _, slots := range []int{1, 2, 3, 7, 16, 1000, 1024} {
		next := 0
		for slot := range slots {
			r := rangeOf(slot, slots)
			if r.First != next || engine.ShardOf(uint16(r.First), slots) != slot || engine.ShardOf(uint16(r.Last), slots) != slot {
				t.Fatalf("slot %d of %d has %+v", slot, slots, r)
			}
			next = r.Last + 1
		}
		if next != hashes {
			t.Errorf("%d slots end at %d", slots, next)
		}
	}
}
