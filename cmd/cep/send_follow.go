package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cep/cmd/internal/cli"
	"cep/runtime/node"
)

// followFlags make `cep send` carry live sources. CEP_FOLLOW is that of `cep tail`.
type followFlags struct {
	Follow bool   `group:"Connectors" env:"-" help:"Follow files, globs or kafka://HOST:PORT/TOPIC until stopped, and send each event once across restarts."`
	Sender string `group:"Connectors" placeholder:"NAME" help:"With --follow, the name under which the sources' places are kept (default: for files, the machine's)."`
	connectorFlags
}

// follows also reports a command that lacks only --follow, so that it is told so.
func (c *sendCmd) follows() bool {
	return c.Follow || isGiven(c.From, "CEP_FROM") || isGiven(c.Sender, "CEP_SENDER") ||
		slices.ContainsFunc(c.Files, func(arg string) bool { return strings.Contains(arg, "kafka://") })
}

func (c *sendCmd) follow(ctx context.Context, streams cli.Streams) error {
	if server, err := c.server(streams); err != nil {
		return err
	} else if server != nil {
		return cli.Usagef("a server follows its sources itself, so name them to it, as in `cep serve PROGRAM SOURCE`; --follow is for a cluster")
	}
	if err := c.checkFollow(); err != nil {
		return err
	}
	program, err := c.Open(streams.Err, c.Program)
	if err != nil {
		return err
	}
	o := node.FollowOptions{Sources: c.Files, Connectors: c.connectors(streams), Sender: c.Sender, Notes: streams.Err}
	if c.Rejected != "" {
		file, err := c.appendRejected(streams)
		if err != nil {
			return err
		}
		defer file.Close()
		o.Rejected = file
	}
	return blameFlags(node.Follow(ctx, program.Network, c.target(), o))
}

func (c *sendCmd) checkFollow() error {
	switch {
	case !c.Follow:
		return cli.Usagef("a Kafka topic, --from and --sender need --follow")
	case len(c.Files) == 0 || slices.ContainsFunc(c.Files, func(arg string) bool { return arg == "-" || strings.HasSuffix(arg, "=-") }):
		return cli.Usagef("--follow needs the program, and a file, a glob or kafka://HOST:PORT/TOPIC; standard input has no place to go on from")
	case c.Sort || c.Until.Given() || c.Year != 0:
		return cli.Usagef("--sort, --until and --year are for files that end, and cannot go with --follow")
	case c.Rejected == "-":
		return cli.Usagef("--rejected needs the name of a file")
	}
	return nil
}

// appendRejected opens the file of --rejected. It keeps the rows of earlier starts, which are not read again.
func (c *sendCmd) appendRejected(streams cli.Streams) (*os.File, error) {
	if err := rejectedFile.Check(c.Rejected, streams, c.paths(c.Program)...); err != nil {
		return nil, err
	}
	if err := c.checkOutside(rejectedFile, c.Rejected); err != nil {
		return nil, err
	}
	rejected, _ := filepath.Abs(c.Rejected)
	for _, path := range c.paths() {
		glob, _ := filepath.Abs(path)
		if isFollowed, _ := filepath.Match(glob, rejected); isFollowed {
			return nil, cli.Usagef("--rejected %s is among the files that are followed (%s), so its rows would come back; name a file elsewhere", c.Rejected, path)
		}
	}
	file, err := os.OpenFile(c.Rejected, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", c.Rejected, errors.Unwrap(err))
	}
	return file, nil
}
