package window

import (
	"cep/compiler/network"
	"cep/internal/hashed"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/row"
	"cep/stdlib/aggregate"
)

// In a `latest` window each row has an identity: the bytes of the window's fields, or none if it lacks one of them.
// A new row replaces the one with the same.
//
// A small window finds that by a scan, and closes the gap at once. A large one has a summary, which finds it by a hash,
// takes it out of its group and leaves it in the ring with its identity missing:
//
//	identities   a   -   c   -   -   b   d
//
// The oldest and the newest row are never such, and there are none without a summary. Once they are more than half,
// the ring is closed up and the summary starts again. So memory follows the events that count, and each replacement
// pays for moving one row.

// links are what a summary needs to let go of any row. The lists go beside summary.next.
type links struct {
	identities hashed.Index // of the rows, by their numbers
	previous   []uint32     // for each row, the number of the one before it in its group
	numbers    []uint32     // for each row and fold, that of its value in an accumulator that is Numbered
	replaced   int
}

// bytesPerLink is about what a row takes in them, beside 4 for each fold.
const bytesPerLink = 24

func (p *Part) identityOf(event value.Value) value.Value {
	p.buffer = p.buffer[:0]
	for _, field := range p.latest {
		v := event.Field(field)
		if v.IsMissing() {
			return value.OfString("")
		}
		p.buffer = value.Append(p.buffer, v)
	}
	return value.Borrow(p.buffer)
}

func (p *Part) identityIn(r row.Row) string { return p.heap.Get(r, &p.identity).Str() }

func (p *Part) isReplaced(r row.Row) bool {
	return p.Kind == network.Latest && p.heap.Get(r, &p.identity).IsMissing()
}

// replaced returns how many of a window's rows no longer count.
func (p *Part) replaced(w *Window) int {
	if w.summary == 0 {
		return 0
	}
	return p.summaryOf(w).links.replaced
}

// replaceEarlier removes the row that the newest replaces, if there is one.
func (p *Part) replaceEarlier(w *Window) {
	newest := int(w.count) - 1
	identity := p.identityIn(p.row(w, newest))
	if identity == "" {
		return
	}
	if w.summary == 0 && newest < p.indexFrom {
		for i := range newest {
			if p.identityIn(p.row(w, i)) == identity {
				p.remove(w, i)
				break
			}
		}
		return
	}
	m := p.openSummary(w)
	m.cover(p, w, newest)
	same := func(number uint32) bool { return p.identityIn(p.row(w, int(number-w.first))) == identity }
	if number, found := m.links.identities.Find(hashed.Text(identity), same); found {
		p.remove(w, int(number-w.first))
	}
}

// removeBefore is dropBefore for a `latest` window.
func (p *Part) removeBefore(w *Window, t int64) bool {
	if p.newest(w) < t {
		p.Clear(w)
		return true
	}
	loses := p.oldest(w) < t
	for p.oldest(w) < t {
		p.remove(w, 0)
	}
	return loses
}

// remove lets out a row that counts.
func (p *Part) remove(w *Window, i int) {
	if w.summary == 0 {
		p.closeGap(w, i)
	} else {
		p.leaveGap(w, i)
	}
	if 2*p.replaced(w) > int(w.count) || w.isRoomyFor(w.count) {
		p.closeUp(w)
	}
}

func (p *Part) closeGap(w *Window, gap int) {
	if gap >= int(w.count-w.unsaved) {
		w.unsaved--
	}
	p.heap.Release(p.row(w, gap), p.layout)
	for i := gap; i > 0; i-- {
		p.move(w, i, i-1)
	}
	w.first++
	w.count--
}

func (p *Part) move(w *Window, to, from int) {
	copy(p.row(w, to).Bytes(p.stride), p.row(w, from).Bytes(p.stride))
}

func (p *Part) leaveGap(w *Window, gap int) {
	m := p.summaryOf(w)
	m.cover(p, w, int(w.count))
	m.unlink(p, w, gap)
	p.heap.Replace(p.row(w, gap), &p.identity, value.Value{})
	l := &m.links
	for l.replaced++; w.count > 0 && p.isReplaced(p.row(w, 0)); l.replaced-- {
		p.heap.Release(p.row(w, 0), p.layout)
		m.next, l.previous, l.numbers = m.next[1:], l.previous[1:], l.numbers[len(p.folds):]
		m.charge(p, -bytesPerRow-bytesPerLink-4*len(p.folds))
		w.first++
		w.count--
	}
	w.unsaved = min(w.unsaved, w.count)
}

// closeUp frees the rows that have been replaced, and the room that is not needed.
func (p *Part) closeUp(w *Window) {
	p.dropSummary(w)
	kept, saved := 0, int(w.count-w.unsaved)
	for i := range int(w.count) {
		if r := p.row(w, i); p.isReplaced(r) {
			p.heap.Release(r, p.layout)
			if i >= saved {
				w.unsaved--
			}
		} else {
			p.move(w, kept, i)
			kept++
		}
	}
	w.count = uint32(kept)
	if w.isRoomyFor(w.count) {
		p.shrink(w)
	}
}

// link makes room for the row that the summary is covering, and enters it in the index.
func (m *summary) link(p *Part, r row.Row, rowNumber uint32) {
	l := &m.links
	if identity := p.identityIn(r); identity != "" {
		l.identities.Add(hashed.Text(identity), rowNumber)
	}
	l.previous, l.numbers = append(l.previous, 0), append(l.numbers, make([]uint32, len(p.folds))...)
	m.charge(p, bytesPerLink+4*len(p.folds))
}

// joined notes that a row has just joined a group, behind another, and given its values to the group's accumulators.
func (l *links) joined(i int, previous uint32, folds []aggregate.Accumulator) {
	l.previous[i] = previous
	for fold, acc := range folds {
		if numbered, ok := acc.(aggregate.Numbered); ok {
			l.numbers[i*len(folds)+fold] = numbered.Newest()
		}
	}
}

// unlink takes a row out of the index, its group and its accumulators.
func (m *summary) unlink(p *Part, w *Window, i int) {
	l, r, rowNumber := &m.links, p.row(w, i), w.first+uint32(i)
	if identity := p.identityIn(r); identity != "" {
		l.identities.Remove(hashed.Text(identity), rowNumber)
	}
	key, ok := p.keyOf(r)
	if !ok {
		return
	}
	number, hash, _ := m.find(p, w, key)
	for fold, acc := range m.foldsOf(p, number) {
		v := p.heap.Get(r, p.columnOf(p.folds[fold]))
		if v.IsMissing() {
			continue
		}
		if numbered, ok := acc.(aggregate.Numbered); ok {
			numbered.RemoveNumber(l.numbers[i*len(p.folds)+fold])
		} else {
			acc.Remove(v)
		}
		m.charge(p, -weight(v))
	}
	g, previous, next := &m.groups[number], l.previous[i], m.next[i]
	g.count--
	switch {
	case g.count == 0:
		m.removeGroup(p, hash, number)
	case rowNumber == g.first:
		g.first = next
	case rowNumber == g.last:
		g.last = previous
	default:
		m.next[previous-w.first], l.previous[next-w.first] = next, previous
	}
}
