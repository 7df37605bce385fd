package main

import (
	"context"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/golden"
)

type testCmd struct {
	Paths  []string `arg:"" optional:"" name:"path" default:"." help:"Folders to search, programs, or single cases."`
	Update bool     `help:"Write the golden files that differ or are absent."`
}

func (testCmd) Example() string {
	return `cep test rules/               # x.cep on x.jsonl must print x.golden
cep test fraud.cep --update   # fraud.CASE.csv gives fraud.CASE.golden`
}

func (c testCmd) Run(ctx context.Context, streams cli.Streams) error {
	passed, err := golden.Test(ctx, c.Paths, c.Update, streams.Out)
	if err == nil && !passed {
		return cli.ErrFindings
	}
	return err
}
