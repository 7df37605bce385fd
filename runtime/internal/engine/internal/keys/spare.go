package keys

import (
	"slices"

	"cep/runtime/internal/engine/internal/prefetch"
)

// Spares are freed objects, kept for reuse.
type Spares[T any] []*T

// fewSpares is how many are always worth keeping.
const fewSpares = 4096

// Take returns the object that was freed last, as it was left, or nil.
func (s *Spares[T]) Take() *T {
	last := len(*s) - 1
	if last < 0 {
		return nil
	}
	object := (*s)[last]
	if *s = (*s)[:last]; last > 0 {
		prefetch.At((*s)[last-1])
	}
	return object
}

// TakeOrNew is Take, but returns a new object if there is none.
func (s *Spares[T]) TakeOrNew() *T {
	if object := s.Take(); object != nil {
		return object
	}
	return new(T)
}

// Give keeps a freed object, unless there are enough for the given number in use.
func (s *Spares[T]) Give(object *T, inUse int) {
	if len(*s) < fewSpares+inUse/2 {
		*s = append(*s, object)
	}
}

// Trim lets go of the objects that are too many for the given number in use.
func (s *Spares[T]) Trim(inUse int) {
	if len(*s) > fewSpares+inUse {
		*s = slices.Clone((*s)[:fewSpares+inUse/2])
	}
}
