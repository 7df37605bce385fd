package sequence

import (
	"slices"

	"cep/runtime/internal/engine/internal/row"
	"cep/runtime/internal/engine/internal/timer"
)

// key is the attempts of the key at hand.
type key struct {
	session row.Row
	index   *attemptIndex // or nil
	list    *row.List     // in the session or its index
	first   row.Row       // of the list
	live    int           // how many have not ended
	used    *usedEvents
	passing usedEvents // those of a key with no index, which last only until it is tidied
}

// open turns the matcher to a session. Only the matcher changes attempts, so what it knows of the last is still true.
func (m *Matcher) open(session row.Row) {
	if session != m.session {
		m.reopen(session)
	}
}

func (m *Matcher) reopen(session row.Row) {
	list := m.attempts.In(session)
	m.session, m.index, m.list, m.live, m.used = session, nil, list, int(list.Count), &m.passing
	if list.Block == 0 && list.Count > 0 {
		x := m.indexes.At(list.Count)
		m.index, m.list, m.live, m.used = x, &x.attempts, x.live, &x.used
	}
	if m.list.Block != 0 {
		m.first = m.heap.Row(m.list.Block)
	}
}

// tidy puts the key in order for the next event.
func (m *Matcher) tidy() {
	m.bound = none
	if m.index != nil {
		m.tidyIndex()
		return
	}
	if m.used.newest > 0 {
		m.purge()
	}
	if m.live < int(m.list.Count) || m.branches {
		m.compact()
	}
	if m.live >= m.indexFrom {
		m.createIndex()
		m.reindex()
	}
}

// compact drops the rows of the attempts that have ended, and leaves the others oldest first.
func (m *Matcher) compact() {
	kept, inOrder := attempt(0), true
	for a := range m.count() {
		if m.ended(a) {
			continue
		}
		if kept < a {
			copy(m.rowOf(kept).Bytes(m.size), m.rowOf(a).Bytes(m.size))
		}
		inOrder = inOrder && (kept == 0 || !m.branches || m.byAge(kept-1, kept) < 0)
		kept++
	}
	m.heap.Keep(m.list, 0, int(kept), m.size)
	if kept > 0 {
		m.first = m.heap.Row(m.list.Block)
	}
	if !inOrder {
		m.sortRows()
	}
}

// sortRows puts the rows in order of age. A branch is added last, but is as old as the attempt that it was copied from.
func (m *Matcher) sortRows() {
	var sorted row.List
	for _, a := range m.oldestFirst() {
		copy(m.heap.Append(&sorted, m.size).Bytes(m.size), m.rowOf(a).Bytes(m.size))
	}
	m.heap.Free(m.list.Block)
	*m.list, m.first = sorted, m.heap.Row(sorted.Block)
}

// oldestFirst returns the attempts that have not ended, in room that the next call uses again.
func (m *Matcher) oldestFirst() []attempt {
	live := m.turn.due[:0]
	for a := range m.count() {
		if !m.ended(a) {
			live = append(live, a)
		}
	}
	if m.branches {
		slices.SortFunc(live, m.byAge)
	}
	m.turn.due = live
	return live
}

// Deadlines returns a time before which no attempt of a session runs out, and the last instant at which they matter.
func (m *Matcher) Deadlines(session row.Row) (first, last int64) {
	m.open(session)
	first, last = timer.Never, timer.LongAgo
	switch {
	case m.index != nil:
		first, last = m.index.due(), m.index.latest
	case !m.expiresInOrder():
		for a := range m.count() {
			deadline := m.deadline(a)
			first, last = min(first, deadline), max(last, deadline)
			if m.walked {
				first = min(first, m.due(a))
			}
		}
	case m.live > 0:
		first, last = m.longestWait(0), m.longestWait(m.count()-1)
	}
	if m.cap > 0 && m.capped.In(session).reported {
		last = max(last, m.capped.In(session).quietUntil)
	}
	return first, last
}

// Holds reports whether a session has attempts.
func (p *Pattern) Holds(session row.Row) bool { return p.attempts.In(session).Count > 0 }

// Prefetch starts to fetch the attempts that the session's next event will walk.
func (m *Matcher) Prefetch(session row.Row) {
	list := m.attempts.In(session)
	m.heap.Prefetch(list.Block, int(list.Count)*m.size)
}

// Clear ends every attempt of a session, silently.
func (m *Matcher) Clear(session row.Row) {
	if !m.Holds(session) {
		return
	}
	m.open(session)
	for a := range m.count() {
		if !m.ended(a) {
			m.remove(a)
		}
	}
	m.heap.Keep(m.list, 0, 0, m.size)
	if m.index != nil {
		m.dropIndex()
	}
}

// DropOutdated makes the first of a session's Deadlines exact. In an index it may be that of an attempt which has moved on.
func (m *Matcher) DropOutdated(session row.Row) {
	m.open(session)
	x := m.index
	if x == nil {
		return
	}
	for len(x.deadlines) > 0 && !x.valid(x.deadlines[0].Item) {
		x.deadlines.Pop()
	}
	for len(x.patiences) > 0 {
		wakes, r := x.patiences[0].Major, x.patiences[0].Item
		if wakes == r.wakes && r.attached > 0 && m.runsOut(r) <= wakes {
			return
		}
		x.patiences.Pop()
		if wakes != r.wakes {
			continue
		}
		r.wakes = timer.Never
		if r.attached > 0 {
			m.scheduleRun(r)
		}
	}
}
