package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/health"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/cluster/task"
)

const (
	// overdueAfter is how long a node may fail to report before its own status blames the broker. That must be
	// before it misses the others' reports.
	overdueAfter = 3 * time.Second
	// unreadyAfter is how long a node may fail to report before it gives up its seats.
	unreadyAfter = 5 * time.Second
	// maxProblems keeps a report readable when every slot has the same complaint.
	maxProblems = 5
	// maxRules keeps a report to some 20 KB, since the broker stores one a second. Metrics have every rule.
	maxRules = 200
)

// abridged leaves out the rules that hold and do least, if there are too many.
func abridged(r status.Report) status.Report {
	if len(r.Rules) > maxRules {
		slices.SortStableFunc(r.Rules, func(a, b status.Rule) int {
			return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(b.Firings, a.Firings))
		})
		r.Rules = r.Rules[:maxRules]
	}
	return r
}

// A reporter publishes how the node is. Whether that works is also how the node knows that it has Pulsar.
type reporter struct {
	*node
	started  time.Time
	producer *broker.Producer
	rates    atomic.Pointer[status.Rates]
	backlog  *backlog
	last     atomic.Pointer[outcome]
}

// An outcome is how the last try to report has ended.
type outcome struct {
	at      time.Time
	failure error
}

func newReporter(n *node) *reporter {
	r := &reporter{node: n, started: time.Now(), backlog: newBacklog(n)}
	r.rates.Store(new(status.Rates))
	r.last.Store(&outcome{at: r.started})
	return r
}

func (r *reporter) run(ctx context.Context) {
	go r.backlog.run(ctx)
	go r.measureRates(ctx)
	unready := time.AfterFunc(unreadyAfter, func() { r.setNotReady("it cannot write to Pulsar") })
	defer unready.Stop()
	ticker := time.NewTicker(status.ReportInterval)
	defer ticker.Stop()
	for task.Sleep(ctx, task.System, status.ReportGap) {
		err := r.publish(ctx)
		r.last.Store(&outcome{time.Now(), err})
		if err != nil {
			r.registry.Trouble(ctx, r, fmt.Errorf("cannot report: %w", err))
		} else {
			unready.Reset(unreadyAfter)
			r.registry.Resolve(r)
			r.setNotReady("")
		}
		select {
		case <-ticker.C:
		case <-r.reports:
		case <-ctx.Done():
		}
	}
}

// measureRates runs apart from the reports, so that the rates fall while one of those waits for the broker.
func (r *reporter) measureRates(ctx context.Context) {
	for earlier := r.describe().Node; task.Sleep(ctx, task.System, status.ReportInterval); {
		now := r.describe().Node
		now.MeasureRates(&earlier)
		r.rates.Store(&now.Rates)
		earlier = now
	}
}

// setNotReady takes the cause, or "" once the node has Pulsar again.
func (r *reporter) setNotReady(cause string) {
	if !r.registry.SetNotReady(health.Pulsar, cause) {
		return
	}
	if cause == "" {
		r.log.Info("Pulsar is back")
	} else {
		r.log.Warn("not ready: " + cause)
	}
	r.changed.Signal()
}

func (r *reporter) publish(ctx context.Context) error {
	if r.producer != nil && r.producer.Err() != nil {
		r.last.Store(&outcome{time.Now(), r.producer.Err()}) // Opening another may take long to fail.
		r.producer.Close()
		r.producer = nil
	}
	if r.producer == nil {
		topic, err := r.topics.Partition(ctx, r.app.Name.Status(), 0)
		if err != nil {
			return err
		}
		if r.producer, err = r.client.OpenAppender(ctx, topic); errors.Is(err, broker.ErrNotFound) {
			r.topics.Forget(r.app.Name.Status())
		}
		if err != nil {
			return err
		}
	}
	data, err := json.Marshal(abridged(r.describe()))
	if err == nil {
		_, err = r.producer.Append(ctx, data)
	}
	return err
}

// outage says that the node cannot write to the broker just now, and why, or is "". It may be called from any goroutine.
func (r *reporter) outage() string {
	const lead = "this node cannot reach the broker: "
	switch last := r.last.Load(); {
	case last.failure == nil && time.Since(last.at) < overdueAfter:
		return ""
	case last.failure == nil, errors.Is(last.failure, broker.ErrDisconnected), errors.Is(last.failure, broker.ErrUnreachable):
		return lead + "Pulsar at " + r.options.Broker.URL + " does not answer; check that it is running, and the network"
	default:
		return lead + last.failure.Error()
	}
}

// describe may be called from any goroutine.
func (r *reporter) describe() status.Report {
	out := status.Report{Node: status.Node{
		Name: r.name, Address: r.gossip.Address(), Zone: r.options.Gossip.Zone, Release: r.options.Release,
		Time: time.Now(), Started: r.started, Rates: *r.rates.Load(), Lost: r.gossip.Lost(),
	}}
	r.registry.Read(&out.Node)
	if more := len(out.Problems) - maxProblems; more > 0 {
		out.Problems = append(out.Problems[:maxProblems], fmt.Sprintf("and %d more problems, which its log has", more))
	}
	cache := r.store.Stats()
	out.Counts.CacheHits, out.Counts.CacheMisses = cache.Hits, cache.Misses
	for _, m := range r.gossip.Members() {
		out.Members = append(out.Members, m.Name)
	}
	if view := r.registry.Leading(); view != nil {
		out.Clock, out.DeployWaiting = r.describeClock(view), view.Deploy
	}
	return out
}

func (r *reporter) describeClock(view *health.ClockView) *status.Clock {
	c := &status.Clock{Tick: int64(view.Tick), Waiting: view.Waiting, Version: max(view.Deployed, view.Versions[0].Number), Stopped: view.Stopped}
	if view.Until != record.LongAgo {
		c.Time = time.Unix(0, view.Until).UTC()
	}
	if view.Closed != record.LongAgo {
		c.LateBefore = time.Unix(0, view.Closed).UTC()
	}
	c.Channels = view.Channels
	for _, id := range view.Slots {
		c.Slots = append(c.Slots, status.SlotID(id))
	}
	if s := view.Stall; s != nil {
		c.Stall = &status.Stall{Kind: s.Kind, Cause: s.Cause, Cure: s.Cure, Seconds: s.For.Seconds()}
	}
	c.Inputs = *r.backlog.inputs.Load()
	return c
}
