package engine

import (
	"slices"
	"testing"

	"cep/compiler/network"
)

func TestASessionOfTotalsHasNoLimit(t *testing.T) {
	p := load(t, `rule r { on w: E over session(1m) emit R { n: count(w), total: sum(w.id) } ttl never }`)
	r, facts := newRig(t, p, Options{}), make([]fact, 10_000)
	for sent := int64(0); sent <= network.MaxCount; {
		for i := range facts {
			facts[i], sent = fact{k: "hot", at: sent * ms, id: 2}, sent+1
		}
		r.feed(facts...)
	}
	if size := len(slices.Concat(r.checkpoint(true)...)); size > 400 {
		t.Errorf("its checkpoint has %d bytes", size)
	}
	r.run(nil, 10*hour)
	r.expect(`17m49.999s r hot {"n":1010000,"total":2020000}`)
}
