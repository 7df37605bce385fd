package window

import (
	"cep/lang/value"
	"cep/stdlib/aggregate"
)

// A summary accumulates the oldest rows of a large window. It catches up only when the window is read,
// and only as far as the reader looks, which is how a prior window leaves out its trigger's events for free.
type summary struct {
	covered int // how many rows
	groups  map[string]*group
}

// A group is the rows that have one value in the group column: all of them, if there is no such column.
type group struct {
	rows  []uint64 // their numbers, oldest first
	folds []aggregate.Accumulator
}

func (m *summary) bytes(w *Window) int {
	const perRow, perGroup = 24, 160
	return perRow*w.Len() + perGroup*len(m.groups)
}

// groupOf returns a row's group. A row whose side of an equality is missing has none.
func (s *Spec) groupOf(row []value.Value) (string, bool) {
	if s.group == 0 {
		return "", true
	}
	return row[s.group].Str(), !row[s.group].IsMissing()
}

func (m *summary) cover(s *Spec, w *Window, rows int) {
	for ; m.covered < rows; m.covered++ {
		row := s.row(w, m.covered)
		key, ok := s.groupOf(row)
		if !ok {
			continue
		}
		g := m.groups[key]
		if g == nil {
			g = &group{folds: make([]aggregate.Accumulator, len(s.folds))}
			for i, a := range s.folds {
				g.folds[i] = a.NewAccumulator()
			}
			m.groups[key] = g
		}
		g.rows = append(g.rows, w.dropped+uint64(m.covered))
		for i, a := range s.folds {
			if v := row[a.column]; !v.IsMissing() {
				g.folds[i].Add(v)
			}
		}
	}
}

// remove takes out the window's oldest row.
func (m *summary) remove(s *Spec, row []value.Value) {
	if m.covered == 0 {
		return
	}
	m.covered--
	key, ok := s.groupOf(row)
	if !ok {
		return
	}
	g := m.groups[key]
	if g.rows = g.rows[1:]; len(g.rows) == 0 {
		delete(m.groups, key)
		return
	}
	for i, a := range s.folds {
		if v := row[a.column]; !v.IsMissing() {
			g.folds[i].Remove(v)
		}
	}
}
