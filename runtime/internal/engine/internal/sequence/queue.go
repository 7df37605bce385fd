package sequence

import "slices"

// A ticket stands for an attempt as it was when the ticket was made.
type ticket struct {
	attempt attempt
	version uint32
}

// A queue holds tickets, oldest attempt first. It is known by its number among an index's queues.
type queue int32

// queues are pairing heaps whose nodes lie in one slice. A hot key may have a queue for each of a million orders,
// and so a queue is only the number of its first node.
type queues struct {
	first []int32 // 0 if the queue is empty
	nodes []queued
}

type queued struct {
	ID
	ticket
	child, sibling int32
}

// reset drops all queues, and makes room for about that many tickets.
func (q *queues) reset(tickets int) {
	q.first, q.nodes = make([]int32, 0, tickets), make([]queued, 1, 1+tickets)
}

func (q *queues) add() queue {
	q.first = append(q.first, 0)
	return queue(len(q.first) - 1)
}

func (q *queues) push(to queue, id ID, t ticket) {
	q.nodes = append(withRoom(q.nodes), queued{ID: id, ticket: t})
	q.putBack(to, int32(len(q.nodes)-1))
}

// putBack returns a node that pop gave.
func (q *queues) putBack(to queue, node int32) { q.first[to] = q.meld(q.first[to], node) }

// peek returns the first of a queue, or nil. It is good until the next push.
func (q *queues) peek(of queue) *queued {
	if q.first[of] == 0 {
		return nil
	}
	return &q.nodes[q.first[of]]
}

// pop takes the first node out of a queue. Its children are melded in pairs, and then the pairs from last to first.
func (q *queues) pop(from queue) int32 {
	popped := q.first[from]
	var pairs int32
	for next := q.detachChildren(popped); next != 0; {
		a := next
		b := q.detachSiblings(a)
		next = q.detachSiblings(b)
		pair := q.meld(a, b)
		q.nodes[pair].sibling, pairs = pairs, pair
	}
	q.first[from] = 0
	for pairs != 0 {
		pair := pairs
		pairs = q.detachSiblings(pair)
		q.putBack(from, pair)
	}
	return popped
}

func (q *queues) detachChildren(node int32) (first int32) {
	first, q.nodes[node].child = q.nodes[node].child, 0
	return first
}

func (q *queues) detachSiblings(node int32) (first int32) {
	first, q.nodes[node].sibling = q.nodes[node].sibling, 0
	return first
}

// meld joins two heaps, of which the younger becomes the first child of the older.
func (q *queues) meld(a, b int32) int32 {
	if a == 0 || b == 0 {
		return a | b
	}
	if q.nodes[b].compare(q.nodes[a].ID) < 0 {
		a, b = b, a
	}
	q.nodes[b].sibling, q.nodes[a].child = q.nodes[a].child, b
	return a
}

// withRoom doubles a slice that is full. Left to append, a long one grows by a quarter, and is copied five times over.
func withRoom[S ~[]T, T any](s S) S {
	if len(s) < cap(s) {
		return s
	}
	return slices.Grow(s, len(s))
}
