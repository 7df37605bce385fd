package timer

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestWheelYieldsByRisingTime(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 1))
		var wheel Wheel
		var waiting []int64
		var taken []Timer
		now, span := -r.Int64N(1<<20), int64(1)<<(1+seed)
		for range 200 {
			for range r.IntN(1 << r.IntN(12)) {
				due := now + r.Int64N(span) - r.Int64N(3)
				wheel.Push(Timer{Due: due})
				waiting = append(waiting, due)
			}
			slices.Sort(waiting)
			now += r.Int64N(1 + span/8)
			for len(waiting) > 0 && waiting[0] < now {
				if wheel.Next() != waiting[0] {
					t.Fatalf("seed %d: the next is at %d, want %d", seed, wheel.Next(), waiting[0])
				}
				taken = wheel.Take(taken, now)
				slices.SortFunc(taken, func(a, b Timer) int { return cmp.Compare(a.Due, b.Due) })
				if !slices.EqualFunc(taken, waiting[:len(taken)], func(a Timer, due int64) bool { return a.Due == due && due < now }) {
					t.Fatalf("seed %d: took %v of %v before %d", seed, taken, waiting, now)
				}
				waiting = waiting[len(taken):]
			}
			if len(wheel.Take(nil, now)) > 0 || wheel.Len() != len(waiting) {
				t.Fatalf("seed %d: %d timers are left, want %d", seed, wheel.Len(), len(waiting))
			}
		}
		if wheel.Reset(); wheel.Len() > 0 || wheel.Next() != Never {
			t.Fatalf("seed %d: a reset left timers", seed)
		}
	}
}

func TestAWheelGivesManyTimersInBatches(t *testing.T) {
	var wheel Wheel
	for i := range int64(100_000) {
		wheel.Push(Timer{Due: i * 7919 % 100_000 * 1000})
	}
	for wheel.Len() > 0 {
		if taken := wheel.Take(nil, Never); len(taken) > 2*Batch {
			t.Fatalf("took %d at once", len(taken))
		}
	}
}

func TestTimesSaturate(t *testing.T) {
	if After(Never-1, 5) != Never || After(-5, Never) != Never || Before(LongAgo+1, 5) != LongAgo || After(1, 2) != 3 {
		t.Error("a time wrapped round")
	}
}
