package aggregate

import "cep/lang/value"

// twoHeaps split some values into those that come first in some order, with the last of them on top, and the rest,
// with the first on top. Each value's position in its heap is tracked, so any is taken out at once and nothing dead is kept.
//
// For the median of 1 2 3 4 5, the front has three values, and the answer is its top:
//
//	front: 1 2 [3]    rest: [4] 5
type twoHeaps struct {
	front, rest  heap
	positions    []position // of each value, by its number modulo the length, which is a power of two
	oldest, next int        // values are numbered as they come
}

// A position holds no pointer, so the collector need not look at them.
type position struct {
	index       uint32
	front, gone bool
}

type entry struct {
	value  value.Value
	number int
}

// A heap's fields say what a comparison of two entries returns if the first belongs nearer to the top.
type heap struct {
	entries []entry
	beats   int // of their values
	ties    int // of their numbers, where those are equal; 0 if it does not matter
}

// newTwoHeaps returns heaps whose values rise if direction is +1, and fall if it is -1. If stable, the older of equals is first.
func newTwoHeaps(direction int, stable bool) twoHeaps {
	s := twoHeaps{front: heap{beats: direction}, rest: heap{beats: -direction}}
	if stable {
		s.front.ties, s.rest.ties = +1, -1
	}
	return s
}

func (s *twoHeaps) len() int { return len(s.front.entries) + len(s.rest.entries) }

func (s *twoHeaps) Add(v value.Value) {
	if s.next-s.oldest == len(s.positions) {
		s.positions = grown(s.positions, s.oldest, s.next)
	}
	side := &s.rest
	if len(s.front.entries) > 0 && value.Compare(s.front.entries[0].value, v) == s.front.beats {
		side = &s.front
	}
	s.insert(side, entry{v, s.next})
	s.next++
}

func (s *twoHeaps) Newest() uint32     { return uint32(s.next - 1) }
func (s *twoHeaps) Remove(value.Value) { s.RemoveNumber(uint32(s.oldest)) }

func (s *twoHeaps) RemoveNumber(number uint32) {
	at, side := numbered(s.positions, int(number)), &s.rest
	if at.front {
		side = &s.front
	}
	s.take(side, int(at.index))
	at.gone = true
	for s.oldest < s.next && numbered(s.positions, s.oldest).gone {
		s.oldest++
	}
}

func (s *twoHeaps) Reset() {
	s.front.entries, s.rest.entries = s.front.entries[:0], s.rest.entries[:0]
	s.oldest, s.next = 0, 0
}

// cut returns the first n entries as a heap, which starts with the last of them. There must be so many.
func (s *twoHeaps) cut(n int) []entry {
	for len(s.front.entries) < n {
		s.insert(&s.front, s.take(&s.rest, 0))
	}
	for len(s.front.entries) > n {
		s.insert(&s.rest, s.take(&s.front, 0))
	}
	return s.front.entries
}

// numbered returns what a ring holds for a value's number.
func numbered[T any](ring []T, number int) *T { return &ring[number&(len(ring)-1)] }

// grown returns a ring of twice the length, with what the old one holds for the numbers from oldest and before next.
func grown[T any](old []T, oldest, next int) []T {
	ring := make([]T, max(2*len(old), 8))
	for number := oldest; number < next; number++ {
		*numbered(ring, number) = *numbered(old, number)
	}
	return ring
}

func (s *twoHeaps) insert(h *heap, e entry) {
	h.entries = push(h.entries, e)
	s.sift(h, len(h.entries)-1, e)
}

func (s *twoHeaps) take(h *heap, index int) entry {
	last := len(h.entries) - 1
	taken, filler := h.entries[index], h.entries[last]
	h.entries[last] = entry{}
	h.entries = h.entries[:last]
	if index < last {
		s.sift(h, index, filler)
	}
	return taken
}

// sift moves a hole in a heap up or down to where e belongs, and puts e there.
func (s *twoHeaps) sift(h *heap, hole int, e entry) {
	for hole > 0 {
		parent := &h.entries[(hole-1)/2]
		if !h.isAbove(value.Compare(e.value, parent.value), e.number-parent.number) {
			break
		}
		s.put(h, hole, *parent)
		hole = (hole - 1) / 2
	}
	for at := 2*hole + 1; at < len(h.entries); at = 2*hole + 1 {
		child := &h.entries[at]
		if at+1 < len(h.entries) {
			if right := &h.entries[at+1]; h.isAbove(value.Compare(right.value, child.value), right.number-child.number) {
				child, at = right, at+1
			}
		}
		if !h.isAbove(value.Compare(child.value, e.value), child.number-e.number) {
			break
		}
		s.put(h, hole, *child)
		hole = at
	}
	s.put(h, hole, e)
}

func (s *twoHeaps) put(h *heap, index int, e entry) {
	h.entries[index] = e
	*numbered(s.positions, e.number) = position{index: uint32(index), front: h == &s.front}
}

// isAbove reports whether one entry belongs nearer to the top than another, given how their values compare
// and how much newer it is. With the comparison left to the caller, it is small enough to be inlined.
func (h *heap) isAbove(order, newer int) bool {
	return order == h.beats || order == 0 && newer*h.ties > 0
}
