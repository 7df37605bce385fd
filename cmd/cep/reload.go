package main

import (
	"context"
	"io"

	"cep/cmd/internal/cli"
	"cep/compiler/network"
	"cep/runtime/serve"
)

// serveStateFlags say what a server starts from, and what it may lose for an edited program.
type serveStateFlags struct {
	Restore string `group:"State" placeholder:"FILE" help:"Start a new server from a state file. One that exists ignores it."`
	editFlags
}

// state has a server follow edits of its program: at its start, and at each SIGHUP.
func (c *serveCmd) state(ctx context.Context, o *serve.Options, streams cli.Streams) {
	o.Restore, o.Edits, o.Lose = c.Restore, c.edits(ctx, streams), c.Yes
	o.Reload, o.Recompile = cli.Hangups(), func() (*network.Network, error) {
		program, err := c.Open(io.Discard, c.Program) // warnings would break up the log
		if err != nil {
			return nil, err
		}
		return program.Network, nil
	}
}
