package main

import (
	"context"
	"errors"

	"cep/cmd/internal/cli"
	"cep/compiler/network"
	"cep/internal/escape"
	"cep/runtime/node"
)

type removeCmd struct {
	applicationArg
	Yes               bool `env:"-" help:"Delete without asking."`
	DryRun            bool `help:"Only list what would be deleted."`
	KeepSubscriptions bool `help:"Leave its subscriptions on the inputs, so that a new application of that name goes on where this one stood."`
	clusterFlags
}

func (removeCmd) Example() string {
	return `cep remove --name logins --dry-run --pulsar pulsar://localhost:6650
cep remove logins.cep --yes --pulsar pulsar://localhost:6650`
}

func (c *removeCmd) Run(ctx context.Context, streams cli.Streams) error {
	if err := c.refuseServer("remove"); err != nil {
		return err
	}
	var program *network.Network
	if c.Program != "" {
		p, err := c.Open(streams.Err, c.Program)
		if err != nil {
			return err
		}
		program = p.Network
	}
	err := node.Remove(ctx, program, c.target(), node.RemoveOptions{
		KeepSubscriptions: c.KeepSubscriptions, DryRun: c.DryRun, Out: streams.Out, Notes: streams.Err,
		Approve: func() error { return c.approve(ctx, streams) },
	})
	if errors.Is(err, node.ErrRunning) {
		return cli.Refusef("%s", escape.Line(err.Error()))
	}
	return blameFlags(err)
}

func (c *removeCmd) approve(ctx context.Context, streams cli.Streams) error {
	switch {
	case c.Yes:
		return nil
	case !isTerminal(streams.In):
		return cli.Refusef("there is no terminal to ask on, so nothing was deleted; give --yes to delete all that is listed")
	}
	return cli.Confirm(ctx, streams, "Delete these, and with them all the application's state?")
}
