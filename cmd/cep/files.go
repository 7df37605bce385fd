package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/term"

	"cep/cmd/internal/cli"
	"cep/compiler"
	"cep/lang/diag"
	"cep/runtime/replay"
)

// fileFlags are shared by the commands that read a program's input from files.
type fileFlags struct {
	Program string       `arg:"" help:"A .cep file, a folder of them, or a .cepx file."`
	Files   []string     `arg:"" optional:"" name:"file" sep:"none" help:"JSON Lines, JSON or CSV, perhaps gzip or zstd. CHANNEL=FILE names a file's channel. None, or -, is standard input."`
	Sort    bool         `help:"Sort all input whole, so that nothing is late."`
	Until   replay.Until `placeholder:"TIME|DURATION|done" help:"After the input, run the clock on: to a time, for a duration, or until nothing waits."`
}

// open compiles the program, and returns it with the options that read the files.
func (f *fileFlags) open(streams cli.Streams) (*compiler.Program, replay.Options, error) {
	options := replay.Options{Sort: f.Sort, Until: f.Until, Memory: fitMemory(defaultMemory), Results: streams.Out, Reports: streams.Err}
	program, err := openProgram(f.Program, streams)
	if err != nil {
		return nil, options, err
	}
	options.Inputs, err = replay.Inputs(program.Network, f.Files, streams.In)
	if isTerminal(streams.Err) {
		options.Progress = streams.Err
	}
	if err == nil && len(f.Files) == 0 && isTerminal(streams.In) {
		fmt.Fprintln(streams.Err, "cep: no file is named, so rows are read from the keyboard; Ctrl-D ends them")
	}
	// A closed standard output should be an error like any other, so that temporary files are removed.
	signal.Ignore(syscall.SIGPIPE)
	return program, options, blameUsage(err)
}

// paths returns all that the arguments may name: a file's path can hold an equals sign too.
func (f *fileFlags) paths() []string {
	paths := []string{f.Program}
	for _, arg := range f.Files {
		_, afterChannel, _ := strings.Cut(arg, "=")
		paths = append(paths, arg, afterChannel)
	}
	return paths
}

// openProgram compiles or loads a program, and prints its warnings.
func openProgram(path string, streams cli.Streams) (*compiler.Program, error) {
	program, err := compiler.Open(path, compiler.Options{})
	if err == nil {
		_ = diag.Render(streams.Err, program.Warnings) // there is nowhere to report a failure
	}
	return program, err
}

// conclude prints the summary of a run on files, and turns it into the command's outcome.
func conclude(summary *replay.Summary, err error, streams cli.Streams) error {
	if errors.Is(err, syscall.EPIPE) {
		os.Exit(3) // a failure of the output, but one that `| head` causes on purpose, so nothing is said
	}
	if err != nil {
		return blameUsage(err)
	}
	for _, line := range summary.Lines() {
		fmt.Fprintln(streams.Err, "cep:", line)
	}
	if summary.Findings() {
		return cli.ErrFindings
	}
	return nil
}

func blameUsage(err error) error {
	if _, ok := errors.AsType[replay.UsageError](err); ok {
		return cli.Usagef("%w", err)
	}
	return err
}

func isTerminal(stream any) bool {
	file, ok := stream.(interface{ Fd() uintptr })
	return ok && term.IsTerminal(int(file.Fd()))
}
