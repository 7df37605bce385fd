package broker

import (
	"context"
	"errors"
	"math/bits"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// refusalMemory is how long a size that was refused is taken to be too large, without asking again.
	refusalMemory = 10 * time.Second
	// departure is ample for a message to leave. If its producer is closed first, the broker drops the whole connection.
	departure = 100 * time.Millisecond
	// adminPatience is how long a writer's first message waits for the admin API.
	adminPatience = 500 * time.Millisecond
)

// Results writes messages that carry their Number to one partition, each once. It serves one goroutine.
//
// The broker keeps the highest number that it has had under the writer's name, and drops any entry that is not above
// it. An entry is one message or a batch, and has one number: that of its last message. A writer learns the highest
// number as it opens and skips all up to it, so a replay is free to cut its batches elsewhere:
//
//	the first writer stores    [1] [2 3 4]              the broker keeps 4
//	a replay skips 1 to 4                  [5 6] [7]    the broker keeps 7
//
// Pulsar 3.0 serves a topic that it has just loaded before it has recovered the numbers, and may then tell one that is
// too low. So the first message above it goes alone, and if that is a repeat too, the writer asks again.
//
// A broker or a topic may have a limit on the size of an entry, which not every role can read. If one is refused
// while later ones are on their way, their numbers hide it for good. So every batch goes alone, and so does a message
// that is larger than any that the partition has taken from this writer. Sizes soon level off.
type Results struct {
	handle
	name        string
	application string
	stored      *atomic.Int64 // the highest number that the broker has confirmed to this client
	highest     int64         // the highest that it had at the opening, which it may not have stored yet
	skipped     *Outgoing     // the last message that was skipped on account of highest
	begun       bool
	ahead       bool // a message above highest has been stored, so no later one is a repeat; nothing is queued before

	taken     int // the largest size that the partition has taken
	refused   int // the last size that it has refused, and when
	refusedAt time.Time

	queue resultQueue

	// The producer is replaced after a refusal: by pump while messages are queued, and otherwise by Send or Flush.
	mu       sync.Mutex // against Close
	producer *Producer
	unwatch  func() bool
}

type resultsKey struct{ partition, name string }

// OpenResults fails with [ErrBusy] while another writer has the name. The writer does not need the admin API.
// It ends with [ErrDenied] if the partition has lost its deduplication and the client may not restore it.
func (c *Client) OpenResults(ctx context.Context, partition, name string) (*Results, error) {
	// A broker forgets the numbers when deduplication is turned off, however briefly, so the client remembers them too.
	none := new(atomic.Int64)
	none.Store(-1)
	stored, _ := c.stored.LoadOrStore(resultsKey{partition, name}, none)
	r := &Results{handle: c.newHandle(partition), name: name, application: ApplicationOf(name), stored: stored.(*atomic.Int64)}
	r.release = r.closeProducer
	greeting, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	r.highest, r.queue = greeting.highest, newResultQueue(c.queue, greeting.maxMessageSize)
	go r.pump()
	go r.warnOfOthers()
	return r, nil
}

func (r *Results) open(ctx context.Context) (greeting, error) {
	p, err := r.client.produce(ctx, r.topic, resultOptions(r.name))
	if err != nil {
		return greeting{}, err
	}
	p.stored = r.stored
	g := greetingOf(p.producer) // before anything is sent, which may move the number

	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.Err(); err != nil {
		p.Close()
		return greeting{}, err
	}
	r.producer = p
	r.unwatch = context.AfterFunc(p.alive, func() {
		if err := p.Err(); !errors.Is(err, ErrTooLarge) { // which is sendAlone's to deal with
			r.end(err)
		}
	})
	// A limit may be lowered below a size that was taken. The next writer must meet the same limit, or the refused
	// message would pass for a repeat, so this one cannot wait until the client gives up.
	go p.watchRefusals(r.client.log.tooLarge.wait())
	return g, nil
}

func (r *Results) closeProducer() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.producer.Close()
}

// checkDeduplication turns it on if it is off. Without the admin API, that is left to the audit of the topic's policies.
func (r *Results) checkDeduplication(ctx context.Context) {
	brief, cancel := context.WithTimeout(ctx, adminPatience)
	defer cancel()
	if stats, err := r.client.stats(brief, r.topic); err != nil || stats.DeduplicationStatus == "Enabled" {
		return
	}
	switch had, err := r.client.deduplicate(ctx, r.topic); {
	case err != nil && !errors.Is(err, ErrUnreachable):
		r.end(err)
	case err == nil && !had:
		r.client.log.out.Warn("turned deduplication on again; results that another node published just before may come again, with the same id",
			"topic", r.topic)
	}
}

// Send starts a message on its way, and adds the application's name to its properties.
// After [ErrTooLarge] the writer can go on, even with the same number.
func (r *Results) Send(ctx context.Context, m Outgoing) error {
	// A slot's numbers start at 1. Its first writer has nothing to repeat, and spares the admin API.
	if !r.begun && max(m.Number-1, r.highest, r.stored.Load()) > 0 {
		r.checkDeduplication(ctx)
	}
	r.begun = true
	if err := r.Err(); err != nil || m.Number <= r.stored.Load() {
		return err
	}
	r.sign(&m)
	switch size := m.sizeOnWire(); {
	case size > r.taken: // Even if it is below highest, it may be one that was refused and then hidden.
		return r.probe(ctx, &m, size)
	case m.Number <= r.highest:
		r.skipped = &m
		return nil
	case !r.ahead:
		return r.probe(ctx, &m, size)
	default:
		return r.fail(r.enqueue(ctx, &m, size))
	}
}

// probe sends a message alone, and waits for the broker's answer.
func (r *Results) probe(ctx context.Context, m *Outgoing, size int) error {
	if size < r.refused || time.Since(r.refusedAt) >= refusalMemory {
		if err := r.drain(ctx); err != nil {
			return r.fail(err)
		}
		// The sign of a refusal may be another writer's, so it takes two.
		for range 2 {
			stored, err := r.sendAlone(ctx, m)
			if err != nil {
				return r.fail(err)
			}
			if stored {
				r.taken = max(r.taken, size)
				return nil
			}
		}
		r.refused, r.refusedAt = size, time.Now()
	}
	return failf(ErrTooLarge, "%s refuses a message of %d bytes, which is above its maxMessageSize or the broker's", r.topic, m.size())
}

// fail ends the writer if there is an error. Not even one of size is then a reason to go on.
func (r *Results) fail(err error) error {
	if err != nil {
		r.end(failf(ErrDisconnected, "%v", err))
	}
	return r.Err()
}

// sendAlone sends one entry while no other is on its way, and reports whether it was stored or refused for its size.
func (r *Results) sendAlone(ctx context.Context, entry ...*Outgoing) (stored bool, err error) {
	p, refusal := r.producer, r.client.log.tooLarge.wait()
	receipt, err := p.sendEntry(ctx, entry)
	if errors.Is(err, ErrTooLarge) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	select {
	case <-receipt.done:
	case <-p.Done():
	case <-refusal:
		select {
		case <-receipt.done:
		case <-time.After(departure):
		}
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
	number := entry[len(entry)-1].Number
	switch err := p.Err(); {
	case err == nil && r.stored.Load() >= number:
		<-receipt.done
		if number <= r.highest {
			return true, nil
		}
		if receipt.position != Earliest {
			if !r.ahead { // pump gets here too, but only once it is set
				r.ahead = true
			}
			return true, nil
		}
	case err != nil && !errors.Is(err, ErrTooLarge):
		return false, err
	}
	// A refusal has left the producer of no use, or a repeat has shown that its greeting was wrong.
	err = r.reopen(ctx)
	return r.stored.Load() >= number, err
}

// reopen replaces the producer. The broker confirms what it has stored before it confirms the closing.
func (r *Results) reopen(ctx context.Context) error {
	r.unwatch()
	r.producer.Close()
	greeting, err := r.open(ctx)
	switch {
	case err != nil || greeting.highest <= max(r.highest, r.stored.Load()):
		return err
	case r.ahead: // What is queued could overlap the other's results.
		return failf(ErrBusy, "another node has written to %s as %s", r.topic, r.name)
	}
	r.highest = greeting.highest
	return nil
}

// Flush waits until everything sent so far is stored.
func (r *Results) Flush(ctx context.Context) error {
	err := r.drain(ctx)
	// The broker counts a number from when it starts to store the entry, which can still fail. It calls a message a
	// repeat only once that is over, and otherwise drops the connection.
	if err == nil && r.skipped != nil && r.skipped.Number > r.stored.Load() {
		_, err = r.sendAlone(ctx, r.skipped)
	}
	r.skipped = nil
	return r.fail(err)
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
