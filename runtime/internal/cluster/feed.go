package cluster

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/task"
	"cep/runtime/internal/engine"
)

const (
	// pauseCheck is how often a paused feed looks whether it may go on.
	pauseCheck = 20 * time.Millisecond
	// The broker may send a range a queue's worth of new messages ahead of older ones. So a feed takes that many
	// in a row beyond a pause's position, and lookBeyond more, before it believes that it has no earlier ones.
	lookBeyond = 5000
	// hashes is the number of key hashes that the slots share.
	hashes = 1 << 16
)

// feeds keeps a slot subscribed to its range of each input partition. A zone's slot has no range, and so no feeds.
type feeds struct {
	*lease
	wake   task.Wakeup
	window *window
	open   map[record.Partition]*feed

	// The slot's owner sets these.
	tick   atomic.Pointer[record.Tick]
	paused atomic.Pointer[[]record.Pause]
	ready  atomic.Pointer[[]byte]
}

// A feed is one slot's range of one partition.
type feed struct {
	partition record.Partition
	slot      int
	intake    *broker.Intake
	ctx       context.Context
	fail      context.CancelCauseFunc

	frontier record.Position // that of the last pause
	beyond   int             // how many messages in a row have been beyond it
}

// An inputPartition is a partition and its full name.
type inputPartition struct {
	record.Partition
	name string
}

func newFeeds(l *lease) *feeds {
	fs := &feeds{lease: l, wake: task.NewWakeup(), open: map[record.Partition]*feed{}}
	fs.window = newWindow(l.options.windowBytes(), l.app.Slots, &l.uncovered)
	fs.paused.Store(new([]record.Pause))
	return fs
}

// steer passes on what the slot has last read: which programs to read for, and which partitions to pause.
func (fs *feeds) steer(tick *record.Tick, paused []record.Pause) {
	if !slices.Equal(paused, *fs.paused.Load()) {
		fs.paused.Store(&paused)
	}
	if last := fs.tick.Load(); tick != last {
		fs.intake.follow(tick)
		fs.tick.Store(tick)
		fs.window.cover(tick)
		if last == nil || len(last.Versions) != len(tick.Versions) || len(last.Covered) != len(tick.Covered) {
			fs.wake.Signal()
		}
	}
}

// announce has a Ready record sent to the clock, once no feed of an earlier owner can still be taking input.
func (fs *feeds) announce(ready []byte) {
	if ready != nil {
		fs.ready.Store(&ready)
		fs.wake.Signal()
	}
}

func (fs *feeds) isPaused(f *feed) bool {
	if fs.window.isFull(f.partition) {
		return true
	}
	pause, paused := record.PauseOf(*fs.paused.Load(), f.partition)
	if paused && pause.After != f.frontier {
		f.frontier, f.beyond = pause.After, 0
	}
	return paused && (pause.After == record.Origin || f.beyond >= 1000+lookBeyond)
}

func (fs *feeds) run() error {
	recount := time.NewTicker(application.RecountInterval)
	defer recount.Stop()
	for {
		select {
		case <-fs.wake:
		case <-recount.C:
		case <-fs.ctx.Done():
			return nil
		}
		ready := fs.ready.Swap(nil) // before the tick is read, which is then at least as new
		partitions, err := fs.wanted()
		if err != nil {
			// The feeds that are open can do without the admin API.
			fs.registry.Trouble(fs.ctx, problemRecount, err)
			fs.ready.CompareAndSwap(nil, ready)
			continue
		}
		fs.registry.Resolve(problemRecount)
		if err := fs.subscribe(partitions); err != nil {
			return err
		}
		if ready != nil {
			if err := fs.logs.store(fs.ctx, fs.app.Name.Clock().Log, *ready); err != nil {
				return err
			}
		}
	}
}

const problemRecount = "recount"

// wanted returns the partitions that the programs of the slot's tick read.
func (fs *feeds) wanted() ([]inputPartition, error) {
	tick := fs.tick.Load()
	if tick == nil || fs.seat.slot.Zone != "" {
		return nil, nil
	}
	programs := make([]*engine.Program, len(tick.Versions))
	for i, v := range tick.Versions {
		var err error
		if programs[i], err = fs.app.Programs(fs.ctx)(v.Number); err != nil {
			return nil, err
		}
	}
	inputs, _ := record.TopicsOf(programs...)
	return fs.inputPartitions(fs.ctx, inputs)
}

func (n *node) inputPartitions(ctx context.Context, topics []string) ([]inputPartition, error) {
	var all []inputPartition
	for _, topic := range topics {
		names, err := n.topics.Partitions(ctx, n.app.Name.Input(topic))
		if err != nil {
			return nil, err
		}
		for i, name := range names {
			all = append(all, inputPartition{record.Partition{Topic: topic, Index: i}, name})
		}
	}
	return all, nil
}

// subscribe makes the open feeds those of the partitions.
func (fs *feeds) subscribe(partitions []inputPartition) error {
	var opening errgroup.Group
	opening.SetLimit(pollAtOnce)
	unwanted := fs.open
	fs.open = make(map[record.Partition]*feed, len(partitions))
	for _, p := range partitions {
		f := unwanted[p.Partition]
		if f == nil {
			f = &feed{partition: p.Partition, slot: fs.seat.slot.Index}
			opening.Go(func() error { return fs.openFeed(f, p.name, len(partitions)) })
		}
		fs.open[p.Partition] = f
		delete(unwanted, p.Partition)
	}
	for _, f := range unwanted {
		f.fail(errUnwanted)
	}
	return opening.Wait()
}

func (fs *feeds) openFeed(f *feed, partition string, partitions int) (err error) {
	f.intake, err = acquire(fs.lease, func() (*broker.Intake, error) {
		return fs.client.OpenIntake(fs.ctx, partition, fs.app.Name.Subscription(), rangeOf(f.slot, fs.app.Slots), partitions)
	})
	if err != nil {
		return err
	}
	f.ctx, f.fail = context.WithCancelCause(fs.ctx)
	fs.start(func() error {
		f.fail(fs.pump(f))
		if err := context.Cause(f.ctx); !errors.Is(err, errUnwanted) {
			return err
		}
		f.intake.Close()
		return nil
	})
	return nil
}

var errUnwanted = errors.New("no program reads the topic any more")

// rangeOf returns the hashes that [engine.ShardOf] gives to a slot.
func rangeOf(slot, slots int) broker.Range {
	first := func(slot int) int { return (slot*hashes + slots - 1) / slots }
	return broker.Range{First: first(slot), Last: first(slot+1) - 1}
}

// pump hands what a feed receives to the consumers.
func (fs *feeds) pump(f *feed) error {
	defer fs.window.forget(f.partition)
	for {
		for fs.isPaused(f) {
			if !task.Sleep(f.ctx, task.System, pauseCheck) || f.intake.Err() != nil {
				return f.intake.Err()
			}
			if fs.working.Load() == 0 { // or the clock may only be waiting for that slot, and more input would not help
				fs.window.waited(f.partition, pauseCheck)
			}
		}
		d := deliveries.Get().(*delivery)
		var err error
		if d.messages, err = f.intake.Receive(f.ctx, d.messages); err != nil {
			return err
		}
		d.feed = f
		taken, at := portion{through: record.Origin}, record.Origin
		for i := range d.messages {
			at = record.Position(d.messages[i].Position)
			taken = portion{taken.through.Max(at), taken.bytes + int64(len(d.messages[i].Payload)) + messageOverhead}
			if f.beyond++; !at.After(f.frontier) {
				f.beyond = 0
			}
		}
		fs.window.take(f.partition, taken, at)
		select {
		case fs.intake.deliveries <- d:
		case <-f.ctx.Done():
			return nil
		}
	}
}
