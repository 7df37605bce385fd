package cluster

import (
	"context"
	"errors"
	"time"

	"cep/runtime/internal/cluster/clock"
	"cep/runtime/internal/cluster/feed"
	"cep/runtime/internal/cluster/health"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/slot"
	"cep/runtime/internal/cluster/task"
	"cep/runtime/internal/cluster/worker"
	"cep/runtime/internal/engine/store"
	"cep/runtime/internal/live/watermark"
)

const (
	// checkpointInterval is about how much of its log a slot must replay after a crash.
	checkpointInterval = 2 * time.Second
	// diskRest is how long a node whose disk has failed leaves its seats to others before it tries the disk again.
	diskRest = 30 * time.Second
)

func (o *Options) timing() clock.Timing {
	t := clock.Timing{Idle: record.Never, Stalls: o.Stalls, Lateness: watermark.DefaultLateness}
	if o.Idle > 0 {
		t.Idle = int64(o.Idle)
	}
	if o.Lateness != nil {
		t.Lateness = int64(*o.Lateness)
	}
	return t
}

func (n *node) startWorker(ctx context.Context) *worker.Worker {
	o := &n.options
	return worker.Start(ctx, worker.Options{
		Name: n.name, Runner: task.System, Health: n.registry, Log: n.log,
		Broker: &pulsar{client: n.client, app: n.app, topics: n.topics, log: n.log},
		Slots:  n.app.Slots, Programs: n.app.Programs, Resets: n.app.Resets, Latest: n.app.Latest, Timing: o.timing(),
		Intake: feed.Options{
			Consumers: o.Consumers, MaxAhead: int64(o.MaxAhead), FlushBytes: o.flushBytes(), Carry: n.carryBytes(), Window: o.windowBytes(),
		},
		Storage: n.slotStorage, CheckpointInterval: checkpointInterval,
		Changed: func() { n.changed.Signal(); n.reports.Signal() },
		Failed:  n.restDisk,
	})
}

func (n *node) slotStorage() slot.Options {
	return slot.Options{
		Memory:   n.slotMemory(),
		NewStore: func() slot.Store { return n.store.NewSpace() },
		NewSpool: func() slot.Spool { return n.store.NewSpool() },
	}
}

// restDisk leaves the node's seats to others for a while, if a failure is the disk's.
func (n *node) restDisk(failure error) {
	if !errors.Is(failure, store.ErrDisk) {
		return
	}
	n.registry.SetNotReady(health.Disk, failure.Error())
	n.changed.Signal()
	time.AfterFunc(diskRest, func() {
		n.registry.SetNotReady(health.Disk, "")
		n.changed.Signal()
	})
}
