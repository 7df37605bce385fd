package main

import (
	"path/filepath"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/program"
)

type compileCmd struct {
	Paths  []string `arg:"" name:"path" help:"The .cep files, or folders of them, that make up the program. FOLDER/... is one with all beneath it."`
	Output string   `short:"o" placeholder:"FILE" help:"Where to write it, or - for standard output (default: the program's name and .cepx)."`
	program.Flags
}

var compiledFile = cli.Output{Flag: "--output", Kind: "a compiled program", Extensions: []string{".cepx"}, Start: "CEPX"}

func (compileCmd) Example() string { return "cepc compile rules/ -o rules.cepx" }

func (c compileCmd) Run(streams cli.Streams) error {
	if program.IsSource(c.Output) {
		return cli.Usagef("%s is the name of a source file; write the compiled program to a .cepx", c.Output)
	}
	p, err := c.Open(streams.Err, c.Paths...)
	switch {
	case err != nil:
		return err
	case c.Output == "-":
		_, err = streams.Out.Write(p.Cepx)
		return err
	case c.Output == "":
		c.Output = filepath.Base(p.Network.Name) + ".cepx"
	}
	if err := compiledFile.Check(c.Output, streams); err != nil {
		return err
	}
	return cli.Rewrite(c.Output, p.Cepx)
}
