package simulation

import (
	"cmp"
	"context"
	"slices"
	"time"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/feed"
	"cep/runtime/internal/cluster/intake"
	"cep/runtime/internal/cluster/link"
	"cep/runtime/internal/cluster/record"
)

// A partition is one of an input topic, with the application's subscription.
type partition struct {
	id        record.Partition
	created   int64
	entries   []*entry
	published int          // how many of them so far
	ranges    [3]hashRange // by slot
}

// A hashRange is one slot's share of a partition.
type hashRange struct {
	consumer *handle
	unacked  []*entry
	free     int // how many of those its consumer has not been given
}

// An entry is a batch, which goes whole to one slot's range. With no messages it is a marker, which nobody is given.
type entry struct {
	partition *partition
	position  record.Position
	published int64
	delay     int64 // before a range is given it
	slot      int
	messages  []message
	consumer  *handle // to which it has been delivered
	acked     bool
}

func (w *world) addPartition(topic string, created int64) {
	p := &partition{id: record.Partition{Topic: topic}, created: created}
	for _, other := range w.partitions {
		if other.id.Topic == topic {
			p.id.Index++
		}
	}
	w.partitions = append(w.partitions, p)
}

func (w *world) partitionOf(id record.Partition) *partition {
	return w.partitions[slices.IndexFunc(w.partitions, func(p *partition) bool { return p.id == id })]
}

func (w *world) publish(e *entry) {
	e.partition.published++
	if e.acked = len(e.messages) == 0; !e.acked {
		w.at(w.now+e.delay, e.offer)
	}
}

func (e *entry) offer() {
	r := &e.partition.ranges[e.slot]
	e.acked, e.consumer, r.unacked, r.free = false, nil, append(r.unacked, e), r.free+1
}

func (e *entry) appendTo(messages []broker.Message) []broker.Message {
	for i, m := range e.messages {
		messages = append(messages, broker.Message{
			Position: e.position, Index: i, Batch: len(e.messages), Payload: m.payload, PublishTime: time.Unix(0, e.published),
		})
	}
	return messages
}

func (p *partition) cursor() broker.Cursor {
	c := broker.Cursor{Acked: record.Position{Entry: -1}, Last: record.Position{Entry: -1}}
	unbroken := true
	for _, e := range p.entries[:p.published] {
		if c.Last, unbroken = e.position, unbroken && e.acked; unbroken {
			c.Acked = e.position
		}
	}
	return c
}

// forgetAcks is what a crash of the broker does to a subscription.
func (w *world) forgetAcks() {
	for _, p := range w.partitions {
		for _, e := range p.entries[:p.published] {
			if e.acked && len(e.messages) > 0 && w.chance(3) {
				e.offer()
			}
		}
	}
}

func (n *node) Partitions(_ context.Context, topics []string) (found []record.Partition, _ error) {
	for _, p := range n.partitions {
		if p.created <= n.now && slices.Contains(topics, p.id.Topic) {
			found = append(found, p.id)
		}
	}
	slices.SortFunc(found, record.Partition.Compare)
	return found, nil
}

func (n *node) Cursor(ctx context.Context, p record.Partition) (broker.Cursor, error) {
	err := n.callAdmin(ctx)
	return n.partitionOf(p).cursor(), err
}

func (n *node) End(ctx context.Context, p record.Partition) (record.Position, error) {
	err := n.call(ctx)
	return n.partitionOf(p).cursor().Last, err
}

func (*node) Translate(context.Context, *record.Tick, *broker.Message, *intake.Message) error {
	return nil
}

// Fetch finds nothing, so that what a slot knows of a late event is what is checked.
func (*node) Fetch(context.Context, record.Partition, record.Position, int) (broker.Message, error) {
	return broker.Message{}, broker.ErrNotFound
}

type rangeConsumer struct {
	*handle
	*hashRange
	left int64 // when Receive last returned
}

func (n *node) OpenRange(ctx context.Context, p record.Partition, slot, _ int) (feed.Range, error) {
	r := &n.partitionOf(p).ranges[slot]
	h, err := n.open(ctx, &r.consumer)
	if err == nil {
		r.free = len(r.unacked)
	}
	return &rangeConsumer{h, r, n.now}, err
}

// Receive gives some entries, in any order.
func (c *rangeConsumer) Receive(ctx context.Context, messages []broker.Message) ([]broker.Message, error) {
	n := c.node
	if n.now > max(c.left, n.frozen)+50*ms {
		n.seen.pauses++
	}
	if err := c.until(ctx, func() bool { return c.free > 0 && !c.released }); err != nil {
		return nil, err
	}
	for i, first := 0, n.rng.IntN(1+n.rng.IntN(len(c.unacked))); i < len(c.unacked); i++ {
		if e := c.unacked[(first+i)%len(c.unacked)]; e.consumer != c.handle {
			if e.consumer, c.free, messages = c.handle, c.free-1, e.appendTo(messages); n.chance(2) {
				break
			}
		}
	}
	c.left = n.now
	return messages, nil
}

// Ack counts even from a consumer that has been replaced.
func (c *rangeConsumer) Ack(ctx context.Context, acks []record.Position) error {
	if err := c.node.call(ctx); err != nil || c.err != nil {
		return cmp.Or(err, c.err)
	}
	c.unacked = slices.DeleteFunc(c.unacked, func(e *entry) bool {
		e.acked = slices.Contains(acks, e.position)
		if e.acked && e.consumer != c.consumer {
			c.free--
		}
		return e.acked
	})
	return nil
}

// An inputReader reads in order. The broker may have deleted what is acknowledged.
type inputReader struct {
	*handle
	partition *partition
	after     record.Position
	unread    []broker.Message
}

func (n *node) FollowInput(ctx context.Context, id record.Partition, after record.Position) (link.Reader, error) {
	h, err := n.open(ctx, nil)
	p := n.partitionOf(id)
	if n.chance(3) {
		after = after.Max(p.cursor().Acked)
	}
	return &inputReader{handle: h, partition: p, after: after}, err
}

// ReadCompacted finds nothing, since no partition here is compacted.
func (n *node) ReadCompacted(ctx context.Context, _ record.Partition, _, through record.Position, _ int) ([]broker.Message, record.Position, error) {
	return nil, through, n.call(ctx)
}

func (r *inputReader) Next(ctx context.Context) (broker.Message, error) {
	p := r.partition
	next := func() int {
		return slices.IndexFunc(p.entries[:p.published], func(e *entry) bool { return e.position.After(r.after) && len(e.messages) > 0 })
	}
	if len(r.unread) == 0 {
		if err := r.until(ctx, func() bool { return !r.node.flaw.noFill && next() >= 0 }); err != nil {
			return broker.Message{}, err
		}
		e := p.entries[next()]
		if r.after, r.unread = e.position, e.appendTo(nil); e.delay > 0 {
			r.node.seen.fills++
		}
	}
	m := r.unread[0]
	r.unread = r.unread[1:]
	return m, nil
}
