package cluster

import (
	"context"
	"time"

	"cep/runtime/internal/cluster/broker"
)

// A wakeup tells one goroutine to look again. Signals that come while it is busy count as one.
type wakeup chan struct{}

func newWakeup() wakeup { return make(wakeup, 1) }

func (w wakeup) signal() {
	select {
	case w <- struct{}{}:
	default:
	}
}

// sleep reports whether the context is still alive at its end.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// The first retries are quick, since a lock that is changing hands is free within milliseconds.
const (
	firstRetry   = 10 * time.Millisecond
	slowestRetry = time.Second
)

// A backoff spaces out the tries of something that keeps failing. The first goes at once.
type backoff struct {
	delay time.Duration
	last  time.Time
}

func (b *backoff) next() time.Duration {
	if time.Since(b.last) > 10*slowestRetry {
		b.delay = 0 // The last try worked for a good while.
	}
	delay := b.delay
	b.delay, b.last = min(max(firstRetry, delay*3/2), slowestRetry), time.Now()
	return delay
}

func (b *backoff) wait(ctx context.Context) bool { return sleep(ctx, b.next()) }

// A stream is the messages of a reader as a channel, for a goroutine that waits for other things too.
type stream struct {
	messages chan broker.Message // closed after the reader has failed
	err      error               // why, once it is closed
}

func newStream(ctx context.Context, next func(context.Context) (broker.Message, error)) *stream {
	s := &stream{messages: make(chan broker.Message)}
	go func() {
		defer close(s.messages)
		for s.err == nil {
			var m broker.Message
			if m, s.err = next(ctx); s.err == nil {
				select {
				case s.messages <- m:
				case <-ctx.Done():
					s.err = context.Cause(ctx)
				}
			}
		}
	}()
	return s
}
