package main

import (
	"context"

	"cep/cmd/internal/cli"
	"cep/runtime/node"
	"cep/runtime/replay"
)

type sendCmd struct {
	programArg
	fileFlags
	pulsarFlags
}

func (sendCmd) Example() string {
	return `cep send logins.cep logins.jsonl --pulsar pulsar://localhost:6650
cep send shop.cep orders=orders.csv payments=payments.jsonl --until 1h --pulsar pulsar://localhost:6650`
}

func (c *sendCmd) Run(ctx context.Context, streams cli.Streams) error {
	program, err := c.open(streams)
	if err != nil {
		return err
	}
	return c.read(program.Network, c.Program, streams, func(o replay.Options) (*replay.Summary, error) {
		summary, err := node.Send(ctx, program.Network, c.target(), o)
		return summary, blameFlags(err)
	})
}
