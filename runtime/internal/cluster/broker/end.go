package broker

import (
	"context"
	"time"

	"github.com/apache/pulsar-client-go/pulsar"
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
		reader, err := c.endReader(c.Qualify(partition))
		if err != nil {
			return err
		}
		id, err := reader.GetLastMessageID()
		if err == nil {
			found <- positionOf(id)
		}
		return err
	})
	if err != nil {
		return Position{}, c.explain("find the end of "+c.Qualify(partition), err)
	}
	return <-found, nil
}

// endReader is not fail-stop, since the client asks for a policy of retries at each question.
func (c *Client) endReader(partition string) (pulsar.Reader, error) {
	if reader, ok := c.ends.Load(partition); ok {
		return reader.(pulsar.Reader), nil
	}
	reader, err := c.pulsar.CreateReader(pulsar.ReaderOptions{
		Topic: partition, StartMessageID: pulsar.LatestMessageID(), SubscriptionRolePrefix: "cep-end", ReceiverQueueSize: 1, Decryption: asItIs,
	})
	if err != nil {
		return nil, err
	}
	c.ends.Store(partition, reader)
	time.AfterFunc(endReaderLife, func() {
		c.ends.CompareAndDelete(partition, reader)
		time.AfterFunc(time.Second, reader.Close) // A question may be under way.
	})
	return reader, nil
}

// CountPartitions returns how many partitions a topic has. A plain topic has one, and so may one that does not exist.
func (c *Client) CountPartitions(ctx context.Context, topic string) (int, error) {
	found := make(chan int, 1)
	err := await(ctx, func() error {
		partitions, err := c.pulsar.TopicPartitions(c.Qualify(topic))
		found <- len(partitions)
		return err
	})
	if err != nil {
		return 0, c.explain("count the partitions of "+c.Qualify(topic), err)
	}
	return <-found, nil
}
