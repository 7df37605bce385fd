package main

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/program"
	"cep/cmd/internal/remote"
	"cep/internal/escape"
	"cep/runtime/node"
)

type tailCmd struct {
	Program string `arg:"" optional:"" help:"A .cep file, a folder of them, FOLDER/... with all beneath it, or a .cepx file. A server needs none."`
	program.Flags
	Rejected bool   `help:"Print the input that was rejected, with its place and cause, in place of results."`
	Input    bool   `env:"-" help:"Print the input that the broker still has, as rows for cep run, in place of results."`
	Channel  string `env:"-" placeholder:"NAME" help:"With --input, print only this channel."`
	Follow   bool   `default:"true" negatable:"" help:"Wait for more (the default), or stop at what has been published by now."`
	targetFlags
	deliverFlags
}

func (tailCmd) Example() string {
	return `cep tail --server 127.0.0.1:7070
cep tail logins.cep --pulsar pulsar://localhost:6650
cep tail logins.cep --rejected --no-follow --pulsar pulsar://localhost:6650
cep tail logins.cep --input --no-follow --pulsar pulsar://localhost:6650 > input.jsonl
cep tail logins.cep --to https://hooks.example.com/x --pulsar pulsar://localhost:6650`
}

func (c *tailCmd) Run(ctx context.Context, streams cli.Streams) error {
	switch {
	case c.delivers():
		return c.deliver(ctx, streams)
	case c.Input && c.Rejected:
		return cli.Usagef("give either --input or --rejected")
	case c.Channel != "" && !c.Input:
		return cli.Usagef("--channel needs --input")
	}
	server, err := c.server(streams)
	if err != nil {
		return err
	}
	switch {
	case server != nil:
		return c.fromServer(ctx, server, streams)
	case c.Program == "":
		return cli.Usagef("expected the program, which says how a cluster's results are read")
	}
	program, err := c.Open(streams.Err, c.Program)
	if err != nil {
		return err
	}
	options := node.TailOptions{Rejected: c.Rejected, Input: c.Input, Channel: c.Channel, Follow: c.Follow, Out: streams.Out, Notes: streams.Err}
	if c.Input && isTerminal(streams.Out) {
		options.Out = escapingLines(streams.Out)
	}
	return blameFlags(node.Tail(ctx, program.Network, c.target(), options))
}

func (c *tailCmd) fromServer(ctx context.Context, server *remote.Client, streams cli.Streams) error {
	if c.Input {
		return cli.Usagef("--input is for a cluster; `cep why --server` and `cep diff --server` read a server's input from its journal")
	}
	if _, err := (&applicationArg{c.Program, c.Flags}).programName(streams); err != nil {
		return err
	}
	return server.Tail(ctx, c.Rejected, c.Follow, streams.Out)
}

// escapingLines keeps the lines of a log from steering a terminal.
func escapingLines(terminal io.Writer) io.Writer {
	return cli.FilterLines(io.Discard, func(line []byte) bool {
		fmt.Fprintln(terminal, escape.Line(string(bytes.TrimSuffix(line, []byte("\n")))))
		return false
	})
}
