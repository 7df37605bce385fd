package main

import (
	"context"

	"cep/cmd/internal/cli"
	"cep/runtime/node"
)

type sendCmd struct {
	fileFlags
	pulsarFlags
}

func (sendCmd) Example() string {
	return `cep send logins.cep logins.jsonl --pulsar pulsar://localhost:6650
cep send shop.cep orders=orders.csv payments=payments.jsonl --until 1h --pulsar pulsar://localhost:6650`
}

func (c *sendCmd) Run(ctx context.Context, streams cli.Streams) error {
	program, options, err := c.open(streams)
	if err != nil {
		return err
	}
	summary, err := node.Send(ctx, program.Network, c.target(), options)
	return conclude(summary, blameFlags(err), streams)
}
