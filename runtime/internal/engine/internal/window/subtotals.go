package window

import "cep/lang/value"

// subtotals spare a hopping window that has many panes from merging them all at each step.
// A total cannot be taken out of another, so this is the two-stacks algorithm: each of the older panes has its own
// subtotal, and the newer ones share one:
//
//	panes   a     b    c   d   e   f
//	older   abc   bc   c
//	newer                  de
//
// A reading merges two of them and the last pane, which may yet gain events.
// Once the older panes have left, the newer ones take their place.
type subtotals struct {
	first, end uint32 // the numbers of the rows that they cover
	older      []subtotal
	newer      subtotal
}

// A subtotal is what some panes would hold if they were one. It borrows nothing.
type subtotal struct {
	events int64
	totals []value.Value // for each fold
}

// readSubtotals is readPanes for a hopping window that has many.
func (r *Reader) readSubtotals(w *Window, panes int) value.Value {
	p, last := r.Part, r.Part.row(w, panes-1)
	older, newer := p.openSummary(w).coverPanes(p, w, panes-1)
	if r.Kind != Fold {
		return r.finish(w, tally{int(older.events + newer.events + *p.panes.events.In(last)), 0, panes - 1}, nil)
	}
	cells := []value.Value{older.totals[r.fold], newer.totals[r.fold], p.heap.Get(last, &p.panes.totals[r.fold])}
	if r.beats == 0 {
		return Result(p.merged(r.fold, cells...), r.Env)
	}
	acc := r.Scratch()
	for _, best := range cells {
		if !best.IsMissing() {
			acc.Add(best)
		}
	}
	return Result(acc, r.Env)
}

// coverPanes returns two subtotals that together are those of the oldest panes.
func (m *summary) coverPanes(p *Part, w *Window, panes int) (older, newer subtotal) {
	s := &m.subtotals
	if int(w.first-s.first) >= len(s.older) || int(s.end-w.first) > panes {
		none := subtotal{totals: make([]value.Value, len(p.folds))}
		*s = subtotals{w.first, w.first + uint32(panes), make([]subtotal, panes), none}
		m.charge(p, -m.bytes)
		for i, later := panes-1, none; i >= 0; i-- {
			later = p.plusPane(later, w, i)
			s.older[i] = later
			m.charge(p, bytesPerValue+weight(value.OfList(later.totals)))
		}
	}
	for ; int(s.end-w.first) < panes; s.end++ {
		s.newer = p.plusPane(s.newer, w, int(s.end-w.first))
	}
	return s.older[w.first-s.first], s.newer
}

// plusPane returns a subtotal with one more pane, counted from the oldest.
func (p *Part) plusPane(s subtotal, w *Window, pane int) subtotal {
	r := p.row(w, pane)
	sum := subtotal{s.events + *p.panes.events.In(r), make([]value.Value, len(s.totals))}
	for fold, sofar := range s.totals {
		sum.totals[fold] = p.combine(fold, sofar, p.heap.Get(r, &p.panes.totals[fold]))
	}
	return sum
}

// combine returns the cell that two cells of a fold make together. It borrows only the first.
func (p *Part) combine(fold int, a, b value.Value) value.Value {
	switch beats := p.folds[fold].beats; {
	case b.IsMissing():
		return a
	case beats == 0:
		return value.Borrow(p.merged(fold, a, b).Append(nil))
	case a.IsMissing() || value.Compare(b, a) == beats:
		return b.Clone()
	}
	return a
}

// merged returns a fold's accumulator, holding the totals of some cells.
func (p *Part) merged(fold int, cells ...value.Value) total {
	t := p.totals[fold]
	t.Reset()
	for _, cell := range cells {
		merge(t, cell)
	}
	return t
}
