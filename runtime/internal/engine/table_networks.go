package engine

import (
	"cep/internal/cidr"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/keys"
)

// A networkIndex finds the rows of a live table of networks by an address.
//
// The rows are sessions like those of any table, keyed by one spelling of their network, and are stored, spilled
// and swept as such. The index follows them, and is never stored itself.
type networkIndex struct {
	sessions cidr.Map[*keys.Session[entry]]
	key      []byte
}

// keyOf returns the key of a network's row, which is good until the next call.
func (x *networkIndex) keyOf(text string) (string, error) {
	network, err := cidr.Key(text)
	x.key = network.AppendTo(x.key[:0])
	return value.Borrow(x.key).Str(), err
}

func (x *networkIndex) Add(s *keys.Session[entry]) {
	if network, err := cidr.Key(s.Key); err == nil {
		x.sessions.Put(network, s)
	}
}

func (x *networkIndex) Remove(s *keys.Session[entry]) {
	if network, err := cidr.Key(s.Key); err == nil {
		x.sessions.Delete(network)
	}
}

// narrowest returns the row for an address. A row that was deleted or has expired leaves it to the next wider one.
func (t *table) narrowest(text string, now int64) value.Value {
	address, ok := cidr.Address(text)
	if !ok {
		return value.Value{}
	}
	for s := range t.networks.sessions.Holding(address) {
		if now > s.Expires {
			continue
		}
		if s.State == nil {
			t.rows.load(s)
		}
		if !s.State.value.IsMissing() {
			return s.State.value
		}
	}
	return value.Value{}
}
