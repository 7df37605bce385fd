package api

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"cep/compiler/network"
	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/console"
	"cep/runtime/internal/engine/inspect"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/driver"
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

func problemsOf(n *status.Node) (problems []string) {
	if n.Clock.Stopped {
		problems = append(problems, "`cep export --stop` has stopped the server for good: start its successor with --restore, and end this one once its destinations have no backlog")
	}
	if n.Server.Refusing != "" {
		problems = append(problems, n.Server.Refusing)
	}
	for _, d := range n.Server.Destinations {
		if d.Problem != "" {
			problems = append(problems, d.Name+": "+d.Problem)
		}
	}
	for _, c := range n.Clock.Channels {
		if problem := c.Problem(); problem != "" {
			problems = append(problems, problem)
		}
	}
	return problems
}

func countsOf(s server.Status) status.Counts {
	c, undeliverable := s.Counts, int64(0)
	for _, outbox := range s.Outboxes {
		undeliverable += outbox.Undeliverable()
	}
	return status.Counts{
		Messages: c.Rows, Results: c.Results, Faults: c.Faults,
		Late: c.Late, Malformed: c.Malformed - c.Ahead, Ahead: c.Ahead, Undeliverable: undeliverable,
		OtherTags: c.Others, Repeats: c.Repeats, Lenient: c.Lenient,
		MissingKeys: c.Engine.MissingKeys, DivisionsByZero: c.Engine.DivisionsByZero, CutShort: c.Engine.CutShort,
		CacheHits: s.Cache.Hits, CacheMisses: s.Cache.Misses,
	}
}

func serverOf(s server.Status) *status.Server {
	described := &status.Server{JournalBytes: s.Journal.Bytes, JournalFrom: s.Journal.Oldest.UTC(), HeldEvents: int64(s.Held)}
	if s.Refusing != nil {
		described.Refusing = s.Refusing.Error()
	}
	for _, outbox := range s.Outboxes {
		delivered, _ := outbox.Progress()
		described.Destinations = append(described.Destinations, status.Destination{
			Name: outbox.Name, Delivered: delivered, Backlog: max(0, int64(s.Stored-delivered)), Problem: outbox.Problem(),
		})
	}
	return described
}

func clockOf(s *driver.Status) *status.Clock {
	clock := &status.Clock{Time: timeOf(s.Reached), LateBefore: timeOf(s.Clock), Version: s.Version, Slots: []status.SlotID{}}
	for _, source := range s.Sources {
		addToChannel(clock, source)
		for _, part := range source.Parts {
			name := source.Channel + "=" + part.Name
			if part.HoldsClock && source.Stalled > 0 {
				clock.Waiting = status.StalledWait(source.String(), source.Stalled)
			} else if part.HoldsClock && s.Held > 0 && part.State == live.Behind {
				clock.Waiting = "the backlog of " + name
			} else if part.HoldsClock && s.Held > 0 {
				clock.Waiting = "a newer event from " + name
			}
			addInput(clock, status.Input{Name: name, Backlog: part.Backlog, Paused: part.IsAhead})
		}
	}
	return clock
}

// addToChannel adds up the sources of one channel.
func addToChannel(clock *status.Clock, source driver.SourceStatus) {
	i := slices.IndexFunc(clock.Channels, func(c status.Channel) bool { return c.Name == source.Channel })
	if i < 0 {
		i, clock.Channels = len(clock.Channels), append(clock.Channels, status.Channel{Name: source.Channel, Lateness: source.Lateness.Seconds(), Passive: source.Passive})
	}
	c := &clock.Channels[i]
	c.Needed, c.Late, c.Stalled = max(c.Needed, source.Needed.Seconds()), c.Late+source.Late, max(c.Stalled, source.Stalled.Seconds())
}

// addInput adds up parts of one name, such as a file and the one that it has replaced. Metrics could not tell them apart.
func addInput(clock *status.Clock, in status.Input) {
	if i := slices.IndexFunc(clock.Inputs, func(other status.Input) bool { return other.Name == in.Name }); i >= 0 {
		clock.Inputs[i].Backlog += in.Backlog
	} else {
		clock.Inputs = append(clock.Inputs, in)
	}
}

func timeOf(nanos int64) time.Time {
	if nanos == order.Start {
		return time.Time{}
	}
	return time.Unix(0, nanos).UTC()
}
