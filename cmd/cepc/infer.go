package main

import (
	"io"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/infer"
	"cep/lang/diag"
	"cep/lang/format"
)

type inferCmd struct {
	File string `arg:"" help:"A sample in JSON Lines, JSON or CSV, or - for standard input."`
}

func (inferCmd) Example() string { return "cepc infer logins.csv > logins.cep" }

func (c inferCmd) Run(streams cli.Streams) error {
	name, sample, err := openInput(c.File, streams.In)
	if err != nil {
		return err
	}
	defer sample.Close()
	declarations, err := infer.Declarations(name, sample)
	if err != nil {
		return err
	}
	text, err := format.Source(diag.NewFile("<inferred>", declarations))
	if err != nil {
		return err
	}
	_, err = io.WriteString(streams.Out, text)
	return err
}
