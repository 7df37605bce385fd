// Package feed is a node's intake: it brings input from the broker to the slots' logs.
//
// Each common slot that the node holds has a feed from each partition (feed.go). A feed hands what it receives to
// one of the node's consumers, which turns it into frames (consumer.go). A flush stores the frames of all consumers,
// reports them to the clock, and then acknowledges the messages (intake.go). Small frames go in the report
// (carry.go). The window bounds how far feeds may get ahead of the clock (window.go).
package feed

import (
	"context"
	"slices"
	"time"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/intake"
	"cep/runtime/internal/cluster/link"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/task"
)

const (
	// A flush starts a round, so under steady input there is only one in each interval: a short one while frames are
	// carried, and a long one while each costs a message. All nodes flush at its multiples, so that one tick covers
	// what they all took.
	shortInterval = int64(10 * time.Millisecond)
	longInterval  = 3 * shortInterval
	// After quietTime with no flush, there is nothing to be saved by waiting.
	quietTime = 10 * shortInterval
	// flushesAhead is how many flushes may wait for the broker. Meanwhile the next one grows,
	// so a broker that is slow gets fewer and larger frames.
	flushesAhead = 3
)

// A Broker has the input topics.
type Broker interface {
	// Partitions returns those of some input topics, in order.
	Partitions(ctx context.Context, topics []string) ([]record.Partition, error)
	// OpenRange opens a slot's range of one of so many partitions.
	OpenRange(ctx context.Context, p record.Partition, slot, partitions int) (Range, error)
	// Translate gives a message that has a schema the payload that the newest of the tick's programs is to decode.
	Translate(ctx context.Context, tick *record.Tick, from *broker.Message, to *intake.Message) error
}

// A Range gives one slot's share of a partition, in any order, and again what is not acknowledged.
type Range interface {
	link.Handle
	Receive(ctx context.Context, into []broker.Message) ([]broker.Message, error)
	Ack(context.Context, []record.Position) error
}

// Options are a node's settings.
type Options struct {
	Consumers  int
	MaxAhead   int64
	FlushBytes int   // the size at which a consumer's frames are written without delay
	Carry      int   // how many bytes of frames may be on their way through the clock
	Window     int64 // how many bytes of events the node may have sent to wait in slots
}

// An Intake serves all the slots of a node.
type Intake struct {
	node      *link.Node
	broker    Broker
	options   Options
	last      func() *record.Step
	consumers []*consumer
	window    *window
	allowance *allowance

	taken, full task.Wakeup
}

// New returns an intake, which reads for the programs of the step that last returns.
func New(ctx context.Context, n *link.Node, b Broker, o Options, last func() *record.Step) *Intake {
	in := &Intake{
		node: n, broker: b, options: o, last: last, window: &window{limit: o.Window}, allowance: &allowance{left: o.Carry},
		taken: task.NewWakeup(), full: task.NewWakeup(),
	}
	for range max(o.Consumers, 1) {
		in.consumers = append(in.consumers, in.newConsumer(ctx))
	}
	return in
}

// Pass frees the input that the clock has passed.
func (in *Intake) Pass(state *record.ClockState) {
	in.window.pass(&state.Step.Tick, state.Horizon)
	in.allowance.regain(state)
}

// Run flushes until the context ends.
func (in *Intake) Run(ctx context.Context) {
	flushing, ahead := task.NewGroup(in.node), task.NewSemaphore(flushesAhead)
	defer flushing.Wait()
	flushed, interval := int64(0), longInterval
	for in.node.Wait(ctx, in.taken, task.Forever) == nil {
		if now := in.node.Now(); now < flushed+quietTime {
			_ = in.node.Wait(ctx, in.full, max(now, flushed-flushed%interval+interval))
		}
		if ahead.Acquire(ctx, in.node) != nil {
			return
		}
		f := new(flush)
		for _, c := range in.consumers {
			c.empty(f)
		}
		if len(f.pending) == 0 {
			ahead.Release()
			continue
		}
		flushed, interval = in.node.Now(), longInterval
		if in.allowance.spend(f.size(), &in.last().Tick, flushed) {
			f.carried, interval = true, shortInterval
		}
		flushing.Go(func() {
			f.nameEntries()
			err := in.store(ctx, f)
			ahead.Release()
			in.acknowledge(f, err)
		})
	}
}

// A flush is frames and their report, and the messages that they stand for.
type flush struct {
	frames  []record.Addressed
	carried bool
	report  record.Report
	pending []pendingAck
}

func (f *flush) size() (bytes int) {
	for _, frame := range f.frames {
		bytes += len(frame.Data)
	}
	return bytes
}

// A pendingAck is messages of one feed that are yet to be acknowledged.
type pendingAck struct {
	feed *feed
	acks []record.Position
}

// acknowledge follows the storing of a flush, since the clock may take it as proof of that.
// After a failure it ends the feeds instead, so that their messages are delivered again.
func (in *Intake) acknowledge(f *flush, failure error) {
	_ = task.Each(in.node, len(f.pending), func(i int) error {
		d, err := f.pending[i], failure
		if err == nil {
			err = d.feed.source.Ack(d.feed.ctx, d.acks)
		}
		if err != nil {
			d.feed.fail(err)
		}
		return nil
	})
}

// nameEntries puts in the report the entries that were taken whole.
func (f *flush) nameEntries() {
	var entries []record.Extent
	for _, d := range f.pending {
		entries = entries[:0]
		for _, ack := range d.acks {
			entries = append(entries, record.Extent{First: ack, Count: 1})
		}
		i := slices.IndexFunc(f.report.Taken, func(t record.Taken) bool { return t.Partition == d.feed.partition })
		if i < 0 {
			i, f.report.Taken = len(f.report.Taken), append(f.report.Taken, record.Taken{Partition: d.feed.partition})
		}
		f.report.Taken[i].Entries = f.report.Taken[i].Entries.Union(entries...)
	}
}

// store writes the report, and first any frames that it does not carry.
func (in *Intake) store(ctx context.Context, f *flush) (err error) {
	if len(f.report.Spans) == 0 {
		return nil
	}
	if f.carried {
		f.report.Frames = f.frames
		at, err := in.node.Logs.Tell(ctx, &f.report)
		in.allowance.note(carriedReport{at, f.size()})
		return err
	}
	shipment := in.node.Logs.NewShipment()
	for _, frame := range f.frames {
		if err := shipment.Send(ctx, frame.To, frame.Data); err != nil {
			return err
		}
	}
	f.frames = nil
	if f.report.Logs, err = shipment.Wait(ctx); err != nil {
		return err
	}
	_, err = in.node.Logs.Tell(ctx, &f.report)
	return err
}
