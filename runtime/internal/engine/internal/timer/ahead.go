package timer

import "iter"

// TakeFirst takes out the earliest timer and those that lie with it, in no order. Unlike Take it leaves the base where
// it is, so timers that are earlier may still be pushed at no cost. There must be one, and the loop must run to its end.
func (w *Wheel) TakeFirst() iter.Seq[Timer] {
	return func(yield func(Timer) bool) {
		b := w.detachFirst()
		filled := (b.count-1)%chunkTimers + 1
		for c := b.newest; c != nil; c, filled = w.recycle(c), chunkTimers {
			for _, t := range c.timers[:filled] {
				if !yield(t) {
					return
				}
			}
		}
	}
}

// Below yields the items whose Major is below a limit, in no order.
func (h Heap[T]) Below(limit int64) iter.Seq[T] {
	return func(yield func(T) bool) { h.visit(0, limit, yield) }
}

func (h Heap[T]) visit(i int, limit int64, yield func(T) bool) bool {
	if i >= len(h) || h[i].Major >= limit {
		return true
	}
	// Children come first, since they are later, and most callers want the latest.
	return h.visit(2*i+2, limit, yield) && h.visit(2*i+1, limit, yield) && yield(h[i].Item)
}
