package engine

import (
	"cep/internal/wire"
	"cep/runtime/internal/engine/internal/keys"
	"cep/runtime/internal/engine/internal/row"
	"cep/runtime/internal/engine/internal/sequence"
	"cep/runtime/internal/engine/internal/timer"
	"cep/runtime/internal/engine/internal/window"
)

// common is a rule's windows on replicated channels, which hold the events of all keys.
// Every shard has its own copy, as one session with no key.
//
// An event may enter both that and a key's session, and a prior window must then know it for the same event.
// So the common session's serials go up in long strides, an event that entered it keeps its serial in the key's session,
// and the key's other events are numbered in between. With a stride of 100:
//
//	event                     the common session  the session of key A
//	replicated, with no key   100
//	of A, not replicated                          101
//	of A, and replicated      200                 200
//	of A, not replicated                          201
type common struct {
	commonFields
	sessions  sessions
	windows   []windowPart
	delivered int64 // the stage's number for the last event that went there
}

type commonFields struct {
	layout     *row.Layout
	lastSerial row.Field[int64]
}

// need returns the layout of the common session, which a rule has only once it needs one.
func (f *commonFields) need() *row.Layout {
	if f.layout == nil {
		f.layout = newSessionLayout()
		f.lastSerial = row.AddField[int64](f.layout)
	}
	return f.layout
}

const commonStride = 1 << 24

var noKey = keys.Hash("")

func (r *rule) newCommon() *common {
	c := &common{commonFields: r.commonFields}
	c.sessions.init(r.stage, r.owner(commonRecord))
	c.windows = r.windowParts(r.shared, c.sessions.heap)
	parts := []part{serialPart{field: c.lastSerial}}
	for i := range c.windows {
		parts = append(parts, &c.windows[i])
	}
	c.sessions.form = form{size: c.layout.Size(), parts: parts, version1: c.version1}
	return c
}

func (r *rule) fillCommon(sources sequence.Set) {
	c, divisions := r.common, r.env.DivisionsByZero
	s := c.sessions.open("", noKey)
	c.slide(s, r.env.Now)
	serial := c.lastSerial.In(s.Row)
	*serial += commonStride
	r.fill(s.Row, c.windows, r.admitting(sources), *serial)
	c.delivered = r.stage.delivered
	c.sessions.markKept(s, timer.Never) // its serials must not start again
	r.env.Key = r.env.Key[:0]           // a fault here is of no one key
	if !r.stage.shard.share.isFirst() {
		// Every copy meets the same faults, and the first shard tells of them.
		r.env.Fault, r.env.DivisionsByZero = "", divisions
	}
}

func (c *common) slide(s session, now int64) {
	for i := range c.windows {
		c.windows[i].Slide(c.windows[i].in(s.Row), now)
	}
}

// windowAt returns one of the windows as it stands at a time.
func (c *common) windowAt(w *windowPart, now int64) *window.Window {
	s, found := c.sessions.find("", noKey)
	if !found {
		return new(window.Window)
	}
	w.Slide(w.in(s.Row), now)
	return w.in(s.Row)
}

// numberEvent gives the event at hand its serial in the session at hand. Serials need only rise within a session,
// so a rule with no common session has one count for all keys.
func (r *rule) numberEvent() {
	if r.common == nil {
		r.serial++
	} else {
		r.numberBesideCommon()
	}
}

func (r *rule) numberBesideCommon() {
	c, least := r.common, int64(0)
	if s, found := c.sessions.lookUp("", noKey); found {
		least = *c.lastSerial.In(s.Row)
	}
	if c.delivered != r.stage.delivered {
		least++
	}
	last := r.lastSerial.In(r.session)
	*last = max(*last+1, least)
	r.serial = *last
}

type serialPart struct {
	inline
	field row.Field[int64]
}

func (p serialPart) write(out *wire.Writer, s row.Row, _ bool) { out.Int(*p.field.In(s)) }
func (p serialPart) read(in *wire.Reader, s session)           { *p.field.In(s.Row) = in.Int() }
