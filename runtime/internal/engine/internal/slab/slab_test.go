package slab

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"cep/lang/value"
)

// randomValue returns a value of any shape, some of them larger than a piece, and adds what it borrows to lent.
func randomValue(r *rand.Rand, depth int, lent *[][]byte) value.Value {
	size := r.IntN(4)
	if r.IntN(100) == 0 {
		size = pieceBytes - 1 + r.IntN(3)
	}
	kind := r.IntN(3 + 3*min(depth, 1))
	if kind < 3 {
		digits := bytes.Repeat([]byte{'1' + byte(r.IntN(9))}, size)
		*lent = append(*lent, digits)
		return []value.Value{value.OfInt(r.Int64()), value.Borrow(digits), value.OfJSON(value.Borrow(digits).Str())}[kind]
	}
	if kind == 3 {
		return value.OfMap(map[string]value.Value{"a": randomValue(r, depth-1, lent)})
	}
	elems := make([]value.Value, min(size, pieceValues+1))
	for i := range min(size, 3) {
		elems[i] = randomValue(r, depth-1, lent)
	}
	return []value.Value{value.OfList(elems), value.OfRecord(elems)}[kind-4]
}

func TestCopiesBorrowNothingAndLastUntilReuse(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var s Slab
	for range 20 {
		var got, want []value.Value
		var lent [][]byte
		for range r.IntN(1000) {
			v := randomValue(r, 3, &lent)
			got, want = append(got, s.Values([]value.Value{v})...), append(want, v.Clone())
		}
		for _, text := range lent {
			clear(text)
		}
		if slices.CompareFunc(got, want, value.Compare) != 0 {
			t.Fatal("a copy has changed")
		}
		if cap(s.values) > pieceValues || cap(s.bytes) > pieceBytes {
			t.Fatalf("the slab holds %d values and %d bytes", cap(s.values), cap(s.bytes))
		}
		s.Reuse()
	}
}
