package broker

import (
	"context"
	"fmt"
	"math"
	"time"

	"cep/runtime/internal/cluster/broker/consume"
)

// These questions go to the broker's own port. They are cheap, are not logged, and do without the admin API.

// endReaderLife is how long the reader that asks for a partition's end is kept. It reads nothing, so the broker's
// statistics show it with a backlog that grows meanwhile.
const endReaderLife = 10 * time.Second

// End returns the position of the last entry that a consumer can be given. Its Entry is -1 if there is none.
// Unlike [Cursor.Last], it stops short of a transaction that is open.
func (c *Client) End(ctx context.Context, partition string) (Position, error) {
	found := make(chan Position, 1)
	err := await(ctx, func() error {
		reader, err := c.endReader(ctx, c.Qualify(partition))
		if err != nil {
			return err
		}
		last, err := reader.Last(ctx)
		found <- last
		return err
	})
	if err != nil {
		return Position{}, c.explain("find the end of "+c.Qualify(partition), err)
	}
	return <-found, nil
}

func (c *Client) endReader(ctx context.Context, partition string) (*consume.Consumer, error) {
	if reader, ok := c.ends.Load(partition); ok {
		return reader.(*consume.Consumer), nil
	}
	latest := Position{Ledger: math.MaxInt64, Entry: math.MaxInt64}
	reader, err := c.subscribe(ctx, partition, consume.Subscription{Name: "cep-end", After: latest})
	if err != nil {
		return nil, err
	}
	c.ends.Store(partition, reader)
	forget := func() { c.ends.CompareAndDelete(partition, reader) }
	reader.OnEnd(forget)
	time.AfterFunc(endReaderLife, func() {
		forget()
		time.AfterFunc(time.Second, reader.Close) // A question may be under way.
	})
	return reader, nil
}

// A Schema is one version of a topic's schema.
type Schema = consume.Schema

// Schema fails with [ErrNotFound] if the version has been deleted.
func (c *Client) Schema(ctx context.Context, topic string, version int64) (Schema, error) {
	host, err := c.pulsar.pick(ctx)
	if err != nil {
		return Schema{}, err
	}
	s, err := host.reader.Schema(ctx, c.Qualify(topic), version)
	return s, c.explain(fmt.Sprintf("read version %d of the schema of %s", version, c.Qualify(topic)), err)
}
