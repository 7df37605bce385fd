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

// FollowSmall is Follow.
func (c *Client) FollowSmall(ctx context.Context, partition string, after Position) (*Follower, error) {
	return c.Follow(ctx, partition, after)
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

// A Compacted reads a stretch of a partition in order: from its compacted copy as far as that goes, and then from
// the originals. The copy has the newest message of each key, at its first position and index, unless that is empty.
type Compacted struct {
	handle
	consumer *consume.Consumer
	through  Position
}

// OpenCompacted reads what lies after one position, through another.
func (c *Client) OpenCompacted(ctx context.Context, partition string, after, through Position) (*Compacted, error) {
	r := &Compacted{handle: c.newHandle(partition), through: through}
	s := c.following(after)
	s.Compacted = true
	var err error
	if r.consumer, err = r.read(ctx, "read the compacted copy of", s); err != nil {
		return nil, err
	}
	return r, nil
}

// Receive appends the messages of the next entry. It returns [io.EOF] when it is sure that the stretch has no more.
func (r *Compacted) Receive(ctx context.Context, into []Message) ([]Message, error) {
	if err := r.Err(); err != nil {
		return into, err
	}
	with, err := r.consumer.ReceiveThrough(ctx, into, r.through)
	if err != nil && !errors.Is(err, io.EOF) {
		return into, r.failedToRead(ctx, err)
	}
	return with, err
}
