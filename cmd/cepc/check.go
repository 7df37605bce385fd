package main

import (
	"fmt"
	"io"
	"strings"

	"cep/cmd/internal/cli"
	"cep/cmd/internal/program"
)

type checkCmd struct {
	Paths []string `arg:"" name:"path" help:"The .cep files, or folders of them, that make up the program. FOLDER/... is one with all beneath it."`
	State bool     `help:"Print what each rule keeps for a key, and for how long."`
	program.Flags
}

func (checkCmd) Example() string { return "cepc check --state fraud.cep" }

func (c checkCmd) Run(streams cli.Streams) error {
	p, err := c.Open(streams.Err, c.Paths...)
	if err != nil || !c.State {
		return err
	}
	var bounds strings.Builder
	for i, rule := range p.Network.Rules {
		fmt.Fprintf(&bounds, "%s keeps %s\n", rule.Name, p.Network.Plans[i].Bound)
	}
	_, err = io.WriteString(streams.Out, bounds.String())
	return err
}
