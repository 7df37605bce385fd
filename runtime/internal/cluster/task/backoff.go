package task

import (
	"context"
	"time"
)

// The first retries are quick, since a lock that is changing hands is free within milliseconds.
const (
	firstRetry   = 10 * time.Millisecond
	slowestRetry = time.Second
)

// A Backoff spaces out the tries of something that keeps failing. The first goes at once.
type Backoff struct {
	delay time.Duration
	last  int64
}

// Next returns the time of the next try.
func (b *Backoff) Next(now int64) int64 {
	if now-b.last > int64(10*slowestRetry) {
		b.delay = 0 // The last try worked for a good while.
	}
	delay := b.delay
	b.delay, b.last = min(max(firstRetry, delay*3/2), slowestRetry), now
	return now + int64(delay)
}

// Wait sleeps until the next try, and reports whether the context is still alive.
func (b *Backoff) Wait(ctx context.Context, r Runner) bool {
	return r.Wait(ctx, nil, b.Next(r.Now())) == nil
}

// Lasts reports whether the tries have been failing for some seconds.
func (b *Backoff) Lasts() bool { return b.delay == slowestRetry }
