package broker

import (
	"context"
	"errors"
	"io"

	"cep/runtime/internal/cluster/broker/consume"
)

// A Follower reads one partition in order. It takes no lock and keeps nothing from being deleted.
// It gives messages as an [Intake] would, but whatever their range, and it does not wait for a delayed one to be due.
type Follower struct {
	handle
	consumer *consume.Consumer
	ready    []Message
}

// Follow reads what lies after a position. From [Earliest], that is all that the broker
// still stores, which may include messages that were acknowledged long ago; to skip
// them, start from [Cursor.Acked].
func (c *Client) Follow(ctx context.Context, partition string, after Position) (*Follower, error) {
	f := &Follower{handle: c.newHandle(partition)}
	var err error
	if f.consumer, err = f.read(ctx, "read", c.following(after)); err != nil {
		return nil, err
	}
	return f, nil
}

func (c *Client) following(after Position) consume.Subscription {
	return consume.Subscription{Name: "cep-follower", After: after, Room: c.queue}
}

// Next waits for the next message. Cancelling it loses nothing.
func (f *Follower) Next(ctx context.Context) (Message, error) {
	if err := f.Err(); err != nil {
		return Message{}, err
	}
	if len(f.ready) == 0 {
		ready, err := f.consumer.Receive(ctx, nil)
		if err != nil {
			return Message{}, f.failedToRead(ctx, err)
		}
		f.ready = ready
	}
	m := f.ready[0]
	f.ready[0], f.ready = Message{}, f.ready[1:]
	return m, nil
}

// ReadCompacted reads what lies after one position and through another: from the compacted copy as far as that goes, and
// then from the originals. The copy has the newest message of each key, at its own position and index, unless that is
// empty. It stops between entries once it has so many bytes, and returns how far it has read.
func (c *Client) ReadCompacted(ctx context.Context, partition string, after, through Position, bytes int) ([]Message, Position, error) {
	const messageSize = 256 // about, beside its payload
	h, s := c.newHandle(partition), c.following(after)
	s.Compacted = true
	consumer, err := h.read(ctx, "read the compacted copy of", s)
	if err != nil {
		return nil, after, err
	}
	defer h.Close()
	var messages []Message
	for had := 0; had == 0 || bytes > 0; had = len(messages) {
		messages, err = consumer.ReceiveThrough(ctx, messages, through)
		if errors.Is(err, io.EOF) || errors.Is(err, consume.ErrEmpty) && c.IsEmpty(ctx, partition) {
			return messages, through, nil
		} else if err != nil {
			return nil, after, h.failedToRead(ctx, err)
		}
		for i := had; i < len(messages); i++ {
			bytes -= len(messages[i].Payload) + messageSize
		}
	}
	return messages, messages[len(messages)-1].Position, nil
}
