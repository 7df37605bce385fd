package sequence

import (
	"slices"

	"cep/compiler/network"
	"cep/runtime/internal/engine/internal/kept"
	"cep/runtime/internal/engine/internal/timer"
)

// A crowd indexes the attempts of a key that has many.
//
// An attempt leaves a ticket wherever it waits. When it moves or ends, its tickets are not fetched back,
// but outdated; once most are, the index is built anew.
type crowd struct {
	waiting   map[string]*line // by source and the values joined on
	adjacent  line             // those that cannot outlast an event that they do not take
	deadlines timer.Heap[ticket]
	runs      map[string][]*run // those that can take more, by source and the values joined on
	nextRuns  []*run            // those of them that cannot outlast an event that they do not take
	tickets   int               // handed out since the index was built
	rebuildAt int
	bytes     int // of the events in runs
}

// A line holds tickets, oldest attempt first.
type line = timer.Heap[ticket]

// A ticket stands for an attempt as it was. Among the deadlines, it may stand for a run instead.
type ticket struct {
	attempt *attempt
	version uint32
	run     *run
}

func (t ticket) valid() bool { return t.attempt.version == t.version }

func (a *attempt) ticket() timer.Entry[ticket] {
	return timer.Entry[ticket]{Major: a.Serial, Minor: a.Branch, Item: ticket{attempt: a, version: a.version}}
}

// A turn is the room in which a crowd deals with one event.
type turn struct {
	key     []byte
	lines   []*line
	drawn   []drawn
	moved   []*attempt // that took the event, and go on
	fitting []*run     // that will take the event, unless a match uses it up
	due     []*attempt
}

// drawn is a ticket that was taken out of a line, and goes back if its attempt still waits.
type drawn struct {
	from  *line
	entry timer.Entry[ticket]
}

// index builds the state's crowd from its attempts.
func (m *Matcher) index() {
	s := m.state
	s.attempts = slices.DeleteFunc(s.attempts, (*attempt).ended)
	s.crowd = &crowd{waiting: make(map[string]*line), runs: make(map[string][]*run)}
	m.indexRuns()
	for _, a := range s.attempts {
		m.enlist(a)
	}
	s.crowd.rebuildAt = 4*s.crowd.tickets + 16*m.IndexFrom
}

// enlist hands out an attempt's tickets.
func (m *Matcher) enlist(a *attempt) {
	c := m.state.crowd
	a.version++
	entry := a.ticket()
	c.deadlines.Push(timer.Entry[ticket]{Major: a.deadline, Item: entry.Item})
	c.tickets++
	if a.rides != nil {
		a.rides.riders.Push(entry)
	}
	sources := m.candidates(a)
	if a.rides != nil {
		sources &^= a.step.sources
	} else if m.needsNext(a) {
		c.adjacent.Push(entry)
		sources = 0
	}
	m.bind(a)
	for sources |= m.guardsOf(a); sources != 0; sources = sources.Rest() {
		source := sources.First()
		key, ok := kept.AppendJoin(append(m.turn.key[:0], byte(source)), m.sources[source].outer, m.Env)
		if m.turn.key = key; !ok {
			continue
		}
		l := c.waiting[string(key)]
		if l == nil {
			l = new(line)
			c.waiting[string(key)] = l
		}
		l.Push(entry)
		c.tickets++
	}
}

// eventKey returns the key under which attempts and runs wait for the event at a source.
func (m *Matcher) eventKey(source int) ([]byte, bool) {
	key, ok := kept.AppendJoin(append(m.turn.key[:0], byte(source)), m.sources[source].inner, m.Env)
	m.turn.key = key
	return key, ok
}

// gather adds to the turn the lines of the attempts that wait for the event at some sources.
func (m *Matcher) gather(sources Set) {
	for ; sources != 0; sources = sources.Rest() {
		if key, ok := m.eventKey(sources.First()); ok {
			if l := m.state.crowd.waiting[string(key)]; l != nil {
				m.turn.lines = append(m.turn.lines, l)
			}
		}
	}
}

// draw returns the oldest attempt in the turn's lines, or nil. One that is in several comes once for each.
func (m *Matcher) draw() *attempt {
	var oldest *line
	for _, l := range m.turn.lines {
		for len(*l) > 0 && !(*l)[0].Item.valid() {
			l.Pop()
		}
		if len(*l) > 0 && (oldest == nil || (*l)[0].Before(&(*oldest)[0])) {
			oldest = l
		}
	}
	if oldest == nil {
		return nil
	}
	entry := oldest.Pop()
	m.turn.drawn = append(m.turn.drawn, drawn{oldest, entry})
	return entry.Item.attempt
}

// putBack returns the tickets of the attempts that still wait, and forgets the lines.
func (m *Matcher) putBack() {
	for _, d := range m.turn.drawn {
		if d.entry.Item.valid() {
			d.from.Push(d.entry)
		}
	}
	clear(m.turn.drawn)
	m.turn.drawn, m.turn.lines = m.turn.drawn[:0], m.turn.lines[:0]
}

func (m *Matcher) offerToCrowd() {
	m.gather(m.input.Sources & m.guards)
	for a := m.draw(); a != nil; a = m.draw() {
		m.guard(a)
	}
	m.putBack()

	m.findRuns()
	m.turn.lines = append(m.turn.lines, &m.state.crowd.adjacent)
	m.gather(m.input.Sources &^ m.guards)
	for a := m.draw(); a != nil; a = m.draw() {
		if a.offered == m.input.Serial {
			continue
		}
		a.offered = m.input.Serial
		wasUsed := m.usedUp()
		if m.offer(a); m.usedUp() && !wasUsed {
			m.turn.lines = m.turn.lines[:1] // the younger ones can only break
			m.withhold(a.ID)
		}
	}
	m.putBack()
}

// expireCrowd is expire for a crowd.
func (m *Matcher) expireCrowd(horizon int64) {
	c, due := m.state.crowd, m.turn.due[:0]
	for len(c.deadlines) > 0 && c.deadlines[0].Major < horizon {
		switch t := c.deadlines.Pop().Item; {
		case t.run != nil:
			m.expireRun(t.run, horizon)
		case t.valid():
			t.attempt.version++
			due = append(due, t.attempt)
		}
	}
	slices.SortFunc(due, byAge)
	for _, a := range due {
		m.runOut(a)
	}
	clear(due)
	m.turn.due = due
}

func (m *Matcher) tidyCrowd() {
	switch s := m.state; {
	case s.live == 0:
		s.attempts, s.crowd = nil, nil
	case s.crowd.tickets > s.crowd.rebuildAt || len(s.attempts) > 4*s.live+16*m.IndexFrom:
		m.index()
	}
}

// isNext reports whether a source takes only adjacent events.
func (s *source) isNext() bool { return s.step.mode == network.Next }
