package main

import (
	"io"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/graph"
	"cep/cmd/internal/program"
)

type graphCmd struct {
	Paths  []string `arg:"" name:"path" help:"The program: .cep files, folders of them, or one .cepx."`
	Format string   `enum:"dot,mermaid" default:"dot" help:"dot or mermaid."`
	program.Flags
}

func (graphCmd) Example() string { return "cepc graph fraud.cep | dot -Tsvg > fraud.svg" }

func (c graphCmd) Run(streams cli.Streams) error {
	p, err := c.Open(streams.Err, c.Paths...)
	if err != nil {
		return err
	}
	draw := graph.DOT
	if c.Format == "mermaid" {
		draw = graph.Mermaid
	}
	_, err = io.WriteString(streams.Out, draw(p.Network))
	return err
}
