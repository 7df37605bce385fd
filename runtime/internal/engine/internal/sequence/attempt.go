package sequence

import (
	"cmp"
	"iter"

	"cep/runtime/internal/engine/internal/row"
	"cep/runtime/internal/engine/internal/timer"
)

// An attempt is a match in the making, known by its place among those of the key at hand.
type attempt int32

// none stands for an attempt that has not started.
const none attempt = -1

// An ID names an attempt within its session. Older attempts have lower ones.
type ID struct {
	Serial int64 // of its first event
	Branch int64 // 0, or the number of the branching that made it
}

func (a ID) compare(b ID) int {
	if a.Serial != b.Serial {
		return cmp.Compare(a.Serial, b.Serial)
	}
	return cmp.Compare(a.Branch, b.Branch)
}

// rowOf returns an attempt's row, which is good until another attempt is added.
func (m *Matcher) rowOf(a attempt) row.Row { return m.first.Plus(int(a) * m.size) }

func (m *Matcher) progress(a attempt) *progress { return progressOf.In(m.rowOf(a)) }
func (m *Matcher) state(a attempt) *state       { return &m.states[m.progress(a).state] }
func (m *Matcher) ended(a attempt) bool         { return m.progress(a).state == ended }
func (m *Matcher) start(a attempt) *mark        { return markOf.In(m.rowOf(a).Plus(m.origin)) }
func (m *Matcher) count() attempt               { return attempt(m.list.Count) }

func (m *Matcher) id(a attempt) ID {
	id := ID{Serial: m.start(a).serial}
	if m.branches {
		id.Branch = *m.branch.In(m.rowOf(a))
	}
	return id
}

func (m *Matcher) byAge(a, b attempt) int { return m.id(a).compare(m.id(b)) }

// add returns a new attempt that has taken nothing.
func (m *Matcher) add(start mark, branch int64) attempt {
	clear(m.heap.Append(m.list, m.size).Bytes(m.size))
	m.first = m.heap.Row(m.list.Block)
	m.live++
	a := m.count() - 1
	*m.start(a) = start
	if m.branches {
		*m.branch.In(m.rowOf(a)) = branch
	}
	if m.index != nil {
		m.index.members = append(withRoom(m.index.members), member{offered: m.input.Serial})
	}
	return a
}

// taken returns what a source has taken in an attempt.
func (m *Matcher) taken(a attempt, s *source) Collection {
	c, at := Collection{heap: m.heap, shape: s.shape}, m.rowOf(a)
	if !s.listed {
		c.own = at.Plus(s.offset)
		if markOf.In(c.own).serial != 0 {
			c.owned, c.all = 1, 1
		}
		return c
	}
	if own := s.own.In(at); own.Count > 0 {
		c.own, c.owned, c.all = m.heap.Row(own.Block), int(own.Count), int(own.Count)
	}
	if s.together != nil {
		m.addShared(&c, s, s.span.In(at))
	}
	return c
}

// last returns the event that an attempt took last.
func (m *Matcher) last(a attempt) row.Row {
	s := &m.sources[m.progress(a).source]
	if !s.listed {
		return m.rowOf(a).Plus(s.offset)
	}
	events := m.taken(a, s)
	return events.row(events.all - 1)
}

// serials yields those of the events that a source has taken in an attempt, in order.
func (m *Matcher) serials(a attempt, s *source) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		events := m.taken(a, s)
		for i := range events.all {
			if !yield(events.serial(i)) {
				return
			}
		}
	}
}

// put adds a copy of an event to what a source has taken.
func (m *Matcher) put(a attempt, s *source, event row.Row) {
	m.heap.Copy(m.roomAt(a, s), event, &s.shape.Layout)
	m.countCopies(s, 1)
}

// roomAt returns a row for the next event that a source takes.
func (m *Matcher) roomAt(a attempt, s *source) row.Row {
	if s.listed {
		return m.heap.Append(s.own.In(m.rowOf(a)), s.shape.Size())
	}
	return m.rowOf(a).Plus(s.offset)
}

// copyEvents gives an attempt that has taken nothing all that another has.
func (m *Matcher) copyEvents(to, from attempt) {
	for _, s := range m.places {
		events := m.taken(from, s)
		for i := range events.owned {
			m.put(to, s, events.row(i))
		}
		if s.together != nil {
			m.copySpan(s.span.In(m.rowOf(to)), s.span.In(m.rowOf(from)))
		}
	}
	if m.walked {
		m.copyChains(to, from)
	}
}

// remove ends an attempt, and lets go of its events. Its row stays until the key is tidied.
func (m *Matcher) remove(a attempt) {
	at := m.rowOf(a)
	if m.index != nil {
		m.detach(a)
		m.index.members[a].version++
	}
	if m.walked {
		m.releaseChains(a)
	}
	for _, s := range m.places {
		if s.listed {
			m.countCopies(s, -int(s.own.In(at).Count))
			m.releaseAll(s.own.In(at), 0, s.shape)
		} else if event := at.Plus(s.offset); markOf.In(event).serial != 0 {
			m.heap.Release(event, &s.shape.Layout)
		}
		if s.together != nil {
			m.leaveRun(s.span.In(at))
		}
	}
	progressOf.In(at).state = ended
	m.live--
}

// releaseAll empties a list of events, of which those before a place have been released already.
func (m *Matcher) releaseAll(events *row.List, from int, s *shape) {
	for i := from; i < int(events.Count); i++ {
		m.heap.Release(m.heap.Nth(*events, i, s.Size()), &s.Layout)
	}
	m.heap.Keep(events, 0, 0, s.Size())
}

// free returns the sources of an attempt's own step that can take another event.
func (m *Matcher) free(a attempt, st *state) Set {
	free := st.own
	for set := free; st.step.all && set != 0; set = set.Rest() {
		if markOf.In(m.rowOf(a).Plus(m.sources[set.First()].offset)).serial != 0 {
			free &^= SetOf(set.First())
		}
	}
	return free
}

// longestWait returns the deadline that `within` gives an attempt.
func (m *Matcher) longestWait(a attempt) int64 { return timer.After(m.start(a).time, m.within) }

// deadline returns the last instant at which an attempt can take an event. If it is attached, its run minds its gaps.
func (m *Matcher) deadline(a attempt) int64 {
	if m.walked {
		return m.times.In(m.rowOf(a)).deadline
	}
	if !m.hasGaps || m.progress(a).isAttached {
		return m.longestWait(a)
	}
	st := m.state(a)
	patience := st.patience
	if st.step.all && !st.hasMinimum {
		patience = m.longestGap(m.free(a, st))
	}
	return min(m.longestWait(a), timer.After(markOf.In(m.last(a)).time, patience))
}

// due returns when the clock next has something to do to an attempt.
func (m *Matcher) due(a attempt) int64 {
	if m.walked {
		return m.times.In(m.rowOf(a)).due
	}
	return m.deadline(a)
}

// expiresInOrder reports whether `within` alone sets deadlines, so that an older attempt never has a later one.
func (p *Pattern) expiresInOrder() bool { return !p.hasGaps && p.deadlineOf == nil }

// copyChains makes an attempt stand where another does.
func (m *Matcher) copyChains(to, from attempt) {
	twin, w := walk{Matcher: m, a: to, row: m.rowOf(to)}, m.walkOf(from)
	*m.times.In(twin.row) = *m.times.In(w.row)
	for _, c := range m.chains {
		*twin.cursor(c) = *w.cursor(c)
		if c.isRound() {
			for set := c.holds; set != 0; set = set.Rest() {
				s := &m.sources[set.First()]
				*twin.roundStart(c, s) = *w.roundStart(c, s)
			}
		} else if last := w.ownLast(c); last.source != nil {
			twin.setLast(c, last.event, last.source)
		}
	}
}

// releaseChains is for an attempt that ends.
func (m *Matcher) releaseChains(a attempt) {
	w := m.walkOf(a)
	for _, c := range m.chains {
		if !c.isRound() {
			w.forgetLast(c)
		}
	}
	if m.followed > 0 {
		m.dropTotals(a)
	}
}
