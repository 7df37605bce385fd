package main

import (
	"context"
	"slices"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/program"
)

// backtest compares the one program that is named with a server's, on the input in its journal.
func (c *diffCmd) backtest(ctx context.Context, streams cli.Streams) error {
	if c.New != "" {
		return cli.Usagef("a server has the old program and the input, so name only the new program, as in `cep diff %s --server URL`", c.New)
	}
	if err := c.refuseForServer(); err != nil {
		return err
	}
	client, err := c.client(streams)
	if err != nil {
		return err
	}
	c.Set = slices.Concat(c.Set, c.SetNew)
	next, err := c.Open(streams.Err, c.Old)
	if err != nil {
		return err
	}
	before, after := side{}, side{net: next.Network}
	if before.net, err = client.Program(ctx); err != nil {
		return err
	}
	picked, err := program.Pick(c.Rule, before.net, after.net)
	if err != nil {
		return err
	}
	for _, s := range []*side{&before, &after} {
		if s.results, err = cli.NewSpool(); err != nil {
			return err
		}
		defer s.results.Close()
	}
	oldTrial, newTrial, err := client.Backtest(ctx, next.Cepx, picked.Filter(before.results), picked.Filter(after.results))
	if err != nil {
		return err
	}
	// What the server itself has rejected is no news, so only a difference is a finding.
	before.lines, after.lines, after.findings = oldTrial.Lines(), newTrial.Lines(), oldTrial != newTrial
	return c.conclude(ctx, &before, &after, picked, streams)
}
