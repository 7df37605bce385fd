package hashed

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestAnIndexAgreesWithAMap(t *testing.T) {
	for name, hash := range map[string]func(uint32) uint32{
		"spread":             func(n uint32) uint32 { return Int(int64(n)) },
		"colliding":          func(n uint32) uint32 { return Int(int64(n % 7)) },
		"around the far end": func(n uint32) uint32 { return math.MaxUint32 - n%5<<30 },
	} {
		var index Index
		r, has := rand.New(rand.NewPCG(1, 2)), map[uint32]bool{}
		for step := range 20_000 {
			n := r.Uint32N(uint32(1 + step/50))
			got, found := index.Find(hash(n), func(other uint32) bool { return other == n })
			if found != has[n] || found && got != n || index.Len() != len(has) {
				t.Fatalf("%s, at step %d: %d was found %v, as %d, among %d of %d", name, step, n, found, got, index.Len(), len(has))
			}
			if found {
				index.Remove(hash(n), n)
				delete(has, n)
			} else {
				index.Add(hash(n), n)
				has[n] = true
			}
		}
	}
}
