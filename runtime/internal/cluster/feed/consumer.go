package feed

import (
	"context"
	"slices"
	"sync"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/health"
	"cep/runtime/internal/cluster/intake"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/status"
)

// A consumer turns messages into frames, for one feed at a time. Any of them serves any feed: slots put events in
// order, so the number of consumers cannot show in results.
type consumer struct {
	*Intake
	mu      sync.Mutex
	core    *intake.Intake
	pending []pendingAck // since the last flush
}

func (in *Intake) newConsumer(ctx context.Context) *consumer {
	return &consumer{Intake: in, core: intake.New(intake.Options{
		Slots: in.node.Slots, Programs: in.node.Programs(ctx), MaxAhead: in.options.MaxAhead,
	})}
}

// lockConsumer returns the first that is free, so that light input makes one frame for a slot and not several.
func (in *Intake) lockConsumer(f *feed) *consumer {
	for _, c := range in.consumers {
		if c.mu.TryLock() {
			return c
		}
	}
	c := in.consumers[(f.slot+f.partition.Index)%len(in.consumers)]
	c.mu.Lock()
	return c
}

// deliver has a consumer take what a feed has received.
func (in *Intake) deliver(f *feed, messages []broker.Message) (intake.Load, error) {
	c := in.lockConsumer(f)
	defer c.mu.Unlock()
	if err := c.take(f.ctx, &in.last().Tick, f.partition, f.slot, messages); err != nil {
		return intake.Load{}, err
	}
	i := slices.IndexFunc(c.pending, func(d pendingAck) bool { return d.feed == f })
	if i < 0 {
		i, c.pending = len(c.pending), append(c.pending, pendingAck{feed: f})
	}
	c.pending[i].acks = broker.AppendAcks(c.pending[i].acks, messages)
	in.taken.Signal()
	if c.core.Size() >= in.options.FlushBytes {
		in.full.Signal()
	}
	return c.core.Load(), nil
}

// take reads messages for the programs of a tick, or of a later one. It passes over those that the tick covers.
func (c *consumer) take(ctx context.Context, tick *record.Tick, p record.Partition, slot int, messages []broker.Message) error {
	if err := c.core.Follow(tick); err != nil {
		return err
	}
	now, covered := c.node.Now(), tick.CoveredOf(p)
	var in intake.Message
	for i := range messages {
		m := &messages[i]
		if !m.Position.After(covered) {
			continue
		}
		in = intake.Message{Partition: p, Position: m.Position, Index: m.Index, Slot: slot, Message: m.Row(m.Payload)}
		if err := c.broker.Translate(ctx, tick, m, &in); err != nil {
			return err
		}
		c.core.Take(&in, now)
	}
	return nil
}

// empty moves all that it has taken to a flush.
func (c *consumer) empty(f *flush) {
	c.mu.Lock()
	defer c.mu.Unlock()
	out := c.core.Flush()
	f.frames, f.report.Spans = append(f.frames, out.Frames...), append(f.report.Spans, out.Spans...)
	f.pending, c.pending = append(f.pending, c.pending...), nil

	c.node.Health.AddTally(c.core.TakeDisorder())
	counts := c.core.Counts()
	c.node.Health.SetGauge(c, health.Gauge{Counts: status.Counts{
		Messages: counts.Messages, Needed: counts.Needed, Direct: counts.Direct, OtherTags: counts.OtherTags, Lenient: counts.Excused,
		MissingKeys: counts.MissingKeys, DivisionsByZero: counts.DivisionsByZero,
	}})
}

// A Filler takes in messages that came by no range. Its report names no entries, so they count as covered only by the
// word of the leader that read them: one that has been replaced may be reading for programs that are out of date.
type Filler struct{ consumer *consumer }

// NewFiller returns one that serves one task at a time.
func (in *Intake) NewFiller(ctx context.Context) *Filler { return &Filler{in.newConsumer(ctx)} }

// Take reads messages for the programs of a tick, and returns once their frames and their report are stored.
func (f *Filler) Take(ctx context.Context, tick *record.Tick, p record.Partition, messages []broker.Message) error {
	const noRange = -1
	if err := f.consumer.take(ctx, tick, p, noRange, messages); err != nil {
		return err
	}
	var taken flush
	f.consumer.empty(&taken)
	return f.consumer.store(ctx, &taken)
}

// Close keeps its counts.
func (f *Filler) Close() { f.consumer.node.Health.Retire(f.consumer) }
