package main

import (
	"bytes"
	"cmp"
	"context"
	"os"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/program"
	"cep/internal/timefmt"
	"cep/runtime/replay"
)

type whyCmd struct {
	Program string `arg:"" optional:"" help:"A .cep file, a folder of them, FOLDER/... with all beneath it, or a .cepx file. With --server there is none."`
	program.Flags
	fileFlags
	Rule string  `required:"" placeholder:"NAME" help:"The rule whose story is told."`
	Key  *string `placeholder:"K" help:"Only this key, told whole. A compound one has commas between its parts."`
	At   string  `placeholder:"TIME" help:"Only what was under way at this time."`
	HTML string  `name:"html" placeholder:"FILE" help:"Also draw the story as timelines with an index of keys, in one page that needs no network."`
	serverFlags
}

var pageFile = cli.Output{Flag: "--html", Kind: "a page", Extensions: []string{".html", ".htm"}, Start: "<!doctype html>"}

func (whyCmd) Example() string {
	return `cep why logins.cep logins.jsonl --rule brute_force --key ann
cep why logins.cep logins.jsonl --rule brute_force --html why.html
cep why --server 127.0.0.1:7070 --rule brute_force --key ann`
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
	tell := c.fromFiles
	if c.Server != "" || c.Program == "" && c.serverAddress() != "" {
		tell = c.fromServer
	}
	err := tell(ctx, question, streams)
	if page.Len() > 0 {
		return cmp.Or(os.WriteFile(c.HTML, page.Bytes(), 0o666), err)
	}
	return err
}

func (c *whyCmd) fromFiles(ctx context.Context, question replay.Question, streams cli.Streams) error {
	if c.Program == "" {
		return cli.Usagef("expected a program, or --server URL")
	}
	compiled, err := c.Open(streams.Err, c.Program)
	if err != nil {
		return err
	}
	return c.read(compiled.Network, c.Program, streams, func(o replay.Options) (*replay.Summary, error) {
		return replay.Why(ctx, compiled.Network, o, question)
	})
}

// fromServer passes over a program that is named, since the server tells of those that really ran.
func (c *whyCmd) fromServer(ctx context.Context, question replay.Question, streams cli.Streams) error {
	if err := c.refuseForServer(); err != nil {
		return err
	}
	client, err := c.client(streams)
	if err != nil {
		return err
	}
	return client.Why(ctx, question, streams.Out)
}
