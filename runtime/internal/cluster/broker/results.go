package broker

import (
	"context"
	"errors"
	"math/bits"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/pulsar-client-go/pulsar"
)

const (
	// refusalMemory is how long a size that was refused is taken to be too large, without asking again.
	refusalMemory = 10 * time.Second
	// departure is ample for a message to leave. If its producer is closed first, the broker drops the whole connection.
	departure = 100 * time.Millisecond
	// deafness is how long, after the sign of a refusal, a writer waits for any receipt before it takes the refusal for its own.
	deafness = time.Second
)

// Results writes messages that carry their Number to one partition, each once: the broker drops any that is not above
// the highest that it has stored under the writer's name. It serves one goroutine.
//
// A broker or a topic may have a limit on the size of a message, which not every role can read. If a message is refused
// while later ones are on their way, their numbers hide it for good. So one that is larger than any that the partition
// has taken from this writer goes alone. Sizes soon level off, and then all go without waiting.
type Results struct {
	handle
	name   string
	stored *atomic.Int64

	taken     int // the largest size that the partition has taken
	refused   int // the last size that it has refused, and when
	refusedAt time.Time

	mu       sync.Mutex
	producer *Producer
	unwatch  func() bool
}

type resultsKey struct{ partition, name string }

// OpenResults fails with [ErrBusy] while another writer has the name, and with [ErrDenied] if the partition does not
// deduplicate and the client may not make it.
func (c *Client) OpenResults(ctx context.Context, partition, name string) (*Results, error) {
	// A broker forgets the numbers when deduplication is turned off, however briefly, so the client remembers them too.
	none := new(atomic.Int64)
	none.Store(-1)
	stored, _ := c.stored.LoadOrStore(resultsKey{partition, name}, none)
	r := &Results{handle: c.newHandle(partition), name: name, stored: stored.(*atomic.Int64)}
	r.release = func() { r.current().Close() }
	if err := r.open(ctx); err != nil {
		return nil, err
	}
	had, err := c.deduplicate(ctx, partition)
	if err != nil {
		r.Close()
		return nil, err
	}
	if !had {
		c.log.out.Warn("turned deduplication on again; results that another node published just before may come again, with the same id",
			"topic", r.topic)
	}
	return r, nil
}

func (r *Results) open(ctx context.Context) error {
	// The broker sees only the first number of a batch.
	p, err := r.client.produce(ctx, r.topic, pulsar.ProducerOptions{DisableBatching: true, Name: r.name})
	if err != nil {
		return err
	}
	p.confirmed = r.stored.Store
	r.mu.Lock()
	defer r.mu.Unlock()
	r.producer = p
	r.unwatch = context.AfterFunc(p.alive, func() {
		if err := p.Err(); !errors.Is(err, ErrTooLarge) { // which is Send's to deal with
			r.end(err)
		}
	})
	go r.watchRefusals(p, r.client.log.tooLarge.wait())
	return nil
}

// watchRefusals ends the writer if a limit has been lowered below a size that was taken. The next writer must meet the
// same limit, or the refused message would pass for a repeat, so this cannot wait until the client gives up.
func (r *Results) watchRefusals(p *Producer, refusal <-chan struct{}) {
	for {
		select {
		case <-refusal:
		case <-p.Done():
			return
		}
		refusal = r.client.log.tooLarge.wait()
		stored := r.stored.Load()
		ctx, cancel := context.WithTimeout(context.Background(), deafness)
		if errors.Is(p.Flush(ctx), context.DeadlineExceeded) && r.stored.Load() == stored {
			p.end(failf(ErrDisconnected, "%s has stopped confirming messages, as it does when its maxMessageSize is lowered", r.topic))
		}
		cancel()
	}
}

func (r *Results) current() *Producer {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.producer
}

// Send starts a message on its way. After [ErrTooLarge] the writer can go on, even with the same number.
func (r *Results) Send(ctx context.Context, m Outgoing) error {
	size := m.sizeOnWire()
	switch {
	case r.Err() != nil || m.Number <= r.stored.Load():
		return r.Err()
	case size <= r.taken:
		_, err := r.producer.Send(ctx, m)
		return r.fail(err)
	case size >= r.refused && time.Since(r.refusedAt) < refusalMemory:
		return r.tooLarge(m)
	}
	// The sign of a refusal may be another writer's, so it takes two.
	for range 2 {
		stored, err := r.sendAlone(ctx, m)
		if err != nil {
			return r.fail(err)
		}
		if stored {
			r.taken = size
			return nil
		}
	}
	r.refused, r.refusedAt = size, time.Now()
	return r.tooLarge(m)
}

func (r *Results) tooLarge(m Outgoing) error {
	return failf(ErrTooLarge, "%s refuses a message of %d bytes, which is above its maxMessageSize or the broker's", r.topic, m.size())
}

// fail ends the writer if there is an error. Not even one of size is then a reason to go on.
func (r *Results) fail(err error) error {
	if err != nil {
		r.end(failf(ErrDisconnected, "%v", err))
	}
	return r.Err()
}

// sendAlone reports whether a message was stored, or refused for its size.
func (r *Results) sendAlone(ctx context.Context, m Outgoing) (stored bool, err error) {
	if err := r.producer.Flush(ctx); err != nil {
		return false, err
	}
	refusal := r.client.log.tooLarge.wait()
	receipt, err := r.producer.Send(ctx, m)
	if errors.Is(err, ErrTooLarge) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	select {
	case <-receipt.done:
		if !errors.Is(receipt.err, ErrTooLarge) { // by the broker's limit, which the client knows
			return receipt.err == nil, receipt.err
		}
	case <-refusal: // by a topic's, after which the client neither answers nor serves that topic's producer
		select {
		case <-receipt.done:
		case <-time.After(departure):
		}
	case <-r.Done():
		return false, r.Err()
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
	// The broker confirms what it has stored before it confirms the closing.
	r.unwatch()
	r.producer.Close()
	return r.stored.Load() >= m.Number, r.open(ctx)
}

// Flush waits until everything sent so far is stored.
func (r *Results) Flush(ctx context.Context) error {
	if err := r.Err(); err != nil {
		return err
	}
	return r.fail(r.producer.Flush(ctx))
}

// sizeOnWire is the size that a broker measures, less the parts that are the same for all of a writer's messages.
func (m *Outgoing) sizeOnWire() int {
	varint := func(n int) int { return (bits.Len(uint(n)|1) + 6) / 7 }
	field := func(size int) int { return 1 + varint(size) + size }
	size := len(m.Payload) + varint(len(m.Payload)) + varint(int(m.Number))
	if m.Key != "" {
		size += field(len(m.Key))
	}
	if millis := m.EventTime.UnixMilli(); millis > 0 {
		size += 1 + varint(int(millis))
	}
	for name, value := range m.Properties {
		size += field(field(len(name)) + field(len(value)))
	}
	return size
}
