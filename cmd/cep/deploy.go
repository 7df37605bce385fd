package main

import (
	"context"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/remote"
	"cep/runtime/node"
)

type deployCmd struct {
	programArg
	deployFlags
	Warm bool `env:"-" help:"On a server, fill the parts that are new or reset from its journal. Nothing is published for the past."`
	targetFlags
}

// deployFlags are shared with `cep rollback`.
type deployFlags struct {
	DryRun bool `help:"Only list what would become of the state. With --no-reset, exit with 1 if any would be lost."`
	editFlags
}

func (deployCmd) Example() string {
	return `cep deploy logins.cep --warm --server 127.0.0.1:7070
cep deploy logins.cep --dry-run --pulsar pulsar://localhost:6650
cep deploy stricter.cep --name logins --no-reset --pulsar pulsar://localhost:6650`
}

func (c *deployCmd) Run(ctx context.Context, streams cli.Streams) error {
	server, err := c.server(streams)
	if err != nil {
		return err
	}
	if server == nil && c.Warm {
		return cli.Usagef("--warm needs the journal of a server; a cluster gets history from `cep run --save` and --restore")
	}
	program, err := c.open(streams)
	if err != nil {
		return err
	}
	o := c.deployOptions(ctx, streams)
	if server != nil {
		return server.Deploy(ctx, remote.Deployment{File: program.Cepx, Reset: o.Reset, Warm: c.Warm, DryRun: o.DryRun, Approve: o.Approve, List: o.Out})
	}
	return blameFlags(node.DeployWith(ctx, program.Cepx, c.target(), o))
}

func (f *deployFlags) deployOptions(ctx context.Context, streams cli.Streams) node.DeployOptions {
	o := node.DeployOptions{Reset: f.Reset, DryRun: f.DryRun, Out: streams.Out, Notes: streams.Err}
	if f.NoReset || !f.DryRun { // A dry run has nothing to ask.
		o.Approve = f.approval(ctx, streams)
	}
	return o
}
