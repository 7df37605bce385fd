// Cepc compiles, checks, formats and draws .cep programs, and serves editors.
package main

import (
	"os"

	"cep/cmd/internal/cli"
)

type commands struct {
	Compile compileCmd `cmd:"" help:"Compile a program to a .cepx file."`
	Check   checkCmd   `cmd:"" help:"Report a program's mistakes. A clean check prints nothing."`
	List    listCmd    `cmd:"" help:"Print a program's rules, with their keys, bounds and meta."`
	Fmt     fmtCmd     `cmd:"" help:"Rewrite files in the standard layout."`
	Infer   inferCmd   `cmd:"" help:"Print event declarations that read a sample file."`
	Graph   graphCmd   `cmd:"" help:"Print a picture of a program's network, for Graphviz or Mermaid."`
	Explain explainCmd `cmd:"" help:"Explain the code of an error or a warning."`
	LSP     lspCmd     `cmd:"" name:"lsp" help:"Serve an editor on standard input and output."`
	cli.Common
}

func (commands) Example() string {
	return `cepc infer logins.csv > logins.cep
cepc check logins.cep
cepc compile logins.cep -o logins.cepx`
}

func main() {
	os.Exit(cli.Main("cepc", "The compiler for cep, a language for patterns in event streams.", &commands{}))
}
