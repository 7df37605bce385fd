package main

import (
	"context"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/golden"
	"cep/cmd/internal/program"
)

type testCmd struct {
	Paths  []string `arg:"" optional:"" name:"path" default:"." help:"Folders to search, programs, or single cases."`
	Update bool     `help:"Write the golden files that differ or are absent."`
	Year   year     `placeholder:"YYYY" help:"The year of an input's first row, if its times have none (default 2000)."`
	program.Flags
}

func (testCmd) Example() string {
	return `cep test rules/               # x.cep on x.jsonl must print x.golden
cep test fraud.cep --update   # fraud.CASE.csv gives fraud.CASE.golden
cep test rules/...            # also all of rules on rules.CASE.jsonl, beside it`
}

func (c testCmd) Run(ctx context.Context, streams cli.Streams) error {
	settings, err := program.Settings("--set", c.Set)
	if err != nil {
		return err
	}
	passed, err := golden.Test(ctx, c.Paths, golden.Options{Update: c.Update, Year: int(c.Year), Set: settings}, streams.Out)
	if err == nil && !passed {
		return cli.ErrFindings
	}
	return err
}
