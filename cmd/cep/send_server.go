package main

import (
	"context"
	"os"
	"slices"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/program"
	"cep/cmd/internal/remote"
	"cep/compiler/network"
	"cep/runtime/replay"
)

func (c *sendCmd) toServer(ctx context.Context, server *remote.Client, streams cli.Streams) error {
	if c.Program != "" && !isProgram(c.Program) {
		c.Program, c.Files = "", slices.Insert(c.Files, 0, c.Program)
	}
	net, err := c.programFor(ctx, server, streams)
	if err != nil {
		return err
	}
	rejected := 0
	err = c.read(net, c.Program, streams, func(o replay.Options) (summary *replay.Summary, err error) {
		summary, rejected, err = server.Send(ctx, net, o)
		return summary, err
	})
	if err == nil && rejected > 0 {
		return cli.ErrFindings
	}
	return err
}

// programFor asks the server only if none is given, since the token that posts may not read it.
func (c *sendCmd) programFor(ctx context.Context, server *remote.Client, streams cli.Streams) (*network.Network, error) {
	if c.Program == "" {
		return server.Program(ctx)
	}
	p, err := c.Open(streams.Err, c.Program)
	if err != nil {
		return nil, err
	}
	return p.Network, nil
}

// isProgram tells a program from input, where either may come first.
func isProgram(path string) bool {
	inside, _ := os.ReadDir(path) // anything but a folder has nothing inside
	return hasProgramName(path) || slices.ContainsFunc(inside, func(e os.DirEntry) bool { return program.IsSource(e.Name()) })
}
