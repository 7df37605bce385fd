package main

import (
	"io"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/graph"
)

type graphCmd struct {
	Paths  []string `arg:"" name:"path" help:"The program: .cep files, folders of them, or one .cepx."`
	Format string   `enum:"dot,mermaid" default:"dot" help:"dot or mermaid."`
}

func (graphCmd) Example() string { return "cepc graph fraud.cep | dot -Tsvg > fraud.svg" }

func (c graphCmd) Run(streams cli.Streams) error {
	program, err := build(c.Paths, streams)
	if err != nil {
		return err
	}
	draw := graph.DOT
	if c.Format == "mermaid" {
		draw = graph.Mermaid
	}
	_, err = io.WriteString(streams.Out, draw(program.Network))
	return err
}
