package main

import (
	"context"
	"errors"
	"fmt"

	"cep/cmd/internal/cli"
	"cep/runtime/node"
	"cep/runtime/state"
)

type inspectCmd struct {
	applicationArg
	Key     *string `placeholder:"K" help:"The key. A compound one has commas between its parts."`
	Rule    string  `placeholder:"NAME" help:"Only this rule, state or table. One that has no key needs no --key."`
	Restore string  `env:"-" placeholder:"FILE" help:"Look into a state file, and not a server or a cluster."`
	JSON    bool    `help:"Print JSON."`
	Limit   int     `env:"-" placeholder:"N" help:"How many attempts, events or rows of each list to show (default 10, or with --json all)."`
	targetFlags
}

func (inspectCmd) Example() string {
	return `cep inspect --key ann --server 127.0.0.1:7070
cep inspect --key ann --pulsar pulsar://localhost:6650
cep inspect --key ann --rule brute_force --json --restore logins.state`
}

func (c *inspectCmd) Run(ctx context.Context, streams cli.Streams) error {
	question := state.Question{Key: c.Key, Rule: c.Rule, JSON: c.JSON, Limit: c.Limit}
	if inFile, err := c.choosesFile(c.Restore, c.Program); err != nil {
		return err
	} else if inFile {
		return c.inspectFile(ctx, question, streams)
	}
	programName, err := c.programName(streams)
	if err != nil {
		return err
	}
	if server, err := c.server(streams); err != nil {
		return err
	} else if server != nil {
		return server.Inspect(ctx, question, streams.Out)
	}
	return blameFlags(node.Inspect(ctx, programName, c.target(), question, streams.Out, streams.Err))
}

func (c *inspectCmd) inspectFile(ctx context.Context, question state.Question, streams cli.Streams) error {
	file, err := openStateFile(c.Restore)
	if err != nil {
		return err
	}
	defer file.Close()
	err = state.Inspect(ctx, file, question, streams.Out)
	if _, ok := errors.AsType[state.UsageError](err); ok {
		return cli.Usagef("%w", err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", c.Restore, err)
	}
	return nil
}
