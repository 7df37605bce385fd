package broker

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/pulsar-client-go/pulsar"
	"github.com/apache/pulsar-client-go/pulsar/crypto"
)

// How many messages the broker may send ahead of a reader. The client cannot bound
// them in bytes, so the numbers follow the usual size of what each one reads.
const (
	intakeAhead = 1000 // events, results and notices
	logAhead    = 16   // frames
	followAhead = 8    // ticks and parts of checkpoints
)

// subscribe opens a consumer of a durable subscription that never reconnects and
// whose acknowledgements are answered.
func (h *handle) subscribe(ctx context.Context, verb string, o pulsar.ConsumerOptions) (pulsar.Consumer, error) {
	o.Topic = h.topic
	o.SubscriptionInitialPosition = pulsar.SubscriptionPositionEarliest
	o.AckWithResponse = true
	o.AckGroupingOptions = &pulsar.AckGroupingOptions{}
	o.MaxReconnectToBroker = &noReconnects
	o.BackOffPolicyFunc = h.disconnected
	return open(ctx, h, verb, func() (pulsar.Consumer, error) { return h.client.pulsar.Subscribe(o) })
}

// next waits for a consumer's next message.
func (h *handle) next(ctx context.Context, messages <-chan pulsar.ConsumerMessage) (Message, error) {
	if err := h.Err(); err != nil {
		return Message{}, err
	}
	select {
	case m := <-messages:
		return received(m.Message), nil
	case <-h.Done():
		return Message{}, h.Err()
	case <-ctx.Done():
		return Message{}, context.Cause(ctx)
	}
}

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
	ahead    int
}

// Ahead returns how many messages it asks the broker to send ahead.
func (in *Intake) Ahead() int { return in.ahead }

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
	in := &Intake{handle: c.newHandle(partition), ahead: ahead}
	in.consumer, err = in.subscribe(ctx, "consume a range of", pulsar.ConsumerOptions{
		SubscriptionName:  subscription,
		Type:              pulsar.KeyShared,
		KeySharedPolicy:   policy,
		ReceiverQueueSize: ahead,
		MessageChannel:    make(chan pulsar.ConsumerMessage, min(ahead, intakeAhead)/4),
		// An encrypted message comes as it is, to be rejected. The client would ask for it again for ever.
		Decryption: &pulsar.MessageDecryptionInfo{ConsumerCryptoFailureAction: crypto.ConsumerCryptoFailureActionConsume},
	})
	if err != nil {
		return nil, err
	}
	return in, nil
}

// Receive waits for a message, and appends it and up to limit-1 more that are ready.
// Not calling it pauses the intake. The broker also stops at 50,000 messages that
// are not acknowledged.
func (in *Intake) Receive(ctx context.Context, into []Message, limit int) ([]Message, error) {
	messages := in.consumer.Chan()
	first, err := in.next(ctx, messages)
	if err != nil {
		return into, err
	}
	into = append(into, first)
	for range limit - 1 {
		select {
		case m := <-messages:
			into = append(into, received(m.Message))
		default:
			return into, nil
		}
	}
	return into, nil
}

// Acks are what is needed to acknowledge messages of one intake. They keep none of their bytes.
type Acks struct {
	ids []pulsar.MessageID
	run int // how many of the last ids are the start of one batch
}

// Add adds messages. A batch that comes whole and in order takes one id, which spares the client a lock for each message.
func (a *Acks) Add(messages []Message) {
	for i := range messages {
		m := &messages[i]
		switch {
		case m.Index == 0:
			a.run = 1
		case m.Index == a.run && m.Position == positionOf(a.ids[len(a.ids)-1]):
			a.run++
		default:
			a.run = 0
		}
		if a.ids = append(a.ids, m.id); a.run > 1 && a.run == int(m.id.BatchSize()) {
			first := len(a.ids) - a.run
			whole := pulsar.NewMessageID(m.Position.Ledger, m.Position.Entry, -1, m.id.PartitionIdx())
			a.ids, a.run = slices.Replace(a.ids, first, len(a.ids), whole), 0
		}
	}
}

// Ack acknowledges messages of this intake, and waits for the broker's answer. A batch
// counts once all its messages have been acknowledged, in any number of calls. Ack
// may run beside Receive, and beside itself.
func (in *Intake) Ack(ctx context.Context, acks *Acks) error {
	if len(acks.ids) == 0 {
		return in.Err()
	}
	return in.request(ctx, "acknowledge messages of", func() error {
		err := in.consumer.AckIDList(acks.ids)
		each, _ := errors.AsType[pulsar.AckError](err)
		for _, cause := range each {
			return cause // It is the same for all, and their list is long.
		}
		return err
	})
}

// A Lock is the only consumer of an Exclusive subscription. It receives nothing: read
// the topic with a [Follower]. It is lost when Done is closed.
type Lock struct {
	handle
	consumer pulsar.Consumer
}

// Lock fails with [ErrBusy] while another holds the subscription. If the holder is
// frozen, the call takes the seconds that the broker needs to find that out.
//
// It marks the subscription as replicated, as does [Client.OpenLog]. Within one cluster, all that this does is to
// exempt it from subscription expiry, which no policy of a topic can do, and it needs no permission.
func (c *Client) Lock(ctx context.Context, topic, subscription string) (*Lock, error) {
	return c.lock(ctx, topic, pulsar.ConsumerOptions{SubscriptionName: subscription, EnableZeroQueueConsumer: true, ReplicateSubscriptionState: true})
}

func (c *Client) lock(ctx context.Context, topic string, o pulsar.ConsumerOptions) (*Lock, error) {
	o.Type = pulsar.Exclusive
	l := &Lock{handle: c.newHandle(topic)}
	var err error
	if l.consumer, err = l.subscribe(ctx, "lock", o); err != nil {
		return nil, err
	}
	return l, nil
}

// AckThrough acknowledges everything up to and including p, which lets the broker
// delete it. A broker that crashes may forget a recent acknowledgement.
func (l *Lock) AckThrough(ctx context.Context, p Position) error {
	if p.Entry < 0 {
		return l.Err()
	}
	return l.request(ctx, "trim", func() error { return l.consumer.AckIDCumulative(p.id()) })
}

// A Log is a [Lock] that also reads its topic, in order.
type Log struct {
	*Lock
	after Position
}

// OpenLog reads what lies after both the given position and the subscription's
// acknowledged one. It fails with [ErrBusy] while another holds the subscription.
func (c *Client) OpenLog(ctx context.Context, topic, subscription string, after Position) (*Log, error) {
	return c.openLog(ctx, topic, subscription, after, logAhead)
}

// OpenSmallLog is OpenLog for a topic of many small messages, such as notices. It reads further ahead.
func (c *Client) OpenSmallLog(ctx context.Context, topic, subscription string, after Position) (*Log, error) {
	return c.openLog(ctx, topic, subscription, after, intakeAhead)
}

func (c *Client) openLog(ctx context.Context, topic, subscription string, after Position, ahead int) (*Log, error) {
	lock, err := c.lock(ctx, topic, pulsar.ConsumerOptions{SubscriptionName: subscription, ReceiverQueueSize: ahead, ReplicateSubscriptionState: true})
	if err != nil {
		return nil, err
	}
	return &Log{lock, after}, nil
}

// Next waits for the next message. Cancelling it loses nothing.
func (l *Log) Next(ctx context.Context) (Message, error) {
	for {
		// Seeking would disconnect the consumer, so what comes too early is skipped.
		if m, err := l.next(ctx, l.consumer.Chan()); err != nil || m.Position.Compare(l.after) > 0 {
			return m, err
		}
	}
}

// A Follower reads one partition in order. It takes no lock and keeps nothing from
// being deleted.
type Follower struct {
	handle
	reader pulsar.Reader
	after  Position
}

// Follow reads what lies after a position. From [Earliest], that is all that the broker
// still stores, which may include messages that were acknowledged long ago; to skip
// them, start from [Cursor.Acked].
func (c *Client) Follow(ctx context.Context, partition string, after Position) (*Follower, error) {
	return c.follow(ctx, partition, after, followAhead)
}

// FollowSmall is Follow for a topic of many small messages, such as results. It reads further ahead.
func (c *Client) FollowSmall(ctx context.Context, partition string, after Position) (*Follower, error) {
	return c.follow(ctx, partition, after, intakeAhead)
}

func (c *Client) follow(ctx context.Context, partition string, after Position, ahead int) (*Follower, error) {
	f := &Follower{handle: c.newHandle(partition), after: after}
	var err error
	f.reader, err = open(ctx, &f.handle, "read", func() (pulsar.Reader, error) {
		return c.pulsar.CreateReader(pulsar.ReaderOptions{
			Topic:                  f.topic,
			StartMessageID:         after.id(),
			SubscriptionRolePrefix: "cep-follower",
			ReceiverQueueSize:      ahead,
			BackoffPolicyFunc:      f.disconnected,
		})
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Next waits for the next message. Cancelling it loses nothing.
func (f *Follower) Next(ctx context.Context) (Message, error) {
	ctx, cancel := f.bind(ctx)
	defer cancel()
	for f.Err() == nil {
		m, err := f.reader.Next(ctx)
		switch {
		case err != nil && ctx.Err() != nil:
			return Message{}, context.Cause(ctx)
		case err != nil:
			f.end(f.client.explain("read "+f.topic, err))
		case f.Err() == nil && positionOf(m.ID()).Compare(f.after) > 0:
			return received(m), nil
		}
	}
	return Message{}, f.Err()
}
