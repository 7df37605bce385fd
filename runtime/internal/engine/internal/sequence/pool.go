package sequence

import (
	"unsafe"

	"cep/lang/value"
	"cep/runtime/internal/engine/internal/kept"
	"cep/runtime/internal/engine/internal/timer"
)

// Attempts and held events come and go at the rate of the input. A matcher uses them again,
// which keeps the collector idle and hands out memory that is still in the cache.

func (m *Matcher) newAttempt(id ID) *attempt {
	a := m.spare.TakeOrNew()
	if a.places == nil {
		if a.places = a.room[:]; len(m.places) > len(a.room) {
			a.places = make([]place, len(m.places))
		}
		a.places = a.places[:len(m.places)]
	}
	a.ID, a.offered = id, m.input.Serial
	s := m.state
	if s.live == 0 {
		s.latest = timer.LongAgo
	}
	if s.attempts == nil {
		s.attempts = s.few[:0]
	}
	s.attempts = append(s.attempts, a)
	s.live++
	m.grow(a, int(unsafe.Sizeof(*a)))
	return a
}

func (m *Matcher) recycle(a *attempt) {
	clear(a.places)
	a.step, a.newest, a.bytes = nil, nil, 0
	m.spare.Give(a, 0)
}

func (m *Matcher) grow(a *attempt, bytes int) {
	a.bytes += bytes
	m.state.bytes += bytes
}

// hold returns the session's one copy of the event. The matcher is among its holders until it has dealt with it.
func (m *Matcher) hold(source int) *held {
	if m.event == nil {
		h, projection := m.spareEvents.TakeOrNew(), m.sources[source].kept
		h.time, h.serial, h.source, h.holders = m.Env.Now, m.input.Serial, uint8(source), 1
		h.setRecord(projection.Keep(h.roomFor(projection), m.Env.This))
		if m.event = h; m.state.crowd != nil {
			h.holders++ // for the runs that may take it
		}
	}
	return m.event
}

func (h *held) roomFor(p *kept.Projection) []value.Value {
	if p.Width() <= len(h.room) {
		return h.room[:p.Width()]
	}
	return make([]value.Value, p.Width())
}

func (h *held) setRecord(record value.Value) {
	h.record, h.bytes = record, uint32(record.Size()+int(unsafe.Offsetof(h.room)))
}

// letGo releases the events of an attempt that is in no crowd.
func (m *Matcher) letGo(a *attempt) {
	for _, p := range a.places {
		for h := range p.own() {
			m.release(h)
		}
	}
}

func (m *Matcher) release(h *held) {
	if h.holders--; h.holders == 0 {
		*h = held{}
		m.spareEvents.Give(h, 0)
	}
}
