package main

import (
	"bytes"
	"context"
	"os"

	"cep/cmd/internal/cli"
	"cep/internal/timefmt"
	"cep/runtime/replay"
)

type whyCmd struct {
	programArg
	fileFlags
	Rule string  `required:"" placeholder:"NAME" help:"The rule whose story is told."`
	Key  *string `placeholder:"K" help:"Only this key. A compound one has commas between its parts."`
	At   string  `placeholder:"TIME" help:"Only what was under way at this time."`
	HTML string  `name:"html" placeholder:"FILE" help:"Also draw the story as a timeline, in one page that needs no network."`
}

var pageFile = cli.Output{Flag: "--html", Kind: "a page", Extensions: []string{".html", ".htm"}, Start: "<!doctype html>"}

func (whyCmd) Example() string {
	return `cep why logins.cep logins.jsonl --rule brute_force --key ann
cep why logins.cep logins.jsonl --rule brute_force --html why.html`
}

func (c *whyCmd) Run(ctx context.Context, streams cli.Streams) error {
	question := replay.Question{Rule: c.Rule, Key: c.Key}
	if c.At != "" {
		at, err := timefmt.Parse(c.At)
		if err != nil {
			return cli.Usagef("--at: %q is not a time such as 2026-03-01T09:00:00Z", c.At)
		}
		question.At = &at
	}
	var page bytes.Buffer
	if c.HTML != "" {
		if err := pageFile.Check(c.HTML, streams, c.paths(c.Program)...); err != nil {
			return err
		}
		question.Page = &page
	}
	program, err := c.open(streams)
	if err != nil {
		return err
	}
	return c.read(program.Network, c.Program, streams, func(o replay.Options) (*replay.Summary, error) {
		summary, err := replay.Why(ctx, program.Network, o, question)
		if page.Len() > 0 {
			if err := os.WriteFile(c.HTML, page.Bytes(), 0o666); err != nil {
				return nil, err
			}
		}
		return summary, err
	})
}
