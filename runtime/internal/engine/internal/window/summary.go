package window

import (
	"strings"
	"unsafe"

	"cep/lang/value"
	"cep/runtime/internal/engine/internal/row"
	"cep/stdlib/aggregate"
)

// A summary accumulates the oldest rows of a large window. It catches up only when the window is read,
// and only as far as the reader looks, which is how a prior window leaves out its trigger's events for free.
type summary struct {
	covered int // how many rows
	groups  map[string]*group
	bytes   int // that the heap has been charged for it
}

// A group is the rows that have one value in the group column: all of them, if there is no such column.
type group struct {
	rows  []uint32 // their numbers, oldest first
	folds []aggregate.Accumulator
}

// About what a summary takes.
const bytesPerRow, bytesPerGroup = 24, 160

// summaries are those of one Part. They hold pointers, so a Window knows its own by a number, counted from 1.
type summaries struct {
	all    []*summary
	vacant []uint32
}

func (s *summaries) at(w *Window) *summary { return s.all[w.summary-1] }

// open returns a window's summary, which is new if it had none.
func (s *summaries) open(w *Window) *summary {
	if w.summary != 0 {
		return s.at(w)
	}
	if last := len(s.vacant) - 1; last >= 0 {
		w.summary, s.vacant = s.vacant[last], s.vacant[:last]
	} else {
		s.all = append(s.all, nil)
		w.summary = uint32(len(s.all))
	}
	s.all[w.summary-1] = &summary{groups: make(map[string]*group)}
	return s.at(w)
}

func (p *Part) dropSummary(w *Window) {
	if w.summary == 0 {
		return
	}
	s := &p.summaries
	p.heap.Charge(-s.at(w).bytes)
	s.all[w.summary-1], s.vacant = nil, append(s.vacant, w.summary)
	w.summary = 0
}

func (m *summary) charge(p *Part, bytes int) {
	m.bytes += bytes
	p.heap.Charge(bytes)
}

// contentBytes returns about how much memory a value points at.
func contentBytes(v value.Value) int { return v.Size() - int(unsafe.Sizeof(v)) }

// groupOf returns a row's group. A row whose side of an equality is missing has none.
func (p *Part) groupOf(r row.Row) (string, bool) {
	if len(p.inner) == 0 {
		return "", true
	}
	key := p.heap.Get(r, &p.group)
	return key.Str(), !key.IsMissing()
}

func (m *summary) cover(p *Part, w *Window, rows int) {
	for ; m.covered < rows; m.covered++ {
		r := p.row(w, m.covered)
		key, ok := p.groupOf(r)
		if !ok {
			continue
		}
		g := m.groups[key]
		if g == nil {
			g = &group{folds: make([]aggregate.Accumulator, len(p.folds))}
			for i, a := range p.folds {
				g.folds[i] = a.NewAccumulator()
			}
			m.groups[strings.Clone(key)] = g
			m.charge(p, bytesPerGroup+len(key))
		}
		g.rows = append(g.rows, w.first+uint32(m.covered))
		m.charge(p, bytesPerRow)
		for i, a := range p.folds {
			if v := p.heap.Get(r, &p.arguments[a.place].column); !v.IsMissing() {
				g.folds[i].Add(v.Clone())
				m.charge(p, contentBytes(v))
			}
		}
	}
}

// remove takes out the window's oldest row.
func (m *summary) remove(p *Part, r row.Row) {
	if m.covered == 0 {
		return
	}
	m.covered--
	key, ok := p.groupOf(r)
	if !ok {
		return
	}
	g := m.groups[key]
	for i, a := range p.folds {
		if v := p.heap.Get(r, &p.arguments[a.place].column); !v.IsMissing() {
			g.folds[i].Remove(v)
			m.charge(p, -contentBytes(v))
		}
	}
	m.charge(p, -bytesPerRow)
	if g.rows = g.rows[1:]; len(g.rows) == 0 {
		delete(m.groups, key)
		m.charge(p, -bytesPerGroup-len(key))
	}
}
