package record

import (
	"slices"

	"cep/internal/wire"
)

// An Extent is entries of one ledger that follow each other.
type Extent struct {
	First Position
	Count int64
}

// Last returns its last entry.
func (e Extent) Last() Position { return Position{e.First.Ledger, e.First.Entry + e.Count - 1} }

// Adjoins reports whether it is known that no entry lies between a position and the extent.
// Across ledgers it is not, since nothing in a message says where a ledger ends.
func (e Extent) Adjoins(p Position) bool { return !e.First.Before().After(p) }

// Extents are a set of entries. They are in order, and none adjoins another.
type Extents []Extent

// Union returns the set with more entries, which may come in any order and overlap. It may change its own.
func (set Extents) Union(more ...Extent) Extents {
	set = append(set, more...)
	slices.SortFunc(set, func(a, b Extent) int { return a.First.Compare(b.First) })
	all := set
	set = all[:0]
	for _, e := range all {
		if n := len(set); n > 0 && e.Adjoins(set[n-1].Last()) {
			last := &set[n-1]
			last.Count = max(last.Count, e.Last().Entry-last.First.Entry+1)
		} else {
			set = append(set, e)
		}
	}
	return set
}

// Has reports whether an entry is in the set.
func (set Extents) Has(p Position) bool {
	i, _ := slices.BinarySearchFunc(set, p, func(e Extent, p Position) int { return e.Last().Compare(p) })
	return i < len(set) && !set[i].First.After(p)
}

// Each extent's first entry is stored as its difference from that of the one before.
func (set Extents) write(w *wire.Writer) {
	w.Len(len(set))
	var before Position
	for _, e := range set {
		w.Int(e.First.Ledger - before.Ledger)
		w.Int(e.First.Entry - before.Entry)
		w.Len(int(e.Count))
		before = e.First
	}
}

func readExtents(r *wire.Reader) (set Extents) {
	var first Position
	for n := r.Len(); len(set) < n && r.Err() == nil; {
		first = Position{first.Ledger + r.Int(), first.Entry + r.Int()}
		set = append(set, Extent{first, int64(readNumber(r))})
	}
	return set
}
