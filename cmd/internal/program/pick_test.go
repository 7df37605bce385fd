package program_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cep/cmd/internal/program"
	"cep/compiler"
	"cep/compiler/network"
	"cep/runtime/replay"
)

func run(t *testing.T, net *network.Network, input string, results io.Writer) {
	t.Helper()
	inputs, err := replay.Inputs(net, []string{input}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := replay.Run(t.Context(), net, replay.Options{Inputs: inputs, Results: results, Threads: 1}); err != nil {
		t.Fatal(err)
	}
}

func narrowed(t *testing.T, net *network.Network, glob string) (program.Picked, *network.Network) {
	t.Helper()
	picked, err := program.Pick([]string{glob}, net)
	if err != nil {
		t.Fatal(err)
	}
	narrow, err := picked.Narrow(net)
	if err != nil {
		t.Fatal(err)
	}
	return picked, narrow
}

func TestARuleAloneGivesWhatItDoesAmongAll(t *testing.T) {
	cases, _ := filepath.Glob("../../../testdata/cases/*/*.cep")
	examples, _ := filepath.Glob("../../../examples/*.cep")
	compared := 0
	for _, source := range append(cases, examples...) {
		input := strings.TrimSuffix(source, ".cep") + ".jsonl"
		p, err := compiler.Open(source, compiler.Options{})
		if _, absent := os.Stat(input); err != nil || absent != nil || len(p.Network.Rules) < 2 {
			continue
		}
		var all strings.Builder
		run(t, p.Network, input, &all)
		for _, rule := range p.Network.Rules {
			var got, want strings.Builder
			picked, net := narrowed(t, p.Network, rule.Name)
			run(t, net, input, picked.Filter(&got))
			for line := range strings.Lines(all.String()) {
				if strings.Contains(line, `Z","rule":"`+rule.Name+`","type":`) {
					want.WriteString(line)
					compared++
				}
			}
			if got.String() != want.String() {
				t.Errorf("%s of %s gives\n%swant\n%s", rule.Name, source, &got, &want)
			}
		}
	}
	if compared < 50 {
		t.Errorf("only %d results were compared", compared)
	}
}

func TestWhatFeedsARule(t *testing.T) {
	p, err := compiler.CompileText("x.cep", `
		event E { at: time @time  k: string @key }
		event Mark { k: string @key }
		table marks: Mark ttl 1h
		state total: int = 0 by k ttl never
		state recent: int = 0 by k ttl 1h
		rule first { on E emit A { k } }
		rule second { on A emit B { k } }
		rule absent { on E then no B within 1m emit C {} }
		rule marks_it { on E emit Mark { k } }
		rule looks_up { on E where k in marks emit D {} }
		rule adds { on E set total = total + 1 }
		rule reads { on E emit F { total } }
		rule reads_too { on E emit F { total } }
		rule adds_recent { on E set recent = recent + 1 }
		rule renews { on E emit G { recent } }
		rule reads_recent { on E emit G { recent } }`, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for glob, want := range map[string]string{
		"first":        "first",
		"absent":       "first second absent",
		"looks_up":     "marks_it looks_up",
		"reads":        "adds reads",
		"reads_recent": "adds_recent renews reads_recent",
		"[fl]*":        "first marks_it looks_up",
	} {
		_, net := narrowed(t, p.Network, glob)
		if got := strings.Join(program.Picked(nil).Names(net), " "); got != want {
			t.Errorf("%s runs %s, want %s", glob, got, want)
		}
	}
}
