package reference

import (
	"errors"
	"slices"

	"cep/compiler/network"
	"cep/lang/value"
)

// Run returns the outcomes of the old program, up to a switch, and of the next one from there on.
// Each has its own input. The clock's firings at the very instant of the switch are the next program's.
func (e *Edit) Run(before, after []Event, at, until int64) (old, next Outcome, err error) {
	x := &change{Edit: e, from: newWorld(e.old), to: newWorld(e.next), at: at}
	x.from.takeInput(before)
	old, errBefore := x.from.finish(at - 1)
	x.from.now = at
	x.carryStates()
	x.carryTables()
	for i, heir := range e.rules {
		if heir >= 0 {
			x.carryRule(x.from.rules[i], x.to.rules[heir])
		}
	}
	x.to.begin(at)
	x.to.takeInput(after)
	next, err = x.to.finish(max(until, x.to.now))
	return old, next, errors.Join(errBefore, err)
}

// A change fills the world of the next program from that of the old one.
type change struct {
	*Edit
	from, to *world
	at       int64
}

func (x *change) keeps(part string) bool {
	verdict, exists := x.Fates[part]
	return exists && verdict == Kept
}

// renewed returns when a ttl began, which is at the switch if there was none.
func (x *change) renewed(touched, oldTTL int64) int64 {
	if oldTTL == network.Forever {
		return x.at
	}
	return touched
}

func (x *change) carryStates() {
	for at, v := range x.from.variables {
		if s := x.old.States[at.index]; x.keeps("state "+s.Name) && x.at <= after(v.touched, s.TTL) {
			x.to.variables[entryKey{x.states[at.index], at.key}] = &variable{v.value, x.renewed(v.touched, s.TTL)}
		}
	}
}

// carryTables keeps every field, since a table holds whole events.
func (x *change) carryTables() {
	for at, row := range x.from.rows {
		if t := x.old.Tables[at.index]; x.keeps("table "+t.Name) && x.at <= after(row.Time, t.TTL) {
			x.to.rows[entryKey{x.tables[at.index], at.key}] = &tableRow{x.recall(row.Event, func(string) bool { return true }), row.deletes}
		}
	}
}

// recall returns an old event as one of the next program, in which all that is not known is missing.
func (x *change) recall(e *Event, isKnown func(field string) bool) *Event {
	from, to := x.old.Types[e.Type].Record, x.next.Types[x.types[e.Type]].Record
	kept := &Event{Time: e.Time, Type: x.types[e.Type], Fields: make([]value.Value, len(to.Fields)), copyOf: e}
	for i, field := range to.Fields {
		if old := from.FieldIndex(field.Name); old >= 0 && isKnown(field.Name) {
			kept.Fields[i] = e.Fields[old]
		}
	}
	return kept
}

func among(names []string) func(string) bool {
	return func(name string) bool { return slices.Contains(names, name) }
}

func (x *change) carryRule(from, to *rule) {
	windows := map[int]int{}
	for i, j := range x.pairWindows(from.Rule, to.Rule) {
		if x.keeps(partOf(from.Rule, "window "+from.Sources[i].Name)) {
			windows[i] = j
			to.shared[j], _ = x.carryWindow(from, to, i, j, from.shared[i])
		}
	}
	keepsAttempts := x.keeps(partOf(from.Rule, "attempts"))
	if len(windows) == countWindows(to.Rule) && keepsAttempts == hasAttempts(to.Rule) {
		to.started = from.started
	}
	for _, old := range from.sessions {
		old.forgetIfStale()
		s := to.sessionOf(old.key)
		lost := false
		for i, j := range windows {
			var some bool
			s.windows[j], some = x.carryWindow(from, to, i, j, old.windows[i])
			lost = lost || some
		}
		x.carryTimes(old, s)
		if from.When != nil && to.When != nil {
			x.carryCondition(old, s, lost)
		}
		if keepsAttempts {
			x.carryAttempts(old, s)
		}
	}
}

func countWindows(r *network.Rule) int {
	return len(slices.DeleteFunc(slices.Clone(r.Sources), func(s *network.Source) bool { return s.Window == nil }))
}

// carryWindow returns what a window holds under its new length, and whether that is less than it held under the old.
func (x *change) carryWindow(from, to *rule, i, j int, admitted []entry) (kept []entry, lost bool) {
	held := x.held(from, from.Sources[i], admitted)
	if len(held) == 0 {
		return nil, false
	}
	known := among(x.known(from.Rule, []int{i}))
	for _, old := range held {
		e := newEntry(to.Sources[j].Window, x.recall(old.Event, known))
		e.identity = old.identity
		kept = append(kept, e)
	}
	kept = x.held(to, to.Sources[j], kept)
	return kept, len(kept) < len(held)
}

// held returns those of a window's entries that have not gone by the switch.
func (x *change) held(r *rule, source *network.Source, admitted []entry) []entry {
	w := source.Window
	switch {
	case w.Kind == network.Last:
		return admitted[max(0, len(admitted)-int(w.Size)):]
	case w.Kind == network.Tumbling && r.isTrigger(source): // a span that ends at the switch has yet to fire
		return slices.DeleteFunc(slices.Clone(admitted), func(e entry) bool { return e.leaves < x.at })
	}
	return slices.DeleteFunc(slices.Clone(admitted), func(e entry) bool { return e.leaves <= x.at })
}

// carryTimes carries the ttl, the throttle and what the clock is to do next.
func (x *change) carryTimes(old, s *session) {
	s.closed, s.remembered, s.touched = x.at-1, old.remembered, x.renewed(old.touched, old.TTL)
	isKnown := old.period.seen && x.at <= after(old.touched, old.TTL)
	if s.TTL == network.Forever && slices.ContainsFunc(s.windows, func(w []entry) bool { return len(w) > 0 }) {
		s.remembered, isKnown = true, true // such a rule forgets no key of which it holds anything
	}
	if s.Every != nil && len(s.Key) == 0 {
		s.period = period{true, bucketOf(s.Every, max(x.at-1, min(s.started, x.at))).end}
	} else if s.Every != nil {
		s.period = period{isKnown, bucketOf(s.Every, x.at-1).end}
	}
	if old.quietUntil > x.at && s.Throttle > 0 {
		s.quietUntil = old.quietUntil - old.Throttle + s.Throttle
	}
}

// carryCondition asks for a test at the switch if one was due, if a window has lost events, or if `for` has become short enough.
func (x *change) carryCondition(old, s *session, lost bool) {
	s.condition = old.condition
	hasLasted := s.holds && !s.fired && s.When.For < old.When.For && s.since+s.When.For < x.at
	s.testedAt, s.changed = x.at-1, s.remembered && (old.changed || lost || hasLasted || old.remembered && old.losesEventAt(x.at))
}

func (s *session) losesEventAt(t int64) bool {
	return slices.ContainsFunc(slices.Concat(s.windows...), func(e entry) bool { return e.leaves == t })
}

func (x *change) carryAttempts(old, s *session) {
	m := mover{change: x, stepPairs: x.pairSteps(old.Rule, s.Rule), rule: old.Rule, events: map[*Event]*Event{}}
	s.seen = old.seen
	for _, from := range old.attempts {
		a := *from
		a.chain, a.first = m.chain(a.chain), m.mark(a.first)
		if !m.sameLengths {
			s.schedule(&a, min(a.latest.event.Time, s.endOfWithin(&a)))
		}
		s.attempts = append(s.attempts, &a)
	}
}

// A mover gives one session's attempts the steps, sources and events of the next program.
type mover struct {
	*change
	*stepPairs
	rule   *network.Rule
	events map[*Event]*Event
}

func (m mover) chain(c chain) chain {
	c.steps, c.past, c.own, c.latest = m.chains[&c.steps[0]], m.bindings(c.past), m.bindings(c.own), m.mark(c.latest)
	c.inner = slices.Clone(c.inner)
	for i := range c.inner {
		c.inner[i] = m.chain(c.inner[i])
	}
	return c
}

func (m mover) bindings(old []binding) (moved []binding) {
	for _, b := range old {
		moved = append(moved, binding{m.sources[b.source], b.mode, m.event(b.event)})
	}
	return moved
}

func (m mover) mark(old mark) mark { return mark{m.event(old.event), old.seen} }

func (m mover) event(old *Event) *Event {
	if old != nil && m.events[old] == nil {
		m.events[old] = m.recall(old, among(m.known(m.rule, takers(m.rule)[old.Type])))
	}
	return m.events[old]
}
