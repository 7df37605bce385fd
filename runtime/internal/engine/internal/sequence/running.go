package sequence

import (
	"slices"

	"cep/stdlib/aggregate"
)

// A Running total is an aggregate over the first events of a collection. A condition is tested at every event,
// and would else go through them all each time. It follows from the events, and so is not stored.
type Running struct {
	Total   aggregate.Accumulator // nil until the caller makes one
	covered int                   // how many events are in it
	// The serials of the first and the last of those. They tell if the collection has since become another.
	first, last int64
}

// runningTotals are those of one attempt, one for each aggregate that is followed.
type runningTotals struct {
	all   []Running
	bytes int // that the heap has been charged
}

// Running returns the running total of the rule's aggregate n, or nil if it is not worth having, and how many of
// the events it covers. The caller adds the others.
func (m *Matcher) Running(n int, events *Collection) (total *Running, covered int) {
	const bytesPerValue = 24 // at most; a sum keeps none
	if m.working == nil || events.all < m.indexFrom {
		return nil, 0
	}
	i := slices.Index(m.working.followed, n)
	if i < 0 {
		return nil, 0
	}
	number := m.totals.In(m.rowOf(m.bound))
	if *number == 0 {
		*number = m.running.Add(&runningTotals{all: make([]Running, m.followed)})
	}
	totals := m.running.At(*number)
	r := &totals.all[m.working.totalsAt+i]
	if r.covered > events.all || r.covered > 0 && (r.first != events.serial(0) || r.last != events.serial(r.covered-1)) {
		r.Total.Reset()
		totals.charge(m, -bytesPerValue*r.covered)
		r.covered = 0
	}
	covered = r.covered
	totals.charge(m, bytesPerValue*(events.all-covered))
	r.covered, r.first, r.last = events.all, events.serial(0), events.serial(events.all-1)
	return r, covered
}

func (t *runningTotals) charge(m *Matcher, bytes int) {
	t.bytes += bytes
	m.heap.Charge(bytes)
}

func (m *Matcher) dropTotals(a attempt) {
	if number := m.totals.In(m.rowOf(a)); *number != 0 {
		m.heap.Charge(-m.running.At(*number).bytes)
		m.running.Remove(*number)
		*number = 0
	}
}
