package graph_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"cep/cmd/internal/graph"
	"cep/compiler"
	"cep/compiler/network"
)

var update = flag.Bool("update", false, "rewrite the expected pictures")

func TestPictures(t *testing.T) {
	program, err := compiler.Open("testdata/shop.cep", compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for golden, draw := range map[string]func(*network.Network) string{"testdata/shop.dot": graph.DOT, "testdata/shop.mmd": graph.Mermaid} {
		got := draw(program.Network)
		if *update {
			if err := os.WriteFile(golden, []byte(got), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(golden); err != nil || got != string(want) {
			t.Errorf("the picture differs from %s (%v); run with -update and read the diff", golden, err)
		}
	}
}

func TestLabelsSpellLoopsAndJSON(t *testing.T) {
	program, err := compiler.CompileText("a.cep", `
		event E { at: time @time, d: json, m: map[[int]] }
		rule r {
			on e: E(d.ok and d["a b"][0] == 1 and d.n > d.most)
			where any(i > 1 for k, v in e.m for i in v if i != 7)
			each i in [x for x in e.d.items] if not i.gone { emit Out { i } }
		}`, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`"d.ok\nd[\"a b\"][0] == 1\nd.n > d.most"`,
		`where any(i > 1 for k, v in e.m for i in v if i != 7)`,
		`each i in [x for x in e.d.items] if not i.gone`,
	} {
		if got := graph.DOT(program.Network); !strings.Contains(got, want) {
			t.Errorf("no label %s in\n%s", want, got)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	program, err := compiler.CompileText("a.cep", `
		event E { at: time @time, s: string }
		rule r { on E(s == "\"] <b>&lt; %% $$ \\N") emit Out {} }`, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ got, want string }{
		{graph.DOT(program.Network), `"s == \"\\\"] <b>&amp;lt; %% $$ \\\\N\""`},
		{graph.Mermaid(program.Network), `"s == #34;#92;#34;#93; #60;b#62;#38;lt#59; #37;#37; #36;#36; #92;#92;N#34;"`},
	} {
		if !strings.Contains(c.got, c.want) {
			t.Errorf("no label %s in\n%s", c.want, c.got)
		}
	}
}
