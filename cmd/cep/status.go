package main

import (
	"context"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/program"
	"cep/runtime/node"
)

type statusCmd struct {
	Program string `arg:"" optional:"" help:"The program, as one way to name the application. With neither this nor --name, it is the namespace's only one."`
	JSON    bool   `help:"Print JSON."`
	Check   bool   `help:"Exit with 1 if there is a problem, or no node."`
	program.Flags
	pulsarFlags
}

func (statusCmd) Example() string {
	return `cep status --pulsar pulsar://localhost:6650
cep status --name logins --json --check --pulsar pulsar://localhost:6650`
}

func (c *statusCmd) Run(ctx context.Context, streams cli.Streams) error {
	var programName string
	if c.Program != "" {
		p, err := c.Open(streams.Err, c.Program)
		if err != nil {
			return err
		}
		programName = p.Network.Name
	}
	healthy, err := node.Check(ctx, programName, c.target(), c.JSON, streams.Out)
	if err == nil && c.Check && !healthy {
		return cli.ErrFindings
	}
	return blameFlags(err)
}
