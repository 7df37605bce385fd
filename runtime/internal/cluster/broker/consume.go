package broker

import (
	"context"

	"github.com/apache/pulsar-client-go/pulsar"
)

// How many messages the broker may send ahead of a [Log]. The client cannot bound
// them in bytes, so the numbers follow the usual size of what each one reads.
const (
	smallLogAhead = 1000 // notices
	logAhead      = 16   // frames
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
	return l.request(ctx, "trim", func() error { return l.consumer.AckIDCumulative(idOf(p)) })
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
	return c.openLog(ctx, topic, subscription, after, smallLogAhead)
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
