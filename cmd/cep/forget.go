package main

import (
	"context"
	"fmt"
	"io"

	"github.com/dustin/go-humanize/english"

	"cep/cmd/internal/cli"
	"cep/internal/phrase"
	"cep/runtime/node"
	"cep/runtime/state"
)

type forgetCmd struct {
	applicationArg
	Key     []string `required:"" env:"-" sep:"none" placeholder:"KEY" help:"The key, as results print it. May be repeated."`
	Restore string   `env:"-" placeholder:"FILE" help:"Erase it from a state file, and not a server or a cluster."`
	targetFlags
}

func (forgetCmd) Example() string {
	return `cep forget --key ann --server 127.0.0.1:7070
cep forget --key ann --name logins --pulsar pulsar://localhost:6650
cep forget --key ann --restore logins.state`
}

func (c *forgetCmd) Run(ctx context.Context, streams cli.Streams) error {
	if inFile, err := c.choosesFile(c.Restore, c.Program); err != nil {
		return err
	} else if inFile {
		return forgetInFile(ctx, streams, c.Restore, c.Key...)
	}
	program, err := c.programName(streams)
	if err != nil {
		return err
	}
	if server, err := c.server(streams); err != nil {
		return err
	} else if server != nil {
		return server.Forget(ctx, c.Key)
	}
	return blameFlags(node.Forget(ctx, program, c.target(), c.Key, streams.Err))
}

// forgetInFile replaces a state file with one that has nothing of some keys. It does so even if they seem to hold
// nothing, since a session that has just expired still has its bytes.
func forgetInFile(ctx context.Context, streams cli.Streams, path string, keys ...string) error {
	file, err := openStateFile(path)
	if err != nil {
		return err
	}
	defer file.Close()
	from := struct {
		io.Reader
		io.Seeker
	}{cli.Interruptible(ctx, file), file}
	var erased state.Erased
	err = cli.Replace(path, func(to io.Writer) (err error) {
		if erased, err = state.Forget(to, from, keys...); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case erased == state.Erased{}:
		fmt.Fprintf(streams.Err, "cep: %s holds nothing for %s\n", path, english.PluralWord(len(keys), "that key", "those keys"))
	default:
		fmt.Fprintf(streams.Err, "cep: erased %s of the state and %s from %s\n",
			phrase.Count(erased.Parts, "part"), phrase.Count(erased.Events, "event"), path)
	}
	return nil
}
