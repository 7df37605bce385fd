package sequence

import "cep/runtime/internal/engine/internal/row"

// usedEvents are those that matches have used up, and that other attempts may still hold.
type usedEvents struct {
	words  map[int64]uint64 // a bit for each of 64 serials in a row, since those of a hot key lie close together
	count  int              // of the additions
	newest int64            // the highest serial, or 0
}

func (u *usedEvents) add(serial int64) {
	if u.words == nil {
		u.words = make(map[int64]uint64)
	}
	u.words[serial>>6] |= 1 << (serial & 63)
	u.count++
	u.newest = max(u.newest, serial)
}

func (u *usedEvents) has(serial int64) bool { return u.words[serial>>6]&(1<<(serial&63)) != 0 }

// forget is for when no attempt holds any.
func (u *usedEvents) forget() {
	const small = 64 // clearing a map costs as much as the room that it ever had
	if len(u.words) > small {
		u.words = nil
	}
	clear(u.words)
	u.count, u.newest = 0, 0
}

// use marks the events of a match as used up, but for those that the rule may reuse.
func (m *Matcher) use(a attempt) {
	for _, s := range m.places {
		if m.reuse.Has(s.index) {
			continue
		}
		for serial := range m.serials(a, s) {
			m.usedUp = m.usedUp || serial == m.input.Serial
			if m.live > 1 {
				m.used.add(serial)
			}
		}
	}
}

// spent reports whether a match has used one of the attempt's events.
func (m *Matcher) spent(a attempt) bool {
	if m.start(a).serial > m.used.newest {
		return false
	}
	for _, s := range m.places {
		for serial := range m.serials(a, s) {
			if serial > m.used.newest {
				break
			}
			if m.used.has(serial) {
				return true
			}
		}
	}
	return false
}

// purge ends the attempts that hold an event which is used up.
func (m *Matcher) purge() {
	if m.used.newest == 0 {
		return
	}
	for a := range m.count() {
		if !m.ended(a) && m.spent(a) {
			m.end(a, Spent, -1)
		}
	}
	m.used.forget()
}

// narrowUsed forgets the used events that no attempt of the index holds. It looks at all that they do hold,
// and so is not due again until as many more have been used.
func (m *Matcher) narrowUsed() {
	x, before := m.index, m.index.used
	x.used = usedEvents{}
	work := int(m.count()) + len(x.all.Objects)
	look := func(event row.Row) {
		work++
		if serial := markOf.In(event).serial; before.has(serial) {
			x.used.add(serial)
		}
	}
	for _, a := range m.oldestFirst() {
		for _, s := range m.places {
			events := m.taken(a, s)
			for i := range events.owned {
				look(events.row(i))
			}
		}
	}
	for _, r := range x.all.Objects {
		if r == nil {
			continue
		}
		for _, t := range r.tracks {
			for number := t.base; number < t.end(); number++ {
				look(m.runEvent(&t, number))
			}
		}
	}
	x.narrowAt = x.used.count + work + m.slack()
}
