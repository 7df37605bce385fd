package sequence

import (
	"slices"

	"cep/runtime/internal/engine/internal/kept"
	"cep/runtime/internal/engine/internal/timer"
)

// A run is the events that an open repetition takes for many attempts at once.
//
// An attempt that has its minimum there can only take more of the same, so it boards a run, and is not touched again
// until it leaves for a later step or ends. Its collection is then a stretch of the run's events.
type run struct {
	source   int
	key      string // of its riders in crowd.runs
	last     *held
	events   []*held
	trimmed  int // how many older events have gone
	riders   line
	aboard   int
	patience int64 // that of its riders
}

func (r *run) end() int { return r.trimmed + len(r.events) }

// alight takes an attempt off its run, if it is on one.
func (a *attempt) alight() {
	r := a.rides
	if r == nil {
		return
	}
	for _, p := range a.places {
		if p.many != nil && p.many.run == r {
			p.many.to = r.end()
		}
	}
	a.newest, a.rides = r.last, nil
	r.aboard--
}

// indexRuns lists the runs of the state's attempts in its new crowd.
func (m *Matcher) indexRuns() {
	seen := make(map[*run]bool)
	for _, a := range m.state.attempts {
		if r := a.rides; r != nil && !seen[r] {
			seen[r], r.riders = true, nil
			m.listRun(r)
			for _, h := range r.events {
				m.state.crowd.bytes += int(h.bytes)
			}
		}
	}
}

func (m *Matcher) listRun(r *run) {
	c := m.state.crowd
	c.runs[r.key] = append(c.runs[r.key], r)
	if m.sources[r.source].isNext() {
		c.nextRuns = append(c.nextRuns, r)
	}
	m.scheduleRun(r)
}

func (m *Matcher) scheduleRun(r *run) {
	if deadline := timer.After(r.last.time, r.patience); deadline != timer.Never {
		m.state.crowd.deadlines.Push(timer.Entry[ticket]{Major: deadline, Item: ticket{run: r}})
	}
}

// expireRun deals with a run whose deadline has come, unless it has taken an event since.
func (m *Matcher) expireRun(r *run, horizon int64) {
	if timer.After(r.last.time, r.patience) < horizon {
		m.dissolve(r)
	} else if r.aboard > 0 {
		m.scheduleRun(r)
	}
}

// dissolve makes a run's riders wait by themselves again.
func (m *Matcher) dissolve(r *run) {
	for _, entry := range r.riders {
		if a := entry.Item.attempt; entry.Item.valid() && a.rides == r {
			a.alight()
			a.deadline = m.deadline(a)
			m.enlist(a)
		}
	}
	r.riders = nil
}

// findRuns finds the runs that the event fits, and dissolves those whose adjacency it breaks.
func (m *Matcher) findRuns() {
	c, now := m.state.crowd, m.Env.Now
	for sources := m.input.Sources; sources != 0; sources = sources.Rest() {
		s := &m.sources[sources.First()]
		if !s.together {
			continue
		}
		key, ok := m.eventKey(sources.First())
		runs := c.runs[string(key)]
		if !ok || runs == nil {
			continue
		}
		open := slices.DeleteFunc(runs, func(r *run) bool { return r.aboard == 0 || now > timer.After(r.last.time, s.gap.Max) })
		if len(open) < len(runs) {
			c.runs[string(key)] = open
		}
		for _, r := range open {
			if m.bindPrev(r.last); s.inGap(r.last, now) && kept.Passes(s.rest, m.Env) {
				m.turn.fitting = append(m.turn.fitting, r)
			}
		}
	}
	m.dissolveUnfit()
}

func (m *Matcher) dissolveUnfit() {
	c := m.state.crowd
	c.nextRuns = slices.DeleteFunc(c.nextRuns, func(r *run) bool {
		if slices.Contains(m.turn.fitting, r) {
			return false
		}
		m.dissolve(r)
		return true
	})
}

// withhold keeps the event, which the given attempt has used up, from the runs that it fits.
// Their older riders had their turn before, and took it, so they go with it.
func (m *Matcher) withhold(user ID) {
	for _, r := range m.turn.fitting {
		for len(r.riders) > 0 && r.riders[0].Item.attempt.compare(user) < 0 {
			if t := r.riders.Pop().Item; t.valid() && t.attempt.rides == r {
				m.remove(t.attempt)
			}
		}
	}
	m.turn.fitting = m.turn.fitting[:0]
	m.dissolveUnfit()
}

// board gives the event to the runs that it fits, and finds each attempt that took it a run or new tickets.
func (m *Matcher) board() {
	for _, r := range m.turn.fitting {
		m.extend(r)
	}
	for _, a := range m.turn.moved {
		if a.ended() {
			continue
		}
		if source := a.step.sources.First(); m.sources[source].together && a.hasMinimum() {
			r := m.runFor(a, source)
			c := a.places[m.sources[source].place].many
			c.run, c.from, c.to = r, r.end(), riding
			a.rides, a.deadline = r, timer.After(a.start, m.within)
			m.state.latest = max(m.state.latest, a.deadline)
			r.aboard++
		}
		m.enlist(a)
	}
	clear(m.turn.moved)
	m.turn.moved, m.turn.fitting = m.turn.moved[:0], m.turn.fitting[:0]
}

func (m *Matcher) extend(r *run) {
	c := m.state.crowd
	r.last = m.hold(r.source)
	r.events = append(r.events, r.last)
	c.bytes += int(r.last.bytes)
	// An attempt that held an event older than `within` has ended.
	for oldest := timer.Before(m.Env.Now, m.within); r.events[0].time < oldest; r.trimmed++ {
		c.bytes -= int(r.events[0].bytes)
		r.events[0], r.events = nil, r.events[1:]
	}
}

// runFor returns a run that has just taken the event at a source, as the attempt has.
func (m *Matcher) runFor(a *attempt, source int) *run {
	if i := slices.IndexFunc(m.turn.fitting, func(r *run) bool { return r.source == source }); i >= 0 {
		return m.turn.fitting[i]
	}
	key, _ := m.eventKey(source)
	r := &run{source: source, key: string(key), last: m.event, patience: m.patience(a)}
	m.listRun(r)
	m.turn.fitting = append(m.turn.fitting, r)
	return r
}
