package consume

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"

	"cep/runtime/internal/cluster/record"
)

// A Range is the key hashes from First to Last, both included, within 0 to 65535.
type Range struct {
	First, Last int
}

// A Subscription says what a consumer reads of one partition.
type Subscription struct {
	Topic string
	// With a Range, Name is that of a durable, sticky Key_Shared subscription. Without one, the consumer reads
	// all that lies After a position, in order, and the broker keeps nothing for it; Name then starts a random one.
	Name  string
	Range *Range
	After record.Position
	// Compacted reads the compacted copy, as far as that goes, in place of the originals.
	Compacted bool

	// Room is about how many bytes it reads ahead, and gives at once. It may overrun that while all the client's
	// consumers together hold less than SharedRoom.
	Room, SharedRoom int64

	secondsBack uint64 // if not 0, it starts at what was published so long ago
}

// A Consumer receives the messages of a subscription. It ends for good when it loses its broker.
// One goroutine may receive, and any may call its other methods.
type Consumer struct {
	client       *Client
	conn         *conn
	subscription Subscription
	alive        context.Context
	end          context.CancelCauseFunc
	arrived      chan struct{}
	chunks       chunks

	// attached is held for writing while the broker's side is replaced, and for reading by a request that names id.
	attached sync.RWMutex

	mu      sync.Mutex
	id      uint64 // it changes under both locks
	flooded bool   // nothing is taken or asked for under this id
	queue   []entry
	held    int64
	meter   meter
	taken   record.Position // the last entry to leave the queue
	huge    record.Position // the last of those with a hugeBatch
}

// Subscribe opens a consumer. The broker sends it nothing before it first receives.
func (c *Client) Subscribe(ctx context.Context, s Subscription) (*Consumer, error) {
	n, err := c.owner(ctx, s.Topic)
	if err != nil {
		return nil, err
	}
	consumer := &Consumer{client: c, conn: n, subscription: s, arrived: make(chan struct{}, 1), taken: s.After, huge: record.Origin}
	consumer.alive, consumer.end = context.WithCancelCause(n.alive)
	if err := consumer.attach(ctx); err != nil {
		go consumer.Close() // The broker may yet grant it.
		return nil, err
	}
	return consumer, nil
}

// OnEnd has a function called once it has ended.
func (c *Consumer) OnEnd(ended func()) { context.AfterFunc(c.alive, ended) }

// attach subscribes under a new number, with no permits.
func (c *Consumer) attach(ctx context.Context) error {
	c.mu.Lock()
	id, s := c.client.ids.Add(1), c.subscription
	c.id = id
	if c.taken != s.After {
		s.After, s.secondsBack = c.taken, 0
	}
	c.mu.Unlock()
	name := s.Name
	if s.Range == nil {
		name += "-" + rand.Text()[:10]
	}
	c.conn.consumers.Store(id, c)
	_, err := c.conn.request(ctx, func(request uint64) command { return subscribeCommand(request, id, name, &s) })
	return err
}

func (c *Consumer) detach() error {
	c.conn.consumers.Delete(c.id)
	_, err := c.conn.request(c.conn.alive, func(request uint64) command { return consumerCommand(kindCloseConsumer, request, c.id) })
	return err
}

// Close gives back what it has not acknowledged, and waits until the broker has let go.
func (c *Consumer) Close() {
	c.end(context.Canceled)
	c.attached.Lock()
	defer c.attached.Unlock()
	c.mu.Lock()
	c.discard()
	c.mu.Unlock()
	_ = c.detach() // It fails with the connection, which frees the subscription too.
}

// discard empties the queue, and shuts it.
func (c *Consumer) discard() {
	c.client.held.Add(-c.held)
	c.flooded, c.queue, c.held = true, nil, 0
}

// arrive queues an entry, unless entries have grown so much that the permits which are out would let in too many.
func (c *Consumer) arrive(id uint64, e entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.flooded || id != c.id {
		return
	}
	c.meter.count(&e)
	if s := &c.subscription; c.meter.permits > 0 && c.held > s.Room && c.client.held.Load() > s.SharedRoom {
		c.discard()
		go c.startOver()
		return
	}
	c.queue, c.held = append(c.queue, e), c.held+e.cost()
	c.client.held.Add(e.cost())
	c.wake()
}

func (c *Consumer) wake() {
	select {
	case c.arrived <- struct{}{}:
	default:
	}
}

// startOver subscribes again, which is the only way to take permits back. What was discarded then comes again.
func (c *Consumer) startOver() {
	c.attached.Lock()
	defer c.attached.Unlock()
	err := context.Cause(c.alive)
	if err == nil {
		err = c.detach()
	}
	if err == nil {
		err = c.attach(c.alive)
	}
	if err != nil {
		c.end(err)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flooded, c.meter = false, meter{}
	c.wake()
}

// poll takes the next entry if there is one, and asks for more as room allows. If the caller will wait, one will come.
func (c *Consumer) poll(willWait bool) (e entry, ok bool) {
	inOrder := c.subscription.Range == nil
	c.mu.Lock()
	for !ok && len(c.queue) > 0 {
		e, c.queue[0] = c.queue[0], entry{}
		c.queue, c.held = c.queue[1:], c.held-e.cost()
		c.client.held.Add(-e.cost())
		// A broker starts with the entry that it was asked to start after.
		if ok = !inOrder || e.position.After(c.taken); ok {
			c.taken = e.position
		}
		if e.permits() >= hugeBatch {
			c.huge = e.position
		}
	}
	var permits int64
	if !c.flooded {
		permits = c.meter.grant(c.subscription.Room-c.held, willWait && !ok)
	}
	id, taken := c.id, c.taken
	c.mu.Unlock()

	if permits > 0 {
		c.conn.send(flowCommand(id, permits))
		if ok && inOrder && !c.subscription.Compacted {
			c.conn.send(ackThroughCommand(id, taken)) // or the broker's statistics would show a backlog
		}
	}
	return e, ok
}

func (c *Consumer) request(ctx context.Context, numbered func(request, consumer uint64) command) (fields, error) {
	c.attached.RLock()
	defer c.attached.RUnlock()
	if err := context.Cause(c.alive); err != nil {
		return nil, err
	}
	// A broker does not answer for a consumer that it has closed.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.alive, func() { cancel(context.Cause(c.alive)) })()
	return c.conn.request(ctx, func(request uint64) command { return numbered(request, c.id) })
}

// Ack acknowledges whole entries of a range, and waits for the broker's answer.
func (c *Consumer) Ack(ctx context.Context, entries []record.Position) error {
	_, err := c.request(ctx, func(request, consumer uint64) command { return ackCommand(request, consumer, entries) })
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil && !c.flooded && slices.Contains(entries, c.huge) {
		c.discard()
		go c.startOver()
	}
	return err
}

// Last returns the last entry that it can be given now. Its Entry is -1 if there is none.
func (c *Consumer) Last(ctx context.Context) (record.Position, error) {
	last, _, err := c.bounds(ctx)
	return last, err
}

// bounds also returns the position through which the broker takes everything as read.
func (c *Consumer) bounds(ctx context.Context) (last, acked record.Position, err error) {
	answer, err := c.request(ctx, func(request, consumer uint64) command { return consumerCommand(kindLastID, request, consumer) })
	return positionOf(answer.bytes(1)), positionOf(answer.bytes(3)), err
}
