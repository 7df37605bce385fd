package journal

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"cep/runtime/internal/live"
)

func TestRecentListsGoBackFromAnyNumber(t *testing.T) {
	j, err := Open(t.TempDir(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer j.Close()
	for block := range slices.Chunk([]uint64{1, 2, 3, 4, 5, 6, 7}, 3) {
		var b Batch
		for _, n := range block {
			b.Results, b.Rejected = append(b.Results, live.Result{Seq: n}), append(b.Rejected, fmt.Appendln(nil, n))
		}
		if err := j.Commit(&b); err != nil {
			t.Fatal(err)
		}
	}
	for before, want := range map[uint64][]uint64{0: nil, 1: nil, 2: {1}, 4: {3, 2, 1}, 6: {5, 4, 3, 2}, math.MaxUint64: {7, 6, 5, 4}} {
		var results, rejected []uint64
		errResults := j.RecentResults(before, func(r live.Result) bool {
			results = append(results, r.Seq)
			return len(results) < 4
		})
		errRejected := j.RecentRejected(before, func(n uint64, line []byte) bool {
			rejected = append(rejected, n)
			return len(rejected) < 4 && string(line) == fmt.Sprintln(n)
		})
		if errResults != nil || errRejected != nil || !slices.Equal(results, want) || !slices.Equal(rejected, want) {
			t.Errorf("before %d: got %v (%v) and %v (%v), want %v", before, results, errResults, rejected, errRejected, want)
		}
	}
}
