package sequence

import "cep/runtime/internal/engine/internal/row"

// A lastEvent is the one that `prev`, `gap` and `next` go by. If there is none, it has no source.
type lastEvent struct {
	source *source
	event  row.Row
}

// lastOf returns a chain's last event. A round has that of the chain around it, as has a side of `and` until it begins.
func (w *walk) lastOf(c *chain) lastEvent {
	for c.isRound() || c.parent != nil && !w.isLive(c) || w.isIdleSide(c) {
		c = c.parent.chain
	}
	if w.isAttached() {
		return w.lastOfRun(w.runOf(w.a))
	}
	return w.ownLast(c)
}

// isIdleSide reports whether a chain is a side of `and` that has taken nothing.
func (w *walk) isIdleSide(c *chain) bool {
	return c.parent != nil && c.parent.kind == both && *c.lastSource.In(w.row) == 0
}

func (w *walk) ownLast(c *chain) lastEvent {
	number := *c.lastSource.In(w.row)
	if number == 0 {
		return lastEvent{}
	}
	return lastEvent{&w.sources[number-1], w.row.Plus(c.lastEvent)}
}

// setLast keeps a copy of the event, which the attempt may let go of.
func (w *walk) setLast(c *chain, event row.Row, s *source) {
	w.forgetLast(c)
	*c.lastSource.In(w.row) = uint8(s.index + 1)
	w.heap.Copy(w.row.Plus(c.lastEvent), event, &s.shape.Layout)
}

func (w *walk) forgetLast(c *chain) {
	if last := w.ownLast(c); last.source != nil {
		w.heap.Release(last.event, &last.source.shape.Layout)
		*c.lastSource.In(w.row) = 0
	}
}
