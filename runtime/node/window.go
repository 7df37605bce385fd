package node

import (
	"slices"
	"sync"
	"sync/atomic"

	"cep/runtime/internal/record"
)

// messageOverhead is about what a slot needs to hold, sort and run an event, beside its bytes.
const messageOverhead = 256

// A window bounds the input that a slot's feeds have taken and no tick has yet covered. The clock's requests to pause
// cannot do that alone: they come late, and a slot that is busy or blocked does not read them.
//
// A node's feeds take freely until they have the limit between them. From then on each still has its own share,
// so the one that lags, and holds the clock, is never kept waiting by those ahead.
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
	bytes    int64
	spare    bool // it may take one more portion, whatever it has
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
	return u != nil && !u.spare && w.node.Load() >= w.limit && u.bytes > w.limit/int64(w.slots*len(w.feeds))
}

func (w *window) take(p record.Partition, taken portion) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.feeds[p] == nil {
		w.feeds[p] = new(uncovered)
	}
	u := w.feeds[p]
	u.portions, u.bytes, u.spare = append(u.portions, taken), u.bytes+taken.bytes, false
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
		u.portions = slices.DeleteFunc(u.portions, func(p portion) bool {
			if p.through.After(c.Through) {
				return false
			}
			u.bytes -= p.bytes
			w.node.Add(-p.bytes)
			return true
		})
	}
}

// trickle lets each feed take a little more, since the message that the clock waits for may come after newer ones.
func (w *window) trickle() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, u := range w.feeds {
		u.spare = true
	}
}

// forget frees all of a feed that has ended.
func (w *window) forget(p record.Partition) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if u := w.feeds[p]; u != nil {
		w.node.Add(-u.bytes)
		delete(w.feeds, p)
	}
}
