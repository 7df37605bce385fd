package diff

import "cmp"

// The orders of the rounds. Entries that are equal in one agree in all that its round asks for.
// They stop at the first difference, as cmp.Or would not, since sorting is most of the work.

func byAll(a, b entry) int {
	if order := byAllButData(a, b); order != 0 {
		return order
	}
	return a.Data.compare(b.Data)
}

func byAllButData(a, b entry) int {
	if order := bySubject(&a, &b); order != 0 {
		return order
	}
	return cmp.Compare(a.Time, b.Time)
}

func byAllButTime(a, b entry) int {
	if order := bySubject(&a, &b); order != 0 {
		return order
	}
	return a.Data.compare(b.Data)
}

func bySubject(a, b *entry) int {
	switch {
	case a.Rule != b.Rule:
		return cmp.Compare(a.Rule, b.Rule)
	case a.Key != b.Key:
		return a.Key.compare(b.Key)
	}
	return cmp.Compare(a.Type, b.Type)
}

// A round pairs the old and new results that are of one group.
type round struct {
	*Comparison
	kind          kind
	group         func(a, b entry) int
	before, after *sorter
}

func (c *Comparison) newRound(k kind, group func(a, b entry) int) *round {
	order := func(a, b entry) int {
		if order := group(a, b); order != 0 {
			return order
		}
		return byPlace(a, b) // which in one run is also by time
	}
	return &round{c, k, group, &sorter{workspace: &c.workspace, order: order}, &sorter{workspace: &c.workspace, order: order}}
}

func (r *round) add(e entry) {
	if e.New == nowhere {
		r.before.add(e)
	} else {
		r.after.add(e)
	}
}

// pair records the pairs, and passes on what is left, group by group.
func (r *round) pair(pass func(entry)) {
	defer r.before.close()
	defer r.after.close()
	before, after := newSide(r.before), newSide(r.after)
	for r.ok(nil) && (before.more || after.more) {
		first := before.head
		if !before.more || after.more && r.group(after.head, first) < 0 {
			first = after.head
		}
		isInGroup := func(e entry) bool { return r.group(e, first) == 0 }
		before.count(isInGroup)
		after.count(isInGroup)
		r.pairGroup(before, after, pass)
	}
}

// pairGroup gives each result of the side that has fewer a partner, without changing the order of either.
// As long as the other side has some to spare, it passes over one if the next is nearer in time, or still earlier.
func (r *round) pairGroup(few, many *side, pass func(entry)) {
	if few.left > many.left {
		few, many = many, few
	}
	for few.left > 0 {
		e, partner := few.next(), many.next()
		for many.left > few.left && (many.head.Time < e.Time || apart(many.head, e) < apart(partner, e)) {
			pass(partner)
			partner = many.next()
		}
		if e.Old == nowhere {
			e, partner = partner, e
		}
		e.New = partner.New
		r.record(r.kind, e)
	}
	for many.left > 0 {
		pass(many.next())
	}
}

// apart returns the nanoseconds between two results, which may be more than an int64 holds.
func apart(a, b entry) uint64 { return uint64(max(a.Time, b.Time) - min(a.Time, b.Time)) }

// A side goes through one run's entries a group at a time. A group may be too large to hold, so a second cursor
// goes ahead to count it.
type side struct {
	*cursor
	scout *cursor
	left  int // of the group
}

func newSide(s *sorter) *side { return &side{cursor: s.sorted(), scout: s.sorted()} }

func (s *side) count(isInGroup func(entry) bool) {
	for ; s.scout.more && isInGroup(s.scout.head); s.scout.take() {
		s.left++
	}
}

func (s *side) next() entry {
	s.left--
	return s.take()
}
