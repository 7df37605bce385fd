package main

import (
	"cep/cmd/internal/cli"
	"cep/cmd/internal/lsp"
)

type lspCmd struct {
	Stdio bool `hidden:"" help:"Some editors always pass this. There is no other way to serve."`
}

func (lspCmd) Example() string {
	return `:lua vim.lsp.start({ name = "cepc", cmd = { "cepc", "lsp" } })    (in Neovim)`
}

func (lspCmd) Run(streams cli.Streams) error {
	return lsp.Serve(streams.In, streams.Out, cli.Version())
}
