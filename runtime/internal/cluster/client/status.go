package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/status"
)

const (
	// Status listens for at least one round of reports, and for more while a node that is known of has sent none.
	shortestHearing = status.ReportInterval + 2*status.ReportGap
	longestHearing  = 3 * status.ReportInterval

	// openTimeout is how long Status waits for an answer that it can do without.
	openTimeout = 10 * time.Second
)

// Status returns how an application's nodes are.
// If the target has no name, the application is that of the program named, or else the only one in the namespace.
func Status(ctx context.Context, program string, t Target) (status.Cluster, error) {
	t.Broker.AdminOptional = true
	client, name, err := t.Connect(ctx, program, nil)
	if err != nil {
		return status.Cluster{}, err
	}
	defer client.Close()
	// Without the admin API the application cannot be read, but its nodes can be heard, and they tell of that.
	opening, stop := context.WithTimeoutCause(ctx, openTimeout, errSlowOpen)
	defer stop()
	_, unopened := openApplication(opening, client, name)
	if unopened != nil && !errors.Is(unopened, broker.ErrUnreachable) {
		return status.Cluster{}, unopened
	}
	heard, err := hearAll(ctx, client, name)
	if err == nil && len(heard) == 0 {
		err = cmp.Or(unopened, checkAnswers(ctx, client, name))
	}
	return heard.Merge(name), err
}

var errSlowOpen = fmt.Errorf("%w: the application could not be read within %v; check the broker, and --admin", broker.ErrUnreachable, openTimeout)

// checkAnswers tells a broker that has fallen silent from nodes that have.
func checkAnswers(ctx context.Context, client *broker.Client, name application.Name) error {
	ctx, stop := context.WithTimeoutCause(ctx, openTimeout, errors.New("the broker has stopped answering: check that it is running"))
	defer stop()
	_, err := client.LookUp(ctx, name.Status().Name)
	return err
}

// hearAll returns a fresh report from each node that is running.
func hearAll(ctx context.Context, client *broker.Client, name application.Name) (Reports, error) {
	follower, err := followStatus(ctx, client, name)
	if err != nil {
		return nil, err
	}
	defer follower.Close()
	hearing, stop := context.WithTimeout(ctx, longestHearing)
	defer stop()
	heard, start := Reports{}, time.Now()
	err = readReports(hearing, follower, func(r status.Report) bool {
		heard.Add(r)
		return time.Since(start) < shortestHearing || !heard.complete()
	})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = nil
	}
	return heard, err
}

// Hear passes on the reports that nodes make from now on, for as long as more are wanted.
func Hear(ctx context.Context, client *broker.Client, name application.Name, more func(status.Report) bool) error {
	follower, err := followStatus(ctx, client, name)
	if err != nil {
		return err
	}
	defer follower.Close()
	return readReports(ctx, follower, more)
}

func readReports(ctx context.Context, follower *broker.Follower, more func(status.Report) bool) error {
	for {
		m, err := follower.Next(ctx)
		if err != nil {
			return err
		}
		var r status.Report
		if json.Unmarshal(m.Payload, &r) != nil || r.Name == "" {
			continue // Someone else has written to the topic.
		}
		// A report's age must not depend on how two machines' clocks agree.
		now := time.Now()
		r.Time, r.Started = now, r.Started.Add(now.Sub(r.Time))
		if !more(r) {
			return nil
		}
	}
}

// followStatus needs the admin API only if the topic is missing and the broker does not make it on demand.
func followStatus(ctx context.Context, client *broker.Client, name application.Name) (*broker.Follower, error) {
	partitions, err := client.LookUp(ctx, name.Status().Name)
	var end broker.Position
	if err == nil {
		end, err = client.End(ctx, partitions[0])
	}
	if errors.Is(err, broker.ErrNotFound) {
		end = broker.Earliest
		partitions, err = client.Ensure(ctx, name.Status())
	}
	if err != nil {
		return nil, err
	}
	return client.Follow(ctx, partitions[0], end)
}

// Reports are the latest of each node, by name.
type Reports map[string]status.Report

// Add takes a report, and forgets those of nodes that are long silent.
func (rs Reports) Add(r status.Report) {
	rs[r.Name] = r
	maps.DeleteFunc(rs, func(_ string, r status.Report) bool { return time.Since(r.Time) > status.ForgetAfter })
}

// complete reports whether every node that one of them knows of is among them.
func (rs Reports) complete() bool {
	for _, r := range rs {
		if slices.ContainsFunc(r.Members, func(name string) bool { return rs[name].Name == "" }) {
			return false
		}
	}
	return true
}

// Merge returns what they add up to.
func (rs Reports) Merge(name application.Name) status.Cluster {
	var nodes []status.Node
	for _, r := range rs {
		nodes = append(nodes, r.Node)
	}
	return status.Merge(string(name), nodes, time.Now())
}
