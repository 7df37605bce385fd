package broker

import (
	"context"

	"cep/runtime/internal/cluster/broker/consume"
)

// A Range is the key hashes from First to Last, both included, within 0 to 65535.
type Range = consume.Range

// An Intake consumes one range of one partition, through a sticky Key_Shared
// subscription. Positions may go backwards and messages may come again. A batch is
// delivered whole, to the range of its first key.
type Intake struct {
	handle
	consumer *consume.Consumer
}

// OpenIntake fails with [ErrBusy] while another consumer holds part of the range.
// The caller reads that range of so many partitions, which share the room for reading ahead.
func (c *Client) OpenIntake(ctx context.Context, partition, subscription string, r Range, partitions int) (*Intake, error) {
	// A broker reads a batch twice if its range has no room for it, so there should be room for several.
	const mostShares = 8
	in := &Intake{handle: c.newHandle(partition)}
	var err error
	in.consumer, err = in.read(ctx, "consume a range of", consume.Subscription{Name: subscription, Range: &r, Room: c.queue / int64(min(partitions, mostShares))})
	if err != nil {
		return nil, err
	}
	return in, nil
}

// Receive waits for an entry, and appends its messages and those of some more that are ready, within the limit of
// [Client.LimitQueues] but for the last. Not calling it pauses the intake. The broker also stops at 50,000 messages
// that are not acknowledged.
func (in *Intake) Receive(ctx context.Context, into []Message) ([]Message, error) {
	if err := in.Err(); err != nil {
		return into, err
	}
	with, err := in.consumer.Receive(ctx, into)
	if err != nil {
		return into, in.failedToRead(ctx, err)
	}
	return with, nil
}

// AppendAcks appends what to acknowledge for some messages: each entry that ends among them, and its earlier chunks.
func AppendAcks(acks []Position, messages []Message) []Position {
	for i := range messages {
		if m := &messages[i]; m.EndsEntry() {
			acks = append(append(acks, m.Chunks...), m.Position)
		}
	}
	return acks
}

// Ack acknowledges entries of this intake, and waits for the broker's answer. It may run beside Receive, and beside itself.
func (in *Intake) Ack(ctx context.Context, acks []Position) error {
	if len(acks) == 0 {
		return in.Err()
	}
	return in.request(ctx, "acknowledge messages of", func() error { return in.consumer.Ack(in.alive, acks) })
}
