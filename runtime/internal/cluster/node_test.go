package cluster

import (
	"strings"
	"testing"

	"cep/compiler"
	"cep/compiler/network"
	"cep/runtime/internal/engine"
)

// Direct delivery rests on a slot's range being the hashes of its own sessions, and a gap would stall a partition.
func TestRangesAreTheSlotsOwnHashes(t *testing.T) {
	for _, slots := range []int{1, 2, 3, 7, 16, 1000, 1024} {
		next := 0
		for slot := range slots {
			r := rangeOf(slot, slots)
			if r.First != next || engine.ShardOf(uint16(r.First), slots) != slot || engine.ShardOf(uint16(r.Last), slots) != slot {
				t.Fatalf("slot %d of %d has %+v", slot, slots, r)
			}
			next = r.Last + 1
		}
		if next != hashes {
			t.Errorf("%d slots end at %d", slots, next)
		}
	}
}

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
