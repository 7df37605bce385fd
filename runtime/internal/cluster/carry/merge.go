package carry

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"cep/runtime/internal/cluster/task"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live"
)

const (
	// batchBytes is how much may be ready for the next batch before the sources wait.
	batchBytes = 4 << 20
	// aheadBytes is how much may wait for its turn before the parts that have such rows are asked to pause.
	aheadBytes = 16 << 20
	// heldBytes is the most that may. Beyond it, the earliest rows go out of turn.
	heldBytes = 256 << 20
	// quiet is how long a part that has caught up is still waited for. Its next rows may be just behind another's.
	quiet = 300 * time.Millisecond
)

// A source is a route during one lease. But for its route, its index and its log, it is guarded by the merger.
type source struct {
	*route
	index int // among the command's
	log   *sourceLog

	parts  map[int]*part
	places map[int]string
	taken  []*message // since the last batch
	moved  bool       // a place has changed since then
}

// A part is a file or a partition.
type part struct {
	source *source
	rank   int // in the order in which parts became known
	name   string
	state  live.State
	heard  time.Time // when it last had rows, or caught up
	newest int64
	queue  []*message // that wait for their turn
}

// turn is the time of its next row, or the earliest that one is expected to have.
func (p *part) turn() int64 {
	if len(p.queue) > 0 {
		return p.queue[0].turn
	}
	return p.newest
}

func byTurn(p, q *part) int {
	return cmp.Or(cmp.Compare(p.turn(), q.turn()), p.source.index-q.source.index, p.rank-q.rank)
}

// isAwaited reports whether later rows of other parts must wait for what it may yet bring.
func (p *part) isAwaited(now time.Time) bool {
	return p.source.isTimed && (p.state == live.Behind || p.state == live.CaughtUp && now.Sub(p.heard) < quiet)
}

// A merger puts rows in order of time, and keeps the order of each part. A partition of an input has one watermark,
// so the backlog of one file would be late behind that of another. It serves any number of goroutines.
type merger struct {
	sources []*source
	news    task.Wakeup

	mu      sync.Mutex
	ranks   int
	held    int        // the size of the parts' queues
	ready   []*message // whose turn has come
	size    int        // of those
	room    chan struct{}
	awaited *part // that holds up the others, or nil

	isOutOfTurn bool // some of the rows that are ready did not wait for it
}

func newMerger(sources []*source) *merger {
	m := &merger{sources: sources, news: task.NewWakeup(), room: make(chan struct{})}
	for _, s := range sources {
		m.part(s, live.Whole).state = live.Behind
	}
	return m
}

// part returns one of a source's, which it adds if it is new.
func (m *merger) part(s *source, number int) *part {
	if s.parts[number] == nil {
		m.ranks++
		// Rows with no time have the turn order.Start, and so wait for no part.
		s.parts[number] = &part{source: s, rank: m.ranks, name: s.title, state: live.Ended, newest: order.Start + 1}
	}
	return s.parts[number]
}

func (m *merger) enqueue(messages []*message) {
	for _, next := range messages {
		p := m.part(next.source, next.part)
		p.queue, p.newest = append(p.queue, next), max(p.newest, next.turn)
		m.held += next.size()
	}
}

// begin returns a source's places, and waits for the source until it has said how its parts stand.
func (m *merger) begin(s *source) map[int]string {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.part(s, live.Whole).state = live.Behind
	return maps.Clone(s.places)
}

func (m *merger) nameOf(s *source, number int) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if p := s.parts[number]; p != nil {
		return p.name
	}
	return s.title
}

func (m *merger) isAhead(s *source, number int) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	p := s.parts[number]
	return m.held > aheadBytes && p != nil && len(p.queue) > 0
}

// awaitRoom waits only for the broker, and never for a part, whose rows may be behind the caller's.
func (m *merger) awaitRoom(ctx context.Context) error {
	for ctx.Err() == nil {
		m.mu.Lock()
		isFull, room := m.size >= batchBytes, m.room
		m.mu.Unlock()
		if !isFull {
			return nil
		}
		select {
		case <-room:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// put takes some pieces, with the messages of each.
func (m *merger) put(s *source, pieces []live.Piece, messages [][]*message, now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, piece := range pieces {
		p := m.part(s, piece.Part)
		if len(piece.Rows) > 0 || piece.State != p.state {
			p.heard = now
		}
		p.name, p.state = cmp.Or(piece.Name, p.name), piece.State
		s.move(&piece)
		s.taken = append(s.taken, messages[i]...)
		m.enqueue(messages[i])
	}
	m.merge(now)
	m.news.Signal()
}

func (s *source) move(piece *live.Piece) {
	switch {
	case piece.State == live.Gone:
		delete(s.places, piece.Part)
		s.moved = true
	case piece.Place != "" && piece.Place != s.places[piece.Part]:
		s.places[piece.Part], s.moved = piece.Place, true
	}
}

// merge makes rows ready, the earliest first, until it comes to a part that is awaited.
func (m *merger) merge(now time.Time) {
	m.awaited = nil
	line := m.lineUp(now)
	for m.held > 0 {
		p := line[0]
		if len(p.queue) == 0 {
			if p.isAwaited(now) && m.held <= heldBytes {
				m.awaited = p
				return
			}
			line, m.isOutOfTurn = line[1:], m.isOutOfTurn || p.isAwaited(now)
			continue
		}
		next := p.queue[0]
		p.queue[0], p.queue = nil, p.queue[1:]
		size := next.size()
		m.ready, m.size, m.held = append(m.ready, next), m.size+size, m.held-size
		for i := 1; i < len(line) && byTurn(line[i], p) < 0; i++ {
			line[i-1], line[i] = line[i], p
		}
	}
}

// lineUp returns the parts that have rows or are awaited, in turn. It forgets those that are gone.
func (m *merger) lineUp(now time.Time) (line []*part) {
	for _, s := range m.sources {
		for number, p := range s.parts {
			if len(p.queue) > 0 || p.isAwaited(now) {
				line = append(line, p)
			} else if p.state == live.Gone {
				delete(s.parts, number)
			}
		}
	}
	slices.SortFunc(line, byTurn)
	return line
}

// A draft is what has happened since the last one.
type draft struct {
	ready   []*message
	records map[*source]*record // which lack their batch
	awaited string              // the name of the part that others wait for

	isOutOfTurn bool
}

// cut returns a draft. A source has a record in it if it has news, or if its log asks for one.
func (m *merger) cut(now time.Time) draft {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.merge(now)
	d := draft{ready: m.ready, records: map[*source]*record{}, isOutOfTurn: m.isOutOfTurn}
	if m.awaited != nil {
		d.awaited = m.awaited.name
	}
	sent := make([][]*message, len(m.sources))
	for _, next := range m.ready {
		sent[next.source.index] = append(sent[next.source.index], next)
	}
	for i, s := range m.sources {
		if s.moved || len(s.taken) > 0 || len(sent[i]) > 0 || s.log.wantsRecord() {
			d.records[s] = s.record(sent[i])
		}
	}
	close(m.room)
	m.ready, m.size, m.isOutOfTurn, m.room = nil, 0, false, make(chan struct{})
	return d
}

// close returns a last draft, which sends nothing. The rows that are ready stay in the logs, as if they still waited.
func (m *merger) close() draft {
	m.mu.Lock()
	defer m.mu.Unlock()
	d := draft{records: map[*source]*record{}}
	for _, s := range m.sources {
		d.records[s] = &record{places: maps.Clone(s.places), taken: s.taken}
	}
	return d
}

func (s *source) record(sent []*message) *record {
	r := &record{isWhole: s.log.wantsWhole(), places: maps.Clone(s.places), taken: s.taken, sent: sent}
	s.taken, s.moved = nil, false
	if r.isWhole {
		r.taken = slices.Clone(sent)
		for _, p := range slices.SortedFunc(maps.Values(s.parts), func(p, q *part) int { return p.rank - q.rank }) {
			r.taken = append(r.taken, p.queue...)
		}
	}
	return r
}
