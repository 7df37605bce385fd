// Package worker puts together all that a node does for its seats, on any broker and any runner.
// What is left to package cluster is Pulsar itself, gossip, and what operators see.
package worker

import (
	"context"
	"log/slog"
	"time"

	"cep/runtime/internal/cluster/clock"
	"cep/runtime/internal/cluster/feed"
	"cep/runtime/internal/cluster/health"
	"cep/runtime/internal/cluster/leader"
	"cep/runtime/internal/cluster/link"
	"cep/runtime/internal/cluster/owner"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/relay"
	"cep/runtime/internal/cluster/seat"
	"cep/runtime/internal/cluster/slot"
	"cep/runtime/internal/cluster/task"
)

// A Broker is all that the parts need of one.
type Broker interface {
	link.LogOpener
	seat.Broker
	feed.Broker
	owner.Broker
	leader.Broker
}

// Options are a node's settings, and its ways to the rest of the process.
type Options struct {
	Name   string
	Runner task.Runner
	Broker Broker
	Health *health.Registry
	Log    *slog.Logger

	Slots    int
	Programs func(context.Context) record.Programs
	Resets   record.Resets
	Latest   func() int // the newest version that has been deployed
	Timing   clock.Timing
	Intake   feed.Options
	Storage  func() slot.Options // those of a slot's options that are about memory and disk

	CheckpointInterval time.Duration

	Changed func()      // the node's standing in a seat or its status has
	Failed  func(error) // a seat's replica has been dropped for this
}

// A Worker does a node's part in the seats that it is given roles in.
type Worker struct {
	options  Options
	ctx      context.Context
	tasks    *task.Group
	node     *link.Node
	owners   owner.Parts
	leaders  leader.Parts
	managers map[link.Seat]*seat.Manager
}

// Start starts a worker, which has no role yet and runs until the context ends.
func Start(ctx context.Context, o Options) *Worker {
	node := &link.Node{Runner: o.Runner, Health: o.Health, Slots: o.Slots, Programs: o.Programs, Logs: link.NewLogs(o.Runner, o.Broker)}
	var intake *feed.Intake
	steps := relay.NewSteps(node, o.Broker, func(state *record.ClockState) { intake.Pass(state) })
	intake = feed.New(ctx, node, o.Broker, o.Intake, steps.Last)
	notifier := relay.NewNotifier(node)
	w := &Worker{
		options: o, ctx: ctx, tasks: task.NewGroup(node), node: node, managers: map[link.Seat]*seat.Manager{},
		owners: owner.Parts{
			Node: node, Broker: o.Broker, Steps: steps, Notifier: notifier, Intake: intake,
			Jobs: new(owner.Jobs), CheckpointInterval: o.CheckpointInterval,
		},
		leaders: leader.Parts{
			Node: node, Broker: o.Broker, Steps: steps, Intake: intake,
			Timing: o.Timing, FillBytes: o.Intake.FlushBytes, Latest: o.Latest, Log: o.Log, Changed: o.Changed,
		},
	}
	w.tasks.Go(func() { steps.Run(ctx) })
	w.tasks.Go(func() { notifier.Run(ctx) })
	w.tasks.Go(func() { intake.Run(ctx) })
	return w
}

// Wait returns once the context has ended, and all is closed.
func (w *Worker) Wait() { w.tasks.Wait() }

// Jobs returns the way to look at the slots that the node owns. Any task may use it.
func (w *Worker) Jobs() *owner.Jobs { return w.owners.Jobs }

// Assign gives the node its role in a seat. It and Standing are for one task.
func (w *Worker) Assign(s link.Seat, role seat.Role) {
	if o := &w.options; w.managers[s] == nil && role.Follow {
		m := seat.NewManager(w.node, seat.Options{
			Seat: s, Broker: o.Broker, Name: o.Name, Log: o.Log, Changed: o.Changed, Failed: o.Failed,
			NewReplica: func(ctx context.Context) seat.Replica { return w.newReplica(ctx, s) },
		})
		w.managers[s] = m
		w.tasks.Go(func() { m.Run(w.ctx) })
	}
	if m := w.managers[s]; m != nil {
		m.Assign(role)
	}
}

// Standing reports whether the node holds a seat, and whether it only waits for the lock.
func (w *Worker) Standing(s link.Seat) (holds, wants bool) {
	if m := w.managers[s]; m != nil {
		return m.Standing()
	}
	return false, false
}

func (w *Worker) newReplica(ctx context.Context, s link.Seat) seat.Replica {
	if s.IsClock {
		return w.leaders.NewReplica()
	}
	o := w.options.Storage()
	o.ID, o.Slots, o.Programs, o.Resets = s.Slot, w.node.Slots, w.node.Programs(ctx), w.options.Resets
	return w.owners.NewReplica(o)
}
