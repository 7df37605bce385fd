package main

import (
	"context"

	"cep/cmd/internal/cli"
	"cep/runtime/node"
)

type deployCmd struct {
	programArg
	DryRun bool `help:"Only print which rules would keep their state."`
	pulsarFlags
}

func (deployCmd) Example() string {
	return `cep deploy logins.cep --dry-run --pulsar pulsar://localhost:6650
cep deploy stricter.cep --name logins --pulsar pulsar://localhost:6650`
}

func (c *deployCmd) Run(ctx context.Context, streams cli.Streams) error {
	program, err := c.open(streams)
	if err != nil {
		return err
	}
	return blameFlags(node.Deploy(ctx, program.Cepx, c.target(), c.DryRun, streams.Out, streams.Err))
}
