package main

import (
	"path/filepath"
	"strings"

	"cep/cmd/internal/cli"
	"cep/compiler"
	"cep/lang/diag"
)

type compileCmd struct {
	Paths  []string `arg:"" name:"path" help:"The .cep files, or folders of them, that make up the program."`
	Output string   `short:"o" placeholder:"FILE" help:"Where to write it, or - for standard output (default: the program's name and .cepx)."`
}

var compiledFile = cli.Output{Flag: "--output", Kind: "a compiled program", Extensions: []string{".cepx"}, Start: "CEPX"}

func (compileCmd) Example() string { return "cepc compile rules/ -o rules.cepx" }

func (c compileCmd) Run(streams cli.Streams) error {
	if isSource(c.Output) {
		return cli.Usagef("%s is the name of a source file; write the compiled program to a .cepx", c.Output)
	}
	program, err := build(c.Paths, streams)
	switch {
	case err != nil:
		return err
	case c.Output == "-":
		_, err = streams.Out.Write(program.Cepx)
		return err
	case c.Output == "":
		c.Output = filepath.Base(program.Network.Name) + ".cepx"
	}
	if err := compiledFile.Check(c.Output, streams); err != nil {
		return err
	}
	return replaceFile(c.Output, program.Cepx)
}

func isSource(path string) bool { return strings.EqualFold(filepath.Ext(path), ".cep") }

// build compiles the paths as one program, or opens a compiled one, and shows the warnings.
func build(paths []string, streams cli.Streams) (*compiler.Program, error) {
	program, err := open(paths)
	if err != nil {
		return nil, err
	}
	return program, diag.Render(streams.Err, program.Warnings)
}

func open(paths []string) (*compiler.Program, error) {
	if len(paths) == 1 {
		return compiler.Open(paths[0], compiler.Options{})
	}
	for i, path := range paths {
		paths[i] = filepath.ToSlash(path)
	}
	cepx, warnings, err := compiler.Compile(compiler.OS, paths, compiler.Options{})
	if err != nil {
		return nil, err
	}
	net, err := compiler.Load(cepx)
	return &compiler.Program{Cepx: cepx, Network: net, Warnings: warnings}, err
}
