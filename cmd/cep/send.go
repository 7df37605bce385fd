package main

import (
	"context"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/program"
	"cep/runtime/node"
	"cep/runtime/replay"
)

type sendCmd struct {
	Program string `arg:"" optional:"" help:"A .cep file, a folder of them, FOLDER/... with all beneath it, or a .cepx file. A server can supply its own."`
	program.Flags
	fileFlags
	targetFlags
	followFlags
}

func (sendCmd) Example() string {
	return `cep send logins.jsonl --server 127.0.0.1:7070
cep send logins.cep logins.jsonl --pulsar pulsar://localhost:6650
cep send shop.cep orders=orders.csv payments=payments.jsonl --until 1h --pulsar pulsar://localhost:6650
cep send auth.cep '/var/log/auth.log*' --follow --pulsar pulsar://localhost:6650`
}

func (c *sendCmd) Run(ctx context.Context, streams cli.Streams) error {
	if c.follows() {
		return c.follow(ctx, streams)
	}
	server, err := c.server(streams)
	if err != nil {
		return err
	}
	switch {
	case server != nil:
		return c.toServer(ctx, server, streams)
	case c.Program == "":
		return cli.Usagef("expected the program, which says how the files are read and where they go")
	}
	program, err := c.Open(streams.Err, c.Program)
	if err != nil {
		return err
	}
	return c.read(program.Network, c.Program, streams, func(o replay.Options) (*replay.Summary, error) {
		summary, err := node.Send(ctx, program.Network, c.target(), o)
		return summary, blameFlags(err)
	})
}
