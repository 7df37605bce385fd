// Package cluster runs a program on Pulsar, as one node of a cluster.
//
// The decisions are made by the state machines of packages intake, slot and clock, and package worker runs those for
// the seats that it is given. This package adds what the simulation does not have:
//
//   - a starter, which creates the application, from a state file or in the middle of its input if asked (start*.go);
//   - Pulsar, as the worker's broker (pulsar.go, schemas.go, watch.go), and the node's memory and disk (work.go);
//   - a supervisor, which turns gossip into a role for each seat, that is, each slot and the clock (supervise.go);
//   - an auditor, which keeps the topics' policies as they must be (audit*.go);
//   - an answerer, which replies to the questions of `cep inspect` and `cep deploy` (answer*.go);
//   - a reporter, which tells the others and `cep status` how the node is (report.go);
//   - a view of the whole cluster, for the console (view.go).
package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/client"
	"cep/runtime/internal/cluster/health"
	"cep/runtime/internal/cluster/member"
	"cep/runtime/internal/cluster/task"
	"cep/runtime/internal/engine/statefile"
	"cep/runtime/internal/engine/store"
)

const (
	defaultSlots = 16

	// gossipFormat is that of what nodes tell each other by gossip. It is not that of their records, so that nodes of
	// a later release can join, and take the seats over one by one.
	gossipFormat = 1

	// maxConsumers is far above any number of cores, and keeps a slip of the finger from taking all memory.
	maxConsumers = 1024
)

// Options say how a node runs. Package node describes them.
type Options struct {
	client.Target
	Slots     int
	Gossip    member.Options // its zone, addresses and key
	Consumers int
	Idle      time.Duration
	Stalls    bool
	Lateness  *time.Duration
	MaxAhead  time.Duration
	Memory    int64
	Data      string

	Restore string
	Edits   statefile.Edits
	From    string
	To      map[string]string

	// Show, if set, is given a view of the cluster once the node has started. That lasts until the context ends.
	Show    func(context.Context, *View)
	Release string
	Log     *slog.Logger
}

func (o *Options) check() error {
	switch {
	case o.Slots < 0 || o.Slots > application.MaxSlots:
		return client.Usagef("--slots must be from 1 to %d", application.MaxSlots)
	case o.Lateness != nil && *o.Lateness < 0:
		return client.Usagef("--lateness must not be negative")
	case o.Consumers < 0 || o.Consumers > maxConsumers:
		return client.Usagef("--consumers must be from 1 to %d", maxConsumers)
	}
	if err := o.Gossip.Check(); err != nil {
		return client.Usage(err)
	}
	// The folder may not be needed for months, which is no time to learn that it is mistyped.
	if err := os.MkdirAll(cmp.Or(o.Data, os.TempDir()), 0o700); err != nil {
		return fmt.Errorf("--data: %w", err)
	}
	return nil
}

// A node is what the goroutines of one process share.
type node struct {
	options Options
	name    string
	log     *slog.Logger

	client   *broker.Client
	app      *application.Application
	gossip   *member.Gossip
	store    *store.Store
	topics   *application.Catalog
	registry *health.Registry

	changed task.Wakeup // something that the supervisor's plan rests on
	reports task.Wakeup // something that should be reported without delay
}

// Run runs a node until the context ends, and then hands its slots over. If the application is new, it is created
// with the program, which is a .cepx file; otherwise the node runs the program that is deployed.
//
// An error means that the node could not start. Once it has, it outlasts any outage.
func Run(ctx context.Context, program []byte, o Options) error {
	if err := o.check(); err != nil {
		return err
	}
	n := &node{options: o, name: member.NewName(), log: o.Log, changed: task.NewWakeup(), reports: task.NewWakeup()}
	n.registry = health.NewRegistry(o.Log)
	err := n.run(ctx, program)
	if ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) {
		return nil
	}
	return err
}

func (n *node) run(ctx context.Context, program []byte) error {
	given, err := application.Load(program)
	if err != nil {
		return err
	}
	start, err := newStarter(n, given)
	if err != nil {
		return err
	}
	connection, name, err := n.options.Connect(ctx, given.Program.Net.Name, n.log)
	if err != nil {
		return err
	}
	defer connection.Close()
	connection.LimitQueues(n.options.queueBytes())
	n.client, n.topics = connection, application.NewCatalog(connection)
	if n.app, err = start.open(ctx, name); err != nil {
		return err
	}
	if err := n.prepare(ctx, given); err != nil {
		return err
	}
	if err := n.join(); err != nil {
		return err
	}
	defer n.gossip.Leave()
	n.store = store.New(n.options.Data)
	defer n.store.Close()

	// These must outlast ctx, for as long as the handover takes.
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	reporter := newReporter(n)
	running.Go(func() { reporter.run(background) })
	running.Go(func() { n.watchDeploys(background) })
	running.Go(func() { newAuditor(n).run(background) })
	if n.options.Show != nil {
		view := newView(background, reporter)
		running.Go(func() { view.hearReports(background) })
		n.options.Show(background, view)
	}
	supervisor := &supervisor{node: n}
	supervisor.run(background, ctx.Done())
	stop()
	running.Wait()
	n.log.Info("stopped")
	return nil
}

// prepare says how the application differs from what the node was given, and sets up the topics that it cannot start without.
func (n *node) prepare(ctx context.Context, given *application.Version) error {
	latest := n.app.Latest()
	deployed, err := n.app.Version(ctx, latest)
	if err != nil {
		return err
	}
	if !bytes.Equal(deployed.File, given.File) {
		n.log.Warn("running the deployed program, which differs from the one given; `cep deploy` changes it", "version", latest)
	}
	if n.options.Slots != 0 && n.options.Slots != n.app.Slots {
		n.log.Warn("ignoring --slots, which is fixed when an application is created", "slots", n.app.Slots)
	}
	for _, warning := range n.app.Unredirected(deployed.Program.Net.Program) {
		n.log.Warn(warning)
	}
	return n.ensureTopics(ctx, deployed)
}

func (n *node) ensureTopics(ctx context.Context, v *application.Version) error {
	p, name := v.Program.Net.Program, n.app.Name
	for _, t := range slices.Concat(application.Outputs(p), []broker.Topic{name.Programs(), name.Rejected(), name.Status()}, name.Inputs(p)) {
		if _, err := n.topics.Partitions(ctx, t); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) join() error {
	o := n.options.Gossip
	o.Name, o.Format, o.Log = n.name, gossipFormat, n.log
	o.Application, o.ApplicationID = string(n.app.Name), n.app.ID
	var err error
	if n.gossip, err = member.Start(o); err != nil {
		if _, refused := errors.AsType[*member.RefusedError](err); refused {
			return client.Usage(err)
		}
		return err
	}
	n.log.Info("started", "application", n.app.Name, "node", n.name, "gossip", n.gossip.Address(),
		"slots", n.app.Slots, "version", n.app.Latest())
	return nil
}

// watchDeploys keeps the application up to date, since a new version may name a zone that needs this node.
func (n *node) watchDeploys(ctx context.Context) {
	var delay task.Backoff
	for delay.Wait(ctx, task.System) {
		err := n.app.Watch(ctx, func() {
			n.registry.Resolve("programs")
			n.changed.Signal()
		})
		n.registry.Trouble(ctx, "programs", fmt.Errorf("cannot watch for deploys: %w", err))
	}
}
