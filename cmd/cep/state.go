package main

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"cep/cmd/internal/cli"
	"cep/compiler/network"
	"cep/runtime/replay"
	"cep/runtime/state"
)

// stateFlags start a run from a state file, or end it with one.
type stateFlags struct {
	Restore string `group:"State" placeholder:"FILE" help:"Go on from a state file. A node does so only if its application is new."`
	Save    string `group:"State" env:"-" placeholder:"FILE" help:"Write a state file at the end of a run on files. Without --until, the last instant stays open."`
	editFlags
}

// savedFile is known by its first bytes alone, since anything may be called a state.
var savedFile = cli.Output{Flag: "--save", Kind: "a state file", Extensions: []string{".state"}, Start: state.Magic, ByStart: true}

func (f *stateFlags) checkStateFlags() error {
	switch {
	case f.Restore == "" && (f.NoReset || f.Yes || len(f.Reset) > 0):
		return cli.Usagef("--no-reset, --yes and --reset say what may be lost of a state file, so they need --restore FILE")
	case f.Save == "-":
		return cli.Usagef("--save needs the name of a file, since standard output is for results")
	}
	return nil
}

// checkSave refuses a --save that would destroy something else.
func (c *runCmd) checkSave(streams cli.Streams) error {
	switch {
	case c.Save == "":
		return nil
	case filepath.Base(c.Save) == filepath.Base(c.Rejected) && holds(filepath.Dir(c.Save), c.Rejected):
		return cli.Usagef("--save and --rejected name the same file")
	case isFile(streams.Out, c.Save):
		return cli.Usagef("--save %s would replace the results, which go there too; name another file", c.Save)
	case c.Save == c.Restore: // which is refused as damaged if it does not start as a state file does
		return c.checkOutside(savedFile, c.Save)
	}
	if err := savedFile.Check(c.Save, streams, c.paths(c.Program)...); err != nil {
		return err
	}
	return c.checkOutside(savedFile, c.Save)
}

// isFile reports whether a stream has been redirected to a file.
func isFile(stream io.Writer, path string) bool {
	file, ok := stream.(*os.File)
	if !ok {
		return false
	}
	a, errA := file.Stat()
	b, errB := os.Stat(path)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// runWithState does a run on files between its --restore and its --save.
func (c *runCmd) runWithState(ctx context.Context, streams cli.Streams, net *network.Network, o replay.Options) error {
	if c.Restore != "" {
		file, err := openStateFile(c.Restore)
		if err != nil {
			return err
		}
		defer file.Close()
		o.Restore, o.Edits = file, c.edits(ctx, streams)
	}
	return c.readWith(o, c.Program, streams, func(o replay.Options) (summary *replay.Summary, err error) {
		if c.Save == "" {
			return replay.Run(ctx, net, o)
		}
		err = cli.Replace(c.Save, func(file io.Writer) error { // which finds out that it cannot write before the run, and not after
			o.Save = file
			summary, err = replay.Run(ctx, net, o)
			return err
		})
		return summary, err
	})
}

func openStateFile(path string) (*os.File, error) {
	file, err := state.OpenFile(path)
	if _, blamed := errors.AsType[state.UsageError](err); blamed {
		return nil, cli.Usagef("%w", err)
	}
	return file, err
}
