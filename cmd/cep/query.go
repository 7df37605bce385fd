package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/infer"
	"cep/cmd/internal/program"
	"cep/compiler"
	"cep/internal/codec"
)

// maxPipeSample bounds what is read of a pipe to infer Row, since the run waits for that and holds it in memory.
const maxPipeSample = 4 << 20

// compileQuery compiles the text of -e. What it must read of standard input for that, the streams give again.
func (c *runCmd) compileQuery(ctx context.Context, streams *cli.Streams) (*compiler.Program, error) {
	if strings.TrimSpace(*c.Eval) == "" {
		return nil, cli.Usagef("-e needs a program, or a rule's body such as 'on r: Row emit Seen {}'")
	}
	for _, arg := range c.Files {
		if hasProgramName(arg) {
			return nil, cli.Usagef("%s is a program, and so is the text of -e; give one of them, or `import` the file in the text", arg)
		}
	}
	return c.Compile(streams.Err, func(o compiler.Options) (*compiler.Program, error) {
		return program.Query(*c.Eval, func() (string, error) { return c.declareRow(ctx, streams) }, o)
	})
}

// declareRow infers the type Row from all rows of the files, and from the first rows of a pipe.
func (c *runCmd) declareRow(ctx context.Context, streams *cli.Streams) (string, error) {
	readsStdin, err := c.gatherPipe(streams)
	if err != nil {
		return "", err
	}
	paths, err := dataFiles(c.Files)
	if err != nil {
		return "", err
	}
	var samples []infer.Input
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return "", fmt.Errorf("%s: %w", path, errors.Unwrap(err))
		}
		defer file.Close()
		samples = append(samples, infer.Input{Name: path, Reader: cli.Interruptible(ctx, file)})
	}
	if readsStdin {
		if len(c.Files) == 0 {
			noteKeyboard(*streams)
		}
		sample, err := c.sampleStdin(ctx, streams)
		if err != nil {
			return "", err
		}
		samples = append(samples, sample)
	}
	declarations, err := infer.Rows(samples)
	if strings.Contains(declarations, infer.SameTime) {
		fmt.Fprintln(streams.Err, "cep: no field of all rows looks like a time, so they all have the same one, in 1970; `cepc infer` writes declarations to mend")
	}
	return declarations, err
}

// dataFiles returns the files that the arguments name, also by their folder. It leaves out standard input.
func dataFiles(args []string) (paths []string, err error) {
	for _, arg := range args {
		_, path := splitArg(arg)
		if path == "-" {
			continue
		}
		inside, _, err := codec.DataFiles(path)
		if err != nil {
			return nil, err
		}
		paths = append(paths, inside...)
	}
	return paths, nil
}

func (c *runCmd) sampleStdin(ctx context.Context, streams *cli.Streams) (infer.Input, error) {
	if c.Sort { // the run would wait for the end anyway
		if err := c.keepStdin(ctx, streams); err != nil {
			return infer.Input{}, err
		}
	}
	if isRegular(streams.In) {
		file := streams.In.(*os.File)
		start, err := file.Seek(0, io.SeekCurrent)
		return infer.Input{Name: "stdin", Reader: cli.Interruptible(ctx, io.NewSectionReader(file, start, math.MaxInt64-start))}, err
	}
	pipe := readAhead(streams.In)
	streams.In = pipe
	head, err := pipe.peek(ctx, maxPipeSample, c.Idle.length())
	return infer.Input{Name: "stdin", Reader: bytes.NewReader(head), Endless: true}, err
}
