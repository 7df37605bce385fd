package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/remote"
	"cep/internal/escape"
	"cep/internal/phrase"
	"cep/runtime/node"
)

type exportCmd struct {
	applicationArg
	Output string `short:"o" required:"" env:"-" placeholder:"FILE" help:"The state file to write, or - for standard output."`
	Stop   bool   `env:"-" help:"Also halt the application there for good, so that a successor repeats nothing."`
	Memory size   `default:"1GiB" placeholder:"SIZE" help:"Of a cluster, memory for the sessions of one slot, beyond which they go to disk (default 1GiB)."`
	Data   string `placeholder:"DIR" help:"The folder for those, and for a copy of the checkpoints (default: the system's temporary one)."`
	targetFlags
}

func (exportCmd) Example() string {
	return `cep export -o logins.backup --server 127.0.0.1:7070
cep export -o logins.state --name logins --pulsar pulsar://localhost:6650
cep export -o logins.state --stop --name logins --pulsar pulsar://localhost:6650`
}

func (c *exportCmd) Run(ctx context.Context, streams cli.Streams) error {
	program, err := c.programName(streams)
	if err != nil {
		return err
	}
	if server, err := c.server(streams); err != nil {
		return err
	} else if server != nil {
		return c.fromServer(ctx, server, streams)
	}
	o := node.ExportOptions{Stop: c.Stop, Memory: fitMemory(int64(c.Memory)), Data: c.Data, Notes: streams.Err}
	paceCollector(o.Memory, fileGrowth)
	var done node.Exported
	err = c.write(streams, func(out io.Writer) (err error) {
		done, err = node.Export(ctx, program, c.target(), out, o)
		return err
	})
	switch {
	case err == nil:
		c.report(streams.Err, done)
		c.adviseCluster(streams.Err, done)
	case done.Stopped:
		err = fmt.Errorf("%w\n%s is stopped, and its state is safe on the broker: run the export again", err, done.Application)
	}
	return blameFlags(err)
}

func (c *exportCmd) fromServer(ctx context.Context, server *remote.Client, streams cli.Streams) error {
	if isGiven(c.Data, "CEP_DATA") {
		return cli.Usagef("--data is for a cluster; a server prepares the file in its own folder")
	}
	var done remote.Exported
	hasStopped := false
	err := c.write(streams, func(out io.Writer) (err error) {
		if c.Stop {
			if err := server.Stop(ctx); err != nil {
				return err
			}
			hasStopped = true
		}
		done, err = server.Export(ctx, out)
		return err
	})
	if err != nil && hasStopped {
		return fmt.Errorf("%w\nthe server is stopped, and its state is safe in its folder: run the export again", err)
	} else if err != nil {
		return err
	}
	c.report(streams.Err, node.Exported(done))
	if !done.Stopped {
		fmt.Fprintf(streams.Err, "cep: to start another server from it: cep serve PROGRAM --restore %s --state NEW\n", c.file())
		return nil
	}
	fmt.Fprintln(streams.Err, "cep: the server is stopped for good: it takes no input, and only delivers the results that it has")
	fmt.Fprintf(streams.Err, "cep: start its successor with --restore %s, on `cep serve --state NEW` or `cep run --pulsar URL`\n", c.file())
	return nil
}

// write finds out whether the file can be written before it calls export, which may stop the application.
func (c *exportCmd) write(streams cli.Streams, export func(io.Writer) error) error {
	switch {
	case c.Output == "":
		return cli.Usagef("-o needs the name of a file, or - for standard output")
	case c.Output == "-" && isTerminal(streams.Out):
		return cli.Usagef("a state file is not text: give -o a file's name, or send standard output to a file or a pipe")
	case c.Output == "-":
		return export(streams.Out)
	}
	file := savedFile
	file.Flag = "-o"
	if err := file.Check(c.Output, streams); err != nil {
		return err
	}
	return cli.Replace(c.Output, export)
}

// file is the name by which advice calls it.
func (c *exportCmd) file() string {
	if c.Output == "-" {
		return "FILE"
	}
	return c.Output
}

func (c *exportCmd) report(w io.Writer, done node.Exported) {
	at := "before its first event"
	if !done.Clock.IsZero() {
		at = "at " + done.Clock.Format(time.RFC3339Nano)
	}
	fmt.Fprintf(w, "cep: exported version %d of %s %s: %s and %s, in %s\n", done.Version, escape.Line(done.Application), at,
		phrase.Count(done.Sessions, "session"), phrase.Count(done.Events, "waiting event"), humanize.IBytes(uint64(done.Bytes)))
}

func (c *exportCmd) adviseCluster(w io.Writer, done node.Exported) {
	file := c.file()
	if !done.Stopped {
		fmt.Fprintf(w, "cep: to start another application from it: cep run PROGRAM --pulsar URL --restore %s --name NEW\n", file)
		return
	}
	fmt.Fprintf(w, "cep: %s is stopped for good, and the broker keeps the rest of its input\n", done.Application)
	fmt.Fprintf(w, "cep: start its successor with: cep run PROGRAM --pulsar URL --restore %s --name NEW\n", file)
	fmt.Fprintf(w, "cep: once that runs, end the old nodes, and: cep remove --pulsar URL --name %s\n", done.Application)
}
