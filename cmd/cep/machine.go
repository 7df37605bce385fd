package main

import (
	"log/slog"
	"runtime"

	"cep/cmd/internal/cli"
)

// maxThreads is far above any machine's cores, and keeps a slip of the finger from taking all its memory.
const maxThreads = 1024

// machineFlags say how much of the machine a program may take.
type machineFlags struct {
	Threads int  `placeholder:"N" help:"How many cores to use (default all). Results do not depend on it."`
	Memory  size `default:"1GiB" placeholder:"SIZE" help:"Memory for sessions and for sorting, beyond which they go to disk (default 1GiB)."`
}

func (f *machineFlags) fitMachine() error {
	if f.Threads < 0 || f.Threads > maxThreads {
		return cli.Usagef("--threads must be between 1 and %d", maxThreads)
	}
	if f.Threads > 0 && f.Threads < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(f.Threads)
	}
	f.Memory = size(fitMemory(int64(f.Memory)))
	return nil
}

type logFlag struct {
	LogFormat string `enum:"text,json" default:"text" placeholder:"text|json" help:"How a node or a server logs (default text)."`
}

func (f logFlag) logger(streams cli.Streams) *slog.Logger {
	if f.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(streams.Err, nil))
	}
	return slog.New(slog.NewTextHandler(streams.Err, nil))
}
