package main

import (
	"context"
	"strings"

	"cep/cmd/internal/cli"
	"cep/runtime/node"
)

type rollbackCmd struct {
	Args []string `arg:"" optional:"" name:"version" help:"A number that cep history shows (default: the one before the latest). A program may stand before it, as one way to name the application."`
	deployFlags
	clusterFlags
}

func (rollbackCmd) Example() string {
	return `cep rollback --name logins --pulsar pulsar://localhost:6650
cep rollback logins.cep 3 --dry-run --pulsar pulsar://localhost:6650`
}

func (c *rollbackCmd) Run(ctx context.Context, streams cli.Streams) error {
	if err := c.refuseServer("rollback"); err != nil {
		return err
	}
	var version versionNumber
	var app applicationArg
	args := c.Args
	if len(args) > 0 && strings.Trim(args[0], "0123456789") != "" {
		app.Program, args = args[0], args[1:]
	}
	if len(args) > 1 {
		return cli.Usagef("give at most a program and then a version")
	} else if len(args) == 1 {
		if err := version.UnmarshalText([]byte(args[0])); err != nil {
			return cli.Usagef("%w", err)
		}
	}
	name, err := app.programName(streams)
	if err != nil {
		return err
	}
	return blameFlags(node.Rollback(ctx, name, int(version), c.target(), c.deployOptions(ctx, streams)))
}
