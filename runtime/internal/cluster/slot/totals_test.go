package slot

import (
	"reflect"
	"testing"

	"cep/runtime/internal/cluster/record"
)

func TestTotalsOutlastOwnersAndVersions(t *testing.T) {
	r := newRig(t, 1, echo, echo+` rule again { on Order emit Again { id } }`)
	r.take(orderAt(1, 1, ""))
	r.take("not JSON")
	r.advance(2 * second)
	state, _, _ := r.checkpoint()
	first := r.slots[0].Totals()
	if r.restore(0, state); first.Results != 1 || !reflect.DeepEqual(r.slots[0].Totals(), first) {
		t.Fatalf("the checkpoint gave %+v, want %+v", r.slots[0].Totals(), first)
	}

	r.take(orderAt(3, 2, ""))
	r.tick.Versions = append(r.tick.Versions, record.Version{Number: 2, From: 5 * second})
	r.advance(5 * second)
	r.tick.Versions = r.tick.Versions[1:]
	r.take(orderAt(6, 3, ""))
	r.advance(7 * second)
	r.slots[0].CountRefused(1)
	if done := r.slots[0].Done(); done.Firings["echo"] != 2 {
		t.Errorf("the new owner has done %+v", done)
	}
	state, _, _ = r.checkpoint()
	r.restore(0, state)
	want := Counts{Results: 3, Rejected: 1, Refused: 1, Firings: map[string]int64{"echo": 3, "again": 1}}
	if got := r.slots[0].Totals(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestTheNumbersOfFormat1AreTotals(t *testing.T) {
	got := totalsIn(&record.Commit{Sequences: []record.Sequence{
		{Last: 2}, {Partition: record.Partition{Topic: "a"}, Last: 3}, {Partition: record.Partition{Topic: "a", Index: 1}, Last: 4},
	}})
	if want := []record.Total{{Name: "rejected", Count: 2}, {Name: "results", Count: 7}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
