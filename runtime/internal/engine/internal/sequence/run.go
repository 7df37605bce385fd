package sequence

import (
	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/runtime/internal/engine/internal/row"
	"cep/runtime/internal/engine/internal/timer"
)

// A run is the events that an open repetition takes for many attempts at once.
//
// An attempt that has its minimum there can only take more of the same, so it is attached to a run, and is not touched again
// until it leaves for a later step or ends. With `A{2,}` and the events 1 to 5:
//
//	attempt   its own   its span
//	from 1    1 2       3 4 5
//	from 2    2 3         4 5
//	from 3    3 4           5
//	the run             2 3 4 5    which starts with the event at which the first was attached
//
// A group whose steps take one event each has runs too, with a track for each source. Attempts are attached as a round ends.
type run struct {
	number   uint32
	step     *step
	key      string // under which it is open
	tracks   []track
	phase    int     // which step of the round takes the next event
	last     *source // that took the last
	lastTime int64
	fits     *source // that will take the event at hand, while the run is among the turn's
	spending

	tickets  queue // of the attempts that are attached
	attached int   // how many those are
	holders  int   // the spans of it, open or not
	wakes    int64 // when it is among the patiences
}

// A track is the events that a run has taken at one source.
type track struct {
	source   *source
	events   row.List
	base     int64 // the number of the list's first row
	released int   // how many of the list's rows are too old for any attempt
	round    int64 // the number of the first event of the round at hand
}

// A runSpec is what the runs of one repetition have in common.
type runSpec struct {
	phases []*step // those of its round, or itself
	tracks []*source
	shared []eval.Test // the parts of its `while` that are the same for all its attempts
	limit  *limit      // the other part, or nil
}

func (b builder) shareRuns(st *step, s *network.Step) {
	st.runs = &runSpec{phases: []*step{st}}
	if st.kind == repeat {
		st.runs.phases = st.sides[0].steps
	}
	for set := st.holds; set != 0; set = set.Rest() {
		source := &b.sources[set.First()]
		source.together, source.track = st, len(st.runs.tracks)
		st.runs.tracks = append(st.runs.tracks, source)
	}
	if s.While != nil {
		b.splitWhile(st, s)
	}
}

// A span is the part of a run that an attempt has taken, by the numbers of the events. The zero span has none.
type span struct {
	run      uint32
	from, to int64
}

// openEnded is the end of a span whose attempt is still attached.
const openEnded = -1

// runs are those of one index.
type runs struct {
	all       row.Numbered[run]
	open      map[string][]*run // those that can take more, by source and the values joined on
	adjacent  []*run            // those of them that cannot outlast an event that they do not take
	patiences timer.Heap[*run]  // by when their attempts' gaps may run out
}

func (t *track) end() int64 { return t.base + int64(t.events.Count) }

func (m *Matcher) runEvent(t *track, number int64) row.Row {
	return m.heap.Nth(t.events, int(number-t.base), t.source.shape.Size())
}

func (m *Matcher) lastOfRun(r *run) lastEvent {
	t := &r.tracks[r.last.track]
	return lastEvent{r.last, m.runEvent(t, t.end()-1)}
}

// awaits returns the sources at which the run can take its next event.
func (r *run) awaits() Set { return r.step.runs.phases[r.phase].sources }

// runsOut returns the last instant at which a run's attempts need not mind their own gaps.
func (m *Matcher) runsOut(r *run) int64 {
	enough := &m.states[r.step.enough]
	patience := enough.patience
	if m.walked {
		patience = m.longestGap(r.awaits())
		if enough.complete && r.step.no != 0 {
			patience = min(patience, enough.patience)
		}
	}
	return timer.After(r.lastTime, patience)
}

// runOf returns the run of an attempt that is attached.
func (m *Matcher) runOf(a attempt) *run {
	return m.index.all.At(m.sources[m.progress(a).source].span.In(m.rowOf(a)).run)
}

// addShared adds the events of a source's span to a collection.
func (m *Matcher) addShared(c *Collection, s *source, of *span) {
	if of.run == 0 {
		return
	}
	t, to := &m.index.all.At(of.run).tracks[s.track], of.to
	if to == openEnded {
		to = t.end()
	}
	if to > of.from {
		c.shared, c.all = m.runEvent(t, of.from), c.owned+int(to-of.from)
	}
}

// attach attaches an attempt to a run that has just taken the same event.
func (m *Matcher) attach(a attempt, r *run) {
	if r.step.runs.limit != nil {
		m.allow(a, r)
	}
	for _, t := range r.tracks {
		*t.source.span.In(m.rowOf(a)) = span{r.number, t.end(), openEnded}
		r.holders++
	}
	p := m.progress(a)
	p.source, p.isAttached = uint8(r.tracks[0].source.index), true
	r.attached++
	if m.walked {
		w := m.walkOf(a)
		w.schedule(m.env.Now)
	}
}

// catchUp makes an attached attempt stand where its run does.
func (w *walk) catchUp() {
	r := w.runOf(w.a)
	if r.step.kind != repeat {
		return
	}
	round := r.step.sides[0]
	if r.phase == 0 {
		*w.cursor(round) = progress{}
		return
	}
	*w.cursor(round) = progress{state: round.steps[r.phase-1].full, count: 1}
	for _, t := range r.tracks {
		*w.roundStart(round, t.source) = t.source.own.In(w.row).Count + uint32(t.round-t.source.span.In(w.row).from)
	}
}

// detach takes an attempt off its run, if it is on one. It never takes another event at that step.
func (m *Matcher) detach(a attempt) {
	p := m.progress(a)
	if !p.isAttached {
		return
	}
	r := m.runOf(a)
	if m.walked {
		w, last := m.walkOf(a), m.lastOfRun(r)
		w.setLast(m.whole, last.event, last.source)
	}
	for _, t := range r.tracks {
		t.source.span.In(m.rowOf(a)).to = t.end()
	}
	p.isAttached = false
	r.attached--
}

func (m *Matcher) copySpan(to, from *span) {
	*to = *from
	if from.run != 0 {
		m.index.all.At(from.run).holders++
	}
}

// leaveRun is for an attempt that ends. A run goes with the last that holds some of it.
func (m *Matcher) leaveRun(of *span) {
	if of.run == 0 {
		return
	}
	r := m.index.all.At(of.run)
	r.holders--
	if r.holders == 0 {
		m.dropRun(r)
	}
}

func (m *Matcher) dropRun(r *run) {
	for i := range r.tracks {
		t := &r.tracks[i]
		m.releaseAll(&t.events, t.released, t.source.shape)
	}
	m.index.all.Remove(r.number)
}

func (m *Matcher) newRun(st *step, key string) *run {
	r := &run{step: st, key: key, tracks: make([]track, len(st.runs.tracks))}
	for i, s := range st.runs.tracks {
		r.tracks[i].source = s
	}
	r.number = m.index.all.Add(r)
	return r
}

// extend adds the event to a run, and lets go of those older than `within`: an attempt that held one has ended.
func (m *Matcher) extend(r *run) {
	t, shape := &r.tracks[r.fits.track], r.fits.shape
	m.heap.Copy(m.heap.Append(&t.events, shape.Size()), m.hold(shape), &shape.Layout)
	r.last, r.lastTime, r.phase = r.fits, m.env.Now, (r.phase+1)%len(r.step.runs.phases)
	r.spend()
	for i := 0; r.phase == 0 && i < len(r.tracks); i++ {
		r.tracks[i].round = r.tracks[i].end()
	}
	for oldest := timer.Before(m.env.Now, m.within); ; t.released++ {
		event := m.heap.Nth(t.events, t.released, shape.Size())
		if markOf.In(event).time >= oldest {
			break
		}
		m.heap.Release(event, &shape.Layout)
	}
	if count := int(t.events.Count); t.released > count/2 {
		m.heap.Keep(&t.events, t.released, count, shape.Size())
		t.base, t.released = t.base+int64(t.released), 0
	}
}
