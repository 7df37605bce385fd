package sequence

import (
	"math"
	"slices"

	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/internal/budget"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/kept"
	"cep/runtime/internal/engine/internal/timer"
)

// A limit lets attempts share a run under `while sum(loads.tons) < 30`, although each has another sum.
//
// The run adds up its events. As an attempt is attached, its allowance is worked out: the run's total at which its own sum
// would reach the bound. One that has 12 tons of its own, and is attached when the run has added up 100, gets 118.
// So an event concerns only the attempts whose allowance it reaches, which are kept in a heap.
// All this is in floats, with room for their error, and where that leaves doubt the `while` itself decides.
type limit struct {
	item  eval.Func // nil if each event adds 1
	bound condition
	sign  float64 // -1 turns a lower bound into an upper one
	huge  float64 // a sum of less than this size cannot overflow
}

// roundoff is more than the relative error of one addition, with the conversions before it.
const roundoff = 0x1p-50

// An allowance is the run's total at which an attempt's sum reaches the bound, give or take the slack.
type allowance struct{ total, slack float64 }

// spending is what a run has added up, times the limit's sign.
type spending struct {
	total, slack float64 // slack is more than the error of the total
	next         float64 // what the event at hand adds
	highest      float64 // the total less this is at most any attached attempt's sum
	allowances   timer.Heap[ticket]
}

func (b builder) splitWhile(st *step, s *network.Step) {
	parts, _ := budget.Of(s) // the plan has seen that it can be done
	for _, part := range parts.Shared {
		st.runs.shared = append(st.runs.shared, b.Test(part))
	}
	if len(st.runs.tracks[0].inner) == 0 {
		b.greedy = append(b.greedy, st)
	}
	if parts.Limit == nil {
		return
	}
	l := &limit{bound: *b.condition(parts.Limit.Bound, st.chain, true), sign: -1, huge: 0x1p62}
	if parts.Limit.Upper {
		l.sign = 1
	}
	if item := parts.Limit.Item; item != nil {
		l.item = b.Func(item)
		if item.Type.Kind == value.Float {
			l.huge = 0x1p1000
		}
	}
	st.runs.limit = l
}

func (p *Pattern) hasLimits() bool {
	return slices.ContainsFunc(p.steps, func(st *step) bool { return st.runs != nil && st.runs.limit != nil })
}

// weigh returns what an event adds.
func (m *Matcher) weigh(l *limit, event value.Value) float64 {
	if l.item == nil {
		return l.sign
	}
	m.env.Item = event
	return l.sign * budget.Number(l.item(m.env))
}

func (s *spending) spend() {
	s.slack += roundoff * (math.Abs(s.total) + math.Abs(s.next))
	s.total, s.next = s.total+s.next, 0
}

// allow works out the allowance of an attempt that is about to be attached.
func (m *Matcher) allow(a attempt, r *run) {
	l, s, w := r.step.runs.limit, r.tracks[0].source, m.walkOf(a)
	var own spending
	for events, i := m.taken(a, s), 0; i < events.all; i++ {
		own.next = m.weigh(l, events.Event(i, m.rooms[s.index]))
		own.spend()
	}
	r.highest = max(r.highest, r.total-own.total)
	bound := l.sign * budget.Number(w.workOut(&l.bound, lastEvent{})) // it is not missing, or the `while` had been false
	slack := own.slack + roundoff*(math.Abs(r.total)+math.Abs(bound)+math.Abs(own.total))
	*m.allowance.In(m.rowOf(a)) = allowance{r.total + bound - own.total, slack}
}

// overspends reports whether an attached attempt's `while` is false beyond doubt with the event, so that its sum is not needed.
func (w *walk) overspends() bool {
	r := w.runOf(w.a)
	if r.step.runs.limit == nil || r.fits == nil {
		return false
	}
	after, own := r.spending, w.allowance.In(w.row)
	after.spend()
	return after.total-after.slack > own.total+own.slack
}

// stillHolds reports whether a run's `while` may hold with the event, and gives a turn to the attempts for which it may not.
func (m *Matcher) stillHolds(r *run) bool {
	last := m.lastOfRun(r)
	m.bindPrev(last.event, last.source.shape, true)
	if !kept.Passes(r.step.runs.shared, m.env) {
		m.turn.queues = append(m.turn.queues, r.tickets)
		return false
	}
	if l := r.step.runs.limit; l != nil {
		r.next = m.weigh(l, m.env.This)
		after := r.spending
		after.spend()
		if most := after.total + after.slack; most < math.MaxFloat64 && after.total-r.highest > -l.huge {
			m.doubt(r, most)
		} else {
			m.doubt(r, math.MaxFloat64) // any attempt's sum may overflow
		}
	}
	return true
}

// doubt gives a turn to the attempts whose allowance a total reaches.
func (m *Matcher) doubt(r *run, total float64) {
	x, reached := m.index, m.turn.reached[:0]
	for r.allowances.Next() <= rank(total) {
		switch e := r.allowances.Pop(); {
		case !m.isStillAttached(e.Item):
		case m.spent(e.Item.attempt): // which is quicker to see than its sum
			m.end(e.Item.attempt, Spent, -1)
		default:
			reached = append(reached, e)
		}
	}
	if len(reached) > 0 && x.peek(doubtful) == nil {
		m.turn.queues = append(m.turn.queues, doubtful)
	}
	for _, e := range reached {
		r.allowances.Push(e) // it may yet stay attached
		x.push(doubtful, m.id(e.Item.attempt), e.Item)
	}
	m.turn.reached = reached
}

// rank returns an integer that sorts as a float does. What is not a number comes first, and so is always in doubt.
func rank(f float64) int64 {
	bits := int64(math.Float64bits(f))
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return math.MinInt64
	case bits < 0:
		return -(bits & math.MaxInt64)
	}
	return bits
}

// gatherGreedy finds the attempts attached under `while` that may take the event at a later step. Their run has the first claim,
// so they are filed by run, and an event that it takes never draws them.
func (m *Matcher) gatherGreedy() {
	for _, st := range m.greedy {
		key, _ := m.runKey(st)
		for _, r := range m.index.open[string(key)] {
			if r.attached > 0 && r.fits == nil {
				m.gather(m.input.Sources&^m.guards&^st.holds, r.number)
			}
		}
	}
}
