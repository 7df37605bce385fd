// Package cluster runs a program on Pulsar, as one node of a cluster.
//
// The decisions are made elsewhere, by the state machines of packages intake, slot and clock. This package is the
// goroutines that carry their records to and from the broker. A node runs
//
//   - a supervisor, which turns gossip into a role for each seat, that is, each slot and the clock (supervise.go);
//   - a manager for each seat, which follows its state as a standby and takes its lock when told to (manager.go);
//   - for each seat that it holds, a lease, which ends at the first doubt and drops all that it had (lease.go);
//     in it runs a slot (slot.go, sink.go, checkpoint.go) or the clock (leader.go);
//   - for each common slot that it holds, a feed from each input partition (feed.go, window.go);
//   - some consumers, which turn what the feeds receive into frames and then acknowledge it (consumer.go);
//   - an auditor, which keeps the topics' policies as they must be (audit.go);
//   - a reporter, which tells the others and `cep status` how the node is (report.go).
//
// Nothing is repaired in place. Whatever fails is started afresh from what Pulsar holds, which is also how a
// node starts and how it takes over from another, so the path of recovery is the one that always runs.
package cluster

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/client"
	"cep/runtime/internal/cluster/health"
	"cep/runtime/internal/cluster/member"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/cluster/task"
	"cep/runtime/internal/engine/store"
)

const (
	defaultSlots = 16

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
	MaxAhead  time.Duration
	Memory    int64
	Data      string

	HTTP    string
	Console func(self func() status.Node, all func() status.Cluster) http.Handler // what is served there
	Release string
	Log     *slog.Logger
}

func (o *Options) check() error {
	switch {
	case o.Slots < 0 || o.Slots > application.MaxSlots:
		return client.Usagef("--slots must be from 1 to %d", application.MaxSlots)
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
	logs     *logs
	intake   *consumers
	registry *health.Registry

	uncovered atomic.Int64 // the bytes in the windows of its slots
	working   atomic.Int32 // how many of its slots are applying a record or writing a checkpoint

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
	listener, err := listen(ctx, n.options.HTTP)
	if err != nil {
		return err
	}
	if listener != nil {
		defer listener.Close()
	}
	pulsar, name, err := n.options.Connect(ctx, given.Program.Net.Name, n.log)
	if err != nil {
		return err
	}
	defer pulsar.Close()
	pulsar.LimitQueues(n.options.queueBytes())
	n.client, n.topics, n.logs = pulsar, application.NewCatalog(pulsar), newLogs(pulsar)
	if err := n.open(ctx, name, given); err != nil {
		return err
	}
	if err := n.join(); err != nil {
		return err
	}
	defer n.gossip.Leave()
	n.store = store.New(n.options.Data)
	defer n.store.Close()
	n.intake = newConsumers(n)

	// These must outlast ctx, for as long as the handover takes.
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	reporter := newReporter(n)
	running.Go(func() { reporter.run(background) })
	running.Go(func() { n.intake.run(background) })
	running.Go(func() { n.watchDeploys(background) })
	running.Go(func() { newAuditor(n).run(background) })
	if listener != nil {
		running.Go(func() { n.serveHTTP(background, listener, reporter) })
	}
	newSupervisor(n).run(background, ctx.Done())
	stop()
	running.Wait()
	n.log.Info("stopped")
	return nil
}

// open creates or reads the application, and sets up the topics that a node cannot start without.
func (n *node) open(ctx context.Context, name application.Name, given *application.Version) error {
	var err error
	if n.app, err = application.Create(ctx, n.client, name, cmp.Or(n.options.Slots, defaultSlots), given); err != nil {
		return err
	}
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
	o.Name, o.Format, o.Log = n.name, record.Format, n.log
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
