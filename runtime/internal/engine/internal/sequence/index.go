package sequence

import (
	"hash/maphash"
	"slices"

	"cep/compiler/eval"
	"cep/runtime/internal/engine/internal/kept"
	"cep/runtime/internal/engine/internal/row"
	"cep/runtime/internal/engine/internal/timer"
)

// An attemptIndex holds and indexes the attempts of a key that has many.
//
// An attempt leaves a ticket in a queue for each thing that it waits for. In
//
//	on o: Order then no Paid(id == o.id) within 15m
//
// the attempt of order 7 has one under (Paid, 7), so a payment finds it without a look at the others, and one among
// the deadlines. When an attempt moves or ends, its tickets are not fetched back, but outdated; once most are,
// the index is built anew.
type attemptIndex struct {
	attempts row.List // in no order; those that have ended stay until the index is built anew
	members  []member // one for each
	live     int
	used     usedEvents
	narrowAt int   // the number of those
	latest   int64 // no deadline is later

	queues
	// waiting has a queue for each source and values joined on, by their hash. Two that share a hash share a queue,
	// which does no harm, since an attempt that is found still makes every test.
	waiting   map[uint64]queue
	deadlines timer.Heap[ticket]
	rebuildAt int // the number of tickets
	charged   int // the bytes of all this, as the heap knows them

	runs
}

// A member is what an index knows of one attempt.
type member struct {
	version uint32 // changes with what it waits for, which outdates its tickets
	// The serials of the last events that its guards were tested on, and that it was offered.
	guarded, offered int64
}

const (
	needNext queue = iota // the attempts that cannot outlast an event that they do not take
	doubtful              // the attached attempts whose `while` the event at hand may make false
)

func (x *attemptIndex) valid(t ticket) bool { return x.members[t.attempt].version == t.version }
func (x *attemptIndex) tickets() int        { return len(x.nodes) + len(x.deadlines) }

// due returns a time before which no attempt runs out.
func (x *attemptIndex) due() int64 { return min(x.deadlines.Next(), x.patiences.Next()) }

// A turn is the room in which an index deals with one event.
type turn struct {
	key     []byte
	queues  []queue
	drawn   []drawn
	guarded []attempt // that a guard has changed, and not ended
	moved   []attempt // that the event has changed at a step, and that go on
	fitting []*run    // that will take the event, unless a match uses it up
	due     []attempt
	reached []timer.Entry[ticket]
}

// drawn is a ticket that was taken out of a queue, and goes back if its attempt still waits.
type drawn struct {
	from queue
	node int32
}

// createIndex moves the key's attempts to an index, which has no tickets until reindex.
func (m *Matcher) createIndex() {
	x := &attemptIndex{attempts: *m.list, members: make([]member, m.list.Count), live: m.live}
	x.used, m.passing = m.passing, usedEvents{}
	*m.list = row.List{Count: m.indexes.Add(x)}
	m.reopen(m.session)
}

// dropIndex drops an index that has no attempts.
func (m *Matcher) dropIndex() {
	m.heap.Charge(-m.index.charged)
	m.indexes.Remove(m.attempts.In(m.session).Count)
	*m.attempts.In(m.session) = row.List{}
	m.reopen(m.session)
}

// reindex hands out all tickets anew.
func (m *Matcher) reindex() {
	x := m.index
	m.compact()
	x.members, x.waiting, x.latest = make([]member, m.live), make(map[uint64]queue), timer.LongAgo
	x.deadlines = make(timer.Heap[ticket], 0, m.live)
	x.reset(m.live)
	x.add() // needNext
	x.add() // doubtful
	m.indexRuns()
	for a := range m.count() {
		m.enlist(a)
	}
	x.rebuildAt = 4*x.tickets() + m.slack()
	m.charge()
}

// slack is how many outdated tickets or ended attempts are never worth a new index.
func (m *Matcher) slack() int { return 16 * min(m.indexFrom, 1<<20) }

func (m *Matcher) tidyIndex() {
	if m.used.count > m.index.narrowAt {
		m.narrowUsed()
	}
	switch x := m.index; {
	case m.live == 0:
		m.heap.Keep(m.list, 0, 0, m.size)
		m.dropIndex()
	case int(m.list.Count) > 4*m.live+m.slack() || x.tickets() > x.rebuildAt && x.tickets() > 4*m.mostTickets():
		m.reindex()
	default:
		m.charge()
	}
}

// mostTickets bounds the tickets that are valid. An index that only grows is thus never built anew.
func (m *Matcher) mostTickets() int { return m.live * len(m.sources) }

// charge notes how many attempts the index has, and about how much memory it takes.
func (m *Matcher) charge() {
	const perTicket, perMember, perEntry, perIndex = 32, 24, 24, 512
	x := m.index
	bytes := perIndex + perTicket*x.tickets() + perMember*len(x.members) + perEntry*(len(x.waiting)+len(x.used.words))
	m.heap.Charge(bytes - x.charged)
	x.charged, x.live = bytes, m.live
}

// enlist hands out an attempt's tickets.
func (m *Matcher) enlist(a attempt) {
	x := m.index
	x.members[a].version++
	t := ticket{a, x.members[a].version}
	x.deadlines = withRoom(x.deadlines)
	x.deadlines.Push(timer.Entry[ticket]{Major: m.due(a), Item: t})
	x.latest = max(x.latest, m.deadline(a))
	steps, guards, everyEvent := m.awaited(a)
	var among uint32
	switch {
	case m.progress(a).isAttached:
		among = m.enlistAttached(t)
	case everyEvent:
		x.push(needNext, m.id(a), t)
		steps = 0
	}
	if !m.walked {
		m.bind(a, false)
	}
	m.file(t, steps, among)
	m.file(t, guards, 0)
}

// awaited returns the sources whose events can change an attempt, and whether any event at all can.
// If it is attached, its own step is its run's business.
func (m *Matcher) awaited(a attempt) (steps, guards Set, everyEvent bool) {
	if m.walked {
		w := m.walkOf(a)
		return w.outlook()
	}
	st := m.state(a)
	steps = st.candidates &^ st.own
	if !m.progress(a).isAttached {
		steps |= m.free(a, st)
	}
	return steps, st.guards, st.needsNext
}

// file puts a ticket in the queues of some sources: those of all attempts, or those of the run with a number.
func (m *Matcher) file(t ticket, sources Set, among uint32) {
	x := m.index
	for ; sources != 0; sources = sources.Rest() {
		s := &m.sources[sources.First()]
		if m.walked && len(s.outer) > 0 {
			w := m.walkOf(t.attempt)
			w.bindIn(s.scope, lastEvent{}, false)
		}
		key, ok := m.joinKey(s, s.outer)
		if !ok {
			continue
		}
		hash := maphash.Bytes(seed, key) + uint64(among)
		q, known := x.waiting[hash]
		if !known {
			q = x.add()
			x.waiting[hash] = q
		}
		x.push(q, m.id(t.attempt), t)
	}
}

var seed = maphash.MakeSeed()

// joinKey returns a source and the values of one side of its joins, as bytes that are good until the next call.
// It reports false if a value is missing, since then the joins cannot hold.
func (m *Matcher) joinKey(s *source, side []eval.Func) (key []byte, ok bool) {
	m.turn.key, ok = kept.AppendJoin(append(m.turn.key[:0], byte(s.index)), side, m.env)
	return m.turn.key, ok
}

// gather adds to the turn the queues of the attempts that wait for the event at some sources.
func (m *Matcher) gather(sources Set, among uint32) {
	for ; sources != 0; sources = sources.Rest() {
		s := &m.sources[sources.First()]
		if key, ok := m.joinKey(s, s.inner); ok {
			if q, known := m.index.waiting[maphash.Bytes(seed, key)+uint64(among)]; known {
				m.turn.queues = append(m.turn.queues, q)
			}
		}
	}
}

// draw returns the oldest attempt in the turn's queues, or none. One that is in several comes once for each.
func (m *Matcher) draw() attempt {
	x := m.index
	var oldest *queued
	var from queue
	for _, q := range m.turn.queues {
		first := x.peek(q)
		for ; first != nil && !x.valid(first.ticket); first = x.peek(q) {
			x.pop(q)
		}
		if first != nil && (oldest == nil || first.compare(oldest.ID) < 0) {
			oldest, from = first, q
		}
	}
	if oldest == nil {
		return none
	}
	m.turn.drawn = append(m.turn.drawn, drawn{from, x.pop(from)})
	return oldest.attempt
}

// putBack returns the tickets of the attempts that still wait, and forgets the queues.
// The youngest goes first, which leaves each queue as a chain that is quick to draw from again.
func (m *Matcher) putBack() {
	x := m.index
	for _, d := range slices.Backward(m.turn.drawn) {
		if x.valid(x.nodes[d.node].ticket) {
			x.putBack(d.from, d.node)
		}
	}
	m.turn.drawn, m.turn.queues = m.turn.drawn[:0], m.turn.queues[:0]
}

func (m *Matcher) offerByIndex() {
	m.guardByIndex()
	m.turn.queues = append(m.turn.queues, needNext)
	m.findRuns()
	m.gather(m.input.Sources&^m.guards, 0)
	for a := m.draw(); a != none; a = m.draw() {
		if m.index.members[a].offered == m.input.Serial {
			continue
		}
		m.index.members[a].offered = m.input.Serial
		id, wasUsedUp := m.id(a), m.usedUp
		m.offer(a)
		if m.usedUp && !wasUsedUp {
			m.turn.queues = m.turn.queues[:1] // the younger ones can only break
			m.withhold(id)
		}
	}
	m.putBack()
	m.index.first[doubtful] = 0
}

func (m *Matcher) guardByIndex() {
	m.gather(m.input.Sources&m.guards, 0)
	for a := m.draw(); a != none; a = m.draw() {
		if member := &m.index.members[a]; member.guarded != m.input.Serial {
			member.guarded = m.input.Serial
			m.guard(a)
		}
	}
	m.putBack()
	for _, a := range m.turn.guarded {
		m.enlist(a)
	}
	m.turn.guarded = m.turn.guarded[:0]
}

// expireByIndex is expireEach for a key with an index.
func (m *Matcher) expireByIndex(horizon int64) {
	m.expireRuns(horizon)
	x, due := m.index, m.turn.due[:0]
	for x.deadlines.Next() < horizon {
		if t := x.deadlines.Pop().Item; x.valid(t) {
			due = append(due, t.attempt)
		}
	}
	slices.SortFunc(due, m.byAge)
	for _, a := range due {
		m.expire(a, horizon)
	}
	m.turn.due = due
}
