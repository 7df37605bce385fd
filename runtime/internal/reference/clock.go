package reference

import (
	"slices"

	"cep/compiler/network"
)

// runClock makes the clock's firings up to and including an instant, one at a time.
func (w *world) runClock(until int64) {
	for !w.tooBusy {
		s, due := w.nextDue()
		if s == nil || due > until {
			return
		}
		w.now = due
		s.ring()
		w.takeEmitted()
	}
}

// nextDue returns the session whose turn is next: by time, then by rule, then by ascending key.
func (w *world) nextDue() (next *session, due int64) {
	due = never
	for _, r := range w.clockOrder {
		for _, s := range r.sessions {
			if t := s.due(); t < due {
				next, due = s, t
			}
		}
	}
	return next, due
}

// clockOrder returns the rules in the order of their turns at an instant. It is their usual order, except that
// a `when` stands just after the last rule whose firings by the clock can feed it.
func clockOrder(rules []*rule) []*rule {
	// A place is a path: that of the rule which it follows, if it has moved, and then the rule's own number.
	places := map[*rule][]int{}
	var placeOf func(r *rule) []int
	placeOf = func(r *rule) []int {
		if places[r] != nil {
			return places[r]
		}
		place := []int{r.index}
		if r.When != nil {
			for _, feeder := range upstream(r, rules) {
				if feeder.HasClockFirings() && slices.Compare(placeOf(feeder), place) > 0 {
					place = append(slices.Clone(placeOf(feeder)), r.index)
				}
			}
		}
		places[r] = place
		return place
	}
	return slices.SortedFunc(slices.Values(rules), func(a, b *rule) int { return slices.Compare(placeOf(a), placeOf(b)) })
}

// upstream returns the rules that feed r, directly or through others.
func upstream(r *rule, rules []*rule) []*rule {
	found := []*rule{r}
	for i := 0; i < len(found); i++ {
		for _, other := range rules {
			if other.feeds(found[i]) && !slices.Contains(found, other) {
				found = append(found, other)
			}
		}
	}
	return found[1:]
}

// feeds reports whether r emits a type that reader has as a source, or sets a state that it watches.
func (r *rule) feeds(reader *rule) bool {
	return slices.ContainsFunc(r.AllActions(), func(a network.Action) bool {
		if a.State >= 0 {
			return reader.watches(a.State)
		}
		return slices.ContainsFunc(reader.Sources, func(s *network.Source) bool { return s.Type == a.Type })
	})
}
