package consume

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"cep/runtime/internal/cluster/record"
)

const (
	// deliveryLimit is the number of messages beyond which Receive starts no further entry.
	deliveryLimit = 1000
	// lookAgain is how long a consumer waits for an entry before it asks whether that is still to come.
	lookAgain = 500 * time.Millisecond
)

// ErrEmpty is the broker's word that a topic has no entries. It also says so of one that it is unloading.
var ErrEmpty = errors.New("the broker says that the topic is empty")

// Receive waits for an entry, and appends its messages and those of some more that are ready.
// It starts no entry once it has the subscription's Room in bytes, unpacked. Cancelling it loses nothing.
func (c *Consumer) Receive(ctx context.Context, into []Message) ([]Message, error) {
	had, bytes := len(into), int64(0)
	for len(into) == had || len(into)-had < deliveryLimit && bytes < c.subscription.Room {
		if err := context.Cause(c.alive); err != nil {
			return into[:had], err
		}
		e, ok := c.poll(len(into) == had)
		switch {
		case ok:
			into = c.unpack(into, &e)
			bytes += e.unpackedSize()
		case len(into) > had:
			return into, nil
		default:
			if err := c.waitForChunks(ctx); err != nil {
				return into, err
			}
		}
	}
	return into, context.Cause(c.alive)
}

// wait returns when something may have arrived, or a timer fires, which it reports.
func (c *Consumer) wait(ctx context.Context, timer <-chan time.Time) (fired bool, err error) {
	select {
	case <-c.arrived:
		return false, nil
	case <-timer:
		return true, nil
	case <-c.alive.Done():
		return false, context.Cause(c.alive)
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
}

// ReceiveThrough appends the messages of one entry, for a consumer that reads in order. It returns [io.EOF] once it is
// sure that no more are stored up to a position. It is not to be called after that.
func (c *Consumer) ReceiveThrough(ctx context.Context, into []Message, through record.Position) ([]Message, error) {
	for had := len(into); len(into) == had; {
		e, err := c.nextThrough(ctx, through)
		if err != nil {
			return into, err
		}
		into = c.unpack(into, &e)
	}
	return into, context.Cause(c.alive)
}

// nextThrough knows the end by an entry at or beyond it, or by the broker's word that it has none left.
// It asks again while it waits, because a trim or a compaction may remove the entry that the broker named.
func (c *Consumer) nextThrough(ctx context.Context, through record.Position) (entry, error) {
	for since := time.Now(); through.After(c.taken); {
		if e, ok := c.poll(true); ok {
			if e.position.After(through) {
				break
			}
			return e, nil
		}
		fired, err := c.wait(ctx, time.After(lookAgain))
		if fired {
			err = c.checkForMore(ctx, time.Since(since))
		}
		if err != nil {
			return entry{}, err
		}
	}
	return entry{}, io.EOF
}

func (c *Consumer) checkForMore(ctx context.Context, waited time.Duration) error {
	switch last, err := c.Last(ctx); {
	case err != nil:
		return err
	case last.Entry < 0:
		return ErrEmpty
	case !last.After(c.taken):
		return io.EOF
	case waited > c.client.options.RequestTimeout:
		return fmt.Errorf("the broker has entries up to %v, and has sent none after %v for %v", last, c.taken, waited.Round(time.Second))
	default:
		return nil
	}
}

// unpack appends an entry's messages. A chunk has none, unless it is the last.
func (c *Consumer) unpack(into []Message, e *entry) []Message {
	if e.chunks > 1 {
		whole, err := c.join(e)
		if err != nil && !errors.Is(err, io.EOF) {
			c.end(err)
			return into
		}
		if !whole {
			return into
		}
	}
	return e.unpack(into, c.subscription.Compacted)
}
