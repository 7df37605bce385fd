package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"io"
	"slices"
	"strings"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/diff"
	"cep/cmd/internal/program"
	"cep/compiler"
	"cep/compiler/network"
	"cep/lang/diag"
	"cep/runtime/replay"
)

// maxCompared bounds the new program's reports that are remembered. Beyond it, the old one's are only counted.
const maxCompared = 1_000_000

type diffCmd struct {
	Old string `arg:"" help:"The program as it was: a .cep file, a folder, FOLDER/... or a .cepx file. With --server, the new one."`
	New string `arg:"" optional:"" help:"The program as it is to be."`
	program.Flags
	SetNew []string `sep:"none" placeholder:"NAME=VALUE" help:"Like --set, which is for both programs, but for the new one alone."`
	ruleFlag
	fileFlags
	JSON bool `help:"Print a line of JSON for each result that differs, in place of the counts."`
	serverFlags
}

func (diffCmd) Example() string {
	return `cep diff logins.cep stricter.cep logins.jsonl
cep diff deployed.cepx rules/... auth.log --rule 'ssh_*' --json
cep diff logins.cep logins.cep logins.jsonl --set-new limit=3
cep diff stricter.cep --server 127.0.0.1:7070`
}

// A side is one of the two programs, and its run.
type side struct {
	net     *network.Network
	options replay.Options
	results cli.Spool

	lines    []string // of its summary
	findings bool
}

func (c *diffCmd) Run(ctx context.Context, streams cli.Streams) error {
	if c.Server != "" || c.New == "" && c.serverAddress() != "" {
		return c.backtest(ctx, streams)
	} else if c.New == "" {
		return cli.Usagef("expected the new program too, or --server URL")
	}
	var before, after side
	picked, err := c.compile(&before, &after, streams)
	if err != nil {
		return err
	}
	if readsStdin, err := c.gatherPipe(&streams); err != nil {
		return err
	} else if readsStdin {
		noteKeyboard(streams)
		defer c.dropStdin()
		if err := c.keepStdin(ctx, &streams); err != nil {
			return err
		}
	}
	for _, pair := range [][2]*side{{&before, &after}, {&after, &before}} {
		s, other := pair[0], pair[1]
		if s.options, err = c.options(s.net, c.filesOf(s.net, other.net), streams); err != nil {
			return err
		}
		if s.results, err = cli.NewSpool(); err != nil {
			return err
		}
		defer s.results.Close()
		s.options.Results = picked.Filter(s.results)
	}
	if err := c.runBoth(ctx, &before, &after, streams); err != nil {
		return blameRun(err)
	}
	return c.conclude(ctx, &before, &after, picked, streams)
}

// compile gives each side its program, with only the rules that are asked for.
func (c *diffCmd) compile(before, after *side, streams cli.Streams) (program.Picked, error) {
	both, err := program.Settings("--set", c.Set)
	newOnly, errNew := program.Settings("--set-new", c.SetNew)
	if err := cmp.Or(err, errNew); err != nil {
		return nil, err
	}
	group := program.NewGroup(both)
	oldProgram, err := group.Open(c.Old, nil)
	if err != nil {
		return nil, err
	}
	newProgram, err := group.Open(c.New, newOnly)
	if err := cmp.Or(err, group.Check()); err != nil {
		return nil, err
	}
	c.warn(oldProgram, newProgram, streams)
	picked, err := program.Pick(c.Rule, oldProgram.Network, newProgram.Network)
	if err != nil {
		return nil, err
	}
	if before.net, err = picked.Narrow(oldProgram.Network); err != nil {
		return nil, err
	}
	after.net, err = picked.Narrow(newProgram.Network)
	return picked, err
}

func (c *diffCmd) warn(oldProgram, newProgram *compiler.Program, streams cli.Streams) {
	warnings := newProgram.Warnings
	if c.Old != c.New {
		warnings = slices.Concat(oldProgram.Warnings, warnings)
	} else if len(c.Set) > 0 && len(c.SetNew) == 0 {
		fmt.Fprintln(streams.Err, "cep: --set changes both programs alike; --set-new changes the new one alone")
	}
	_ = diag.Render(streams.Err, warnings) // there is nowhere to report a failure
}

// filesOf returns the arguments for one program. It is spared those of a channel that only the other reads.
func (c *diffCmd) filesOf(net, other *network.Network) []string {
	own, others := program.Inbound(net), program.Inbound(other)
	files := slices.DeleteFunc(slices.Clone(c.Files), func(arg string) bool {
		prefix, _ := splitArg(arg)
		channel := strings.TrimSuffix(prefix, "=")
		return !slices.Contains(own, channel) && slices.Contains(others, channel)
	})
	if len(files) == 0 {
		return c.Files // which are then refused, with the names of its channels
	}
	return files
}

// runBoth runs the new program as `cep run` would. Of the old one's reports it shows those that add something.
func (c *diffCmd) runBoth(ctx context.Context, before, after *side, streams cli.Streams) error {
	closeRejected, err := c.keepRejected(&after.options, streams, c.Old, c.New)
	if err != nil {
		return err
	}
	if after.options.Rejected != nil {
		before.options.Rejected = io.Discard // so that it cuts its reports short in the same way
	}
	seed, reported := maphash.MakeSeed(), map[uint64]bool{}
	place := func(report []byte) uint64 {
		place, _, _ := bytes.Cut(report, []byte(": "))
		return maphash.Bytes(seed, place)
	}
	after.options.Reports = cli.FilterLines(streams.Err, func(report []byte) bool {
		if len(reported) < maxCompared {
			reported[place(report)] = true
		}
		return true
	})
	before.options.Reports = cli.FilterLines(io.Discard, func(report []byte) bool {
		if len(reported) < maxCompared && !reported[place(report)] {
			fmt.Fprintf(streams.Err, "%s (only in the old program)\n", bytes.TrimSpace(report))
		}
		return false
	})
	if err := cmp.Or(after.run(ctx), closeRejected()); err != nil {
		return err
	}
	if err := before.run(ctx); err != nil {
		return fmt.Errorf("the old program: %w", err)
	}
	return nil
}

func (s *side) run(ctx context.Context) error {
	summary, err := replay.Run(ctx, s.net, s.options)
	if err == nil {
		s.lines, s.findings = summary.Lines(), summary.Findings()
	}
	return err
}

func (c *diffCmd) conclude(ctx context.Context, before, after *side, picked program.Picked, streams cli.Streams) error {
	comparison, err := diff.Compare(ctx, before.results, after.results)
	if err != nil {
		return err
	}
	defer comparison.Close()
	if c.JSON {
		err = comparison.WriteJSON(streams.Out)
	} else {
		err = comparison.WriteText(streams.Out, picked.Names(after.net, before.net))
	}
	if err != nil {
		return blameRun(err)
	}
	fmt.Fprint(streams.Err, summaries(before.lines, after.lines))
	if comparison.Differs() || before.findings || after.findings {
		return cli.ErrFindings
	}
	return nil
}

// summaries says once what both runs have to say, and else which of them says it.
func summaries(oldLines, newLines []string) string {
	var text strings.Builder
	for _, line := range oldLines {
		if !slices.Contains(newLines, line) {
			line = "old: " + line
		}
		fmt.Fprintln(&text, "cep:", line)
	}
	for _, line := range newLines {
		if !slices.Contains(oldLines, line) {
			fmt.Fprintln(&text, "cep: new:", line)
		}
	}
	return text.String()
}
