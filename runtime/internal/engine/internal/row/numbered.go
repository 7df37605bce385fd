package row

// Numbered gives objects of Go's heap numbers from 1, by which rows can refer to them and still hold no pointer.
// The zero Numbered has none.
type Numbered[T any] struct {
	Objects []*T // by their numbers less one; nil where a number is vacant
	vacant  []uint32
}

// At returns the object that has a number.
func (n *Numbered[T]) At(number uint32) *T { return n.Objects[number-1] }

// Add gives an object a number.
func (n *Numbered[T]) Add(object *T) uint32 {
	last := len(n.vacant) - 1
	if last < 0 {
		n.Objects = append(n.Objects, object)
		return uint32(len(n.Objects))
	}
	number := n.vacant[last]
	n.Objects[number-1], n.vacant = object, n.vacant[:last]
	return number
}

// Remove frees a number for another object.
func (n *Numbered[T]) Remove(number uint32) {
	n.Objects[number-1], n.vacant = nil, append(n.vacant, number)
}
