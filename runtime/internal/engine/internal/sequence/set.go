package sequence

import "math/bits"

// A Set is a set of a rule's sources.
type Set uint64

// SetOf returns the set of the given sources.
func SetOf(sources ...int) Set {
	var set Set
	for _, source := range sources {
		set |= 1 << source
	}
	return set
}

// Has reports whether a source is in the set.
func (s Set) Has(source int) bool { return s&(1<<source) != 0 }

// First returns the lowest source of a set that is not empty.
func (s Set) First() int { return bits.TrailingZeros64(uint64(s)) }

// Rest returns the set without its lowest source.
func (s Set) Rest() Set { return s & (s - 1) }
