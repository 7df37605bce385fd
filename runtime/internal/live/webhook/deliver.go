package webhook

import (
	"bytes"
	"cmp"
	"context"
	"sync"
	"time"

	"cep/runtime/internal/live"
)

const (
	// maxLanes is how many keys may have results under way or waiting for another try. Further keys wait for one of those.
	maxLanes = 4096
	// laneBytes is about how much one lane keeps in memory, and allBytes how much all do.
	laneBytes, allBytes = 64 << 10, 16 << 20
)

// A delivery is one call of Deliver.
type delivery struct {
	*Hook
	from     live.Outbox
	throttle *throttle
	tasks    sync.WaitGroup
	fail     context.CancelCauseFunc
	requests context.Context // lasts a little longer than the delivery
	freed    chan struct{}   // is told when a lane has given up memory
	changed  chan struct{}   // is told when there may be progress to store, or a problem to report

	mu           sync.Mutex
	lanes        map[string]*lane
	bytes        int
	read         uint64    // all results up to here are delivered, or belong to a lane
	earlier      progress  // as it was stored when the delivery began
	refusal      string    // why the last result to end was rejected
	lastAccepted time.Time // when the last request that was accepted began
}

// A lane is the results of one key that have not been delivered.
type lane struct {
	key   string
	queue []live.Result
	bytes int
	// rest is the number of the first result that was not kept, or 0. All of the key's from there on are still to come.
	rest    uint64
	failure string
	began   time.Time // of the request under way
}

func (l *lane) first() uint64 {
	if len(l.queue) > 0 {
		return l.queue[0].Seq
	}
	return l.rest
}

// Deliver implements live.Destination.
func (h *Hook) Deliver(ctx context.Context, from live.Outbox) error {
	seq, note := from.Progress()
	earlier, err := parseProgress(seq, note)
	if err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	requests, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	d := &delivery{
		Hook: h, from: from, throttle: newThrottle(h.timing), fail: fail, requests: requests,
		freed: make(chan struct{}, 1), changed: make(chan struct{}, 1), lanes: map[string]*lane{}, read: seq, earlier: earlier,
	}
	d.tasks.Go(func() { fail(d.account(ctx)) })
	fail(d.dispatch(ctx))
	// An answer that is waited for spares the receiver a repeat.
	defer time.AfterFunc(h.timing.lastChance, abandon).Stop()
	d.tasks.Wait()
	h.client.CloseIdleConnections()
	return cmp.Or(d.store(), context.Cause(ctx))
}

func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// dispatch reads the outbox, and puts each result in its lane.
func (d *delivery) dispatch(ctx context.Context) error {
	for {
		results, through, err := d.from.Read(ctx, d.read)
		if err != nil {
			return err
		}
		for _, r := range results {
			for !d.offer(ctx, r) {
				select {
				case <-d.freed:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
		}
		d.mu.Lock()
		d.read = through
		d.mu.Unlock()
		notify(d.changed)
	}
}

// offer reports false if there is no room for a result just now.
func (d *delivery) offer(ctx context.Context, r live.Result) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch l := d.lanes[r.Key]; {
	case d.earlier.hasDelivered(r):
	case l == nil && (len(d.lanes) >= maxLanes || d.bytes >= 2*allBytes):
		return false
	case l == nil:
		l = &lane{key: r.Key}
		d.lanes[r.Key] = l
		d.keep(l, r)
		d.tasks.Go(func() { d.run(ctx, l) })
	case l.rest == 0:
		d.keep(l, r)
	}
	d.read = r.Seq
	return true
}

// keep adds a result to a lane's queue if there is room, and else makes it the first of the rest.
func (d *delivery) keep(l *lane, r live.Result) (isKept bool) {
	if len(l.queue) > 0 && (l.bytes >= laneBytes || d.bytes >= allBytes) {
		l.rest = r.Seq
		return false
	}
	r.Line = bytes.Clone(r.Line) // It may share its memory with all that was read with it.
	l.queue, l.bytes, d.bytes = append(l.queue, r), l.bytes+len(r.Line), d.bytes+len(r.Line)
	return true
}

// run delivers a lane's results until it has none.
func (d *delivery) run(ctx context.Context, l *lane) {
	for {
		d.mu.Lock()
		r := l.queue[0]
		d.mu.Unlock()
		if err := d.postUntilDone(ctx, l, r); err != nil {
			d.fail(err)
			return
		}
		isEmpty, hasRest := d.pop(l)
		if !isEmpty {
			continue
		}
		if !hasRest {
			return
		}
		if err := d.refill(ctx, l); err != nil {
			d.fail(err)
			return
		}
	}
}

// pop drops a lane's first result, and the lane with its last.
func (d *delivery) pop(l *lane) (isEmpty, hasRest bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	size := len(l.queue[0].Line)
	l.queue[0] = live.Result{}
	l.queue, l.bytes, d.bytes = l.queue[1:], l.bytes-size, d.bytes-size
	if len(l.queue) == 0 && l.rest == 0 {
		delete(d.lanes, l.key)
	}
	notify(d.freed)
	notify(d.changed)
	return len(l.queue) == 0, l.rest != 0
}

// refill reads a lane's rest again, until its queue is full or it has caught up with the dispatcher.
func (d *delivery) refill(ctx context.Context, l *lane) error {
	for after, isDone := l.rest-1, false; !isDone; {
		leave, err := d.throttle.enterRefill(ctx)
		if err != nil {
			return err
		}
		results, through, err := d.from.Read(ctx, after)
		if err == nil {
			after, isDone = d.keepAgain(l, results, through)
		}
		leave()
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *delivery) keepAgain(l *lane, results []live.Result, through uint64) (after uint64, isDone bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, r := range results {
		if r.Key == l.key && r.Seq <= d.read && !d.keep(l, r) {
			return through, true
		}
	}
	if through >= d.read {
		l.rest = 0
	}
	return through, l.rest == 0
}

// postUntilDone posts a result until it is accepted, or is refused for good.
//
// A 401 or a 403 mostly blames the secret, so the result is kept for when that is mended. But if another result was
// accepted between two such answers, the secret is right and this result is to blame, so it is rejected.
func (d *delivery) postUntilDone(ctx context.Context, l *lane, r live.Result) error {
	var barred time.Time // when it first was
	for pause, isRetry := d.timing.firstPause, false; ; pause, isRetry = min(2*pause, d.timing.longestPause), true {
		leave, err := d.throttle.enter(ctx, isRetry)
		if err != nil {
			return err
		}
		began, isSingledOut := time.Now(), false
		d.note(func() { l.began, isSingledOut = began, !barred.IsZero() && d.lastAccepted.After(barred) })
		f := d.post(d.requests, r)
		leave(f)
		switch {
		case f == nil:
			d.note(func() { l.began, l.failure, d.refusal, d.lastAccepted = time.Time{}, "", "", began })
			return nil
		case f.isFinal, f.isBarred && isSingledOut:
			d.note(func() { l.began, l.failure, d.refusal = time.Time{}, "", f.cause })
			return d.from.Reject(r, f.cause)
		case f.isBarred && barred.IsZero():
			barred = time.Now()
		}
		d.note(func() { l.began, l.failure = time.Time{}, f.cause })
		if !live.Sleep(ctx, max(jittered(pause), f.wait)) {
			return ctx.Err()
		}
	}
}

func (d *delivery) note(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
	notify(d.changed)
}
