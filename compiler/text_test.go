package compiler_test

import (
	"slices"
	"testing"

	"cep/compiler"
)

func TestRulesKeepTheirTextsButTheFileDoesNot(t *testing.T) {
	first, second := "// Two lines\n// of comment.\nrule a {\n  on E  emit A {} // kept\n}", "rule b { on E  emit B {}  priority 1 }"
	p, err := compiler.CompileText("p.cep", "// Of the file.\nevent E { n: int }\n// Of nothing.\n\n"+first+" "+second, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := p.Network.Texts; !slices.Equal(got, []string{second, first}) {
		t.Errorf("got %q", got)
	}
	if loaded, err := compiler.Load(p.Cepx); err != nil || loaded.Texts != nil {
		t.Errorf("got %+v, %v", loaded, err)
	}
}
