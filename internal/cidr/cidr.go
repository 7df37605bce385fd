// Package cidr reads IP addresses and networks, and finds the networks that hold an address.
//
// An IPv4 address that is written as part of IPv6, as in ::ffff:10.1.2.3, counts as IPv4 throughout.
package cidr

import (
	"fmt"
	"iter"
	"net/netip"
	"strings"

	"github.com/gaissmai/bart"
)

// Address reads an address. It drops a zone, such as %eth0, which means something only on the host that wrote it.
func Address(text string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(strings.TrimSpace(text))
	return address.Unmap().WithZone(""), err == nil
}

// Network reads an address and a length. All spellings of one network give the same, whatever their host bits.
func Network(text string) (netip.Prefix, error) {
	network, err := netip.ParsePrefix(strings.TrimSpace(text))
	if err != nil {
		return network, fmt.Errorf(`%.60q is not a network: write an address and a length, as in "10.1.0.0/16"`, text)
	}
	const mappingBits = 96 // of ::ffff:0:0, the part of IPv6 that stands for IPv4
	if network.Addr().Is4In6() && network.Bits() >= mappingBits {
		network = netip.PrefixFrom(network.Addr().Unmap(), network.Bits()-mappingBits)
	}
	return network.Masked(), nil
}

// Key reads the key of a table's row: a network, or an address as a network of one.
func Key(text string) (netip.Prefix, error) {
	if !strings.Contains(text, "/") {
		if address, ok := Address(text); ok {
			return netip.PrefixFrom(address, address.BitLen()), nil
		}
	}
	return Network(text)
}

// A Map holds a value for each of some networks. The zero value is empty. Goroutines may share it for reading.
type Map[T any] struct{ table bart.Table[T] }

// Len returns the number of networks.
func (m *Map[T]) Len() int { return m.table.Size() }

// Put sets a network's value.
func (m *Map[T]) Put(network netip.Prefix, v T) { m.table.Insert(network, v) }

// Delete removes a network.
func (m *Map[T]) Delete(network netip.Prefix) { m.table.Delete(network) }

// Get returns a network's value, or the zero value.
func (m *Map[T]) Get(network netip.Prefix) T {
	v, _ := m.table.Get(network)
	return v
}

// Narrowest returns the value of the narrowest network that holds an address, and whether there is one.
func (m *Map[T]) Narrowest(address netip.Addr) (T, bool) { return m.table.Lookup(address) }

// Holding yields the values of the networks that hold an address, from the narrowest on.
func (m *Map[T]) Holding(address netip.Addr) iter.Seq[T] {
	return func(yield func(T) bool) {
		for bits := address.BitLen(); bits >= 0; {
			network, v, found := m.table.LookupPrefixLPM(netip.PrefixFrom(address, bits))
			if !found || !yield(v) {
				return
			}
			bits = network.Bits() - 1
		}
	}
}
