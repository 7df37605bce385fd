package stdlib_test

import (
	"flag"
	"os"
	"strings"
	"testing"
	"text/template"

	"cep/stdlib"
	"cep/stdlib/aggregate"
)

var update = flag.Bool("update", false, "rewrite docs/library.md")

func TestReferencePageIsCurrent(t *testing.T) {
	const path = "../docs/library.md"
	var contents struct {
		Modules    map[string][]*stdlib.Function
		Aggregates []*aggregate.Definition
	}
	contents.Modules = map[string][]*stdlib.Function{}
	for _, name := range stdlib.Standard().Names() {
		module, _, qualified := strings.Cut(name, ".")
		if !qualified {
			module = "bare"
		}
		contents.Modules[module] = append(contents.Modules[module], stdlib.Standard().Lookup(name))
	}
	for _, name := range aggregate.Names() {
		contents.Aggregates = append(contents.Aggregates, aggregate.Lookup(name))
	}
	var want strings.Builder
	if err := template.Must(template.ParseFiles("testdata/library.md.tmpl")).Execute(&want, contents); err != nil {
		t.Fatal(err)
	}
	for module, functions := range contents.Modules {
		if !strings.Contains(want.String(), functions[0].Name+"(") {
			t.Errorf("the template leaves out the module %s", module)
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); string(got) != want.String() {
		t.Errorf("%s is out of date (%v): run go test ./stdlib -update", path, err)
	}
}
