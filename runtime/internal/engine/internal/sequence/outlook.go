package sequence

import "cep/runtime/internal/engine/internal/timer"

// times are those of an attempt that is walked.
type times struct {
	asked    int64 // by `deadline`, or Never
	deadline int64
	due      int64 // when the clock next changes it: at its deadline, or when a side or a round runs out before that
}

// ownCandidates returns the sources at which a chain could take an event, less those of its sides that are under way.
func (w *walk) ownCandidates(at *state) (sources Set) {
	for _, st := range at.claims {
		if st != at.step || st.kind == atoms || st.kind == repeat && w.mayBeginRound(st) {
			sources |= st.firsts
		}
	}
	return sources
}

// candidates returns all the sources at which a chain could take an event.
func (w *walk) candidates(c *chain) Set {
	at := w.at(c)
	sources := w.ownCandidates(at)
	if at.step != nil {
		for _, side := range at.step.sides {
			sources |= w.candidates(side)
		}
	}
	return sources
}

// needsNext reports whether a chain can go on only with the key's very next event, or not at all.
func (w *walk) needsNext(c *chain) bool { return w.candidates(c)&^w.adjacent == 0 }

// canStall reports whether a chain fails by itself if it cannot go on.
func (w *walk) canStall(c *chain) bool { return w.isUnfinished(c) && !w.isIdleSide(c) }

// watchesLastNo reports whether only a last `no` keeps the attempt from being a match.
func (w *walk) watchesLastNo() bool {
	at := w.at(w.whole)
	return at.complete && at.step.no != 0
}

// endOf returns the last instant at which the gaps let a chain go on.
func (w *walk) endOf(c *chain) int64 {
	at, end := w.at(c), timer.LongAgo
	if sources := w.ownCandidates(at); sources != 0 {
		end = w.waitFor(c, sources)
	}
	switch st := at.step; {
	case st == nil:
	case st.kind == both && !at.hasMinimum:
		end = w.endOfBoth(st)
	default:
		for _, side := range st.sides {
			end = max(end, w.endOf(side))
		}
	}
	return end
}

// endOfBoth is the earliest end of the sides under way. The gaps of the others start again with each event of those.
func (w *walk) endOfBoth(st *step) int64 {
	earliest, latest, underWay := timer.Never, timer.LongAgo, false
	for _, side := range st.sides {
		if w.canStall(side) {
			earliest, underWay = min(earliest, w.endOf(side)), true
		} else if w.isUnfinished(side) {
			latest = max(latest, w.endOf(side))
		}
	}
	if underWay {
		return earliest
	}
	return latest
}

// waitFor returns the last instant at which an event is within the gap of any of some sources.
func (w *walk) waitFor(c *chain, sources Set) int64 {
	last := w.lastOf(c)
	if last.source == nil {
		return timer.Never
	}
	return timer.After(markOf.In(last.event).time, w.longestGap(sources))
}

// expires reports whether the clock can end a chain and leave the attempt.
func (w *walk) expires(c *chain) bool {
	return c.parent != nil && c.parent.kind != both && w.isUnfinished(c)
}

// schedule works out the attempt's times, none of which is before now.
func (w *walk) schedule(now int64) {
	t := w.times.In(w.row)
	t.deadline = min(w.longestWait(w.a), t.asked)
	t.due = timer.Never
	switch {
	case !w.hasGaps || w.isAttached(): // if it is attached, its run minds its gaps
	case w.watchesLastNo():
		t.deadline = min(t.deadline, w.waitFor(w.whole, w.at(w.whole).step.no))
		t.due = w.firstExpiry()
	default:
		t.deadline = min(t.deadline, w.endOf(w.whole))
		t.due = w.firstExpiry()
	}
	t.deadline = max(now, t.deadline)
	t.due = max(now, min(t.due, t.deadline))
}

func (w *walk) firstExpiry() int64 {
	first := timer.Never
	w.visit(func(c *chain) {
		if w.expires(c) {
			first = min(first, w.endOf(c))
		}
	})
	return first
}

// outlook is [Matcher.awaited] for an attempt that is walked.
func (w *walk) outlook() (steps, guards Set, everyEvent bool) {
	if w.isAttached() {
		at := w.at(w.whole)
		for _, st := range at.ahead {
			steps |= st.firsts
		}
		return steps, at.guards, false
	}
	w.visit(func(c *chain) {
		guards |= w.at(c).guards &^ w.lapsed(c)
		everyEvent = everyEvent || (c == w.whole && !w.watchesLastNo() || w.canStall(c)) && w.needsNext(c)
	})
	return w.candidates(w.whole), guards, everyEvent
}

// lapsed returns the sources of a chain's `next no`, if the event that they were for has gone by.
func (w *walk) lapsed(c *chain) Set {
	guards := w.at(c).guards & w.adjacent
	if last := w.lastOf(c); guards != 0 && last.source != nil && markOf.In(last.event).serial < *w.previous.In(w.session) {
		return guards
	}
	return 0
}
