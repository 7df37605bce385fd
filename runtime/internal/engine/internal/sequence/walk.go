package sequence

import (
	"cep/compiler/network"
	"cep/runtime/internal/engine/internal/row"
)

// A walk takes one attempt through the tree of a pattern that is not plain.
//
// The attempt has a cursor in each chain. An event goes down from the whole sequence: each chain offers it to the steps
// that have a claim on it, and a group hands it on to its sides. What became of it then comes back up as an outcome.
// In `on A then (B then next C)+ then D`, with the events A B C B X:
//
//	event  whole sequence          round     outcome
//	B      at the group, 0 rounds  at B      took
//	C      at the group, 1 round   complete  took
//	B      at the group, 1 round   at B      took, after D has had the first claim
//	X      at the group, closed    none      the round has stalled, and its B is let go; D may still come
type walk struct {
	*Matcher
	a        attempt
	row      row.Row
	takesAny bool // it is new, or a copy
	changed  bool // it waits for something else now
	doomed   bool // it has let go of an event that a match had used up, and so had ended already

	cause   Change // of the last failure
	culprit int    // the guard to blame for that, or the step whose condition is, or -1
}

// An outcome is what an event, or the clock, has done to a chain. Of those of several sides, the highest counts.
type outcome uint8

const (
	passed  outcome = iota
	claimed         // a copy of the attempt takes it, or its run does, so no other step may
	took
	closed  // the chain's own step takes no more, and later ones may have the event
	stalled // it can never go on, for want of the next event or of time
	killed  // by a guard or a condition, which a repeated group does not outlast even with its minimum
)

// walkOf starts a walk, which is good until another attempt is added.
func (m *Matcher) walkOf(a attempt) walk {
	w := walk{Matcher: m, a: a, row: m.rowOf(a), culprit: -1}
	if w.isAttached() {
		w.catchUp()
	}
	return w
}

func (w *walk) cursor(c *chain) *progress { return c.cursor.In(w.row) }
func (w *walk) at(c *chain) *state        { return &w.states[w.cursor(c).state] }
func (w *walk) isLive(c *chain) bool      { return w.cursor(c).state != ended }
func (w *walk) isAttached() bool          { return progressOf.In(w.row).isAttached }

// offerTo gives a chain the event, which has passed the tests of the event alone at some sources.
func (w *walk) offerTo(c *chain, sources Set) outcome {
	result := w.claim(c, sources)
	switch {
	case result == took && !c.isRound():
		w.setLast(c, w.hold(w.taker.shape), w.taker)
	case result < took && !w.isAttached() && w.canStall(c) && w.needsNext(c):
		return w.fail(stalled, Broke, -1)
	}
	return result
}

func (w *walk) fail(how outcome, cause Change, culprit int) outcome {
	w.cause, w.culprit = cause, culprit
	return how
}

// claim offers the event to the steps that a chain can reach, in the order of their claims.
func (w *walk) claim(c *chain, sources Set) outcome {
	st, result := w.at(c), passed
	for _, step := range st.claims {
		var answer outcome
		if step == st.step {
			answer = w.advance(step, sources)
		} else {
			answer = w.enter(step, sources)
		}
		switch answer {
		case passed:
			if w.at(c) != st { // it has entered a group, whose `while` then refused the event
				return result
			}
		case claimed: // an unfinished round must still see that it has not had the event
			sources, result = 0, claimed
		case closed:
			return max(result, w.claim(c, sources))
		default:
			return answer
		}
	}
	return result
}

// enter moves a chain on to a later step, if the event can begin that.
func (w *walk) enter(st *step, sources Set) outcome {
	s := w.fitIn(st.chain, sources&st.firsts)
	switch {
	case s == nil:
		return passed
	case st.mode == network.Any && !w.takesAny:
		return claimed
	}
	w.moveTo(st)
	if st.kind == atoms {
		return w.takeAt(s)
	}
	result := w.advance(st, sources)
	if st.kind == either && st.mode == network.Any { // the other sides begin in other copies
		for _, side := range st.sides {
			if w.cursor(side).state == side.opening {
				w.blank(side)
			}
		}
	}
	return result
}

func (w *walk) moveTo(st *step) {
	if w.isAttached() {
		w.detach(w.a)
	}
	if left := w.at(st.chain).step; left != nil {
		w.leave(left)
	}
	*w.cursor(st.chain), w.changed = progress{state: st.stateAt(0)}, true
	if st.kind == repeat {
		return
	}
	for _, side := range st.sides {
		w.cursor(side).state = side.opening
		if last := w.lastOf(st.chain); st.kind == either && last.source != nil {
			w.setLast(side, last.event, last.source)
		}
	}
}

// advance offers the event to the step at which a chain stands.
func (w *walk) advance(st *step, sources Set) outcome {
	switch {
	case w.isAttached() && st.while == nil:
		return passed
	case st.kind == repeat:
		return w.advanceRepeat(st, sources)
	case st.kind == either:
		return w.advanceEither(st, sources)
	case st.kind == both:
		return w.advanceBoth(st, sources)
	}
	if s := w.fitIn(st.chain, sources&st.sources); s != nil {
		return w.takeAt(s)
	}
	return passed
}

// takeAt binds the event to a source that it fits, unless the step's `while` is against that.
func (w *walk) takeAt(s *source) outcome {
	if s.step.while != nil && (w.isAttached() && w.overspends() || !w.holdsWith(s.step.while, s)) {
		return w.refuse(s.step)
	}
	if w.isAttached() {
		return claimed
	}
	w.put(w.a, s, w.hold(s.shape))
	w.taker, w.changed = s, true
	w.note(Step{Change: Took, Source: s.index})
	return w.countAt(s.step)
}

// countAt counts an event or a round that a step has taken.
func (w *walk) countAt(st *step) outcome {
	cursor := w.cursor(st.chain)
	cursor.count++
	switch count := int(cursor.count); {
	case st.until == nil:
		cursor.state = st.stateAt(count)
	case count >= st.min && w.holds(st.until):
		cursor.state = st.full
	case count == st.max:
		return w.fail(killed, Unmet, st.number)
	}
	return took
}

// refuse closes a step whose `while` is false.
func (w *walk) refuse(st *step) outcome {
	result := w.close(st, w.fail(killed, Unmet, st.number))
	if result == closed {
		w.note(Step{Change: Closed, Source: w.culprit})
	}
	return result
}

// close makes a step take no more. If it lacks its minimum, its chain fails in the given way.
func (w *walk) close(st *step, failure outcome) outcome {
	if !w.at(st.chain).hasMinimum {
		return failure
	}
	if w.isAttached() {
		w.detach(w.a)
	}
	w.cursor(st.chain).state, w.changed = st.full, true
	return closed
}
