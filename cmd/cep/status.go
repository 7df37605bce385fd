package main

import (
	"context"

	"cep/cmd/internal/cli"
	"cep/runtime/node"
)

type statusCmd struct {
	applicationArg
	JSON  bool `help:"Print JSON."`
	Check bool `help:"Exit with 1 if there is a problem, or no node."`
	targetFlags
}

func (statusCmd) Example() string {
	return `cep status --server 127.0.0.1:7070
cep status --pulsar pulsar://localhost:6650
cep status --name logins --json --check --pulsar pulsar://localhost:6650`
}

func (c *statusCmd) Run(ctx context.Context, streams cli.Streams) error {
	programName, err := c.programName(streams)
	if err != nil {
		return err
	}
	server, err := c.server(streams)
	if err != nil {
		return err
	}
	var healthy bool
	if server != nil {
		healthy, err = server.Status(ctx, c.JSON, streams.Out)
	} else {
		healthy, err = node.Check(ctx, programName, c.target(), c.JSON, streams.Out)
	}
	if err == nil && c.Check && !healthy {
		return cli.ErrFindings
	}
	return blameFlags(err)
}
