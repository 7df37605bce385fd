package client

import (
	"cmp"
	"context"
	"slices"
	"time"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/live"
)

const (
	// firstStride is how many entries a backReader first goes back. An entry may be a batch, so it learns what they hold
	// before it goes further, each time four times as far.
	firstStride = 16
	// ledgersPatience is how long it waits for the admin API, which it can do without.
	ledgersPatience = 5 * time.Second
)

// room is an amount of messages, of which both measures are limits.
type room struct{ messages, bytes int }

// shareOf returns the room of each of some partitions.
func shareOf(partitions int) room {
	return room{max(recentMessages/partitions, firstStride), recentBytes / partitions}
}

func (r *room) take(bytes int) { r.messages, r.bytes = r.messages-1, r.bytes-bytes }
func (r *room) isFull() bool   { return r.messages <= 0 || r.bytes <= 0 }

// latest returns the end of a list, up to the message that fills the room.
func (r room) latest(list []published) []published {
	first := len(list)
	for first > 0 && !r.isFull() {
		first--
		r.take(len(list[first].Line))
	}
	return list[first:]
}

// A backReader reads the last messages of one partition. The broker reads only forwards, so it goes back in strides.
type backReader struct {
	*tail
	partition string
	left      room // Others' messages take it up too, so that a shared output is not read to its start.

	end     broker.Position
	found   []published // oldest first
	ledgers broker.Ledgers
}

// read finds the end, and what lies between a position and that.
func (r *backReader) read(ctx context.Context, after broker.Position) (err error) {
	if r.end, err = r.client.End(ctx, r.partition); err != nil {
		return err
	}
	if r.end.Entry < 0 || !r.end.After(after) { // A topic that is moving may seem empty.
		r.end = after
		return nil
	}
	for through, stride := r.end, int64(firstStride); through.After(after) && !r.left.isFull(); stride = min(4*stride, recentMessages) {
		from := broker.Position{Ledger: through.Ledger, Entry: max(through.Entry-stride, -1)}
		if after.After(from) {
			from = after
		}
		if err := r.readStride(ctx, from, through); err != nil {
			return err
		}
		if through = from; through.Entry < 0 && through.After(after) {
			through = r.endBefore(ctx, through.Ledger)
		}
	}
	return nil
}

// readStride puts what lies after one position and through another before what has been found.
func (r *backReader) readStride(ctx context.Context, after, through broker.Position) error {
	var found []published
	for left := r.left; through.After(after); {
		messages, reached, err := r.client.ReadCompacted(ctx, r.partition, after, through, recentBytes)
		if err != nil {
			return err
		}
		for _, m := range messages {
			r.left.take(len(m.Payload))
			if line := r.appendLine(nil, &m); line != nil {
				found = append(found, published{live.Result{Rule: m.Properties["rule"], Key: m.Key, Line: line}, cmp.Or(m.EventTime, m.PublishTime)})
			}
		}
		found, after = slices.Clone(left.latest(found)), reached
	}
	r.found = append(found, r.found...)
	return nil
}

// endBefore returns the last entry before a ledger, or Earliest if there is none. Only the admin API knows that.
// Without it, the past is merely shorter.
func (r *backReader) endBefore(ctx context.Context, ledger int64) broker.Position {
	if r.ledgers == nil {
		ctx, stop := context.WithTimeout(ctx, ledgersPatience)
		defer stop()
		r.ledgers, _ = r.client.Ledgers(ctx, r.partition)
	}
	for _, l := range slices.Backward(r.ledgers) {
		if l.ID < ledger && l.Entries > 0 {
			return broker.Position{Ledger: l.ID, Entry: l.Entries - 1}
		}
	}
	return broker.Earliest
}
