package keys

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/quagmt/udecimal"

	"cep/lang/value"
	"cep/runtime/internal/engine/internal/arena"
)

func TestKeysSortAsTheirPartsAndComeApart(t *testing.T) {
	decimal := func(s string) value.Value { return value.OfDecimal(udecimal.MustParse(s)) }
	columns := [][]value.Value{
		{value.OfString(""), value.OfString("\x00"), value.OfString("a"), value.OfString("a\x00"), value.OfString("a\x01"), value.OfString("ab")},
		{value.OfInt(-5), value.OfInt(0), value.OfInt(9), value.OfInt(10)},
		{value.OfFloat(-2.5), value.OfFloat(-1), value.OfFloat(0), value.OfFloat(0.5)},
		{decimal("-300"), decimal("-0.5"), decimal("0"), decimal("0.25"), decimal("1.50"), decimal("1.5"), decimal("100000000000000000000")},
		{value.OfBool(false), value.OfBool(true)},
		{value.OfTime(-1), value.OfTime(1)},
	}
	r := rand.New(rand.NewPCG(1, 1))
	var builder Builder
	for range 5000 {
		var a, b []value.Value
		var fields []value.Field
		for range 1 + r.IntN(3) {
			column := columns[r.IntN(len(columns))]
			a, b = append(a, column[r.IntN(len(column))]), append(b, column[r.IntN(len(column))])
			fields = append(fields, value.Field{Type: value.Of(column[0].Kind())})
		}
		keyA, keyB := builder.Of(a, All(len(a))), builder.Of(b, All(len(b)))
		if got, want := strings.Compare(keyA, keyB), slices.CompareFunc(a, b, value.Compare); got != cmp.Compare(want, 0) {
			t.Fatalf("%q and %q compare as %d, their parts as %d", keyA, keyB, got, want)
		}
		if parts, ok := Parts(nil, keyA, fields); !ok || !slices.EqualFunc(parts, a, value.Equal) {
			t.Fatalf("%q did not come apart into %s", keyA, AppendText(nil, a, All(len(a))))
		}
	}
}

func TestRouteIsMurmur3OfTheText(t *testing.T) {
	var b Builder
	if got := b.Route([]value.Value{value.OfString("hello")}, All(1)); got != 0x248bfa47&0xffff {
		t.Errorf("hello hashes to %#x", got)
	}
	if b.Route([]value.Value{value.OfInt(42)}, All(1)) != b.Route([]value.Value{value.OfString("42")}, All(1)) {
		t.Error("a number is not routed as its text")
	}
}

func TestIndexAgreesWithAMap(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	var index Index
	model := make(map[Entry]bool)
	for step := range 100_000 {
		session := 1 + r.Uint32N(2000)
		e := Entry{Hash: session / 3 * 0x9e37_79b1, Session: arena.Ref(session)} // three share each hash
		if found := slices.Contains(slices.Collect(index.Matching(e.Hash)), e.Session); found != model[e] {
			t.Fatalf("step %d: %v is in the index: %v", step, e, found)
		}
		switch shrinks := step/20_000%2 == 1; {
		case model[e] && (shrinks || r.IntN(4) == 0):
			index.Remove(e)
			delete(model, e)
		case !model[e] && !shrinks:
			index.Add(e)
			model[e] = true
		}
		if index.Len() != len(model) || len(index.entries) > 16*len(model)+8*minEntries {
			t.Fatalf("step %d: %d sessions in %d places, want %d", step, index.Len(), len(index.entries), len(model))
		}
	}
}

// A checkpoint lists sessions as From yields them, and a new version of the program reads it with the same hashes.
func TestACopyOfAnIndexDoesNotCrowdAsItGrows(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	var blocks arena.Arena
	var index, copied Index
	for range 40_000 { // which fill three fifths of it
		session, _ := blocks.Alloc(8)
		index.Add(Entry{r.Uint32(), session})
	}
	probes := 0
	for _, e := range index.From(0, &blocks) {
		copied.Add(e)
		for i := e.Hash; copied.entries[i&copied.mask()] != e; i++ {
			probes++
		}
	}
	if copied.Len() != index.Len() || probes > 10*index.Len() {
		t.Errorf("%d of %d sessions were copied, past %d others", copied.Len(), index.Len(), probes)
	}
}
