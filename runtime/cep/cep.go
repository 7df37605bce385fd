// Package cep runs .cep programs inside a Go program.
//
// Compile a [Program], make an [Engine] of it, and push events in. An engine has no goroutine and never looks at
// the real time: only events and [Engine.Advance] move its clock, so the same calls always give the same results.
package cep

import (
	"io/fs"
	"sync"

	"cep/compiler"
	"cep/compiler/network"
	"cep/internal/codec"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/statefile"
	"cep/stdlib"
)

// A Program is compiled rules. It never changes, so any number of engines and goroutines may share it.
type Program struct {
	loaded   *engine.Program
	encoder  *codec.Encoder
	inbound  map[string]*codec.Schema
	names    []string          // of the inbound channels, as declared
	turns    map[string]uint16 // for the first of those with an `@order` and all after it, their places from 1
	lateness int64             // the largest that any declares

	outline func() statefile.Program // as its snapshots have it
}

// Compile compiles a program's text. The error lists its mistakes, each with its line and column.
func Compile(source string, functions ...Function) (*Program, error) {
	library, err := libraryWith(functions)
	if err != nil {
		return nil, err
	}
	compiled, err := compiler.CompileText("program.cep", source, compiler.Options{Library: library})
	if err != nil {
		return nil, err
	}
	return newProgram(compiled.Network, library)
}

// CompileFS compiles a file, a folder or FOLDER/..., with its imports and tables, from a file system such as an embed.FS.
func CompileFS(fsys fs.FS, path string, functions ...Function) (*Program, error) {
	library, err := libraryWith(functions)
	if err != nil {
		return nil, err
	}
	cepx, _, err := compiler.Compile(fsys, []string{path}, compiler.Options{Library: library})
	if err != nil {
		return nil, err
	}
	return load(cepx, library)
}

// Load opens the contents of a .cepx file, which `cepc compile` writes.
func Load(cepx []byte) (*Program, error) { return load(cepx, stdlib.Standard()) }

func load(cepx []byte, library *stdlib.Library) (*Program, error) {
	net, err := compiler.Load(cepx)
	if err != nil {
		return nil, err
	}
	return newProgram(net, library)
}

func newProgram(net *network.Network, library *stdlib.Library) (*Program, error) {
	loaded, err := engine.Load(net, library)
	if err != nil {
		return nil, err
	}
	p := &Program{loaded: loaded, encoder: codec.NewEncoder(net.Program), inbound: map[string]*codec.Schema{}, turns: map[string]uint16{}}
	p.outline = sync.OnceValue(func() statefile.Program { return statefile.ProgramOf(withoutRows(loaded.Net)) })
	for i, channel := range net.Channels {
		if channel.From == "" {
			continue
		}
		if p.inbound[channel.Name], err = codec.ForChannel(net.Program, i, library); err != nil {
			return nil, err
		}
		p.names, p.lateness = append(p.names, channel.Name), max(p.lateness, channel.Lateness)
		if len(p.turns) > 0 || net.IsOrdered(i) {
			p.turns[channel.Name] = uint16(len(p.turns) + 1)
		}
	}
	return p, nil
}
