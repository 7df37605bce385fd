package node

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"strings"

	"cep/compiler/network"
	"cep/runtime/internal/cluster/carry"
	"cep/runtime/internal/cluster/client"
	"cep/runtime/internal/live/connect"
	"cep/runtime/serve"
)

// FollowOptions say what [Follow] carries.
type FollowOptions struct {
	Sources []string // each SOURCE or CHANNEL=SOURCE
	serve.Connectors
	// Sender is the name under which the sources' places are kept. By default it is the machine's for files, and none for Kafka.
	Sender string

	Notes    io.Writer // gets the log, and a line for each bad row
	Rejected io.Writer // if set, gets the bad rows themselves
}

// Follow carries live sources into a program's input topics until the context ends, each event once across its restarts.
func Follow(ctx context.Context, net *network.Network, t Target, o FollowOptions) error {
	notes := cmp.Or(o.Notes, io.Discard)
	options := carry.Options{Reports: notes, Rejected: o.Rejected, Log: slog.New(slog.NewTextHandler(notes, nil))}
	sources, err := connect.Sources(net, o.Sources, connect.Options(o.Connectors))
	if err != nil {
		return exported(err)
	}
	for _, source := range sources {
		sender := o.Sender
		if sender == "" && !strings.HasPrefix(source.Name, "kafka:") {
			if sender, err = os.Hostname(); err != nil {
				return UsageError{errors.New("the machine has no name, so give one with --sender")}
			}
		}
		options.Sources = append(options.Sources, carry.Source{SourceID: source.SourceID, Source: source.Source, Sender: sender})
	}
	pulsar, name, err := t.internal().Connect(ctx, net.Name, nil)
	if err != nil {
		return exported(err)
	}
	defer pulsar.Close()
	return exported(carry.Run(ctx, pulsar, name, net, options))
}

// DeliverOptions say where [Deliver] takes results.
type DeliverOptions struct {
	To []string // each DESTINATION or CHANNEL=DESTINATION
	// Their From is for a destination that is new, which passes over the results that were published before.
	serve.Connectors
	Folder string // holds how far each has come; by default it is named after the application
	Follow bool   // go on until the context ends, and not only to what has been published by now
	Notes  io.Writer
}

// Deliver takes an application's results to destinations, with the promises of a server's.
func Deliver(ctx context.Context, net *network.Network, t Target, o DeliverOptions) error {
	routes, errRoutes := connect.Routes(net, o.To, connect.Options(o.Connectors))
	since, errFrom := connect.Options(o.Connectors).Since()
	err := cmp.Or(errRoutes, errFrom)
	if err == nil && o.Folder != "" {
		err = connect.CheckApart(nil, routes, o.Folder)
	}
	if err == nil {
		err = client.Deliver(ctx, net, t.internal(), client.DeliverOptions{
			Routes: routes, Folder: o.Folder, Follow: o.Follow, Since: since, Notes: cmp.Or(o.Notes, io.Discard),
		})
	}
	return exported(err)
}
