package sequence

import (
	"math"
	"slices"
)

// If a pattern is walked, its attempts and runs are stored with more:
//
//	attempt   its times, its allowance if there are limits, and for each chain its state and its count, and then
//	          for a round its start at each source, and for another chain the source of its last event plus one, and that event
//	run       its phase, the track of its last event, where each track's round begins, and what it has added up

func (w *writer) chains(a attempt) {
	m, at := w.m, w.m.walkOf(a)
	t := m.times.In(at.row)
	for _, n := range [...]int64{t.asked, t.deadline, t.due} {
		w.Int(n)
	}
	switch {
	case w.hasRuns() && m.hasLimits():
		w.floats(m.allowance.In(at.row).total, m.allowance.In(at.row).slack)
	case !w.hasRuns() && w.carrier.next.hasLimits(): // it gets its allowance when it is attached
		w.floats(0, 0)
	}
	for _, c := range m.chains {
		w.Uint(uint64(at.cursor(c).state))
		w.Uint(uint64(at.cursor(c).count))
		if c.isRound() {
			for set := c.holds; set != 0; set = set.Rest() {
				w.Uint(uint64(*at.roundStart(c, &m.sources[set.First()])))
			}
		} else if last := at.ownLast(c); last.source == nil {
			w.Len(0)
		} else {
			w.Len(w.source(last.source) + 1)
			w.event(last.event, last.source)
		}
	}
}

func (r *reader) walkedAttempt(a attempt, start mark, st *step) {
	m := r.m
	*m.start(a) = start
	for _, s := range m.places {
		r.place(a, s, st)
	}
	at := m.walkOf(a)
	t := m.times.In(at.row)
	t.asked, t.deadline, t.due = r.Int(), r.Int(), r.Int()
	if m.hasLimits() {
		*m.allowance.In(at.row) = allowance{r.float(), r.float()}
	}
	for _, c := range m.chains {
		r.chain(&at, c)
	}
	r.require(m.state(a).step == st && at.ownLast(m.whole).source != nil && t.due <= t.deadline)
	r.require(start.serial > 0 && (a == 0 || m.byAge(a-1, a) < 0))
	if r.Err() == nil && st.runs != nil {
		r.reattach(a, st)
	}
}

func (r *reader) chain(at *walk, c *chain) {
	m := r.m
	number, count := stateNumber(r.Index(len(m.states))), uint32(r.Uint())
	st := m.states[number].step
	if st != nil && st.chain == c || c != m.whole && (number == ended || number == c.opening) {
		*at.cursor(c) = progress{state: number, count: count}
	} else {
		r.Fail()
	}
	r.require(c == m.whole || number == ended || at.at(c.parent.chain).step == c.parent)
	if c.isRound() {
		for set := c.holds; set != 0; set = set.Rest() {
			*at.roundStart(c, &m.sources[set.First()]) = uint32(r.Uint())
		}
	} else if source := r.Index(len(m.sources) + 1); source > 0 {
		s := &m.sources[source-1]
		if e := r.event(); s.step != nil && r.fits(e, s) {
			at.setLast(c, m.heap.Row(e.block), s)
		}
	}
}

// reattach attaches an attempt to its run again if its spans are open, as all or none must be.
func (r *reader) reattach(a attempt, st *step) {
	m, first := r.m, st.runs.tracks[0]
	lead := *first.span.In(m.rowOf(a))
	r.require(!slices.ContainsFunc(st.runs.tracks, func(s *source) bool {
		other := s.span.In(m.rowOf(a))
		return other.run != lead.run || (other.to == openEnded) != (lead.to == openEnded)
	}))
	if lead.to != openEnded {
		return
	}
	r.require(m.progress(a).state == st.enough)
	if r.Err() == nil {
		m.progress(a).source, m.progress(a).isAttached = uint8(first.index), true
		m.runOf(a).attached++
	}
}

func (w *writer) roundOfRun(r *run) {
	w.Len(r.phase)
	w.Len(r.last.track)
	for _, t := range r.tracks {
		w.Int(t.round)
	}
	w.floats(r.total, r.slack, r.highest)
}

func (w *writer) floats(all ...float64) {
	for _, f := range all {
		w.Uint(math.Float64bits(f))
	}
}

func (r *reader) float() float64 { return math.Float64frombits(r.Uint()) }

func (r *reader) roundOfRun(run *run) {
	run.phase = r.Index(len(run.step.runs.phases))
	run.last = run.tracks[r.Index(len(run.tracks))].source
	for i := range run.tracks {
		t := &run.tracks[i]
		t.round = r.Int()
		r.require(t.base <= t.round && t.round <= t.end())
	}
	run.total, run.slack, run.highest = r.float(), r.float(), r.float()
}
