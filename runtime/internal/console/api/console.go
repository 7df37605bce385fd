package api

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"sync"
	"time"

	"cep/compiler/network"
	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/console"
	"cep/runtime/internal/engine/inspect"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/server"
)

// consoleOf returns what serves the pages, their data, the metrics and readiness.
func consoleOf(s *server.Server) http.Handler {
	host, _ := os.Hostname() // it is only a label
	r := &reporter{server: s, name: cmp.Or(host, "server"), started: time.Now()}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-s.Ended()
		cancel()
	}()
	return console.New(ctx, r, console.Options{Recompile: s.Recompile}) // the guard lets only the main token come this far
}

// A reporter describes a server, as a cluster of one node. It implements [console.Subject].
type reporter struct {
	server  *server.Server
	name    string
	started time.Time

	mu      sync.Mutex
	earlier *status.Node // from which rates are measured
	rates   status.Rates
}

func (r *reporter) Program() *network.Network { return r.server.Running() }

func (r *reporter) Results(_ context.Context, before uint64, visit func(live.Result) bool) error {
	return r.server.Journal().RecentResults(before, visit)
}

func (r *reporter) Rejected(_ context.Context, before uint64, visit func(uint64, []byte) bool) error {
	return r.server.Journal().RecentRejected(before, visit)
}

func (r *reporter) Inspect(ctx context.Context, q inspect.Question) (*inspect.Report, error) {
	return r.server.Inspect(ctx, q)
}

func (r *reporter) Self() status.Node { return r.Cluster().Nodes[0] }

func (r *reporter) Cluster() status.Cluster {
	s := r.server.Status()
	n := status.Node{
		Name: r.name, Release: s.Release, Time: time.Now(), Started: r.started, Problems: s.Problems,
		Counts: countsOf(s), Fired: map[string]int64{}, HeldBytes: s.HeldBytes, Clock: clockOf(s.Status), Server: serverOf(s),
	}
	for i, usage := range s.Usage {
		name := s.Program.Rules[i].Name
		n.Fired[name] = usage.Firings
		n.Rules = append(n.Rules, status.Rule{
			Name: name, Firings: usage.Firings, Sessions: int64(usage.Sessions), Spilled: int64(usage.Spilled), Waiting: int64(usage.Waiting), Bytes: usage.Bytes,
		})
	}
	n.Clock.Stopped = r.server.IsStopped()
	n.Problems = append(n.Problems, problemsOf(&n)...)
	r.measure(&n)
	c := status.Merge(s.Program.Name, []status.Node{n}, n.Time)
	c.Problems, c.Slots = n.Problems, []status.Slot{} // with no node's name before them
	return c
}

// measure gives a description the rates since the last one that is a second old or more.
func (r *reporter) measure(n *status.Node) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.earlier == nil {
		r.earlier = new(*n)
	} else if n.Time.Sub(r.earlier.Time) >= status.ReportInterval {
		n.MeasureRates(r.earlier)
		r.earlier, r.rates = new(*n), n.Rates
	}
	n.Rates = r.rates
}
