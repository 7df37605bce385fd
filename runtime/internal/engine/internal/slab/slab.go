// Package slab copies values into large pieces of memory, so that many small copies cost one allocation.
//
// A piece that is full is left to the collector, and the next is twice as large, up to a bound. So a slab holds
// no more than two pieces itself, one of values and one of bytes, however much has been copied into it.
package slab

import "cep/lang/value"

// The largest pieces. What does not fit in one is allocated by itself.
const (
	pieceValues = 1 << 10
	pieceBytes  = 16 << 10
)

// A Slab makes copies that are good until Reuse is called, which may be never. The zero Slab is empty.
type Slab struct {
	values []value.Value
	bytes  []byte
}

// Reuse gives up all copies, so that later ones take their place.
func (s *Slab) Reuse() {
	clear(s.values)
	s.values, s.bytes = s.values[:0], s.bytes[:0]
}

// Bytes returns room for n bytes, which the caller is to overwrite.
func (s *Slab) Bytes(n int) []byte { return take(&s.bytes, n, pieceBytes) }

// Text returns a copy of some bytes as a string.
func (s *Slab) Text(text []byte) string { return s.String(value.Borrow(text).Str()) }

// String returns a copy of a string.
func (s *Slab) String(text string) string {
	room := s.Bytes(len(text))
	copy(room, text)
	return value.Borrow(room).Str()
}

// Values returns copies of values, with all that they point at.
func (s *Slab) Values(values []value.Value) []value.Value {
	copies := take(&s.values, len(values), pieceValues)
	for i, v := range values {
		copies[i] = v
		if kind := v.Kind(); kind == value.String || !kind.IsScalar() {
			copies[i] = s.Value(v)
		}
	}
	return copies
}

// Value returns a copy of a value, with all that it points at.
func (s *Slab) Value(v value.Value) value.Value {
	switch v.Kind() {
	case value.String:
		return value.OfString(s.String(v.Str()))
	case value.JSON:
		return value.OfJSON(s.String(v.Str()))
	case value.List:
		return value.OfList(s.Values(v.Elems()))
	case value.Record:
		return value.OfRecord(s.Values(v.Elems()))
	}
	return v.Clone()
}

// take cuts n items from the unused end of a piece, or of a new one.
func take[T any](piece *[]T, n, largest int) []T {
	start := len(*piece)
	if n > cap(*piece)-start {
		if n > largest {
			return make([]T, n)
		}
		*piece, start = make([]T, 0, min(2*(cap(*piece)+n), largest)), 0
	}
	*piece = (*piece)[:start+n]
	return (*piece)[start : start+n : start+n]
}
