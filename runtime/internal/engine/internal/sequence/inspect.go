package sequence

import (
	"cmp"
	"slices"

	"cep/runtime/internal/engine/inspect"
	"cep/runtime/internal/engine/internal/row"
)

// Inspect describes a session's attempts, oldest first. The session is then good only for clearing.
func (m *Matcher) Inspect(session row.Row, budget *inspect.Budget) (attempts []inspect.Attempt, omitted int) {
	live := m.liveByAge(session)
	for i := range inspect.Ends(len(live), budget.Take(len(live))) {
		attempts = append(attempts, m.inspect(live[i], budget))
	}
	return attempts, len(live) - len(attempts)
}

// liveByAge opens a session, and returns its attempts that have not ended, oldest first.
func (m *Matcher) liveByAge(session row.Row) []attempt {
	m.open(session)
	return slices.Clone(m.oldestFirst())
}

func (m *Matcher) inspect(a attempt, budget *inspect.Budget) inspect.Attempt {
	if m.progress(a).isAttached { // its run has minded its gaps, which are part of its deadline
		m.detach(a)
		if m.walked {
			w := m.walkOf(a)
			w.schedule(w.lastTime())
		}
	}
	takes, guards := m.nextSources(a)
	seen := inspect.Attempt{
		Started: inspect.Time(m.start(a).time), Deadline: inspect.Time(m.deadline(a)), AtDeadline: inspect.Expires,
		WaitsFor: m.spellSources(takes), EndsOn: m.spellSources(guards),
	}
	if m.state(a).complete {
		seen.AtDeadline = inspect.Fires
	} else if m.timeout {
		seen.AtDeadline = inspect.TimesOut
	}
	seen.Events, seen.EventsOmitted = m.inspectEvents(a, budget)
	return seen
}

// nextSources returns the sources at which an attempt can take an event, and those whose events end it or a chain of it.
func (m *Matcher) nextSources(a attempt) (takes, guards Set) {
	if st := m.state(a); !m.walked {
		return st.candidates&^st.own | m.free(a, st), st.guards
	}
	w := m.walkOf(a)
	for _, c := range m.chains {
		guards |= w.at(c).guards &^ w.lapsed(c)
	}
	return w.candidates(m.whole), guards
}

func (m *Matcher) spellSources(set Set) (sources []inspect.Source) {
	for ; set != 0; set = set.Rest() {
		sources = append(sources, inspect.SourceOf(m.net.Program, m.rule, set.First()))
	}
	return sources
}

// inspectEvents returns what an attempt has taken at all its places, in the order in which it came.
func (m *Matcher) inspectEvents(a attempt, budget *inspect.Budget) (events []inspect.Event, omitted int) {
	type taken struct {
		*source
		event row.Row
	}
	all := 0
	for _, s := range m.places {
		all += m.taken(a, s).all
	}
	shown := budget.Take(all)
	var ends []taken // the ends of the whole are among those of its places
	for _, s := range m.places {
		c := m.taken(a, s)
		for i := range inspect.Ends(c.all, shown) {
			ends = append(ends, taken{s, c.row(i)})
		}
	}
	slices.SortStableFunc(ends, func(a, b taken) int { return cmp.Compare(markOf.In(a.event).serial, markOf.In(b.event).serial) })
	events = make([]inspect.Event, 0, shown)
	for i := range inspect.Ends(len(ends), shown) {
		events = append(events, m.inspectEvent(ends[i].source, ends[i].event))
	}
	return events, all - shown
}

func (m *Matcher) inspectEvent(s *source, event row.Row) inspect.Event {
	typ := m.net.Types[s.shape.typ]
	e := inspect.Event{Time: inspect.Time(markOf.In(event).time), Step: m.rule.Sources[s.index].Name, Type: typ.Name}
	for i, column := range s.shape.fields.Columns() {
		field := typ.Record.Fields[i]
		e.Fields.Add(field.Name, m.heap.Get(event, column), field.Type)
	}
	return e
}
