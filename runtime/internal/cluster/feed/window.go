package feed

import (
	"slices"
	"sync"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/intake"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/task"
)

// messageOverhead is what a message counts for even if no slot needs it, since the clock keeps track of its entry.
const messageOverhead = 16

// A window is the cluster's backpressure. It counts the bytes that a node has sent to the slots, and that the clock has
// not passed: they are not covered, or their partition is ahead of the others. Slots that fall behind stop the clock,
// so they fill it too.
//
// A node's feeds take freely until they have the limit between them. From then on each still has its own share of as
// much again, so the one that holds the clock is not kept waiting by those ahead. Say two feeds have a limit of 10:
//
//	ahead    [4][4][4]   12 of its own, and the node has 15: it waits
//	behind   [3]         less than 5: it goes on, and the next tick frees what it takes
//
// The broker may give a feed newer messages before the one that the clock waits for. Those count against its share
// only while it reads beyond them, and if it is stopped all the same, the leader reads that entry itself.
type window struct {
	limit int64

	mu      sync.Mutex
	bytes   int64
	shares  []*share
	tick    *record.Tick // the last, with its horizon
	horizon int64
}

// A share is one feed's part of the window.
type share struct {
	partition  record.Partition
	deliveries []delivery
	reading    record.Position // of the last message that it took
	waits      bool
	freed      task.Wakeup
}

type delivery struct {
	through record.Position
	intake.Load
}

func (w *window) join(p record.Partition) *share {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := &share{partition: p, freed: task.NewWakeup()}
	w.shares = append(w.shares, s)
	return s
}

func (w *window) leave(s *share) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.shares = slices.DeleteFunc(w.shares, func(other *share) bool { return other == s })
	for _, d := range s.deliveries {
		w.bytes -= d.Bytes
	}
}

// admits reports whether a feed may take more. If not, the share's wakeup is signalled when that may have changed.
func (w *window) admits(s *share) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	s.waits = false
	if w.bytes < w.limit {
		return true
	}
	room := w.limit / int64(len(w.shares))
	for _, d := range s.deliveries {
		if !d.through.After(s.reading) {
			room -= d.Bytes
		}
	}
	s.waits = room < 0
	return !s.waits
}

func (w *window) charge(s *share, messages []broker.Message, load intake.Load) {
	d := delivery{record.Origin, load}
	d.Bytes += int64(len(messages)) * messageOverhead
	for i := range messages {
		d.through = d.through.Max(messages[i].Position)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	// No further tick need come for one that the last has passed already.
	s.reading = messages[len(messages)-1].Position
	if !w.passed(d, w.tick.CoveredOf(s.partition)) {
		s.deliveries, w.bytes = append(s.deliveries, d), w.bytes+d.Bytes
	}
}

func (w *window) passed(d delivery, covered record.Position) bool {
	return !d.through.After(covered) && d.Newest <= w.horizon
}

// pass frees what a tick has covered and is not ahead.
func (w *window) pass(tick *record.Tick, horizon int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tick, w.horizon = tick, horizon
	for _, s := range w.shares {
		if len(s.deliveries) == 0 {
			continue
		}
		covered := tick.CoveredOf(s.partition)
		s.deliveries = slices.DeleteFunc(s.deliveries, func(d delivery) bool {
			if !w.passed(d, covered) {
				return false
			}
			w.bytes -= d.Bytes
			return true
		})
		if s.waits {
			s.freed.Signal()
		}
	}
}
