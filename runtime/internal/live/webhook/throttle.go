package webhook

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"cep/runtime/internal/live"
)

// atOnce is how many requests are under way together. Those that are slow do not count, so that keys for which the
// receiver hangs hold up no others, up to maxOpen in all.
const (
	atOnce  = 16
	maxOpen = 256
)

// A throttle spares a receiver, the more so while it fails.
type throttle struct {
	timing                     timing
	quick, open, retry, refill chan struct{} // each has a token for everyone who is inside

	mu         sync.Mutex
	isFailing  bool // the last request to end did
	pausedTill time.Time
}

func newThrottle(t timing) *throttle {
	return &throttle{
		timing: t, quick: make(chan struct{}, atOnce), open: make(chan struct{}, maxOpen),
		retry: make(chan struct{}, 1), refill: make(chan struct{}, 1),
	}
}

func take(ctx context.Context, tokens chan<- struct{}) error {
	select {
	case tokens <- struct{}{}:
		return ctx.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// enter waits for a request's turn. Leave must be told how it went. After an error, the throttle is of no more use.
func (t *throttle) enter(ctx context.Context, isRetry bool) (leave func(*failure), _ error) {
	if isRetry {
		if err := take(ctx, t.retry); err != nil {
			return nil, err
		}
		if isFailing, _ := t.state(); isFailing {
			live.Sleep(ctx, t.timing.probe)
		}
		<-t.retry
	}
	for _, tokens := range []chan struct{}{t.open, t.quick} {
		if err := take(ctx, tokens); err != nil {
			return nil, err
		}
	}
	for _, pause := t.state(); pause > 0; _, pause = t.state() {
		if !live.Sleep(ctx, pause) {
			return nil, ctx.Err()
		}
	}
	slow := time.AfterFunc(t.timing.slow, func() { <-t.quick })
	return func(f *failure) {
		t.note(f)
		if slow.Stop() {
			<-t.quick
		}
		<-t.open
	}, nil
}

// enterRefill lets one lane at a time read the outbox again, since each read takes a megabyte.
func (t *throttle) enterRefill(ctx context.Context) (leave func(), _ error) {
	return func() { <-t.refill }, take(ctx, t.refill)
}

func (t *throttle) state() (isFailing bool, pause time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.isFailing, time.Until(t.pausedTill)
}

func (t *throttle) note(f *failure) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.isFailing = f != nil && !f.isFinal
	if t.isFailing && f.isOfAll && f.wait > time.Until(t.pausedTill) {
		t.pausedTill = time.Now().Add(f.wait)
	}
}

// jittered keeps the retries of many keys from coming together.
func jittered(pause time.Duration) time.Duration { return pause - rand.N(pause/4) }
