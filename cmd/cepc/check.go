package main

import (
	"fmt"
	"io"
	"strings"

	"cep/cmd/internal/cli"
)

type checkCmd struct {
	Paths []string `arg:"" name:"path" help:"The .cep files, or folders of them, that make up the program."`
	State bool     `help:"Print what each rule keeps for a key, and for how long."`
}

func (checkCmd) Example() string { return "cepc check --state fraud.cep" }

func (c checkCmd) Run(streams cli.Streams) error {
	program, err := build(c.Paths, streams)
	if err != nil || !c.State {
		return err
	}
	var bounds strings.Builder
	for i, rule := range program.Network.Rules {
		fmt.Fprintf(&bounds, "%s keeps %s\n", rule.Name, program.Network.Plans[i].Bound)
	}
	_, err = io.WriteString(streams.Out, bounds.String())
	return err
}
