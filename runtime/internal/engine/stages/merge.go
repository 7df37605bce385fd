package stages

import (
	"slices"

	"cep/runtime/internal/engine"
)

// A merger sorts by stamp what is made of a few runs that are each in order. For n items in k runs it takes O(n log k).
// Items with equal stamps stay in the order in which they were added.
type merger[T any] struct {
	stamp func(*T) *engine.Stamp
	heap  []run[T] // with the earliest first, once merging has begun
}

type run[T any] struct {
	items []T
	rank  int
}

// add borrows some items until appendTo.
func (m *merger[T]) add(items []T) {
	for len(items) > 0 {
		n := 1
		for n < len(items) && m.stamp(&items[n-1]).Compare(*m.stamp(&items[n])) <= 0 {
			n++
		}
		m.heap, items = append(m.heap, run[T]{items[:n], len(m.heap)}), items[n:]
	}
}

// appendTo appends the items that were added, in order, and forgets them.
func (m *merger[T]) appendTo(dst []T) []T {
	all, items := m.heap, 0
	for _, r := range all {
		items += len(r.items)
	}
	dst = slices.Grow(dst, items)
	for i := len(m.heap)/2 - 1; i >= 0; i-- {
		m.sink(i)
	}
	for len(m.heap) > 1 {
		first := &m.heap[0]
		dst, first.items = append(dst, first.items[0]), first.items[1:]
		if last := len(m.heap) - 1; len(first.items) == 0 {
			*first, m.heap = m.heap[last], m.heap[:last]
		}
		m.sink(0)
	}
	if len(m.heap) > 0 {
		dst = append(dst, m.heap[0].items...)
	}
	clear(all)
	m.heap = all[:0]
	return dst
}

func (m *merger[T]) sink(at int) {
	heap := m.heap
	for child := 2*at + 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && m.before(&heap[child+1], &heap[child]) {
			child++
		}
		if !m.before(&heap[child], &heap[at]) {
			return
		}
		heap[at], heap[child] = heap[child], heap[at]
	}
}

func (m *merger[T]) before(a, b *run[T]) bool {
	order := m.stamp(&a.items[0]).Compare(*m.stamp(&b.items[0]))
	return order < 0 || order == 0 && a.rank < b.rank
}
