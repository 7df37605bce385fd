package sequence

import (
	"slices"

	"cep/runtime/internal/engine/internal/kept"
	"cep/runtime/internal/engine/internal/row"
	"cep/runtime/internal/engine/internal/timer"
)

// A run is the events that an open repetition takes for many attempts at once.
//
// An attempt that has its minimum there can only take more of the same, so it boards a run, and is not touched again
// until it leaves for a later step or ends. With `A{2,}` and the events 1 to 5:
//
//	attempt   its own   its ride
//	from 1    1 2       3 4 5
//	from 2    2 3         4 5
//	from 3    3 4           5
//	the run             2 3 4 5    which starts with the event that its first rider boarded at
type run struct {
	number   uint32
	source   *source
	key      string // under which it is open
	events   row.List
	base     int64 // the number of the list's first row
	released int   // how many of the list's rows are too old for any attempt
	lastTime int64

	riders  queue
	aboard  int
	holders int // attempts that ride it or have done
}

// A ride is the part of a run that an attempt has taken, by the numbers of the events. The zero ride has none.
type ride struct {
	run      uint32
	from, to int64
}

// riding is the end of a ride that goes on.
const riding = -1

// runs are those of one crowd.
type runs struct {
	all       numbered[run]
	open      map[string][]*run // those that can take more, by source and the values joined on
	adjacent  []*run            // those of them that cannot outlast an event that they do not take
	patiences timer.Heap[*run]  // by when their riders' gaps may run out
}

func (r *run) end() int64 { return r.base + int64(r.events.Count) }

func (m *Matcher) runEvent(r *run, number int64) row.Row {
	return m.heap.Nth(r.events, int(number-r.base), r.source.shape.Size())
}

// runsOut returns the last instant at which the riders can take another event.
func (m *Matcher) runsOut(r *run) int64 {
	return timer.After(r.lastTime, m.states[r.source.step.enough].patience)
}

// rideOf returns the ride of an attempt that rides, or is about to.
func (m *Matcher) rideOf(a attempt) *ride { return m.sources[m.progress(a).source].ride.In(m.rowOf(a)) }
func (m *Matcher) runOf(a attempt) *run   { return m.crowd.all.at(m.rideOf(a).run) }

// addRidden adds the events of a ride to a collection.
func (m *Matcher) addRidden(c *Collection, of *ride) {
	if of.run == 0 {
		return
	}
	r, to := m.crowd.all.at(of.run), of.to
	if to == riding {
		to = r.end()
	}
	if to > of.from {
		c.ridden, c.all = m.runEvent(r, of.from), c.owned+int(to-of.from)
	}
}

// alight takes an attempt off its run, if it is on one.
func (m *Matcher) alight(a attempt) {
	if p := m.progress(a); p.rides {
		r := m.runOf(a)
		m.rideOf(a).to, p.rides = r.end(), false
		r.aboard--
	}
}

func (m *Matcher) copyRide(to, from *ride) {
	if *to = *from; from.run != 0 {
		m.crowd.all.at(from.run).holders++
	}
}

// leaveRun is for an attempt that ends. A run goes with the last that holds some of it.
func (m *Matcher) leaveRun(of *ride) {
	if of.run == 0 {
		return
	}
	r := m.crowd.all.at(of.run)
	r.holders--
	if r.holders == 0 {
		m.dropRun(r)
	}
}

func (m *Matcher) dropRun(r *run) {
	m.releaseAll(&r.events, r.released, r.source.shape)
	m.crowd.all.remove(r.number)
}

func (m *Matcher) newRun(s *source, key string) *run {
	r := &run{source: s, key: key}
	r.number = m.crowd.all.add(r)
	return r
}

// indexRuns lists the runs that have riders in the crowd's new index.
func (m *Matcher) indexRuns() {
	c := m.crowd
	c.open, c.adjacent, c.patiences = nil, nil, nil
	for _, r := range c.all.objects {
		if r != nil && r.aboard > 0 {
			m.listRun(r)
		}
	}
}

func (m *Matcher) listRun(r *run) {
	c := m.crowd
	if c.open == nil {
		c.open = make(map[string][]*run)
	}
	r.riders, c.open[r.key] = c.add(), append(c.open[r.key], r)
	if m.adjacent.Has(r.source.index) {
		c.adjacent = append(c.adjacent, r)
	}
	m.scheduleRun(r)
}

func (m *Matcher) scheduleRun(r *run) {
	if last := m.runsOut(r); last != timer.Never {
		m.crowd.patiences.Push(timer.Entry[*run]{Major: last, Item: r})
	}
}

// expireRuns dissolves the runs that have waited too long for an event.
func (m *Matcher) expireRuns(horizon int64) {
	for c := m.crowd; c.patiences.Next() < horizon; {
		if r := c.patiences.Pop().Item; m.runsOut(r) < horizon {
			m.dissolve(r)
		} else if r.aboard > 0 {
			m.scheduleRun(r)
		}
	}
}

// dissolve makes a run's riders wait by themselves again.
func (m *Matcher) dissolve(r *run) {
	for c := m.crowd; c.peek(r.riders) != nil; {
		if t := c.nodes[c.pop(r.riders)].ticket; m.stillRides(t) {
			m.alight(t.attempt)
			m.enlist(t.attempt)
		}
	}
}

func (m *Matcher) stillRides(t ticket) bool { return m.crowd.valid(t) && m.progress(t.attempt).rides }

// findRuns finds the runs that the event fits, and dissolves those whose adjacency it breaks.
func (m *Matcher) findRuns() {
	c, now := m.crowd, m.env.Now
	for sources := m.input.Sources; sources != 0; sources = sources.Rest() {
		s := &m.sources[sources.First()]
		if !s.together {
			continue
		}
		key, ok := m.joinKey(s, s.inner)
		runs := c.open[string(key)]
		if !ok || runs == nil {
			continue
		}
		open := slices.DeleteFunc(runs, func(r *run) bool { return r.aboard == 0 || now > timer.After(r.lastTime, s.gap.Max) })
		if len(open) < len(runs) {
			c.open[string(key)] = open
		}
		for _, r := range open {
			m.bindPrev(m.runEvent(r, r.end()-1), s.shape, false)
			if s.inGap(r.lastTime, now) && kept.Passes(s.rest, m.env) {
				m.turn.fitting = append(m.turn.fitting, r)
			}
		}
	}
	m.dissolveUnfit()
}

func (m *Matcher) dissolveUnfit() {
	c := m.crowd
	c.adjacent = slices.DeleteFunc(c.adjacent, func(r *run) bool {
		if slices.Contains(m.turn.fitting, r) {
			return false
		}
		m.dissolve(r)
		return true
	})
}

// withhold keeps the event, which the given attempt has used up, from the runs that it fits.
//
// Riders that are older than that attempt were offered the event before it, and so have taken it.
// They now hold an event that is used up, which ends them. The younger ones never see it.
func (m *Matcher) withhold(user ID) {
	c := m.crowd
	for _, r := range m.turn.fitting {
		for first := c.peek(r.riders); first != nil && first.compare(user) < 0; first = c.peek(r.riders) {
			c.pop(r.riders)
			if m.stillRides(first.ticket) {
				m.remove(first.attempt)
			}
		}
	}
	m.turn.fitting = m.turn.fitting[:0]
	m.dissolveUnfit()
}

// board gives the event to the runs that it fits, and finds each attempt that took it a run or new tickets.
func (m *Matcher) board() {
	m.turn.fitting = slices.DeleteFunc(m.turn.fitting, func(r *run) bool { return r.holders == 0 })
	for _, r := range m.turn.fitting {
		m.extend(r)
	}
	for _, a := range m.turn.moved {
		if m.ended(a) {
			continue
		}
		if s := &m.sources[m.progress(a).source]; s.together && m.state(a).hasMinimum {
			r := m.runFor(s)
			*m.rideOf(a), m.progress(a).rides = ride{r.number, r.end(), riding}, true
			r.aboard++
			r.holders++
		}
		m.enlist(a)
	}
	m.turn.moved, m.turn.fitting = m.turn.moved[:0], m.turn.fitting[:0]
}

// extend adds the event to a run, and lets go of those older than `within`: an attempt that held one has ended.
func (m *Matcher) extend(r *run) {
	shape := r.source.shape
	m.heap.Copy(m.heap.Append(&r.events, shape.Size()), m.hold(shape), &shape.Layout)
	r.lastTime = m.env.Now
	for oldest := timer.Before(m.env.Now, m.within); ; r.released++ {
		event := m.heap.Nth(r.events, r.released, shape.Size())
		if markOf.In(event).time >= oldest {
			break
		}
		m.heap.Release(event, &shape.Layout)
	}
	if count := int(r.events.Count); r.released > count/2 {
		m.heap.Keep(&r.events, r.released, count, shape.Size())
		r.base, r.released = r.base+int64(r.released), 0
	}
}

// runFor returns a run that has just taken the event at a source.
func (m *Matcher) runFor(s *source) *run {
	if i := slices.IndexFunc(m.turn.fitting, func(r *run) bool { return r.source == s }); i >= 0 {
		return m.turn.fitting[i]
	}
	key, _ := m.joinKey(s, s.inner)
	r := m.newRun(s, string(key))
	m.extend(r)
	m.listRun(r)
	m.turn.fitting = append(m.turn.fitting, r)
	return r
}
