package order

import (
	"bytes"
	"encoding/binary"
	"slices"

	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine"
)

// Repeats finds the events that have the type, key, time and `@id` of an earlier one.
// A repeat has the time of its original, so only the current instant is remembered.
type Repeats struct {
	types    []*network.EventType
	instant  int64
	first    []byte              // the identity of the instant's first event: most instants have no other
	others   map[string]struct{} // those of the rest
	identity []byte
	event    engine.Event  // for Drop
	ran      engine.Buffer // what Remember has kept
}

// NewRepeats returns a Repeats that has seen nothing.
func NewRepeats(p *network.Program) *Repeats { return &Repeats{types: p.Types} }

// Drop marks the repeats among some events, which must follow those that it was given before, and counts them.
func (r *Repeats) Drop(events engine.Range) (repeats int64) {
	if !slices.ContainsFunc(r.types, func(typ *network.EventType) bool { return len(typ.ID) > 0 }) {
		return 0
	}
	for i := range events.Len() {
		e := events.At(i)
		alone := i > 0 && i+1 < events.Len() && events.At(i-1).Time() < e.Time() && e.Time() < events.At(i+1).Time()
		if alone || e.Type() == Clock || len(r.types[e.Type()].ID) == 0 {
			continue
		}
		e.Unpack(&r.event)
		if r.Seen(&r.event) {
			e.Drop()
			repeats++
		}
	}
	return repeats
}

// Remember keeps those of the last instant's events by which whoever goes on from a saved state may have to know a repeat.
func (r *Repeats) Remember(events engine.Range) {
	if events.Len() == 0 {
		return
	}
	instant := events.At(events.Len() - 1).Time()
	for i := events.CountUpTo(Add(instant, -1)); i < events.Len(); i++ {
		e := events.At(i)
		if e.Type() == Clock || e.IsLate() || e.IsDropped() || len(r.types[e.Type()].ID) == 0 {
			continue
		}
		if r.ran.Len() > 0 && r.ran.Since(0).At(0).Time() != instant {
			r.ran.Reset()
		}
		r.ran.AddPacked(e)
	}
}

// Remembered returns the events that Remember has kept, if they are of that instant.
func (r *Repeats) Remembered(instant int64) engine.Range {
	if r.ran.Len() == 0 || r.ran.Since(0).At(0).Time() != instant {
		return engine.Range{}
	}
	return r.ran.Since(0)
}

// Restore takes back an event that was remembered.
func (r *Repeats) Restore(e *engine.Event) {
	r.Seen(e)
	r.ran.Add(e)
}

// Seen reports whether e is a repeat. It must be given events in order.
// A late event is never a repeat, and neither is one whose id is missing.
func (r *Repeats) Seen(e *engine.Event) bool {
	typ := r.types[e.Type]
	if len(typ.ID) == 0 || e.Late || !r.identify(e, typ) {
		return false
	}
	if len(r.first) == 0 || e.Time != r.instant {
		r.instant, r.others = e.Time, nil
		r.first, r.identity = r.identity, r.first
		return false
	}
	if _, seen := r.others[string(r.identity)]; seen || bytes.Equal(r.identity, r.first) {
		return true
	}
	if r.others == nil {
		r.others = map[string]struct{}{}
	}
	r.others[string(r.identity)] = struct{}{}
	return false
}

// identify works out the event's identity, and reports whether it has one.
func (r *Repeats) identify(e *engine.Event, typ *network.EventType) bool {
	r.identity = binary.AppendUvarint(r.identity[:0], uint64(e.Type))
	for _, field := range typ.ID {
		if e.Fields[field].IsMissing() {
			return false
		}
		r.identity = value.Append(r.identity, e.Fields[field])
	}
	for _, field := range typ.Key {
		r.identity = value.Append(r.identity, e.Fields[field])
	}
	return true
}
