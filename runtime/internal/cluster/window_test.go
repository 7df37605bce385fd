package cluster

import (
	"sync/atomic"
	"testing"

	"cep/runtime/internal/cluster/record"
)

func TestAWindowStopsOnlyTheFeedsThatAreAhead(t *testing.T) {
	var node atomic.Int64
	events := record.Partition{Topic: "events"}
	const size = leastStretch / 16 // of a portion
	ahead, behind := newWindow(20*size, 10, &node), newWindow(20*size, 10, &node)
	fill := func(w *window, from int64) (taken int64) {
		for ; !w.isFull(events); taken++ {
			at := record.Position{Entry: from + taken}
			w.take(events, portion{at, size}, at)
		}
		return taken
	}
	want := func(what string, got, want int64) {
		t.Helper()
		if got != want {
			t.Errorf("%s: %d, want %d", what, got, want)
		}
	}
	want("portions of a feed that is alone", fill(ahead, 100), 20)
	want("portions of one that comes later", fill(behind, 0), 3)

	tick := &record.Tick{Covered: []record.Covered{{Partition: events, Through: record.Position{Entry: 2}}}}
	ahead.cover(tick)
	behind.cover(tick)
	want("portions of the first after a tick", fill(ahead, 120), 0)
	want("portions of the second after it", fill(behind, 3), 3)

	ahead.waited(events, stepEvery)
	want("portions once it has waited in vain", fill(ahead, 120), 2)
	ahead.waited(events, steps*stepEvery)
	want("portions once it has waited longer", fill(ahead, 122), 15)
	ahead.waited(events, trickleEvery-1)
	want("portions when the limit stretches no further", fill(ahead, 137), 0)
	ahead.waited(events, 1)
	want("portions of a trickle", fill(ahead, 137), 1)
	ahead.waited(events, trickleEvery)
	want("portions once the broker sends older messages", fill(ahead, 50), 5)

	ahead.cover(&record.Tick{Covered: []record.Covered{{Partition: events, Through: record.Position{Entry: 51}}}})
	want("portions once a tick has covered more", fill(ahead, 55), 0)
	ahead.forget(events)
	want("bytes once the first has ended", node.Load(), 3*size)
}
