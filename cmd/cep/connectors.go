package main

import (
	"cep/cmd/internal/cli"
	"cep/runtime/serve"
)

// connectorFlags are what sources and destinations need beside their addresses.
type connectorFlags struct {
	From string `group:"Connectors" placeholder:"earliest|now|TIME" help:"Where a source starts that is new (default earliest)."`
}

func (f *connectorFlags) connectors(streams cli.Streams) (serve.Connectors, error) {
	return serve.Connectors{From: f.From, Stdout: streams.Out}, nil
}
