package compiler_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cep/compiler"
	"cep/lang/diag"
)

// diagnose returns all that the compiler says of a program, which must also load if it has no errors.
func diagnose(t testing.TB, text string) diag.List {
	t.Helper()
	program, err := compiler.CompileText("test.cep", text, compiler.Options{})
	if err == nil {
		return program.Warnings
	}
	diags, ok := errors.AsType[diag.List](err)
	if !ok {
		t.Fatal(err)
	}
	return diags
}

// expectation matches a comment such as /*E0203 did you mean*/. It stands directly before the offending token,
// and has the code and a part of the message or the help.
var expectation = regexp.MustCompile(`/\*([EW]\d{4}) ?(.*?)\*/`)

func TestMistakes(t *testing.T) {
	names, err := filepath.Glob("testdata/errors/*.cep")
	if err != nil || len(names) == 0 {
		t.Fatal("no cases", err)
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			text, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			checkExpectations(t, diag.NewFile(name, string(text)))
		})
	}
}

func checkExpectations(t *testing.T, file *diag.File) {
	t.Helper()
	// Blanking the comments keeps them out of the source that a message quotes.
	diags := diagnose(t, expectation.ReplaceAllStringFunc(file.Text, func(c string) string { return strings.Repeat(" ", len(c)) }))
	for _, m := range expectation.FindAllStringSubmatchIndex(file.Text, -1) {
		code, words := file.Text[m[2]:m[3]], file.Text[m[4]:m[5]]
		i := slices.IndexFunc(diags, func(d *diag.Diagnostic) bool { return d.Span.Start == m[1] && d.Code.ID == code })
		if i < 0 {
			t.Errorf("%s: no %s", file.Span(m[1], m[1]).Place(), code)
			continue
		}
		if d := diags[i]; d.Help == "" || !strings.Contains(d.Message+"\n"+d.Help, words) {
			t.Errorf("want help, and the words %q, in\n%v", words, diags[i:i+1])
		}
		diags = slices.Delete(diags, i, i+1)
	}
	if len(diags) > 0 {
		t.Errorf("unexpected:\n%v", diags)
	}
}

func TestEveryCodeHasAnExampleOfItself(t *testing.T) {
	for _, code := range diag.Codes() {
		diags := diagnose(t, code.Example)
		needsFolder := code == diag.FilesLeftOut
		if (len(diags) == 0) != needsFolder || slices.ContainsFunc(diags, func(d *diag.Diagnostic) bool { return d.Code != code }) {
			t.Errorf("the example of %s gives:\n%v", code.ID, diags)
		}
	}
}
