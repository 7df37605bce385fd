package sequence

import (
	"cep/runtime/internal/engine/internal/row"
	"cep/runtime/internal/engine/internal/timer"
)

// DropOutdated makes the first of a session's Deadlines exact. In a crowd it may be that of an attempt which has moved on.
func (m *Matcher) DropOutdated(session row.Row) {
	m.open(session)
	c := m.crowd
	if c == nil {
		return
	}
	for len(c.deadlines) > 0 && !c.valid(c.deadlines[0].Item) {
		c.deadlines.Pop()
	}
	for len(c.patiences) > 0 {
		wakes, r := c.patiences[0].Major, c.patiences[0].Item
		if wakes == r.wakes && r.aboard > 0 && m.runsOut(r) <= wakes {
			return
		}
		if c.patiences.Pop(); wakes != r.wakes {
			continue
		}
		if r.wakes = timer.Never; r.aboard > 0 {
			m.scheduleRun(r)
		}
	}
}
