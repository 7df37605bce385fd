package sequence

import (
	"sort"

	"cep/lang/value"
	"cep/runtime/internal/engine/internal/row"
)

// A Collection is a view of the events that one source has taken in one attempt: some of its own, and then some of a run.
type Collection struct {
	heap        *row.Heap
	shape       *shape
	own, shared row.Row // the first of each
	owned, all  int
	pending     row.Row // if set, the last of all is this, which the attempt may yet refuse
}

// Len returns the number of events.
func (c *Collection) Len() int { return c.all }

func (c *Collection) row(i int) row.Row {
	switch {
	case i < c.owned:
		return c.own.Plus(i * c.shape.Size())
	case i == c.all-1 && c.pending != row.Row{}:
		return c.pending
	}
	return c.shared.Plus((i - c.owned) * c.shape.Size())
}

func (c *Collection) serial(i int) int64 { return markOf.In(c.row(i)).serial }

func (c *Collection) has(serial int64) bool {
	i := sort.Search(c.all, func(i int) bool { return c.serial(i) >= serial })
	return i < c.all && c.serial(i) == serial
}

// narrow leaves the events from one place up to another.
func (c *Collection) narrow(first, end int) {
	end = min(end, c.all)
	switch {
	case first >= end:
		c.owned, c.all = 0, 0
	case first < c.owned:
		c.own, c.owned, c.all = c.row(first), min(c.owned, end)-first, end-first
	default:
		c.shared, c.owned, c.all = c.row(first), 0, end-first
	}
}

// Width returns how much room one of the events needs. There must be one.
func (c *Collection) Width() int { return c.shape.fields.Width() }

// Event returns one of the events, in some room that is blank or holds another of them.
func (c *Collection) Event(i int, room []value.Value) value.Value {
	return c.heap.Event(c.row(i), c.shape.fields, room)
}

// Time returns the time of one of the events.
func (c *Collection) Time(i int) int64 { return markOf.In(c.row(i)).time }
