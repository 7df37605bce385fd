package sequence

import (
	"bytes"
	"errors"
	"slices"

	"cep/compiler/network"
	"cep/internal/wire"
	"cep/runtime/internal/engine/internal/recall"
	"cep/runtime/internal/engine/internal/row"
	"cep/runtime/internal/engine/internal/timer"
)

// A Carrier says how to give the pattern of an edited rule the attempts of the earlier one, which has the same steps.
// The old matcher writes them as the new one would have, and that reads them.
type Carrier struct {
	next    *Pattern
	sources []int            // for each of the old rule's, the new one's
	events  []*recall.Events // for each shape
	// keepsRuns says that attempts which shared a run may go on doing so. Otherwise each gets a copy of its events.
	keepsRuns   bool
	sameLengths bool // of `within` and the gaps
}

// CarrierFrom returns how to carry the attempts of an earlier pattern over, or why that cannot be done.
// The function says why the events of an old source are not those of a new one, if they are not.
func (p *Pattern) CarrierFrom(old *Pattern, compare func(old, next int) error) (*Carrier, error) {
	before, after := old.stepSources(), p.stepSources()
	if !bytes.Equal(old.outline(), p.outline()) {
		return nil, errors.New("its steps have changed")
	}
	c := &Carrier{next: p, sources: make([]int, len(old.sources)), keepsRuns: old.runsMeaning() == p.runsMeaning()}
	c.sameLengths = old.within == p.within
	for i, source := range before {
		if err := compare(source, after[i]); err != nil {
			return nil, err
		}
		c.sources[source] = after[i]
		c.sameLengths = c.sameLengths && old.sources[source].gap == p.sources[after[i]].gap
	}
	for i, s := range p.shapes {
		from := old.shapes[i]
		events := recall.NewEvents(old.net.Program, old.net.Types[from.typ], p.net.Types[s.typ], old.keyOf(from))
		events.Projected(old.readsOf(from), from.fields)
		if err := events.Need(p.readsOf(s)...); err != nil {
			return nil, err
		}
		c.events = append(c.events, events)
	}
	return c, nil
}

// stepSources returns the sources that stand in steps. A `with` or an `unless` can come or go without harm to attempts.
func (p *Pattern) stepSources() (sources []int) {
	for i, s := range p.rule.Sources {
		if s.Window == nil && !p.unless.Has(i) {
			sources = append(sources, i)
		}
	}
	return sources
}

// outline returns all that gives an attempt's row its meaning. Filters and lengths of time are no part of it.
func (p *Pattern) outline() []byte {
	var w wire.Writer
	sources := p.stepSources()
	w.Bool(p.deadlineOf != nil)
	for _, st := range p.steps {
		for _, n := range [...]int{int(st.kind), int(st.mode), st.min, st.max, slices.Index(p.chains, st.chain)} {
			w.Int(int64(n))
		}
		for _, b := range [...]bool{st.all, st.many, st.while != nil, st.until != nil} {
			w.Bool(b)
		}
		for _, source := range sources {
			w.Bool(st.sources.Has(source))
			w.Bool(st.no.Has(source))
			w.Bool(p.adjacent.Has(source))
		}
	}
	return w.Buf
}

// runsMeaning returns what stored runs rest on: where there are any, the joins that give their keys, and their limits.
func (p *Pattern) runsMeaning() string {
	var exprs []*network.Expr
	written := slices.Collect(p.rule.Sequence.AllSteps())
	for _, st := range p.steps {
		exprs = append(exprs, nil)
		if st.runs == nil {
			continue
		}
		exprs = append(exprs, nil, written[st.number].While)
		for _, join := range p.plan.Sources[st.runs.tracks[0].index].Joins {
			exprs = append(exprs, join.Inner, join.Outer)
		}
	}
	return recall.Meaning(p.net.Program, exprs...)
}

// holders returns the sources at which an attempt that waits may hold events of a shape.
// A last step that takes one event is not among them, since that event ends the wait.
func (p *Pattern) holders(s *shape) (sources []int) {
	steps := p.rule.Sequence.Steps
	last := network.Sequence{Steps: steps[len(steps)-1:]}
	for _, place := range p.places {
		if place.shape == s && (!last.IsInstant() || !slices.Contains(last.Steps[0].Sources, place.index)) {
			sources = append(sources, place.index)
		}
	}
	return sources
}

// readsOf returns the fields that the rule reads of the stored events of a shape.
func (p *Pattern) readsOf(s *shape) (fields []int) {
	for _, source := range p.holders(s) {
		fields = append(fields, recall.Reads(p.net.Program, p.rule, source, &p.plan.Sources[source])...)
	}
	return fields
}

// keyOf returns the fields that give the key in all the stored events of a shape, or nil if their sources differ in that.
func (p *Pattern) keyOf(s *shape) (key []int) {
	for _, source := range p.holders(s) {
		own := p.rule.Sources[source].Key
		if key != nil && !slices.Equal(key, own) {
			return nil
		}
		key = own
	}
	return key
}

// silent is the host of attempts that end with nobody to hear of it.
type silent struct{}

func (silent) Fire(bool) bool { return false }
func (silent) Capped(bool)    {}
func (silent) CutShort()      {}

// DropEnded removes the attempts that had ended by Env.Now, and had not found out, and returns how many are left.
// None fires: any that could has had its timer.
func (m *Matcher) DropEnded(session row.Row) (left int) {
	host := m.host
	m.host = silent{}
	m.open(session)
	m.expireAll(m.env.Now)
	m.purge()
	m.tidy()
	m.host = host
	return m.live
}

// Carry gives a session the attempts that another has under the earlier pattern. Env.Key must be their key in both.
// One whose new deadline has gone by runs out when its session is next looked at.
func (m *Matcher) Carry(session row.Row, c *Carrier, old *Matcher, from row.Row) error {
	old.open(from)
	for a := range old.count() {
		if !c.keepsRuns && old.index != nil && !old.ended(a) {
			old.detach(a)
		}
	}
	var out wire.Writer
	old.write(writer{Writer: &out, m: old, carrier: c}, from)
	in := wire.NewReader(out.Buf)
	m.Read(in, session)
	if !m.walked || in.Err() != nil {
		return in.Err()
	}
	for a := range m.count() {
		// One that is due now may have become so at this instant, when its gaps were over already. It is not overdue.
		if w := m.walkOf(a); !c.sameLengths || m.due(a) > m.env.Now {
			w.schedule(min(w.lastTime(), m.longestWait(a)))
		}
	}
	if m.index != nil {
		m.reindex()
	}
	return nil
}

// lastTime returns the time of the last event that the attempt took.
func (w *walk) lastTime() int64 {
	if last := w.lastOf(w.whole); last.source != nil {
		return markOf.In(last.event).time
	}
	return timer.LongAgo
}
