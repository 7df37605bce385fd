// Package timer keeps things in order of when they are due.
package timer

import "math"

// Never is later than any event.
const Never int64 = math.MaxInt64

// LongAgo is earlier than any event.
const LongAgo int64 = math.MinInt64

// After returns the time that is a duration after t, or Never if there is none.
func After(t, d int64) int64 {
	if d == math.MaxInt64 || t > Never-d {
		return Never
	}
	return t + d
}

// Before returns the time that is a duration before t, or LongAgo if there is none.
func Before(t, d int64) int64 {
	if t < LongAgo+d {
		return LongAgo
	}
	return t - d
}

// A Queue yields items by rising due time, and those of one time in no particular order.
//
// A deadline is usually a fixed span after the present, so most come in order, and a `when` is tested at the present,
// before all others. Those go into plain lists, and only the rest pay for a heap.
// An item cannot be withdrawn: its owner ignores it when it comes out.
type Queue[T any] struct {
	urgent  []Entry[T] // no later than any other, the earliest last
	inOrder []Entry[T]
	taken   int // of inOrder
	others  Heap[T]
}

// Push adds an item.
func (q *Queue[T]) Push(due int64, item T) {
	e, n := Entry[T]{Major: due, Item: item}, len(q.inOrder)
	if next, _ := q.Next(); due <= next && (len(q.urgent) > 0 || next != Never) {
		q.urgent = append(q.urgent, e)
		return
	}
	for len(q.urgent) > 0 && q.urgent[0].Major > due { // rare: it belongs among them
		q.others.Push(q.urgent[0])
		q.urgent = q.urgent[1:]
	}
	if n > q.taken && due < q.inOrder[n-1].Major {
		q.others.Push(e)
		return
	}
	if q.taken > n/2 {
		kept := copy(q.inOrder, q.inOrder[q.taken:])
		clear(q.inOrder[kept:])
		q.inOrder, q.taken = q.inOrder[:kept], 0
	}
	q.inOrder = append(q.inOrder, e)
}

// Next returns the item that is due first, with its time, or Never.
func (q *Queue[T]) Next() (due int64, item T) {
	switch {
	case len(q.urgent) > 0:
		return q.urgent[len(q.urgent)-1].Major, q.urgent[len(q.urgent)-1].Item
	case q.listIsNext():
		return q.inOrder[q.taken].Major, q.inOrder[q.taken].Item
	case len(q.others) > 0:
		return q.others[0].Major, q.others[0].Item
	}
	return Never, item
}

// Pop removes the item that Next returns.
func (q *Queue[T]) Pop() {
	switch last := len(q.urgent) - 1; {
	case last >= 0:
		q.urgent[last], q.urgent = Entry[T]{}, q.urgent[:last]
	case q.listIsNext():
		q.inOrder[q.taken] = Entry[T]{}
		q.taken++
	default:
		q.others.Pop()
	}
}

// Soon returns an item that will probably come out a little after the next, or the zero item.
func (q *Queue[T]) Soon() (item T) {
	const ahead = 8
	if q.taken+ahead < len(q.inOrder) {
		item = q.inOrder[q.taken+ahead].Item
	}
	return item
}

func (q *Queue[T]) listIsNext() bool {
	return q.taken < len(q.inOrder) && (len(q.others) == 0 || q.inOrder[q.taken].Major <= q.others[0].Major)
}
