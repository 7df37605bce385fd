package sequence

// A source in a repeated group keeps the events of all rounds in one list. Each round notes how long the lists were
// when it began, which tells its own events from those before. With (a: A+ then b: B)+ and the events A1 B2 A3 A4:
//
//	a   A1 | A3 A4      inside the round, `a` is what follows the bar
//	b   B2 |            outside it, what precedes, until the round is finished

// roundStart returns where the round at hand begins among a source's events.
func (w *walk) roundStart(round *chain, s *source) *uint32 {
	return round.starts[s.index].In(w.row)
}

func (w *walk) beginRound(round *chain) {
	w.cursor(round).state = round.opening
	for set := round.holds; set != 0; set = set.Rest() {
		s := &w.sources[set.First()]
		*w.roundStart(round, s) = uint32(w.taken(w.a, s).all)
	}
}

// seen returns what a source's name stands for in the expressions of a chain.
func (w *walk) seen(s *source, from *chain) Collection {
	events := w.taken(w.a, s)
	first, end := 0, events.all
	for depth, round := range s.chain.rounds {
		if depth < len(from.rounds) && from.rounds[depth] == round {
			first = int(*w.roundStart(round, s))
		} else if w.isUnfinished(round) {
			end = int(*w.roundStart(round, s))
			break
		}
	}
	events.narrow(first, end)
	if s == w.pending {
		events.pending = w.hold(s.shape)
		events.all++
	}
	return events
}

// letGo ends a side or a round, and takes its events out of the attempt.
func (w *walk) letGo(c *chain) {
	for set := c.holds; set != 0; set = set.Rest() {
		s, kept := &w.sources[set.First()], 0
		if len(c.rounds) > 0 {
			kept = int(*w.roundStart(c.rounds[len(c.rounds)-1], s))
		}
		w.cut(s, kept)
	}
	w.blank(c)
}

// cut leaves a source only its first events.
func (w *walk) cut(s *source, kept int) {
	events := w.taken(w.a, s)
	if kept >= events.all {
		return
	}
	for i := kept; i < events.all; i++ {
		w.doomed = w.doomed || w.used.has(events.serial(i))
		if i < events.owned {
			w.heap.Release(events.row(i), &s.shape.Layout)
		}
	}
	switch {
	case !s.listed:
		*markOf.In(events.own) = mark{}
	case kept < events.owned:
		w.countCopies(s, kept-events.owned)
		w.heap.Keep(s.own.In(w.row), 0, kept, s.shape.Size())
	}
	if events.all > events.owned {
		shared := s.span.In(w.row)
		shared.to = shared.from + int64(max(0, kept-events.owned))
	}
	w.note(Step{Change: LetGo, Source: s.index, Detail: Detail{Count: events.all - kept}})
}
