package client

import (
	"strings"
	"testing"

	"cep/compiler"
	"cep/compiler/network"
)

func TestDeploySaysWhatKeepsItsState(t *testing.T) {
	compile := func(rules string) *network.Network {
		p, err := compiler.CompileText("a.cep", "event A { k: int @key  at: time @time }\n"+rules, compiler.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return p.Network
	}
	last := compile(`
		rule same    { on A then A within 1s emit B { k } }
		rule changed { on A then A within 2s emit C { k } }
		rule dropped { on A then A within 3s emit D { k } }`)
	next := compile(`
		table seen: A by k ttl 1h
		rule added   { on A then A within 4s where k in seen emit E { k } }
		rule changed { on A then A within 5s emit C { k } }
		rule same    { on A then A within 1s emit B { k } }`)
	const want = `rule added    starts empty: it is new
rule changed  starts empty: it, or what feeds it, has changed
rule same     keeps its state
table seen    starts empty: it is new
rule dropped  is removed
`
	var got strings.Builder
	if err := writeChanges(&got, last, next); err != nil || got.String() != want {
		t.Errorf("got %v and\n%s", err, &got)
	}
}
