package main

import (
	"fmt"
	"io"
	"strings"

	"cep/cmd/internal/cli"
	"cep/compiler"
	"cep/lang/diag"
)

type explainCmd struct {
	Code string `arg:"" optional:"" help:"The code, such as E0203. Without one, all codes are listed."`
}

func (explainCmd) Example() string { return "cepc explain E0203" }

func (c explainCmd) Run(streams cli.Streams) error {
	var text strings.Builder
	switch code := diag.Lookup(c.Code); {
	case c.Code == "":
		for _, code := range diag.Codes() {
			fmt.Fprintf(&text, "%s  %s\n", code.ID, code.Title)
		}
	case code == nil:
		return cli.Usagef("there is no code %q; `cepc explain` lists them all", c.Code)
	default:
		fmt.Fprintf(&text, "%s: %s\n\n%s\n\nFor example:\n\n%s", code.ID, code.Title, code.Explanation, indent(code.Example))
		if said := complaint(code); said != "" {
			fmt.Fprintf(&text, "\ngets:\n\n%s", indent(said+"\n"))
		}
	}
	_, err := io.WriteString(streams.Out, text.String())
	return err
}

// complaint compiles a code's example, so that what is shown is what the compiler says today.
func complaint(code *diag.Code) string {
	program, err := compiler.CompileText("example.cep", code.Example, compiler.Options{})
	if err != nil {
		return err.Error()
	}
	return program.Warnings.Error()
}

func indent(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if line != "\n" {
			b.WriteString("    ")
		}
		b.WriteString(line)
	}
	return b.String()
}
