package cluster

import (
	"context"
	"time"

	"cep/runtime/internal/cluster/health"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/slot"
	"cep/runtime/internal/cluster/status"
)

// A slotReplica is a slot as of its last checkpoint.
type slotReplica struct{ follower *slot.Follower }

func (n *node) newSlotReplica(ctx context.Context, id record.SlotID) replica {
	return slotReplica{slot.NewFollower(slot.Options{
		ID: id, Slots: n.app.Slots, Programs: n.app.Programs(ctx),
		Memory:   n.slotMemory(),
		NewStore: func() slot.Store { return n.store.NewSpace() },
		NewSpool: func() slot.Spool { return n.store.NewSpool() },
	})}
}

func (r slotReplica) read(data []byte) error { return r.follower.Read(data) }

// close has no error to give: a disk that cannot drop what it holds is emptied anyway.
func (r slotReplica) close() { _ = r.follower.Close() }

func (r slotReplica) serve(l *lease) (err error) {
	o := &owner{lease: l, sink: newSink(l), feeds: newFeeds(l), position: r.follower.Log(), checkpoints: make(chan checkpoint)}
	if o.slot, err = r.follower.Slot(); err != nil {
		return err
	}
	defer o.slot.Close()
	defer l.registry.Retire(o)
	if o.records, err = l.openLog(o.position); err != nil {
		return err
	}
	o.steerFeeds()
	o.feeds.announce(o.slot.Ready())
	l.start(o.feeds.run)
	l.start(o.confirmCheckpoints)
	return o.run()
}

// An owner runs a slot: it applies the log, and now and then writes a checkpoint.
type owner struct {
	*lease
	slot     *slot.Slot
	records  *seatLog
	position record.Position // of the last record applied
	sink     *sink
	feeds    *feeds

	checkpoints chan checkpoint // written, and yet to be stored
}

func (o *owner) run() error {
	chores := time.NewTicker(status.ReportInterval)
	defer chores.Stop()
	due := o.nextCheckpoint()
	for {
		select {
		case m, ok := <-o.records.messages:
			if !ok {
				return o.records.err
			}
			if err := o.apply(m.Payload); err != nil {
				return err
			}
			o.position = record.Position(m.Position)
		case <-chores.C:
			o.registry.Resolve(o.seat.name)
			o.show()
		case <-o.assigned:
			if o.currentRole().yield {
				return o.lastCheckpoint()
			}
		}
		if o.slot.CanCheckpoint() && (o.slot.Deploying() || time.Now().After(due)) {
			if err := o.checkpoint(); err != nil {
				return err
			}
			due = o.nextCheckpoint()
		}
	}
}

func (o *owner) apply(data []byte) error {
	o.working.Add(1)
	defer o.working.Add(-1)
	if err := o.slot.Apply(data, o.sink); err != nil {
		return err
	}
	o.steerFeeds()
	return nil
}

func (o *owner) steerFeeds() { o.feeds.steer(o.slot.Tick(), o.slot.Paused()) }

func (o *owner) show() {
	s := o.slot.Status()
	g := health.Gauge{HeldBytes: s.HeldBytes, Counts: status.Counts{
		Results: s.Results - o.sink.refused, Late: s.Late, Malformed: s.Rejected + o.sink.refused, Faults: s.Faults, Repeats: s.Repeats,
		MissingKeys: s.MissingKeys, DivisionsByZero: s.DivisionsByZero, CutShort: s.CutShort,
	}}
	if program := o.slot.Program(); program != nil {
		g.Rules, g.Usage = program.Net.Rules, o.slot.Usage()
	}
	o.registry.SetGauge(o, g)
}
