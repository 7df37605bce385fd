package broker

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/pulsar-client-go/pulsar"
	"golang.org/x/sync/semaphore"
)

const (
	// MaxMessage bounds a message's payload, key and properties together: a broker's
	// default limit of 5 MiB, less room for the rest of the envelope.
	MaxMessage = 5<<20 - 16<<10

	// A producer has at most this much on its way, or less after [Client.LimitQueues]; then Send waits.
	maxPendingBytes = 16 << 20
	// leastWeight is what even the smallest message counts as, which bounds their number.
	leastWeight = 4 << 10

	batchDelay = 5 * time.Millisecond

	// deafness is how long, after the sign of a refusal, a producer waits for any receipt before it takes the refusal for its own.
	deafness = time.Second
)

// Outgoing is a message to send. Its payload and properties must not change until it
// is stored.
type Outgoing struct {
	Payload    []byte
	Key        string
	Properties map[string]string
	EventTime  time.Time // left out if zero or before 1970, which Pulsar cannot hold
	Number     int64     // for [Results]: from 0 up, rising, with or without gaps
}

func (m *Outgoing) size() int {
	size := len(m.Payload) + len(m.Key)
	for name, value := range m.Properties {
		size += len(name) + len(value)
	}
	return size
}

// A Producer appends to one partition, in the order of the calls to Send, without
// waiting for one message before it sends the next. It is safe for concurrent use.
// What has not been flushed when it ends may or may not be stored.
type Producer struct {
	handle
	// stored is set if messages carry their Number, and is given that of each one that the broker confirms.
	stored         *atomic.Int64
	room           *semaphore.Weighted
	sent, answered atomic.Int64 // how many receipts have been given out, and how many of them are done

	mu       sync.Mutex // orders sends, and keeps them from a client that panics if closed meanwhile
	producer pulsar.Producer
	last     *Receipt
}

// OpenAppender opens one of any number of writers of a log. Each message is an entry.
func (c *Client) OpenAppender(ctx context.Context, topic string) (*Producer, error) {
	return c.produce(ctx, topic, pulsar.ProducerOptions{DisableBatching: true})
}

// OpenFence opens the only writer of a topic, and fails with [ErrBusy] while there is
// another. No message of an earlier writer is stored after this one's first.
func (c *Client) OpenFence(ctx context.Context, topic string) (*Producer, error) {
	return c.produce(ctx, topic, pulsar.ProducerOptions{DisableBatching: true, ProducerAccessMode: pulsar.ProducerAccessModeExclusive})
}

// OpenBatcher opens an ordinary writer, which batches across keys.
func (c *Client) OpenBatcher(ctx context.Context, partition string) (*Producer, error) {
	p, err := c.produce(ctx, partition, pulsar.ProducerOptions{BatchingMaxPublishDelay: batchDelay})
	if err == nil {
		go p.watchRefusals(c.log.tooLarge.wait())
	}
	return p, err
}

func (c *Client) produce(ctx context.Context, topic string, o pulsar.ProducerOptions) (*Producer, error) {
	p := &Producer{handle: c.newHandle(topic), room: semaphore.NewWeighted(c.queue)}
	o.Topic = p.topic
	o.SendTimeout = requestTimeout
	o.MaxPendingMessages = max(o.MaxPendingMessages, int(c.queue/leastWeight)) + 1 // never reached, so the client never blocks
	o.MaxReconnectToBroker = &noReconnects
	o.BackOffPolicyFunc = p.disconnected
	var err error
	p.producer, err = open(ctx, &p.handle, "write to", func() (pulsar.Producer, error) { return c.pulsar.CreateProducer(o) })
	if err != nil {
		return nil, err
	}
	release := p.release
	p.release = func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		release()
	}
	return p, nil
}

// Send starts a message on its way. The receipt may be ignored, since a failure ends
// the producer and shows in Flush.
func (p *Producer) Send(ctx context.Context, m Outgoing) (*Receipt, error) {
	size := m.size()
	if size > MaxMessage {
		return nil, failf(ErrTooLarge, "cannot write to %s: a message of %d bytes is above the limit of %d", p.topic, size, MaxMessage)
	}
	weight := min(int64(max(size, leastWeight)), p.client.queue)
	if err := p.reserve(ctx, p.room, weight); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.Err(); err != nil {
		return nil, err
	}
	receipt, answer := p.newReceipt(m.Number, weight)
	envelope := m.envelope()
	if p.stored != nil {
		envelope.SequenceID, envelope.DeliverAt = new(m.Number), unbatched
	}
	p.producer.SendAsync(p.alive, envelope, answer)
	p.last = receipt
	return receipt, nil
}

// newReceipt also returns the callback with which the client completes it.
func (p *Producer) newReceipt(number, weight int64) (*Receipt, func(pulsar.MessageID, *pulsar.ProducerMessage, error)) {
	p.sent.Add(1)
	r := &Receipt{producer: p, done: make(chan struct{})}
	return r, func(id pulsar.MessageID, _ *pulsar.ProducerMessage, err error) {
		if err != nil {
			r.err = p.fail(err)
		} else {
			r.position = positionOf(id)
			if p.stored != nil {
				p.stored.Store(number)
			}
		}
		p.answered.Add(1)
		p.room.Release(weight)
		close(r.done)
	}
}

// fail ends the producer with an error of the client's.
func (p *Producer) fail(err error) error {
	err = p.client.explain("write to "+p.topic, err)
	p.end(err)
	return err
}

// unanswered is how many messages are on their way.
func (p *Producer) unanswered() int { return int(p.sent.Load() - p.answered.Load()) }

// watchRefusals ends the producer if its topic refuses a message for its size. The client then drops the producer
// without a word to it, and says only in its log that some topic has refused something.
func (p *Producer) watchRefusals(refusal <-chan struct{}) {
	for {
		select {
		case <-refusal:
		case <-p.Done():
			return
		}
		refusal = p.client.log.tooLarge.wait()
		if answered := p.answered.Load(); answered < p.sent.Load() {
			time.Sleep(deafness)
			if p.answered.Load() == answered {
				p.end(failf(ErrDisconnected, "%s has stopped confirming messages, as it does when one, or a batch, is above its maxMessageSize: raise that", p.topic))
			}
		}
	}
}

// reserve waits for room.
func (h *handle) reserve(ctx context.Context, room *semaphore.Weighted, weight int64) error {
	if room.TryAcquire(weight) {
		return nil
	}
	ctx, cancel := h.bind(ctx)
	defer cancel()
	if room.Acquire(ctx, weight) != nil {
		return context.Cause(ctx)
	}
	return nil
}

func (m *Outgoing) envelope() *pulsar.ProducerMessage {
	envelope := &pulsar.ProducerMessage{Payload: m.Payload, Key: m.Key, Properties: m.Properties}
	if m.EventTime.UnixMilli() > 0 {
		envelope.EventTime = m.EventTime
	}
	return envelope
}

// Flush waits until everything sent so far is stored.
func (p *Producer) Flush(ctx context.Context) error {
	p.mu.Lock()
	last := p.last
	p.mu.Unlock()
	if last == nil {
		return p.Err()
	}
	_, err := last.Wait(ctx)
	return err
}

// Append sends a payload and waits until it is stored.
func (p *Producer) Append(ctx context.Context, payload []byte) (Position, error) {
	r, err := p.Send(ctx, Outgoing{Payload: payload})
	if err != nil {
		return Position{}, err
	}
	return r.Wait(ctx)
}

// A Receipt stands for a message on its way.
type Receipt struct {
	producer *Producer
	done     chan struct{}
	position Position
	err      error
}

// Wait returns once this message and all that its producer sent before it are stored.
// The position is [Earliest] for a message that the broker dropped as a repeat.
func (r *Receipt) Wait(ctx context.Context) (Position, error) {
	select {
	case <-r.done:
	case <-r.producer.Done():
	case <-ctx.Done():
		return Position{}, context.Cause(ctx)
	}
	// Even if this message was stored, an earlier one may be what failed.
	if err := r.producer.Err(); err != nil {
		return Position{}, err
	}
	return r.position, r.err
}
