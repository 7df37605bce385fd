package main

import (
	"context"

	"cep/cmd/internal/cli"
	"cep/runtime/node"
)

// deliverFlags make `cep tail` deliver results. CEP_TO is a node's, and CEP_STATE and CEP_DELIVER_TO are a server's.
type deliverFlags struct {
	To    []string `group:"Connectors" env:"-" sep:"none" placeholder:"[CHANNEL=]DESTINATION" help:"Deliver the results to a file, -, an http(s) URL or kafka://HOST:PORT/TOPIC, and go on from there next time. May be repeated."`
	State string   `group:"Connectors" env:"CEP_TAIL_STATE" placeholder:"DIR" help:"With --to, the folder that holds how far each destination has come (default: APP.tail)."`
	connectorFlags
}

// delivers also reports a command that lacks only --to, so that it is told so.
func (c *tailCmd) delivers() bool {
	return len(c.To) > 0 || isGiven(c.State, "CEP_TAIL_STATE") || isGiven(c.From, "CEP_FROM")
}

func (c *tailCmd) deliver(ctx context.Context, streams cli.Streams) error {
	switch server, err := c.server(streams); {
	case err != nil:
		return err
	case len(c.To) == 0:
		return cli.Usagef("--state and --from need --to")
	case server != nil:
		return cli.Usagef("a server delivers its results itself, so give --to to `cep serve`; that of `cep tail` is for a cluster")
	case c.Program == "":
		return cli.Usagef("expected the program, which says how a cluster's results are read")
	case c.Input || c.Rejected || c.Channel != "":
		return cli.Usagef("--to delivers results, so leave out --input, --rejected and --channel; CHANNEL=DESTINATION chooses a channel")
	}
	program, err := c.Open(streams.Err, c.Program)
	if err != nil {
		return err
	}
	o := node.DeliverOptions{To: c.To, Connectors: c.connectors(streams), Folder: c.State, Follow: c.Follow, Notes: streams.Err}
	if !isGiven(c.From, "CEP_FROM") { // which is about input
		o.From = ""
	}
	return blameFlags(node.Deliver(ctx, program.Network, c.target(), o))
}
