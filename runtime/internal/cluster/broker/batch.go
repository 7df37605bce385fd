package broker

import (
	"context"
	"math"
	"time"

	"github.com/apache/pulsar-client-go/pulsar"
	"golang.org/x/sync/semaphore"
)

const (
	// manyResults is how many must wait on one writer before they are batched. A batch goes whole to the Key_Shared
	// consumer of its first key, which is worth it only when single messages would not keep up.
	manyResults = 32

	// maxQueueBytes is room for a batch on its way, and for the next.
	maxQueueBytes = 512 << 10
	// leastQueued is what even the smallest result counts as, which bounds their number.
	leastQueued = 256
	// batchOverhead is more than a message takes in a batch beyond its sizeOnWire.
	batchOverhead = 24
)

// unbatched is the one time of delivery with which the client keeps a message out of a batch and yet does not delay it.
// A batch of one would have the properties twice, so it could be refused where the message alone is not.
var unbatched = time.Unix(0, 0)

// resultOptions keep the client from cutting a batch, whose first part would then have the number of the whole.
func resultOptions(name string) pulsar.ProducerOptions {
	return pulsar.ProducerOptions{
		Name: name, MaxPendingMessages: maxQueueBytes / leastQueued,
		BatchingMaxPublishDelay: math.MaxInt64, BatchingMaxMessages: math.MaxInt32, BatchingMaxSize: math.MaxInt32,
	}
}

// A resultQueue has the messages of a [Results] between Send and pump.
type resultQueue struct {
	messages chan queued
	size     int64
	room     *semaphore.Weighted // of size; a message keeps its part until pump has done with it

	// Only pump uses these.
	waiting    []queued // taken from messages
	batchBytes int64    // the most that a batch may weigh
}

type queued struct {
	*Outgoing
	weight int64
}

func newResultQueue(bytes, maxMessageSize int64) resultQueue {
	size := min(bytes, maxQueueBytes)
	return resultQueue{
		messages: make(chan queued, size/leastQueued), size: size, room: semaphore.NewWeighted(size),
		batchBytes: min(size/2, maxMessageSize), // The client would cut a batch at the broker's limit.
	}
}

func (r *Results) enqueue(ctx context.Context, m *Outgoing, size int) error {
	q := &r.queue
	weight := min(int64(max(size+batchOverhead, leastQueued)), q.size)
	if err := r.reserve(ctx, q.room, weight); err != nil {
		return err
	}
	q.messages <- queued{m, weight}
	return nil
}

// drain waits until all that was queued is stored. Until the next is queued, pump leaves the producer alone.
func (r *Results) drain(ctx context.Context) error {
	q := &r.queue
	if err := r.reserve(ctx, q.room, q.size); err != nil {
		return err
	}
	q.room.Release(q.size)
	return r.producer.Flush(ctx)
}

// pump passes queued messages on, until the writer ends.
func (r *Results) pump() {
	for q := &r.queue; r.Err() == nil; {
		if len(q.waiting) == 0 {
			select {
			case m := <-q.messages:
				q.waiting = append(q.waiting, m)
			case <-r.Done():
				return
			}
		}
		many := len(q.waiting)+len(q.messages)+r.producer.unanswered() >= manyResults
		if many && 2*q.waiting[0].weight <= q.batchBytes {
			_ = r.fail(r.passBatch())
		} else {
			_ = r.fail(r.passOne())
		}
	}
}

// passOne does not wait for the message to be stored.
func (r *Results) passOne() error {
	first := r.queue.waiting[0]
	if _, err := r.producer.Send(r.alive, *first.Outgoing); err != nil {
		return err
	}
	r.queue.remove(1, first.weight)
	return nil
}

// passBatch sends as many as fit, and waits for them while the next gather. If the batch is refused for its size,
// its messages stay in the queue, and batches are smaller from then on.
func (r *Results) passBatch() error {
	if err := r.producer.Flush(r.alive); err != nil {
		return err
	}
	batch, weight := r.queue.nextBatch()
	stored, err := r.sendAlone(r.alive, batch...)
	switch {
	case err != nil:
		return err
	case stored:
		r.queue.remove(len(batch), weight)
	default:
		r.queue.batchBytes = weight / 2
	}
	return nil
}

func (q *resultQueue) nextBatch() (batch []*Outgoing, weight int64) {
	for range len(q.messages) {
		q.waiting = append(q.waiting, <-q.messages)
	}
	batch = make([]*Outgoing, 0, len(q.waiting))
	for _, m := range q.waiting {
		if weight+m.weight > q.batchBytes {
			break
		}
		batch, weight = append(batch, m.Outgoing), weight+m.weight
	}
	return batch, weight
}

// remove lets go of the first n messages.
func (q *resultQueue) remove(n int, weight int64) {
	clear(q.waiting[:n])
	q.waiting = q.waiting[n:]
	q.room.Release(weight)
}

// sendEntry starts numbered messages on their way as one entry, which has the number of the last.
// Nothing else may be sent until it is stored.
func (p *Producer) sendEntry(ctx context.Context, entry []*Outgoing) (*Receipt, error) {
	if len(entry) == 1 {
		return p.Send(ctx, *entry[0])
	}
	receipt, answer := p.newReceipt(entry[len(entry)-1].Number, 0)
	go p.sendBatch(entry, answer) // The client has no way to close a batch without waiting for it.
	return receipt, nil
}

// sendBatch sends all or nothing: a failure ends the producer, after which the client refuses the last message, and
// nothing but the last closes the batch.
func (p *Producer) sendBatch(batch []*Outgoing, answer func(pulsar.MessageID, *pulsar.ProducerMessage, error)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	check := func(_ pulsar.MessageID, _ *pulsar.ProducerMessage, err error) {
		if err != nil {
			_ = p.fail(err)
		}
	}
	last := batch[len(batch)-1]
	// The client gives a batch the number of its first message.
	p.producer.SendAsync(p.alive, batch[0].numbered(&last.Number), answer)
	for _, m := range batch[1 : len(batch)-1] {
		p.producer.SendAsync(p.alive, m.numbered(&m.Number), check)
	}
	_, err := p.producer.Send(p.alive, last.numbered(&last.Number))
	check(nil, nil, err)
}

func (m *Outgoing) numbered(number *int64) *pulsar.ProducerMessage {
	envelope := m.envelope()
	envelope.SequenceID = number
	return envelope
}
