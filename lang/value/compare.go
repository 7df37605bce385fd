package value

import (
	"cmp"
	"slices"
	"strings"

	"cep/internal/loose"
)

// Equal is the language's ==, for two values of one type: a missing value equals nothing.
// Inside lists, maps and records, missing parts are alike, so that an event equals itself.
func Equal(a, b Value) bool {
	return !a.IsMissing() && !b.IsMissing() && Compare(a, b) == 0
}

// Compare orders two values of one type. Missing comes first, and compound values go by their parts.
// A json goes by its canonical text.
func Compare(a, b Value) int {
	kind := a.Kind()
	if other := b.Kind(); kind != other {
		return cmp.Compare(kind, other)
	}
	switch kind {
	case Float:
		return cmp.Compare(a.Float(), b.Float())
	case Decimal:
		return a.Decimal().Cmp(b.Decimal())
	case String:
		return strings.Compare(a.Str(), b.Str())
	case JSON:
		return loose.Compare(a.Str(), b.Str())
	case List, Map, Record:
		return slices.CompareFunc(a.Elems(), b.Elems(), Compare)
	}
	return cmp.Compare(a.Int(), b.Int())
}
