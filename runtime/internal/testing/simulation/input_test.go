package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"cep/internal/codec"
	"cep/runtime/internal/cluster/record"
)

const (
	ms     = int64(time.Millisecond)
	second = int64(time.Second)
	epoch  = 1_800_000_000 * second // the real time at which a run starts
)

// A style is a way of sending input, each within what the product promises not to make late.
type style int

const (
	live        style = iota // at the events' own times, with pauses in which the clock runs on
	bulk                     // old events, quickly, with partitions apart by less than the idle time
	inPieces                 // old events with any pauses, under --idle never, and closed by $clock rows
	withPauses               // as bulk, but with silences that are longer than the gaps in the events' times, in which nothing is due
	stalling                 // as live, but steady at first, and then held up for some seconds
	totalStyles = iota
)

func (s style) isLive() bool { return s == live || s == stalling }

type message struct {
	payload   []byte
	malformed bool
	straggler bool // it was sent so long after its time that it may be late
	ahead     bool // it was sent so long before its time that a deploy does not wait for it
	misfit    bool // only the versions that read an order's detail find it malformed
	time      int64
}

// A sender is a producer that batches across keys, and whose messages go to any partition.
type sender struct {
	*world
	real, base  int64 // the time of sending, and about that of the event
	ahead       bool  // some orders are stamped far ahead
	first, last int64 // the times of the first event and of the last
	started     bool  // it has sent an event that every program reads, without which the clock has no time
}

// planInput makes the input, and returns a time by which all its timers have fired.
func (w *world) planInput() (horizon int64) {
	s := sender{world: w, real: epoch, base: epoch, first: record.Never, ahead: w.chance(3)}
	if !w.style.isLive() {
		s.base -= 1000 * second
	}
	for range 1 + w.rng.IntN(3) {
		w.addPartition("shop", record.LongAgo)
	}
	w.addPartition("blocks", record.LongAgo)
	stragglers := w.chance(4)
	if w.style == stalling {
		s.beSteady()
	}
	stallAt := w.rng.IntN(5)
	for serial, count := 0, 5+w.rng.IntN(35); serial < count || !s.started; serial++ {
		if s.pause(); w.style == stalling && serial == stallAt {
			s.stall()
		}
		if w.chance(60) {
			w.addPartition("shop", s.real-2*second) // which is how long the clock may take to notice
		}
		topic, m := s.event(serial, stragglers && serial > 0 && w.chance(6))
		if s.send(topic, m); w.chance(15) && !m.straggler {
			s.send(topic, m) // a producer's retry
		}
	}
	horizon = max(s.base, s.last) + 1600*ms
	if w.style == inPieces || w.style == bulk && w.chance(2) {
		for _, p := range w.partitions {
			s.sendTo(p, message{payload: codec.AppendClock(nil, horizon)})
		}
	}
	slices.SortStableFunc(w.unpublished, func(a, b *entry) int { return cmp.Compare(a.published, b.published) })
	w.lastSent = s.real
	return horizon
}

// pause moves on by multiples of 50ms, so that times are often equal and deadlines often met exactly.
func (s *sender) pause() {
	step := 50 * ms * int64(s.rng.IntN(4))
	if s.style != stalling && s.chance(25) {
		step = 500 * ms * int64(1+s.rng.IntN(6))
	}
	s.base += step
	switch s.style {
	case live:
		s.real += step
	case stalling:
		s.real = max(s.real, s.base)
	case bulk:
		s.real += s.upTo(40 * ms)
	case withPauses:
		if s.real += s.upTo(40 * ms); s.chance(15) {
			s.real, s.base = s.real+5*second+s.upTo(3*second), s.base+2*second
		}
	case inPieces:
		if s.real += s.upTo(40 * ms); s.chance(25) {
			s.real += s.upTo(3 * second)
		}
	}
}

// details spell the same few lines in several ways, which only a file run sees: a slot gets the canonical text.
var details = []string{
	`null`, `"none"`, `{"lines":{"sku":"a1","qty":1}}`, `{ "lines": [ {"qty": 1.0, "sku": "\u00611"}, {"sku": "b", "qty": 2} ] }`,
	`{"lines":[{"sku":"a1","qty":"3"},null,{"qty":0},{"qty":0,"qty":1e0}]}`,
}

func (s *sender) event(serial int, straggler bool) (topic string, m message) {
	at := s.base - 50*ms*int64(s.rng.IntN(2))
	if s.first = min(s.first, at); straggler {
		at = max(s.first, at-s.upTo(second)/ms*ms)
	}
	kind := s.rng.IntN(20)
	if m.ahead = kind < 9 && s.style == live && !straggler && s.ahead && s.chance(6); m.ahead {
		at += record.FarAhead + 50*ms*int64(s.rng.IntN(40))
	}
	m.time, m.straggler, s.last, at = at, straggler, max(s.last, at), at/ms
	id, user := s.rng.IntN(5), string(rune('a'+s.rng.IntN(4)))
	var text string
	switch {
	case kind < 9:
		m.misfit = s.chance(10)
		text = fmt.Sprintf(`{"type":"Order","id":%d,"at":%d,"user":%q,"amount":%d,"serial":%d,"detail":%s,"rush":%s}`,
			id, at, user, s.rng.IntN(10), serial, details[s.rng.IntN(len(details))], map[bool]string{false: "true", true: `"soon"`}[m.misfit])
	case kind < 13:
		text = fmt.Sprintf(`{"type":"Paid","id":%d,"at":%d}`, id, at)
	case kind < 17 || straggler:
		text = fmt.Sprintf(`{"type":"Visit","user":%q,"at":%d,"page":%d}`, user, at, s.rng.IntN(4))
	case kind < 19:
		m.payload = fmt.Appendf(nil, `{"user":%q,"at":%d,"lifted":%t}`, user, at, s.chance(4))
		return "blocks", m
	default:
		return "shop", message{payload: fmt.Appendf(nil, `{"type":"Order","serial":%d`, serial), malformed: true}
	}
	m.payload = []byte(text)
	s.started = s.started || kind < 9 && !m.misfit || kind >= 13
	return "shop", m
}

func (s *sender) send(topic string, m message) {
	for {
		if p := s.partitions[s.rng.IntN(len(s.partitions))]; p.id.Topic == topic {
			s.sendTo(p, m)
			return
		}
	}
}

func (s *sender) sendTo(p *partition, m message) {
	n := len(p.entries)
	if n > 0 && len(p.entries[n-1].messages) > 0 && p.entries[n-1].published >= s.real && s.chance(2) {
		p.entries[n-1].messages = append(p.entries[n-1].messages, m)
		return
	}
	delay := 40 * ms // with the disorder, still within the lateness
	if !s.style.isLive() {
		delay = 400 * ms
	}
	e := &entry{partition: p, published: s.real + s.upTo(delay), slot: s.rng.IntN(s.slots), messages: []message{m}}
	if s.chance(40) {
		e.delay = []int64{s.upTo(second), int64(time.Hour)}[s.rng.IntN(2)]
	}
	// Only the mark-delete position tells that a partition ends in a marker, and a delayed message holds that back.
	if s.append(e); s.chance(30) && !slices.ContainsFunc(p.entries, func(e *entry) bool { return e.delay > 0 }) {
		s.append(&entry{partition: p, published: e.published})
	}
}

func (s *sender) append(e *entry) {
	p := e.partition
	if n := len(p.entries); n > 0 {
		e.published, e.position = max(e.published, p.entries[n-1].published), p.entries[n-1].position
		if e.position.Entry++; s.chance(8) {
			e.position = record.Position{Ledger: e.position.Ledger + 1}
		}
	}
	p.entries, s.unpublished = append(p.entries, e), append(s.unpublished, e)
}
