package keys

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/quagmt/udecimal"

	"cep/lang/value"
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

func TestTableAgreesWithAMap(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	var table Table[int]
	model := make(map[string]int64)
	for step := range int64(50_000) {
		key := strings.Repeat("k", 20*r.IntN(2)) + strconv.Itoa(r.IntN(500))
		s := table.Find(key, Hash(key))
		if since, ok := model[key]; ok != (s != nil) || ok && s.Due != since {
			t.Fatalf("step %d: %s is %+v in the table, and %d, %v in the map", step, key, s, since, ok)
		}
		switch {
		case step%5000 == 0:
			table.RemoveFunc(func(s *Session[int]) bool { return s.Due < step-20 })
			for key, since := range model {
				if since < step-20 {
					delete(model, key)
				}
			}
		case s == nil:
			table.Add(key, Hash(key)).Due, model[key] = step, step
		case r.IntN(2) == 0:
			table.Remove(s)
			delete(model, key)
		}
		if table.Len() != len(model) {
			t.Fatalf("step %d: %d sessions, want %d", step, table.Len(), len(model))
		}
	}
}
