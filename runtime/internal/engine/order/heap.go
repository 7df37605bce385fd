package order

// A head is the next event of a run or a stream. Among equal times, the lower rank goes first.
type head[T any] struct {
	time int64
	rank int
	of   T
}

func (h *head[T]) before(other *head[T]) bool {
	return h.time < other.time || h.time == other.time && h.rank < other.rank
}

// heads is a binary heap with the earliest head first. Merging spends most of its time here,
// which is why it is not container/heap, with its call through an interface for each comparison.
type heads[T any] []head[T]

func (h *heads[T]) push(x head[T]) {
	*h = append(*h, x)
	heap := *h
	for i := len(heap) - 1; i > 0 && heap[i].before(&heap[(i-1)/2]); i = (i - 1) / 2 {
		heap[i], heap[(i-1)/2] = heap[(i-1)/2], heap[i]
	}
}

// pop removes the first head.
func (h *heads[T]) pop() {
	heap, last := *h, len(*h)-1
	heap[0], heap[last] = heap[last], head[T]{}
	if *h = heap[:last]; last > 0 {
		h.advance(heap[0].time)
	}
}

// advance gives the first head a new time.
func (h *heads[T]) advance(time int64) {
	heap := *h
	moved, at := heap[0], 0
	moved.time = time
	for child := 1; child < len(heap); child = 2*at + 1 {
		if child+1 < len(heap) && heap[child+1].before(&heap[child]) {
			child++
		}
		if !heap[child].before(&moved) {
			break
		}
		heap[at], at = heap[child], child
	}
	heap[at] = moved
}
