package network

import (
	"slices"

	"cep/lang/value"
)

// Assignable reports whether every value of type got has the shape of want, so that it needs no conversion.
// What may be missing does not count, nor does the name of an event type.
func Assignable(got, want *value.Type) bool {
	switch {
	case got == want || got.Kind == value.Missing:
		return true
	case got.Kind != want.Kind:
		return false
	case got.Elem != nil:
		return Assignable(got.Elem, want.Elem)
	}
	return slices.EqualFunc(got.Fields, want.Fields, func(a, b value.Field) bool {
		return a.Name == b.Name && Assignable(a.Type, b.Type)
	})
}

// A TypeSize is the extent of a type written out in full.
type TypeSize struct{ Parts, Depth int }

// TypeSizes measures types, and each shared part only once. The zero value is ready to use.
type TypeSizes struct{ known map[*value.Type]TypeSize }

// Of returns the size of t.
func (s *TypeSizes) Of(t *value.Type) TypeSize {
	if t.Kind < value.List || t.Kind == value.JSON {
		return TypeSize{Parts: 1}
	}
	size, ok := s.known[t]
	if ok {
		return size
	}
	size.Parts = 1
	include := func(part *value.Type) {
		inner := s.Of(part)
		size = TypeSize{Parts: size.Parts + inner.Parts, Depth: max(size.Depth, inner.Depth+1)}
	}
	if t.Elem != nil {
		include(t.Elem)
	}
	for _, f := range t.Fields {
		include(f.Type)
	}
	if s.known == nil {
		s.known = map[*value.Type]TypeSize{}
	}
	s.known[t] = size
	return size
}
