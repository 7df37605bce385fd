package slot

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/testing/storetest"
)

func TestAHeapGivesItsEntriesInOrderAndOnce(t *testing.T) {
	for seed := range uint64(200) {
		random, disk := rand.New(rand.NewPCG(seed, 0)), new(storetest.Spool)
		s := blobStore{limit: []int64{0, 500, 5000, 50_000}[seed%4], newSpool: func() Spool { return disk }}
		p, want := spillHeap{blobs: &s}, []entry(nil)
		for until, serial := int64(0), int64(0); until < 200; until += random.Int64N(20) {
			var fresh []entry
			for range random.IntN(100) {
				serial++
				e := entry{Item: record.Item{Time: until + random.Int64N(1+int64(seed)), Position: record.Position{Entry: serial}, Body: fmt.Append(nil, serial)}}
				e.order.Value, e.order.Given, e.part = random.Int64N(3), true, uint16(random.IntN(2))
				if random.IntN(10) == 0 {
					fresh = append(fresh, e)
					e.Flags = record.Noted
				}
				fresh, want = append(fresh, e), append(want, e)
			}
			sortEntries(fresh)
			sortEntries(want)
			p.add(fresh)
			var got []entry
			err := p.take(until, func(due []entry) error { got = append(got, due...); return nil })
			n := countBefore(want, until)
			if err != nil || !slices.EqualFunc(got, want[:n], func(a, b entry) bool { return a.compare(&b) == 0 && slices.Equal(a.Body, b.Body) }) {
				t.Fatalf("seed %d, until %d: got %d entries and want %d, or they differ: %v", seed, until, len(got), n, err)
			}
			if want = want[n:]; len(want) > 0 && p.earliest() != want[0].Time || sizeOf(p.front) > s.limit || s.used > s.limit {
				t.Fatalf("seed %d, until %d: the earliest is %d, and memory has %d and %d bytes", seed, until, p.earliest(), sizeOf(p.front), s.used)
			}
		}
		if err := p.take(record.Never, func([]entry) error { return nil }); err != nil || disk.Size() > 0 || s.used > 0 || p.inBlocks > 0 {
			t.Fatalf("seed %d: an empty spillHeap has %d bytes on disk and %d in memory: %v", seed, disk.Size(), s.used, err)
		}
	}
}

// Events of one time, of a few, and of many in no order, wait through checkpoints, and are then released by one tick.
func TestEventsThatWaitLongStayOnDisk(t *testing.T) {
	const count, memory, ahead = 3000, 256 << 10, now/second + 600
	for _, instants := range []int{1, 7, count} {
		r := newRig(t, 1, types+`rule echo { on o: Order emit Echo { id, n: len(o.text) } }`).withMemory(memory)
		byTime := make([][]string, instants)
		var want []string
		var state [][]byte
		written := 0
		for id := range count {
			instant := id * 1009 % instants
			r.take(orderAt(ahead+int64(instant), id, strings.Repeat("x", 500)))
			if byTime[instant] = append(byTime[instant], fmt.Sprintf(`{"id":%d,"n":500}`, id)); id%100 < 99 {
				continue
			}
			r.take(orderAt(int64(id), -id, ""))
			r.advance(int64(id+1) * second)
			want = append(want, fmt.Sprintf(`{"id":%d,"n":0}`, -id))
			records, size, full := r.checkpoint()
			if full {
				state = nil
			}
			if state, written = append(state, records...), written+size; id%1000 == 999 {
				r.restore(0, state)
			}
			if s := r.slots[0].Status(); s.HeldEvents != id+1 || s.HeldBytes > memory/4 || r.slots[0].Progress().Due != ahead*second {
				t.Fatalf("after %d events: %+v", id+1, s)
			}
		}
		if r.advance(ahead * second); written > 2*count*1100 {
			t.Errorf("checkpoints took %d bytes", written)
		}
		r.wantResults(want...)
		r.advance((ahead + count) * second)
		r.wantResults(append(want, slices.Concat(byTime...)...)...)
		if _, size, full := r.checkpoint(); !full || size > 300 || cap(r.slots[0].rules.events) > 2*batchEvents {
			t.Errorf("with nothing left, a checkpoint has %d bytes, and a batch had %d events", size, cap(r.slots[0].rules.events))
		}
		r.wantEmptySpools()
	}
}

func (r *rig) wantEmptySpools() {
	r.Helper()
	for _, s := range r.spools {
		if s.Size() > 0 {
			r.Errorf("%d bytes are left on disk", s.Size())
		}
	}
}

// The second stage sees input and derived events, and its results show their order.
func TestOneInstantIsRunInBatchesThroughEveryStage(t *testing.T) {
	const count = 5 * batchEvents
	for _, memory := range []int64{1, 64 << 10, 64 << 20} {
		r := newRig(t, 3, types+`
			channel inner: Copy
			state last: int = 0 global ttl never
			rule copy { on o: Order emit Copy { n: o.id * 10 + 1, text: o.text } emit Copy { n: o.id * 10 + 2, text: "" } }
			rule direct global { on o: Order(id < 300) set last = o.id * 10 }
			rule derived global { on c: Copy emit Seen { n: c.n, last } set last = c.n }`).withMemory(memory)
		var want []string
		for id := range count {
			r.take(orderAt(5, id, strings.Repeat("x", id)))
			last := id * 10
			if id >= 300 {
				last -= 8
			}
			want = append(want, fmt.Sprintf(`{"n":%d,"last":%d}`, id*10+1, last), fmt.Sprintf(`{"n":%d,"last":%d}`, id*10+2, id*10+1))
		}
		r.advance(5 * second)
		r.advance(6 * second)
		if r.wantResults(want...); cap(r.slots[0].rules.derived) == 0 {
			t.Error("a batch was so large that its room was dropped")
		}
		r.wantEmptySpools()
	}
}
