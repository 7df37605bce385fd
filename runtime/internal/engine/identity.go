package engine

import (
	"crypto/sha256"
	"encoding/hex"

	"cep/internal/wire"
	"cep/runtime/internal/engine/internal/slab"
)

// ordinals counts the results of one instant that are alike in rule, type and key.
type ordinals struct {
	time   int64
	counts map[string]uint64
	alike  slab.Slab // the keys of counts
	hashed wire.Writer
}

// idBytes is enough that no two results will ever share an id by chance.
const idBytes = 16

// identify returns a result's id: a hash of its rule, type, key and time, and of its ordinal among those.
// Users store ids, so what is hashed, and how, must never change.
func (o *ordinals) identify(p *Program, r *Result) (id [2 * idBytes]byte) {
	w := &o.hashed
	w.Buf = w.Buf[:0]
	w.Text(p.Net.Rules[r.Rule].Name)
	w.Text(p.Net.Types[r.Type].Name)
	w.Values(r.Key)

	o.turnTo(r.Stamp.Time)
	alike := o.alike.Text(w.Buf)
	ordinal := o.counts[alike]
	o.counts[alike] = ordinal + 1

	w.Int(r.Stamp.Time)
	w.Uint(ordinal)
	hash := sha256.Sum256(w.Buf)
	hex.Encode(id[:], hash[:idBytes])
	return id
}

func (o *ordinals) turnTo(time int64) {
	const small = 64 // clearing a map costs as much as the room that it ever had
	if o.counts != nil && time == o.time {
		return
	}
	if o.counts == nil || len(o.counts) > small {
		o.counts = make(map[string]uint64)
	}
	clear(o.counts)
	o.alike.Reuse()
	o.time = time
}
