package order

import "cep/runtime/internal/engine"

// A turn is what orders events before their files and positions do.
type turn struct {
	time    int64
	channel uint16
	given   bool // these two are an engine.Order, laid out to take less room
	order   int64
}

func turnOf(e engine.Packed) turn {
	order := e.Order()
	return turn{e.Time(), e.Channel(), order.Given, order.Value}
}

func (t *turn) before(other *turn) bool {
	switch {
	case t.time != other.time:
		return t.time < other.time
	case t.channel != other.channel:
		return t.channel < other.channel
	case t.given != other.given:
		return other.given
	}
	return t.order < other.order
}

// A head is the next event of a run or a stream. Among equal turns, the lower rank goes first.
type head[T any] struct {
	turn
	rank int64
	of   T
}

func (h *head[T]) before(other *head[T]) bool {
	if h.time != other.time {
		return h.time < other.time
	}
	return h.beforeInInstant(other)
}

func (h *head[T]) beforeInInstant(other *head[T]) bool {
	return h.turn.before(&other.turn) || h.turn == other.turn && h.rank < other.rank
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
	*h = heap[:last]
	if last > 0 {
		h.advance(heap[0].turn)
	}
}

// advance gives the first head a new turn.
func (h *heads[T]) advance(to turn) {
	heap := *h
	moved, at := heap[0], 0
	moved.turn = to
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
