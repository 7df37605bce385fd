package compiler_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"cep/lang/diag"
)

var update = flag.Bool("update", false, "rewrite docs/errors.md")

const errorsPage = "../docs/errors.md"

const errorsIntroduction = `# Errors and warnings

<!-- Generated from lang/diag by: go test ./compiler -run TestErrorsPage -update -->

Each message of the compiler has a code, which never changes its meaning. A code that starts with E stops the
compilation. One that starts with W is a warning, and the program still runs. ` + "`cepc explain CODE`" + ` prints the same
explanation and example as this page.

| Code | Mistake |
|---|---|
`

func TestErrorsPage(t *testing.T) {
	var page strings.Builder
	page.WriteString(errorsIntroduction)
	for _, code := range diag.Codes() {
		fmt.Fprintf(&page, "| [%s](#%s) | %s |\n", code.ID, strings.ToLower(code.ID), code.Title)
	}
	for _, code := range diag.Codes() {
		explanation := strings.NewReplacer(`\`, `\\`, "*", `\*`, "<", `\<`).Replace(code.Explanation)
		fmt.Fprintf(&page, "\n## %s\n\n**%s%s.**\n%s\n", code.ID, strings.ToUpper(code.Title[:1]), code.Title[1:], explanation)
		fmt.Fprintf(&page, "\n```cep fragment\n%s```\n", code.Example)
		if diags := diagnose(t, code.Example); len(diags) > 0 {
			fmt.Fprintf(&page, "\n```text\n%v\n```\n", diags)
		}
	}
	if *update {
		if err := os.WriteFile(errorsPage, []byte(page.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if current, err := os.ReadFile(errorsPage); err != nil || string(current) != page.String() {
		t.Errorf("docs/errors.md is out of date (%v); run go test ./compiler -run TestErrorsPage -update", err)
	}
}
