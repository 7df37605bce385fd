package window

import (
	"unsafe"

	"cep/compiler/network"
	"cep/internal/hashed"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/row"
	"cep/stdlib/aggregate"
)

// A summary accumulates the oldest rows of a large window. It catches up only when the window is read,
// and only as far as the reader looks, which is how a prior window leaves out its trigger's events for free.
type summary struct {
	next   []uint32     // for each row that it covers, oldest first, the number of the next one in the same group
	index  hashed.Index // of the groups. Their keys are in their rows
	groups []group
	vacant []uint32                // among groups
	folds  []aggregate.Accumulator // for each group in turn, one for each of the window's folds
	bytes  int                     // that the heap has been charged for it

	links     links     // only in a `latest` window
	subtotals subtotals // in place of all that, if the rows are panes
}

// A group is the rows that have one value in the group column: all of them, if there is no such column.
type group struct {
	count       uint32
	first, last uint32 // the numbers of those rows
}

// About what a summary takes. A fold may keep each of its values.
const (
	bytesPerRow   = 8
	bytesPerGroup = 32
	bytesPerFold  = 64
	bytesPerValue = 24
)

// summaryOf returns the summary of a window that has one.
func (p *Part) summaryOf(w *Window) *summary { return p.summaries.At(w.summary) }

// openSummary returns a window's summary, which is new if it had none.
func (p *Part) openSummary(w *Window) *summary {
	if w.summary == 0 {
		w.summary = p.summaries.Add(new(summary))
	}
	return p.summaryOf(w)
}

func (p *Part) dropSummary(w *Window) {
	if w.summary == 0 {
		return
	}
	p.heap.Charge(-p.summaryOf(w).bytes)
	p.summaries.Remove(w.summary)
	w.summary = 0
}

func (m *summary) charge(p *Part, bytes int) {
	m.bytes += bytes
	p.heap.Charge(bytes)
}

// weight returns about how much memory a fold takes to keep a value.
func weight(v value.Value) int { return bytesPerValue + v.Size() - int(unsafe.Sizeof(v)) }

func (m *summary) covered() int { return len(m.next) }

// keyOf returns the key of a row's group. A row whose side of an equality is missing has none.
func (p *Part) keyOf(r row.Row) (string, bool) {
	if len(p.inner) == 0 {
		return "", true
	}
	key := p.heap.Get(r, &p.group)
	return key.Str(), !key.IsMissing()
}

// find returns the number of a key's group, if it has one, and the key's hash.
func (m *summary) find(p *Part, w *Window, key string) (number, hash uint32, found bool) {
	if len(p.inner) == 0 {
		return 0, 1, m.index.Len() > 0 // the only one
	}
	hash = hashed.Text(key)
	number, found = m.index.Find(hash, func(n uint32) bool {
		return p.heap.Get(p.row(w, int(m.groups[n].last-w.first)), &p.group).Str() == key
	})
	return number, hash, found
}

func (m *summary) foldsOf(p *Part, group uint32) []aggregate.Accumulator {
	return m.folds[int(group)*len(p.folds):][:len(p.folds)]
}

// cover takes in more rows, until it has that many.
func (m *summary) cover(p *Part, w *Window, rows int) {
	for i := m.covered(); i < rows; i++ {
		m.next = append(m.next, 0)
		m.charge(p, bytesPerRow)
		r, rowNumber := p.row(w, i), w.first+uint32(i)
		if p.Kind == network.Latest {
			m.link(p, r, rowNumber)
		}
		key, ok := p.keyOf(r)
		if !ok {
			continue
		}
		var previous uint32
		number, hash, found := m.find(p, w, key)
		if found {
			g := &m.groups[number]
			previous, m.next[g.last-w.first] = g.last, rowNumber
			g.count, g.last = g.count+1, rowNumber
		} else {
			number = m.addGroup(p, hash, group{1, rowNumber, rowNumber})
		}
		for fold, acc := range m.foldsOf(p, number) {
			v := p.heap.Get(r, p.columnOf(p.folds[fold]))
			switch {
			case v.IsMissing():
				continue
			case p.folds[fold].ranks:
				rank(acc, v.Clone(), rowNumber)
			default:
				acc.Add(v.Clone())
			}
			m.charge(p, weight(v))
		}
		if p.Kind == network.Latest {
			m.links.joined(i, previous, m.foldsOf(p, number))
		}
	}
}

func (m *summary) addGroup(p *Part, hash uint32, g group) (number uint32) {
	if last := len(m.vacant) - 1; last >= 0 {
		number, m.vacant = m.vacant[last], m.vacant[:last]
		m.groups[number] = g
	} else {
		number, m.groups = uint32(len(m.groups)), append(m.groups, g)
		m.folds = append(m.folds, make([]aggregate.Accumulator, len(p.folds))...)
	}
	for fold, a := range p.folds {
		m.foldsOf(p, number)[fold] = p.newAccumulator(a)
	}
	m.index.Add(hash, number)
	m.charge(p, bytesPerGroup+bytesPerFold*len(p.folds))
	return number
}

// removeOldest takes out the window's oldest row, which is about to leave.
func (m *summary) removeOldest(p *Part, w *Window) {
	if m.covered() == 0 {
		return
	}
	r, next := p.row(w, 0), m.next[0]
	m.next = m.next[1:]
	m.charge(p, -bytesPerRow)
	key, ok := p.keyOf(r)
	if !ok {
		return
	}
	number, hash, _ := m.find(p, w, key)
	for fold, acc := range m.foldsOf(p, number) {
		if v := p.heap.Get(r, p.columnOf(p.folds[fold])); !v.IsMissing() {
			acc.Remove(v)
			m.charge(p, -weight(v))
		}
	}
	g := &m.groups[number]
	g.count, g.first = g.count-1, next
	if g.count == 0 {
		m.removeGroup(p, hash, number)
	}
}

func (m *summary) removeGroup(p *Part, hash, number uint32) {
	m.index.Remove(hash, number)
	m.vacant = append(m.vacant, number)
	clear(m.foldsOf(p, number))
	m.charge(p, -bytesPerGroup-bytesPerFold*len(p.folds))
}
