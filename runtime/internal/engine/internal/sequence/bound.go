package sequence

import (
	"slices"

	"cep/lang/value"
)

// bind lets expressions see an attempt's events, or none.
func (m *Matcher) bind(a *attempt) {
	m.bound = a
	for i, source := range m.places {
		m.Env.Events[source] = value.Value{}
		if a != nil && a.places[i].one != nil {
			m.Env.Events[source] = a.places[i].one.record
		}
	}
	if m.Env.Prev = (value.Value{}); a != nil {
		m.bindPrev(a.last())
	}
}

func (m *Matcher) bindPrev(h *held) { m.Env.Prev, m.Env.PrevType = h.record, m.sources[h.source].typ }

// Collection returns what a repetition has taken in the attempt that is being tested or fired.
func (m *Matcher) Collection(source int) Collection {
	if m.bound == nil {
		return Collection{}
	}
	if c := m.bound.places[m.sources[source].place].many; c != nil {
		return Collection{c.own, c.shared()}
	}
	return Collection{}
}

// Serials returns the serials of the first and the last event of the attempt that is firing.
func (m *Matcher) Serials() (first, last int64) {
	if m.bound == nil {
		return m.input.Serial, m.input.Serial
	}
	return m.bound.Serial, m.bound.last().serial
}

// Has reports whether the attempt that is firing holds the event with that serial.
func (m *Matcher) Has(serial int64) bool {
	if m.bound == nil {
		return serial == m.input.Serial
	}
	return slices.ContainsFunc(m.bound.places, func(p place) bool { return p.has(serial) })
}
