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
	if c.Code == "" {
		_, err := io.WriteString(streams.Out, listOfCodes())
		return err
	}
	code := diag.Lookup(c.Code)
	if code == nil {
		return cli.Usagef("there is no code %q; `cepc explain` lists them all", c.Code)
	}
	_, err := io.WriteString(streams.Out, explanation(code))
	return err
}

func listOfCodes() string {
	var text strings.Builder
	for _, code := range diag.Codes() {
		fmt.Fprintf(&text, "%s  %s\n", code.ID, code.Title)
	}
	return text.String()
}

func explanation(code *diag.Code) string {
	text := fmt.Sprintf("%s: %s\n\n%s\n\nFor example:\n\n%s", code.ID, code.Title, code.Explanation, indent(code.Example))
	if messages := messagesFor(code); messages != "" {
		text += "\ngets:\n\n" + indent(messages+"\n")
	}
	return text
}

// messagesFor compiles a code's example, so that what is shown is what the compiler says today.
func messagesFor(code *diag.Code) string {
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
