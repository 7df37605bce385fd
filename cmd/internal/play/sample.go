package play

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"cep/cmd/internal/cli"
	"cep/compiler/network"
	"cep/lang/parser"
	"cep/runtime/replay"
)

// A File is one of the sample's.
type File struct {
	Channel string // may be empty if the program reads only one
	Path    string
}

// check refuses what cannot be read again at each edit.
func (f File) check() error {
	info, err := os.Stat(f.Path)
	switch {
	case f.Channel != "" && !parser.IsName(f.Channel):
		return cli.Usagef("%.80s=%s: there is no such file, and %.80q cannot be a channel's name", f.Channel, f.Path, f.Channel)
	case f.Path == "-" || err == nil && !info.Mode().IsRegular():
		return cli.Usagef("the workbench reads its sample again at each edit, so that must be a file; "+
			"save what %s gives, as with `head -n 100000 > sample.jsonl`", f.Path)
	case err != nil:
		return fmt.Errorf("%s: %w", f.Path, errors.Unwrap(err))
	}
	return nil
}

// A stamp changes when any of some files does.
type stamp string

func stampOf(files ...File) stamp {
	var text strings.Builder
	for _, f := range files {
		if info, err := os.Stat(f.Path); err == nil { // whoever reads the file will tell of an error
			fmt.Fprintln(&text, f.Path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp(text.String())
}

var errNoSample = errors.New("there is no sample to run it on; name one after the program, as in `cep play rules.cep events.jsonl`")

// runOptions returns those for running a program on a document's sample.
func (w *Workbench) runOptions(d *document, net *network.Network) (o replay.Options, err error) {
	if d.sample == nil {
		return o, errNoSample
	}
	args := make([]string, len(d.sample))
	for i, f := range d.sample {
		args[i] = f.Path
		if f.Channel != "" {
			args[i] = f.Channel + "=" + f.Path
		}
	}
	o = w.options.Run
	o.Inputs, err = replay.Inputs(net, args, nil)
	return o, err
}
