package cluster

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/health"
	"cep/runtime/internal/cluster/intake"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/schema"
	"cep/runtime/internal/cluster/status"
)

const (
	// A consumer writes its frames at most this often, unless they are large. Each flush is a message
	// to every slot, so more of them would cost the broker more than they gain.
	flushInterval = 25 * time.Millisecond
	// flushDelay lets the rest of a batch arrive after a silence.
	flushDelay = 2 * time.Millisecond
	// flushesAhead is how many of a consumer's flushes may wait for the broker. Meanwhile the next one grows,
	// so a broker that is slow gets fewer and larger frames.
	flushesAhead = 3
)

// A delivery is messages of one feed.
type delivery struct {
	feed     *feed
	messages []broker.Message
}

var deliveries = sync.Pool{New: func() any { return new(delivery) }}

func (d *delivery) recycle() {
	clear(d.messages)
	*d = delivery{messages: d.messages[:0]}
	deliveries.Put(d)
}

// consumers are a node's intake. Any of them takes a delivery of any feed: slots put events in order,
// so the number of consumers cannot show in results.
type consumers struct {
	*node
	deliveries chan *delivery
	tick       atomic.Pointer[record.Tick] // the newest that any slot has read
	schemas    sync.Map                    // of schemaKey to *schema.Decoder
}

type schemaKey struct {
	version int
	topic   string
}

func newConsumers(n *node) *consumers { return &consumers{node: n, deliveries: make(chan *delivery)} }

// follow makes every message that is taken from now on be read for the programs of a tick, or of a later one.
func (cs *consumers) follow(tick *record.Tick) {
	for {
		if last := cs.tick.Load(); last != nil && last.Number >= tick.Number || cs.tick.CompareAndSwap(last, tick) {
			return
		}
	}
}

func (cs *consumers) run(ctx context.Context) {
	var running sync.WaitGroup
	for range max(cs.options.Consumers, 1) {
		c := &consumer{consumers: cs, acks: acks{}, core: intake.New(intake.Options{
			Slots: cs.app.Slots, Programs: cs.app.Programs(ctx), MaxAhead: int64(cs.options.MaxAhead),
		})}
		running.Go(func() { c.run(ctx) })
	}
	running.Wait()
}

// A consumer turns messages into frames.
type consumer struct {
	*consumers
	core *intake.Intake
	acks acks // since the last flush
}

type acks map[*feed][]broker.Ack

func (c *consumer) run(ctx context.Context) {
	var flushing sync.WaitGroup
	defer flushing.Wait()
	ahead := make(chan struct{}, flushesAhead)
	var flushed time.Time
	var due <-chan time.Time
	var ripe chan<- struct{} // ahead, once a flush is due
	for {
		deliveries := c.deliveries
		if c.core.Size() >= c.options.flushBytes() {
			deliveries, ripe = nil, ahead
		}
		select {
		case d := <-deliveries:
			if err := c.take(d); err != nil {
				d.feed.fail(err)
			}
			d.recycle()
			if due == nil {
				due = time.After(max(flushInterval-time.Since(flushed), flushDelay))
			}
		case <-due:
			ripe = ahead
		case ripe <- struct{}{}:
			f := c.flush(ctx)
			flushing.Go(func() { f.acknowledge(ctx); <-ahead })
			flushed, due, ripe = time.Now(), nil, nil
		case <-ctx.Done():
			return
		}
	}
}

func (c *consumer) take(d *delivery) error {
	if err := c.core.Follow(c.tick.Load()); err != nil {
		return err
	}
	now := time.Now().UnixNano()
	var in intake.Message
	for i := range d.messages {
		m := &d.messages[i]
		in = intake.Message{
			Partition: d.feed.partition, Position: record.Position(m.Position), Index: m.Index, Slot: d.feed.slot,
			Message: codec.Message{
				Payload: m.Payload, Key: m.Key, HasKey: m.Key != "", Properties: m.Properties,
				EventTime: nanos(m.EventTime), PublishTime: nanos(m.PublishTime),
			},
		}
		if m.SchemaVersion != broker.NoSchema {
			if err := c.translate(d.feed.ctx, &in, m.SchemaVersion); err != nil {
				return err
			}
		}
		c.core.Take(&in, now)
	}
	c.acks[d.feed] = broker.AppendAcks(c.acks[d.feed], d.messages)
	return nil
}

// nanos returns 0 for no time.
func nanos(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixNano()
}

// translate turns a message that has a schema into JSON.
func (c *consumer) translate(ctx context.Context, m *intake.Message, schemaVersion int64) error {
	decoder, err := c.decoderFor(ctx, m.Partition.Topic)
	if decoder == nil {
		return err
	}
	m.Original = m.Payload
	m.Payload, err = decoder.JSON(ctx, schemaVersion, m.Original)
	if malformed, ok := errors.AsType[*schema.Malformed](err); ok {
		m.Unreadable, err = malformed.Error(), nil
	}
	return err
}

// decoderFor returns the decoder of the newest program that reads a topic, or nil if none does.
func (c *consumer) decoderFor(ctx context.Context, topic string) (*schema.Decoder, error) {
	for _, v := range slices.Backward(c.tick.Load().Versions) {
		key := schemaKey{v.Number, topic}
		if decoder, ok := c.schemas.Load(key); ok {
			return decoder.(*schema.Decoder), nil
		}
		version, err := c.app.Version(ctx, v.Number)
		if err != nil {
			return nil, err
		}
		p := version.Program.Net.Program
		if channel := slices.IndexFunc(p.Channels, func(c *network.Channel) bool { return c.From == topic }); channel >= 0 {
			decoder, _ := c.schemas.LoadOrStore(key, schema.NewDecoder(c.client, p, channel, c.log))
			return decoder.(*schema.Decoder), nil
		}
	}
	return nil, nil
}

// A flush is frames and a report on their way, and the messages that they stand for.
type flush struct {
	shipment
	err  error // why some were not sent
	acks acks
}

func (c *consumer) flush(ctx context.Context) *flush {
	f := &flush{shipment: shipment{logs: c.logs}, acks: c.acks}
	c.acks = acks{}
	f.err = c.send(ctx, &f.shipment, c.core.Flush())

	counts := c.core.Counts()
	c.registry.SetGauge(c, health.Gauge{Counts: status.Counts{
		Messages: counts.Messages, Needed: counts.Needed, Direct: counts.Direct, OtherTags: counts.OtherTags, Lenient: counts.Excused,
		MissingKeys: counts.MissingKeys, DivisionsByZero: counts.DivisionsByZero,
	}})
	return f
}

func (c *consumer) send(ctx context.Context, s *shipment, out intake.Flush) error {
	for _, frame := range out.Frames {
		if err := s.send(ctx, c.app.Name.Slot(frame.To).Log, frame.Data); err != nil {
			return err
		}
	}
	if out.Report == nil {
		return nil
	}
	return s.send(ctx, c.app.Name.Clock().Log, out.Report)
}

// acknowledge waits until all is stored, and only then acknowledges the messages: the clock takes that as proof.
// After a failure it ends their feeds instead, so that they are delivered again.
func (f *flush) acknowledge(ctx context.Context) {
	if f.err == nil {
		f.err = f.wait(ctx)
	}
	var acknowledging sync.WaitGroup
	for feed, acks := range f.acks {
		if f.err != nil {
			feed.fail(f.err)
			continue
		}
		acknowledging.Go(func() {
			if err := feed.intake.Ack(feed.ctx, acks); err != nil {
				feed.fail(err)
			}
		})
	}
	acknowledging.Wait()
}
