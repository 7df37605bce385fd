package relay

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/link"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/task"
)

// noticeGap is the least time between notices that the clock does not wait for,
// and the longest that one slot's is kept back for the others.
const noticeGap = int64(100 * time.Millisecond)

// A Notifier gives the clock one notice for all the slots of a node.
type Notifier struct {
	node *link.Node
	wake task.Wakeup

	mu      sync.Mutex
	notice  record.Notice // all that there is to say, whether it has been said or not
	since   int64         // when the oldest news came, or Forever
	awaited bool          // the clock waits for some of it
}

// NewNotifier returns one that has no slots.
func NewNotifier(n *link.Node) *Notifier {
	return &Notifier{node: n, wake: task.NewWakeup(), since: task.Forever}
}

// Put says how far a slot has come, and where it has stored what it derived on the way.
func (n *Notifier) Put(p record.Progress, derived record.Logs, awaited bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if i := slices.IndexFunc(n.notice.Slots, func(q record.Progress) bool { return q.Slot == p.Slot }); i >= 0 {
		n.notice.Slots[i] = p
	} else {
		n.notice.Slots = append(n.notice.Slots, p)
	}
	n.notice.Logs.Add(derived...)
	n.since, n.awaited = min(n.since, n.node.Now()), n.awaited || awaited
	n.wake.Signal()
}

// Drop forgets a slot that the node no longer owns. Its next owner gives notice as it starts.
func (n *Notifier) Drop(id record.SlotID) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.notice.Slots = slices.DeleteFunc(n.notice.Slots, func(p record.Progress) bool { return p.Slot == id })
	n.wake.Signal()
}

// Run sends notices until the context ends.
func (n *Notifier) Run(ctx context.Context) {
	var sent int64
	var delay task.Backoff
	for ctx.Err() == nil {
		notice, due := n.take(sent)
		if notice == nil {
			_ = n.node.Wait(ctx, n.wake, due)
			continue
		}
		sent = n.node.Now()
		_, err := n.node.Logs.Tell(ctx, notice)
		if err == nil {
			n.node.Health.Resolve(n)
			continue
		}
		delay.Wait(ctx, n.node)
		if delay.Lasts() || !errors.Is(err, broker.ErrDisconnected) {
			n.node.Health.Trouble(ctx, n, fmt.Errorf("cannot give the clock notice: %w", err))
		}
		n.mu.Lock()
		n.since, n.awaited = sent-noticeGap, true
		n.mu.Unlock()
	}
}

// take returns the notice if it is time for one, or else when that will be.
func (n *Notifier) take(sent int64) (*record.Notice, int64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	slots := n.notice.Slots
	if n.since == task.Forever || len(slots) == 0 {
		return nil, task.Forever
	}
	due := n.since + noticeGap
	if abreast := !slices.ContainsFunc(slots, func(p record.Progress) bool { return p.Step != slots[0].Step }); abreast && n.awaited {
		due = n.since
	} else if abreast {
		due = min(due, sent+noticeGap)
	}
	if due > n.node.Now() {
		return nil, due
	}
	n.since, n.awaited = task.Forever, false
	return &record.Notice{Slots: slices.Clone(slots), Logs: slices.Clone(n.notice.Logs)}, due
}
