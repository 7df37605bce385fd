package cluster

import (
	"context"
	"errors"
	"sync"

	"cep/compiler/network"
	"cep/runtime/internal/cluster/client"
	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/cluster/task"
	"cep/runtime/internal/engine/inspect"
	"cep/runtime/internal/live"
)

// A View is the whole cluster as one node sees it, for the console. It serves any number of goroutines, and none waits
// long for the broker. But for the others' reports, it reads nothing until it is asked.
type View struct {
	reporter          *reporter
	alive             context.Context
	results, rejected *client.Recent
	inspector         *client.Inspector

	mu    sync.Mutex
	heard client.Reports
}

func newView(ctx context.Context, r *reporter) *View {
	return &View{
		reporter: r, alive: ctx, heard: client.Reports{}, inspector: client.NewInspector(r.options.Target, r.app),
		results: client.RecentResults(ctx, r.client, r.app), rejected: client.RecentRejected(ctx, r.client, r.app),
	}
}

// hearReports follows what all nodes report. An outage is the reporter's to tell of.
func (v *View) hearReports(ctx context.Context) {
	for delay := new(task.Backoff); delay.Wait(ctx, task.System); {
		_ = client.Hear(ctx, v.reporter.client, v.reporter.app.Name, func(r status.Report) bool {
			v.mu.Lock()
			defer v.mu.Unlock()
			v.heard.Add(r)
			return true
		})
	}
}

// Self describes this node.
func (v *View) Self() status.Node {
	self := v.reporter.describe().Node
	self.Outage = v.reporter.outage()
	return self
}

// Cluster describes all nodes.
func (v *View) Cluster() status.Cluster {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.heard.Add(status.Report{Node: v.Self()})
	return v.heard.Merge(v.reporter.app.Name)
}

// Program returns the one that the leader runs, or with no leader the latest. It is nil if that cannot be loaded.
func (v *View) Program() *network.Network {
	app := v.reporter.app
	number := app.Latest() // No version up to this one is waited for.
	if clock := v.Cluster().Clock; clock != nil {
		number = min(number, clock.Version)
	}
	version, err := app.Version(v.alive, number)
	if err != nil {
		return nil
	}
	return version.Program.Net
}

// Results visits the recent results of all slots whose number is below before, newest first.
func (v *View) Results(ctx context.Context, before uint64, visit func(live.Result) bool) error {
	return v.visit(ctx, v.results, before, visit)
}

// Rejected does the same for dead letters.
func (v *View) Rejected(ctx context.Context, before uint64, visit func(seq uint64, line []byte) bool) error {
	return v.visit(ctx, v.rejected, before, func(letter live.Result) bool { return visit(letter.Seq, letter.Line) })
}

// visit gives what it has even if that cannot be brought up to date, and then says why.
func (v *View) visit(ctx context.Context, recent *client.Recent, before uint64, visit func(live.Result) bool) error {
	err := v.checkBroker()
	if err == nil {
		err = recent.Refresh(ctx)
	}
	recent.Visit(before, visit)
	return err
}

// Inspect asks the slots what they keep for a key. If some give no answer, the report comes with an error.
func (v *View) Inspect(ctx context.Context, q inspect.Question) (*inspect.Report, error) {
	if err := v.checkBroker(); err != nil {
		return nil, err
	}
	return v.inspector.Inspect(ctx, q)
}

func (v *View) checkBroker() error {
	if outage := v.reporter.outage(); outage != "" {
		return errors.New(outage)
	}
	return nil
}
