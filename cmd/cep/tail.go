package main

import (
	"context"

	"cep/cmd/internal/cli"
	"cep/runtime/node"
)

type tailCmd struct {
	programArg
	Rejected bool `help:"Print the input that was rejected, with its place and cause, in place of results."`
	Follow   bool `default:"true" negatable:"" help:"Wait for more (the default), or stop at what has been published by now."`
	pulsarFlags
}

func (tailCmd) Example() string {
	return `cep tail logins.cep --pulsar pulsar://localhost:6650
cep tail logins.cep --rejected --no-follow --pulsar pulsar://localhost:6650`
}

func (c *tailCmd) Run(ctx context.Context, streams cli.Streams) error {
	program, err := c.open(streams)
	if err != nil {
		return err
	}
	options := node.TailOptions{Rejected: c.Rejected, Follow: c.Follow, Out: streams.Out, Notes: streams.Err}
	return blameFlags(node.Tail(ctx, program.Network, c.target(), options))
}
