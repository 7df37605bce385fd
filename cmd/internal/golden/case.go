package golden

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cep/cmd/internal/program"
	"cep/compiler"
	"cep/compiler/network"
	"cep/runtime/replay"
)

// defaultYear is that of an input's first row, if its times have none. The current one would put a golden file out of date.
const defaultYear = 2000

type testCase struct {
	input  string // a file or a folder; empty if there is only a golden file
	folder bool
	golden string

	// A file may be named like a case by chance. Each of these that is set is a condition of its being one.
	ifText, unlessText bool // the program reads text
	ifUpdate           bool // golden files are being written
}

func (c testCase) name() string { return cmp.Or(c.input, c.golden) }

// applies reports whether it is a case of the program, which is nil if that does not compile.
func (c testCase) applies(p *compiler.Program, update bool) bool {
	text := p != nil && readsText(p.Network) || p == nil && update
	return (text || !c.ifText) && (!text || !c.unlessText) && (update || !c.ifUpdate)
}

func readsText(net *network.Network) bool {
	return slices.ContainsFunc(net.Channels, func(c *network.Channel) bool { return c.Format != "" })
}

// run runs the case's input, and prints the results as a golden file holds them.
func (c testCase) run(ctx context.Context, net *network.Network, o replay.Options) (*replay.Summary, error) {
	args, err := c.arguments(net)
	if err != nil {
		return nil, err
	}
	if o.Inputs, err = replay.Inputs(net, args, nil); err != nil {
		return nil, err
	}
	o.OmitIDs, o.Year = true, cmp.Or(o.Year, defaultYear)
	return replay.Run(ctx, net, o)
}

// arguments returns the case's input as `cep run` would be given it.
func (c testCase) arguments(net *network.Network) ([]string, error) {
	if c.input == "" {
		return nil, errors.New("it has no input: a .jsonl, .json, .csv or .log file, or a folder, of the same name")
	}
	inbound := program.Inbound(net)
	if !c.folder {
		if len(inbound) != 1 {
			return nil, fmt.Errorf("a case of this program is a folder with a file for each of its channels: %s", strings.Join(inbound, ", "))
		}
		return []string{inbound[0] + "=" + c.input}, nil
	}
	entries, err := os.ReadDir(c.input)
	isInput := func(name string) bool {
		return inputName.MatchString(name) || readsText(net) && logName.MatchString(name)
	}
	var args []string
	for _, entry := range entries {
		channel, _, _ := strings.Cut(entry.Name(), ".")
		if slices.Contains(inbound, channel) {
			args = append(args, channel+"="+filepath.Join(c.input, entry.Name()))
		} else if isInput(entry.Name()) && channel != "" {
			return nil, fmt.Errorf("%s is named after no channel; the program reads %s", entry.Name(), strings.Join(inbound, ", "))
		}
	}
	if err == nil && len(args) == 0 {
		err = fmt.Errorf("it has no file named after a channel: %s", strings.Join(inbound, ", "))
	}
	return args, err
}
