package engine

import (
	"cep/internal/cidr"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/row"
)

// A networkIndex finds the rows of a live table of networks by an address.
//
// The rows are sessions like those of any table, keyed by one spelling of their network, and are stored, spilled
// and expired as such. The index follows them, and is never stored itself.
type networkIndex struct {
	sessions cidr.Map[keys.Entry]
	key      []byte
}

// keyOf returns the key of a network's row, which is good until the next call.
func (x *networkIndex) keyOf(text string) (string, error) {
	network, err := cidr.Key(text)
	x.key = network.AppendTo(x.key[:0])
	return value.Borrow(x.key).Str(), err
}

func (x *networkIndex) added(s session) {
	if network, err := cidr.Key(s.key()); err == nil {
		x.sessions.Put(network, s.Entry)
	}
}

func (x *networkIndex) removed(s session) {
	if network, err := cidr.Key(s.key()); err == nil {
		x.sessions.Delete(network)
	}
}

// narrowest returns the row for an address. A row that was deleted or has expired leaves it to the next wider one.
func (t *table) narrowest(text string, now int64, scratch *row.Scratch) value.Value {
	address, ok := cidr.Address(text)
	if !ok {
		return value.Value{}
	}
	for e := range t.networks.sessions.Holding(address) {
		s := t.rows.at(e.Hash, e.Session)
		if now > s.times().expires {
			continue
		}
		if s.is(flagSpilled) {
			t.rows.load(s)
		}
		if t.holds(s.Row) {
			return t.get(s, scratch)
		}
	}
	return value.Value{}
}
