package generate

import (
	"fmt"
	"slices"
	"strings"
)

// A sequence is the steps of a rule that are being written.
type sequence struct {
	*rule
	bound       []string
	needsWithin bool
	wasOptional bool // the step before may be skipped
	wasGuarded  bool // a `no` follows the step before
	branchings  int
}

func (r *rule) sequence() {
	s := &sequence{rule: r}
	steps := pick(r.generator, 1, 1, 2, 2, 2, 2, 3, 3, 4)
	for i := range steps {
		s.step(i == 0)
		if s.wasGuarded = !s.wasOptional && r.chance(20); s.wasGuarded {
			s.absence(i == steps-1, i == 0)
		}
	}
	if r.chance(15) {
		r.add(optional("unless " + s.guards(r.chance(20))))
	}
	if s.needsWithin || r.chance(40) {
		r.add("within " + r.span())
	}
	r.prev = nil
	if r.chance(15) {
		r.add(optional("reuse"))
	} else if r.chance(20) {
		shuffle(r.generator, s.bound)
		r.add(optional("reuse(" + strings.Join(s.bound[:1+r.IntN(len(s.bound))], ", ") + ")"))
	}
	r.clauses()
	r.ending()
	if r.chance(35) {
		r.add(optional("timeout { " + strings.Join(r.actions("Timeout"), " ") + " }"))
	}
}

func (s *sequence) step(first bool) {
	word := pick(s.generator, "then ", "then ", "then ", "then next ", "then next ", "then any ")
	if word == "then any " {
		if s.branchings++; s.branchings > 2 {
			word = "then "
		}
	}
	if first {
		word = "on "
	}
	size, join, repetition := 1, "", ""
	if s.chance(22) {
		size, join = pick(s.generator, 2, 2, 3), pick(s.generator, " and ", " or ")
	} else if word != "then any " && s.chance(40) {
		repetition = pick(s.generator, "{2}", "{3}", "{1,2}", "{2,4}", "{2,}", "{3,}", "+", "+", "+")
		if !first && !s.wasGuarded && s.chance(40) {
			repetition = pick(s.generator, "*", "?", "?", "{0,2}")
		}
	}
	s.wasOptional = slices.Contains([]string{"*", "?", "{0,2}"}, repetition)
	isOpen := repetition == "+" || repetition == "*" || strings.HasSuffix(repetition, ",}")
	s.needsWithin = s.needsWithin || join == " and " || isOpen

	var sources []string
	var taken []event
	for range size {
		e := event{s.newName("e"), s.pickType()}
		gap := s.gap(s.chance(25))
		s.needsWithin = s.needsWithin || gap == "" && (!first || repetition != "")
		sources = append(sources, s.source(e.name, e.typ, s.scope, true)+repetition+gap)
		taken, s.bound = append(taken, e), append(s.bound, e.name)
	}
	if line := word + joinOptional(sources, join); first {
		s.add(line)
	} else {
		s.add(optional(line))
	}
	if s.prev = &taken[0]; repetition == "" || repetition == "?" {
		s.events = append(s.events, taken...)
	} else {
		s.collections = append(s.collections, taken...)
	}
}

func (s *sequence) gap(wanted bool) string {
	switch {
	case !wanted:
		return ""
	case s.chance(30):
		least := s.IntN(3)
		return optional(fmt.Sprintf(" gap %s..%s", s.units(least), s.units(least+s.IntN(s.reach))))
	}
	return optional(" gap " + s.span())
}

func (s *sequence) absence(last, afterFirst bool) {
	gapped := last && !afterFirst || s.chance(30)
	s.needsWithin = s.needsWithin || last && !gapped
	s.add(optional("then no " + s.guards(gapped)))
}

// guards spells the sources of a `no` or an `unless`.
func (s *sequence) guards(gapped bool) string {
	var sources []string
	for range pick(s.generator, 1, 1, 1, 2) {
		t, in := s.pickType(), s.scope
		in.strict = len(s.inbound) < 3 // or it would end nearly every attempt
		sources = append(sources, s.source(s.newName("e"), t, in, true)+s.gap(gapped))
	}
	return joinOptional(sources, " or ")
}

// joinOptional joins parts so that the shrinker can remove any but the first.
func joinOptional(parts []string, join string) string {
	text := parts[0]
	for _, part := range parts[1:] {
		text += optional(join + part)
	}
	return text
}
