package timer

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestQueueYieldsByRisingTime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var queue Queue[int64]
	var waiting []int64
	for step := range int64(20_000) {
		if r.IntN(2) == 0 || len(waiting) == 0 {
			due := step + r.Int64N(8)
			queue.Push(due, due)
			waiting = append(waiting, due)
			continue
		}
		slices.Sort(waiting)
		if due, item := queue.Next(); due != waiting[0] || item != due {
			t.Fatalf("step %d: next is %d at %d, want %d", step, item, due, waiting[0])
		}
		queue.Pop()
		waiting = waiting[1:]
	}
}

func TestTimesSaturate(t *testing.T) {
	if After(Never-1, 5) != Never || After(-5, Never) != Never || Before(LongAgo+1, 5) != LongAgo || After(1, 2) != 3 {
		t.Error("a time wrapped round")
	}
}
