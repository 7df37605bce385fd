// Package carry takes the rows of live sources into a program's input topics, each once, as `cep send --follow` does.
//
//	sources ──> intakes ──> merger ──> batch ──> each source's log ──> the input topics
//
// A source cannot be asked for the same rows twice: a file may be gone by then. So each source has a log, which is a topic
// of its own. Its rows go there with the places that they account for, and only then to the input. The log is also the
// source's lock, so a second sender waits.
//
// The merger puts the rows of all sources in order of time, and numbers them. A batch is published only once all its
// sources' logs have its numbers, and the next is logged only once it is stored. So after a crash at most the last batch
// is in doubt. It is published again, under the same producer's name and with the same numbers, and the broker's
// deduplication leaves out what it has. That is what a slot's results rely on too.
package carry

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/driver"
	"cep/stdlib"
)

// A Source is one to carry.
type Source struct {
	driver.SourceID
	live.Source
	// Sender tells it from others of its name, such as the same path on another machine. It may be empty.
	Sender string
}

// Options say what is carried. Only Rejected may be nil.
type Options struct {
	Sources  []Source
	Reports  io.Writer // gets a line for each bad row
	Rejected io.Writer // gets the bad rows themselves
	Log      *slog.Logger
}

// A carrier is what lasts from one lease to the next.
type carrier struct {
	client  *broker.Client
	program *engine.Program
	inputs  []broker.Topic
	routes  []*route
	reports *reporter
	log     *slog.Logger
}

// A route is a source, and where it goes.
type route struct {
	Source
	title    string // for people
	schema   *codec.Schema
	isTimed  bool   // some of its types have a `@time`
	input    string // the topic's full name
	logTopic broker.Topic
}

// Run carries until the context ends. Once it has set up its topics, it outlasts any outage.
func Run(ctx context.Context, client *broker.Client, name application.Name, net *network.Network, o Options) error {
	program, err := engine.Load(net, stdlib.Standard())
	if err != nil {
		return err
	}
	c := &carrier{client: client, program: program, reports: &reporter{lines: o.Reports, rows: o.Rejected, log: o.Log}, log: o.Log}
	for _, input := range name.Inputs(net.Program) {
		input.Name, input.Deduplicate = client.Qualify(input.Name), true
		c.inputs = append(c.inputs, input)
	}
	for _, source := range o.Sources {
		if err := c.addRoute(source); err != nil {
			return err
		}
	}
	if err := c.setUp(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	pulsar := &live.Condition{Name: "Pulsar", Log: o.Log}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var refused error
	live.Persist(ctx, pulsar.Report, func() error {
		err := c.runLease(ctx, func() { pulsar.Report(nil) })
		if _, isFinal := errors.AsType[refusal](err); isFinal {
			refused = err
			stop()
		}
		return err
	})
	return refused
}

func (c *carrier) addRoute(source Source) error {
	net := c.program.Net
	index := driver.InboundChannel(net, source.Channel)
	channel := net.Channels[index]
	schema, err := codec.ForChannel(net.Program, index, stdlib.Standard())
	if err != nil {
		return err
	}
	r := &route{Source: source, schema: schema, title: source.Name, input: c.client.Qualify(channel.From)}
	if named, ok := source.Source.(fmt.Stringer); ok {
		r.title = named.String()
	}
	r.isTimed = slices.ContainsFunc(channel.Types, func(typ int) bool { return !net.Types[typ].Untimed })
	// The application is no part of the name, since what is in an input is there for its successors too.
	// Nor are the paths of files, or one more of them would have all the others sent again.
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", r.input, source.Name, source.Sender))
	r.logTopic = broker.Topic{Name: fmt.Sprintf("cep-send.%x", digest[:12]), Subscription: application.Owner, KeepUnread: true}
	if slices.ContainsFunc(c.routes, func(other *route) bool { return other.logTopic == r.logTopic }) {
		return live.UsageError(fmt.Sprintf("%s is named for two channels of the topic %s: name it for one", r.title, channel.From))
	}
	c.routes = append(c.routes, r)
	return nil
}

// setUp subscribes the application to its inputs, so that what is sent waits for its first node, and makes the logs.
func (c *carrier) setUp(ctx context.Context) error {
	topics := slices.Clone(c.inputs)
	for _, r := range c.routes {
		topics = append(topics, r.logTopic)
	}
	return application.Ensure(ctx, c.client, topics)
}
