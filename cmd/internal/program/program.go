// Package program opens a program as a command line asks: with the constants that --set replaces,
// and with only the rules that --rule picks.
package program

import (
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"cep/cmd/internal/cli"
	"cep/compiler"
	"cep/compiler/network"
	"cep/lang/diag"
)

// Flags are shared by the commands that compile a program.
type Flags struct {
	Set []string `sep:"none" placeholder:"NAME=VALUE" help:"Replace a const with a literal of its type. May be repeated."`
}

// Settings reads the values of a flag such as --set. Of two for one name, the later counts.
func Settings(flag string, assignments []string) (compiler.Settings, error) {
	settings := compiler.Settings{}
	for _, assignment := range assignments {
		name, text, found := strings.Cut(assignment, "=")
		if name = strings.TrimSpace(name); found && name != "" {
			settings[name] = text
		} else if assignment != "" { // as a variable that is set to nothing gives
			return nil, cli.Usagef("%s %.80q is not NAME=VALUE, such as limit=500", flag, assignment)
		}
	}
	return settings, nil
}

// Open compiles the paths as one program, or loads a compiled one, and shows the warnings.
func (f Flags) Open(warnings io.Writer, paths ...string) (*compiler.Program, error) {
	return f.Compile(warnings, func(o compiler.Options) (*compiler.Program, error) { return open(paths, o) })
}

// Compile is like Open, for a program that is made in another way.
func (f Flags) Compile(warnings io.Writer, compile func(compiler.Options) (*compiler.Program, error)) (*compiler.Program, error) {
	settings, err := Settings("--set", f.Set)
	if err != nil {
		return nil, err
	}
	p, err := compile(compiler.Options{Set: &settings})
	if err != nil {
		return nil, blameSetting(err)
	}
	_ = diag.Render(warnings, p.Warnings) // there is nowhere to report a failure
	return p, nil
}

func open(paths []string, o compiler.Options) (*compiler.Program, error) {
	if len(paths) == 1 {
		return compiler.Open(paths[0], o)
	}
	for i, path := range paths {
		paths[i] = filepath.ToSlash(path)
	}
	return Load(compiler.Compile(compiler.OS, paths, o))
}

// Load takes what [compiler.Compile] returns, and loads it.
func Load(cepx []byte, warnings diag.List, err error) (*compiler.Program, error) {
	if err != nil {
		return nil, err
	}
	net, err := compiler.Load(cepx)
	return &compiler.Program{Cepx: cepx, Network: net, Warnings: warnings}, err
}

// Inbound returns the names of the channels that a program reads from outside.
func Inbound(net *network.Network) (names []string) {
	for _, channel := range net.Channels {
		if channel.From != "" {
			names = append(names, channel.Name)
		}
	}
	return names
}

func blameSetting(err error) error {
	if _, ok := errors.AsType[*compiler.SettingError](err); ok {
		return cli.Usagef("--set %w", err)
	}
	return err
}

// A Group opens programs that share settings. Each takes those that name a constant of its own.
type Group struct {
	settings compiler.Settings
	taken    map[string]bool
	unknown  map[string]*compiler.SettingError
}

// NewGroup returns a group with no program yet.
func NewGroup(settings compiler.Settings) *Group {
	return &Group{settings: settings, taken: map[string]bool{}, unknown: map[string]*compiler.SettingError{}}
}

// Open opens one program. Its own settings, those of --set-new, count for more than the group's, and it must take them all.
func (g *Group) Open(path string, own compiler.Settings) (*compiler.Program, error) {
	settings := compiler.Settings{}
	maps.Copy(settings, g.settings)
	maps.Copy(settings, own)
	for {
		p, err := compiler.Open(path, compiler.Options{Set: &settings})
		refusal, refused := errors.AsType[*compiler.SettingError](err)
		if !refused {
			for name := range settings {
				g.taken[name] = true // or may be, once the program's mistakes are mended
			}
			return p, err
		}
		if _, isOwn := own[refusal.Name]; isOwn {
			return nil, cli.Usagef("--set-new %w", err)
		}
		if !refusal.Unknown {
			return nil, blameSetting(err)
		}
		if g.unknown[refusal.Name] == nil || strings.Contains(refusal.Cause, "did you mean") {
			g.unknown[refusal.Name] = refusal
		}
		delete(settings, refusal.Name)
	}
}

// Check refuses a setting that none of the programs has taken.
func (g *Group) Check() error {
	for _, name := range slices.Sorted(maps.Keys(g.unknown)) {
		if !g.taken[name] {
			return blameSetting(g.unknown[name])
		}
	}
	return nil
}
