package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"cep/cmd/internal/cli"
	"cep/internal/escape"
	"cep/runtime/node"
)

// mostChanges is how many of a version's changes its line has room for.
const mostChanges = 4

type historyCmd struct {
	applicationArg
	JSON   bool          `help:"Print JSON, with every change."`
	Output string        `short:"o" env:"-" placeholder:"FILE" help:"Write the latest version's program to a .cepx file, in place of the list."`
	Get    versionNumber `env:"-" placeholder:"VERSION" help:"With -o, write this version."`
	clusterFlags
}

// A versionNumber is that of a deployed program, or 0 if none is given.
type versionNumber int

func (v *versionNumber) UnmarshalText(text []byte) error {
	number, err := strconv.Atoi(string(text))
	if err != nil || number < 1 {
		return fmt.Errorf("%.80q is not a version; `cep history` lists them, from 1", text)
	}
	*v = versionNumber(number)
	return nil
}

func (historyCmd) Example() string {
	return `cep history --name logins --pulsar pulsar://localhost:6650
cep history --name logins --get 3 -o logins.cepx --pulsar pulsar://localhost:6650`
}

func (c *historyCmd) Run(ctx context.Context, streams cli.Streams) error {
	if err := c.refuseServer("history"); err != nil {
		return err
	}
	name, err := c.programName(streams)
	switch {
	case err != nil:
		return err
	case c.Output != "":
		return c.fetch(ctx, name, streams)
	case c.Get != 0:
		return cli.Usagef("--get needs a file to write, such as -o version%d.cepx", c.Get)
	}
	history, err := node.History(ctx, name, c.target(), streams.Err)
	if err != nil {
		return blameFlags(err)
	}
	if !c.JSON {
		return writeHistory(streams.Out, history)
	}
	encoder := json.NewEncoder(streams.Out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(history)
}

func (c *historyCmd) fetch(ctx context.Context, name string, streams cli.Streams) error {
	if !strings.HasSuffix(strings.ToLower(c.Output), ".cepx") {
		return cli.Usagef("%s does not end in .cepx, by which commands know a compiled program", c.Output)
	}
	file, err := node.DeployedFile(ctx, name, int(c.Get), c.target())
	if err != nil {
		return blameFlags(err)
	}
	return cli.Replace(c.Output, func(w io.Writer) error {
		_, err := w.Write(file)
		return err
	})
}

func writeHistory(out io.Writer, history []node.Deployed) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "VERSION\tSTATE\tDEPLOYED\tCHANGES")
	for _, d := range history {
		state := "-"
		if d.Active {
			state = "active"
		} else if d.Pending {
			state = "pending"
		}
		changes := strings.Join(d.Changes[:min(len(d.Changes), mostChanges)], "; ")
		if more := len(d.Changes) - mostChanges; more > 0 {
			changes += fmt.Sprintf("; and %d more", more)
		}
		fmt.Fprintf(w, "%d\t%s\t%s\t%s\n", d.Version, state, d.Time.Format(time.RFC3339), escape.Line(changes))
	}
	return w.Flush()
}
