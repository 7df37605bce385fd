package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
	"time"

	"cep/cmd/internal/cli"
	"cep/runtime/replay"
)

// maxThreads is far above any machine's cores, and keeps a slip of the finger from taking all its memory.
const maxThreads = 1024

type runCmd struct {
	fileFlags
	Idle     idle     `default:"1s" placeholder:"DURATION|never" help:"The silence after which the clock of live input runs on by itself (default 1s)."`
	MaxAhead duration `default:"1h" placeholder:"DURATION" help:"Refuse a live event whose time is further ahead of the real time (default 1h)."`
	Threads  int      `placeholder:"N" help:"How many cores to use (default all). Results do not depend on it."`
	Memory   size     `default:"1GiB" placeholder:"SIZE" help:"Memory for sessions and for sorting, beyond which they go to disk (default 1GiB)."`
	Data     string   `placeholder:"DIR" help:"The folder for sessions on disk, which is only a cache (default: the system's temporary one)."`
	Profile  string   `hidden:"" help:"Write a profile of the processor's time in a run on files."`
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
tail -f logins.jsonl | cep run logins.cep
cep run logins.cep --pulsar pulsar://localhost:6650`
}

func (c *runCmd) Run(ctx context.Context, streams cli.Streams) error {
	if c.Threads < 0 || c.Threads > maxThreads {
		return cli.Usagef("--threads must be between 1 and %d", maxThreads)
	}
	if c.Threads > 0 && c.Threads < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(c.Threads)
	}
	c.Memory = size(fitMemory(int64(c.Memory)))
	if onPulsar, err := c.onPulsar(); err != nil {
		return err
	} else if onPulsar {
		paceCollector(int64(c.Memory), nodeGrowth)
		return c.runNode(ctx, streams)
	}
	preferHugePages(int64(c.Memory))
	paceCollector(int64(c.Memory), fileGrowth)
	return c.runFiles(ctx, streams)
}

func (c *runCmd) runFiles(ctx context.Context, streams cli.Streams) error {
	program, options, err := c.open(streams)
	if err != nil {
		return err
	}
	options.Idle, options.MaxAhead = time.Duration(c.Idle), time.Duration(c.MaxAhead)
	options.Threads, options.Memory, options.Folder = c.Threads, int64(c.Memory), c.Data
	if c.Profile != "" {
		if err := profileFile.Check(c.Profile, streams, c.paths()...); err != nil {
			return err
		}
		file, err := os.Create(c.Profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	summary, err := replay.Run(ctx, program.Network, options)
	return conclude(summary, err, streams)
}
