package main

import (
	"context"
	"os"
	"runtime/pprof"
	"time"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/program"
	"cep/compiler"
)

type runCmd struct {
	Program string  `arg:"" optional:"" help:"A .cep file, a folder of them, FOLDER/... with all beneath it, or a .cepx file. With -e there is none."`
	Eval    *string `short:"e" placeholder:"TEXT" help:"The program, or only a rule's body. If it declares no event, the files' rows are inferred as Row."`
	program.Flags
	ruleFlag
	fileFlags
	liveFlags
	machineFlags
	Data    string `placeholder:"DIR" help:"The folder for sessions and waiting events on disk, which is only a cache (default: the system's temporary one)."`
	Profile string `hidden:"" help:"Write a profile of the processor's time in a run on files."`
	stateFlags
	nodeFlags
}

// profileFile is what --profile writes. It starts with the header that Go's profiler gives gzip, and no common tool does.
var profileFile = cli.Output{
	Flag: "--profile", Kind: "a profile", Extensions: []string{".prof", ".pprof", ".pgo"},
	Start: "\x1f\x8b\x08\x00\x00\x00\x00\x00\x04\xff",
}

func (runCmd) Example() string {
	return `cep run logins.cep logins.jsonl
cep run shop.cep orders=orders.csv payments=payments.jsonl.gz --until done
cep run rules/... auth.log --rule 'ssh_*' --set limit=3
cep run -e 'on r: Row(status == 500) emit E { path: r.path }' requests.jsonl
cep run logins.cep tuesday.jsonl --restore logins.state --save logins.state
tail -f logins.jsonl | cep run logins.cep
cep run logins.cep --pulsar pulsar://localhost:6650`
}

func (c *runCmd) Run(ctx context.Context, streams cli.Streams) error {
	switch {
	case c.Eval == nil && c.Program == "":
		return cli.Usagef("expected a program, or -e and its text")
	case c.Eval != nil && c.Program != "":
		c.Program, c.Files = "", append([]string{c.Program}, c.Files...)
	}
	if err := c.fitMachine(); err != nil {
		return err
	}
	if onPulsar, err := c.onPulsar(); err != nil {
		return err
	} else if onPulsar {
		paceCollector(int64(c.Memory), nodeGrowth)
		return c.runNode(ctx, streams)
	}
	preferHugePages(int64(c.Memory))
	return c.runFiles(ctx, streams)
}

func (c *runCmd) runFiles(ctx context.Context, streams cli.Streams) error {
	if err := c.checkStateFlags(); err != nil {
		return err
	}
	defer c.dropStdin()
	paceCollector(int64(c.Memory), fileGrowth)
	compiled, err := c.compile(ctx, &streams)
	if err != nil {
		return err
	}
	picked, err := program.Pick(c.Rule, compiled.Network)
	if err != nil {
		return err
	}
	net := compiled.Network
	if c.Restore == "" && c.Save == "" { // a state file is of all rules, so with one --rule only picks results
		if net, err = picked.Narrow(net); err != nil {
			return err
		}
	}
	if err := c.checkSave(streams); err != nil {
		return err
	}
	if c.Profile != "" {
		stop, err := c.startProfile(streams)
		if err != nil {
			return err
		}
		defer stop()
	}
	o, err := c.options(net, c.Files, streams)
	if err != nil {
		return err
	}
	o.Idle, o.Stalls = c.Idle.length(), !c.Idle.isGiven
	o.Lateness, o.MaxAhead = (*time.Duration)(c.Lateness), time.Duration(c.MaxAhead)
	o.Threads, o.Memory, o.Folder = c.Threads, int64(c.Memory), c.Data
	o.Results = picked.Filter(o.Results)
	return c.runWithState(ctx, streams, net, o)
}

func (c *runCmd) startProfile(streams cli.Streams) (stop func(), err error) {
	if err := profileFile.Check(c.Profile, streams, c.paths(c.Program)...); err != nil {
		return nil, err
	}
	file, err := os.Create(c.Profile)
	if err != nil {
		return nil, err
	}
	return func() {
		pprof.StopCPUProfile()
		file.Close()
	}, pprof.StartCPUProfile(file)
}

func (c *runCmd) compile(ctx context.Context, streams *cli.Streams) (*compiler.Program, error) {
	if c.Eval != nil {
		return c.compileQuery(ctx, streams)
	}
	return c.Open(streams.Err, c.Program)
}
