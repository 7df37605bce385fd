package broker

import (
	"context"
	"errors"
	"time"

	"github.com/apache/pulsar-client-go/pulsar"
	"github.com/apache/pulsar-client-go/pulsar/crypto"
)

const (
	// deliveryLimit is the number of messages beyond which Receive starts no further entry.
	deliveryLimit = 1000
	// restOfBatch is ample for the client to hand over the next message of a batch that it has unpacked.
	restOfBatch = 100 * time.Millisecond
)

// A Range is the key hashes from First to Last, both included, within 0 to 65535.
type Range struct {
	First, Last int
}

// An Intake consumes one range of one partition, through a sticky Key_Shared
// subscription. Positions may go backwards and messages may come again. A batch is
// delivered whole, to the range of its first key.
type Intake struct {
	handle
	consumer pulsar.Consumer
}

// OpenIntake fails with [ErrBusy] while another consumer holds part of the range.
// The caller reads that range of so many partitions, which share the room for reading ahead.
func (c *Client) OpenIntake(ctx context.Context, partition, subscription string, r Range, partitions int) (*Intake, error) {
	policy, err := pulsar.NewKeySharedPolicySticky([]int{r.First, r.Last})
	if err != nil {
		return nil, err
	}
	// A broker reads a batch twice if its range has no room for it, so there should be room for several.
	const usualEvent, largeEvent = 1 << 10, 4 << 10
	ahead := max(min(intakeAhead, int(c.queue/largeEvent)), int(c.queue/usualEvent)/partitions)
	in := &Intake{handle: c.newHandle(partition)}
	in.consumer, err = in.subscribe(ctx, "consume a range of", pulsar.ConsumerOptions{
		SubscriptionName:  subscription,
		Type:              pulsar.KeyShared,
		KeySharedPolicy:   policy,
		ReceiverQueueSize: ahead,
		MessageChannel:    make(chan pulsar.ConsumerMessage, min(ahead, intakeAhead)/4),
		Decryption:        asItIs,
	})
	if err != nil {
		return nil, err
	}
	return in, nil
}

// Receive waits for a message, and appends it and some more that are ready. It does not stop within a batch.
// Not calling it pauses the intake. The broker also stops at 50,000 messages that are not acknowledged.
func (in *Intake) Receive(ctx context.Context, into []Message) ([]Message, error) {
	messages := in.consumer.Chan()
	first, err := in.next(ctx, messages)
	if err != nil {
		return into, err
	}
	for into = append(into, first); len(into) < deliveryLimit || !into[len(into)-1].EndsEntry(); {
		select {
		case m := <-messages:
			into = append(into, received(m.Message))
			continue
		default:
		}
		if into[len(into)-1].EndsEntry() {
			break
		}
		select {
		case m := <-messages:
			into = append(into, received(m.Message))
		case <-time.After(restOfBatch):
			return into, nil
		}
	}
	return into, nil
}

// An Ack is what is needed to acknowledge an entry, or one message of it. It keeps none of their bytes.
type Ack struct {
	Position Position
	Whole    bool // it is for all of the entry
	id       pulsar.MessageID
}

// AppendAcks appends those for some messages. A batch that comes whole and in order takes one.
func AppendAcks(acks []Ack, messages []Message) []Ack {
	for len(messages) > 0 {
		m := &messages[0]
		ack, size := Ack{Position: m.Position, Whole: m.Batch <= 1, id: m.id}, 1
		if last := m.Batch - 1; last > 0 && last < len(messages) && m.Index == 0 &&
			messages[last].Position == m.Position && messages[last].Index == last {
			ack, size = Ack{Position: m.Position, Whole: true, id: idOf(m.Position)}, m.Batch
		}
		acks, messages = append(acks, ack), messages[size:]
	}
	return acks
}

// Ack acknowledges messages of this intake, and waits for the broker's answer. A batch
// counts once all its messages have been acknowledged, in any number of calls. Ack
// may run beside Receive, and beside itself.
func (in *Intake) Ack(ctx context.Context, acks []Ack) error {
	if len(acks) == 0 {
		return in.Err()
	}
	ids := make([]pulsar.MessageID, len(acks))
	for i := range acks {
		ids[i] = acks[i].id
	}
	return in.request(ctx, "acknowledge messages of", func() error {
		err := in.consumer.AckIDList(ids)
		each, _ := errors.AsType[pulsar.AckError](err)
		for _, cause := range each {
			return cause // It is the same for all, and their list is long.
		}
		return err
	})
}

// FollowInput is [Client.Follow] for an input. It gives messages as an [Intake] would, but in order and whatever their
// range, and it does not wait for a delayed one to be due.
func (c *Client) FollowInput(ctx context.Context, partition string, after Position) (*Follower, error) {
	return c.follow(ctx, partition, after, pulsar.ReaderOptions{ReceiverQueueSize: logAhead * 16, Decryption: asItIs})
}

// asItIs has an encrypted message come as it is, to be rejected. The client would ask for it again for ever.
var asItIs = &pulsar.MessageDecryptionInfo{ConsumerCryptoFailureAction: crypto.ConsumerCryptoFailureActionConsume}
