package timer

// An Entry is an item with its place in an order.
type Entry[T any] struct {
	Major, Minor int64
	Item         T
}

// Before reports whether e comes before f.
func (e *Entry[T]) Before(f *Entry[T]) bool {
	return e.Major < f.Major || e.Major == f.Major && e.Minor < f.Minor
}

// A Heap has its least entry first. Entries carry their order with them, so that sifting touches no other memory.
type Heap[T any] []Entry[T]

// Push adds an entry.
func (h *Heap[T]) Push(e Entry[T]) {
	*h = append(*h, e)
	entries := *h
	i := len(entries) - 1
	for ; i > 0 && e.Before(&entries[(i-1)/2]); i = (i - 1) / 2 {
		entries[i] = entries[(i-1)/2]
	}
	entries[i] = e
}

// Pop removes the least entry, and returns it.
func (h *Heap[T]) Pop() Entry[T] {
	entries, n := *h, len(*h)-1
	least, moved := entries[0], entries[n]
	entries[n] = Entry[T]{}
	*h = entries[:n]
	i := 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && entries[child+1].Before(&entries[child]) {
			child++
		}
		if !entries[child].Before(&moved) {
			break
		}
		entries[i], i = entries[child], child
	}
	if n > 0 {
		entries[i] = moved
	}
	return least
}

// Next returns the Major of the least entry, or Never.
func (h *Heap[T]) Next() int64 {
	if len(*h) == 0 {
		return Never
	}
	return (*h)[0].Major
}
