package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/task"
)

const (
	// tailPatience is how long a reader waits for a message before it starts again. Its subscription may have stuck
	// as its topic moved, or the entries that it waits for may have been deleted.
	tailPatience = 10 * time.Second
	// tailLimit is how long a tail that has an end goes on trying after a failure, unless a message comes.
	tailLimit = 20 * time.Second
)

var errSilence = fmt.Errorf("has delivered nothing for %v", tailPatience)

// A tailReader reads one partition, each message once.
type tailReader struct {
	*tail
	partition string
	deliver   func(context.Context, broker.Message) error
	endless   bool // it reads on beyond what had been published when it was opened
	follower  *broker.Follower
	end       broker.Position // unless it is endless

	whole broker.Position // the last entry that was read to its end
	// The entry after that, and how many of its messages have been read. A new follower gets them again.
	batch     broker.Position
	batchRead int

	failingSince time.Time // zero if nothing has failed since the last message

	// checkGap, if set, is called wherever the broker may pass over what it has deleted: at each opening, and at a new ledger.
	checkGap func(context.Context) error
}

func newTailReader(t *tail, partition string) *tailReader {
	return &tailReader{tail: t, partition: partition, whole: broker.Earliest}
}

// put sends to a channel, unless the context ends first.
func put[T any](ctx context.Context, to chan<- T, item T) error {
	select {
	case to <- item:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (r *tailReader) open(ctx context.Context) error {
	if !r.endless {
		if err := r.findEnd(ctx); err != nil {
			return err
		}
	}
	if r.checkGap != nil {
		if err := r.checkGap(ctx); err != nil {
			return err
		}
	}
	follower, err := r.client.Follow(ctx, r.partition, r.whole)
	if err == nil {
		r.follower = follower
	}
	return err
}

// findEnd notes the last entry that can be delivered, which a marker cannot. After that, it only asks whether the
// partition has been emptied.
func (r *tailReader) findEnd(ctx context.Context) (err error) {
	first := r.follower == nil
	if first {
		if r.end, err = r.client.End(ctx, r.partition); err != nil || r.end.Entry >= 0 {
			return err
		}
	}
	// Only the admin API is to be believed about that, since End may say so of a topic that is moving.
	cursor, err := r.client.Cursor(ctx, r.partition, "")
	if err == nil && (first || cursor.Last.Entry < 0) {
		r.end = cursor.Last
	}
	return err
}

func (r *tailReader) run(ctx context.Context) error {
	var delay task.Backoff
	for err := r.read(ctx); err != nil && ctx.Err() == nil; {
		if r.failingSince.IsZero() {
			r.failingSince = time.Now()
		}
		if !r.Follow && time.Since(r.failingSince) > tailLimit {
			return fmt.Errorf("stopped before the entry %v, which is the end: %w", r.end, err)
		}
		if !r.endless || !errors.Is(err, errSilence) {
			r.note("%v; trying again", err)
			delay.Wait(ctx, task.System)
		}
		if err = r.open(ctx); err == nil {
			err = r.read(ctx)
		}
	}
	return nil
}

func (r *tailReader) read(ctx context.Context) error {
	defer r.follower.Close()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	silence := time.AfterFunc(tailPatience, func() { stop(fmt.Errorf("%s %w", r.partition, errSilence)) })
	defer silence.Stop()
	for r.endless || r.end.Entry >= 0 && r.end.After(r.whole) {
		silence.Reset(tailPatience)
		m, err := r.follower.Next(ctx)
		silence.Stop() // Whoever reads the output may take as long as they like.
		if err != nil {
			return err
		}
		if m.Position == r.batch && m.Index < r.batchRead {
			continue
		}
		if r.checkGap != nil && m.Position.Ledger != r.whole.Ledger && m.Position != r.batch {
			if err := r.checkGap(ctx); err != nil {
				return err
			}
		}
		if err := r.deliver(ctx, m); err != nil {
			return err
		}
		r.batch, r.batchRead, r.failingSince = m.Position, m.Index+1, time.Time{}
		if m.EndsEntry() {
			r.whole = m.Position
		}
	}
	return nil
}
