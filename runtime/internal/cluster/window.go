package cluster

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"cep/runtime/internal/cluster/record"
)

// messageOverhead is about what a slot needs to hold, sort and run an event, beside its bytes.
const messageOverhead = 256

const (
	// While a feed waits in vain, its limits grow in steps, until they have doubled or gained leastStretch.
	stepEvery, steps = 150 * time.Millisecond, 4
	leastStretch     = 32 << 20
	// trickleEvery is how long it then waits for each further portion.
	trickleEvery = time.Second
)

// A window bounds the input that a slot's feeds have taken and no tick has yet covered. The clock's requests to pause
// cannot do that alone: they come late, and a slot that is busy or blocked does not read them.
//
// A node's feeds take freely until they have the limit between them. From then on each still has its own share,
// so the one that lags, and holds the clock, is never kept waiting by those ahead.
//
// The broker may send a feed some megabytes of new messages ahead of the one that the clock waits for. So the limits
// stretch while a partition is stalled, and only what lies before the place where a feed reads counts against its share.
// They stretch in large steps, since a feed that asks for one batch at a time is mostly sent new ones.
type window struct {
	limit int64
	slots int
	node  *atomic.Int64 // the bytes in all the node's windows

	mu    sync.Mutex
	feeds map[record.Partition]*uncovered
}

// uncovered is one feed's part of a window.
type uncovered struct {
	portions []portion
	reading  record.Position // of the last message that it took
	covered  record.Position
	stalled  time.Duration // for how long it has waited since covered moved
	starved  time.Duration // and since it last took a portion
}

// exceeds reports whether the portions up to where it is reading have more than so many bytes.
func (u *uncovered) exceeds(bytes int64) bool {
	for _, p := range u.portions {
		if p.through.After(u.reading) {
			continue
		}
		if bytes -= p.bytes; bytes < 0 {
			return true
		}
	}
	return false
}

type portion struct {
	through record.Position
	bytes   int64
}

func newWindow(limit int64, slots int, node *atomic.Int64) *window {
	return &window{limit: limit, slots: slots, node: node, feeds: map[record.Partition]*uncovered{}}
}

func (w *window) isFull(p record.Partition) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	u := w.feeds[p]
	if u == nil || u.starved >= trickleEvery {
		return false
	}
	limit := w.limit + max(w.limit, leastStretch)*min(int64(u.stalled/stepEvery), steps)/steps
	return w.node.Load() >= limit && u.exceeds(limit/int64(w.slots*len(w.feeds)))
}

func (w *window) take(p record.Partition, taken portion, last record.Position) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.feeds[p] == nil {
		w.feeds[p] = new(uncovered)
	}
	u := w.feeds[p]
	u.portions, u.reading, u.starved = append(u.portions, taken), last, 0
	w.node.Add(taken.bytes)
}

// cover frees what a tick has covered.
func (w *window) cover(tick *record.Tick) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range tick.Covered {
		u := w.feeds[c.Partition]
		if u == nil {
			continue
		}
		if c.Through != u.covered {
			u.covered, u.stalled = c.Through, 0
		}
		u.portions = slices.DeleteFunc(u.portions, func(p portion) bool {
			if p.through.After(c.Through) {
				return false
			}
			w.node.Add(-p.bytes)
			return true
		})
	}
}

// waited notes that a feed has been kept waiting, though no slot had work. That lets it take more, so none waits for ever.
func (w *window) waited(p record.Partition, d time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if u := w.feeds[p]; u != nil {
		u.stalled, u.starved = u.stalled+d, u.starved+d
	}
}

// forget frees all of a feed that has ended.
func (w *window) forget(p record.Partition) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if u := w.feeds[p]; u != nil {
		for _, taken := range u.portions {
			w.node.Add(-taken.bytes)
		}
		delete(w.feeds, p)
	}
}
