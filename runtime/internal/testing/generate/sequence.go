package generate

import (
	"fmt"
	"slices"
	"strings"
)

// A sequence is the steps of a rule that are being written.
type sequence struct {
	*rule
	style
	bound       []string
	needsWithin bool
	branchings  int
}

// A style has the chance, in percent, of each thing that a plain sequence lacks.
type style struct {
	groups     int // that a step of the whole sequence is a group
	nesting    int // that a step in a group is a group too, and twice that it repeats
	conditions int // that a repetition has `while` or `until`
	extras     int // of `deadline`, `next no`, and a word after `on`
}

var (
	plain = style{}
	// The first two make long repetitions with little else, in which an engine may move many attempts as one.
	styles = []style{
		{conditions: 90, extras: 10},
		{groups: 60, conditions: 10, extras: 10},
		{groups: 10, conditions: 50, extras: 50},
		{groups: 60, nesting: 15, conditions: 30, extras: 25},
		{groups: 70, nesting: 5, conditions: 60, extras: 40},
		{groups: 70, nesting: 30, conditions: 30, extras: 25},
	}
)

// manySources is where a rule gets no more groups, since it would hardly ever match.
const manySources = 5

// A place is where a step stands, as far as that limits what it may be.
type place struct {
	depth    int  // of the brackets around it
	required bool // it opens its chain, or follows a `no`
	fixed    bool // it must take a fixed number of events
	branches bool // it follows `any`
	repeated bool // it is in a repeated group
}

// A shape is what the steps around a step need to know of it.
type shape struct{ optional, group bool }

func (r *rule) sequence() {
	chosen := plain
	if r.chance(55) {
		chosen = pick(r.generator, styles...)
	}
	r.sequenceTrigger(chosen)
	r.clauses()
	r.ending()
	if r.chance(35 + chosen.extras/2) {
		r.add(optional(r.addedOrRemoved(Clauses, "timeout { "+strings.Join(r.actions("Timeout"), " ")+" }")))
	}
}

// sequenceTrigger adds the lines from `on` to `reuse`.
func (r *rule) sequenceTrigger(chosen style) {
	s := &sequence{rule: r, style: chosen}
	s.steps()
	if r.chance(15) {
		r.add(optional(r.addedOrRemoved(Clauses, "unless "+s.guards(r.chance(20)))))
	}
	r.prev = nil
	if r.chance(s.extras) {
		r.add(optional("deadline " + r.edited(Condition, s.deadline)))
	}
	if s.style != plain && s.branchings < 2 && r.chance(80) {
		r.add("within " + r.edited(Within, func() string { return r.units(r.reach + r.IntN(3*r.reach)) }))
	} else if s.style != plain || s.needsWithin || r.chance(40) {
		r.add("within " + r.edited(Within, r.span))
	}
	if r.chance(15) {
		r.add(optional(r.addedOrRemoved(Clauses, "reuse")))
	} else if r.chance(20) {
		shuffle(r.generator, s.bound)
		r.add(optional("reuse(" + strings.Join(s.bound[:1+r.IntN(len(s.bound))], ", ") + ")"))
	}
}

// steps adds the whole sequence's steps, one to a line.
func (s *sequence) steps() {
	length := pick(s.generator, 1, 1, 2, 2, 2, 2, 3, 3, 4)
	if s.style != plain { // with as many filters as usual, so many sources would seldom all be met
		defer func(usual int) { s.pickiness = usual }(s.pickiness)
		s.pickiness, length = s.pickiness/2, pick(s.generator, 1, 2, 2, 3)
	}
	word := ""
	if s.chance(s.extras) {
		word = s.word(place{})
	}
	lines, last := s.chain(length, place{branches: word == "any "})
	s.add("on " + optional(word) + lines[0])
	for _, line := range lines[1:] {
		s.add(line)
	}
	if !last.optional && s.chance(20) {
		gapped := length > 1 || last.group || s.chance(30)
		s.needsWithin = s.needsWithin || !gapped
		s.add(optional("then no " + s.guards(gapped)))
	}
}

// chain returns some steps with the `no`s between them, and the shape of the last. The first has no word before it.
func (s *sequence) chain(length int, whole place) (parts []string, last shape) {
	for i := range length {
		at, word := whole, ""
		at.required, at.fixed = i == 0, whole.fixed && i == length-1
		if i > 0 && !last.optional {
			absences := s.absences()
			parts = append(parts, absences...)
			at.required = absences != nil
		}
		if i > 0 {
			word = s.word(at)
			at.branches = word == "any "
		}
		var text string
		text, last = s.step(at)
		if i > 0 {
			text = optional("then " + word + text)
		}
		parts = append(parts, text)
	}
	return parts, last
}

// word returns what follows `on` or `then`.
func (s *sequence) word(at place) string {
	word := pick(s.generator, "", "", "", "next ", "next ", "any ")
	switch {
	case at.depth > 0 && s.chance(30), word == "any " && (at.repeated || s.branchings == 2):
		return ""
	case word == "any ":
		s.branchings++
	}
	return word
}

func (s *sequence) step(at place) (string, shape) {
	groups, repetitions := s.groups, max(40, s.conditions*3/4)
	if at.depth > 0 {
		groups, repetitions = s.nesting/at.depth, 2*s.nesting
	}
	switch {
	case at.depth < 3 && len(s.bound) < manySources && s.chance(groups):
		return s.group(at)
	case s.chance(22):
		return s.flat(at), shape{}
	case !at.branches && s.chance(repetitions):
		return s.repeatedSource(at)
	}
	text, e := s.stepSource("")
	s.took([]event{e}, "")
	return text, shape{}
}

// flat returns sources that are joined by `and` or `or`.
func (s *sequence) flat(at place) string {
	join := pick(s.generator, " and ", " or ")
	if at.depth > 0 && s.nesting == 0 {
		join = " or "
	}
	s.needsWithin = s.needsWithin || join == " and "
	var sources []string
	var taken []event
	for range pick(s.generator, 2, 2, 3) {
		text, e := s.stepSource("")
		sources = append(sources, text)
		taken = append(taken, e)
	}
	s.took(taken, "")
	return joinOptional(sources, join)
}

func (s *sequence) repeatedSource(at place) (string, shape) {
	times := s.repetition(at)
	text, e := s.stepSource(times)
	s.took([]event{e}, times)
	if s.chance(s.conditions) {
		text += s.condition(at, times, e, true)
	}
	return text, shape{optional: isOptional(times)}
}

func (s *sequence) repetition(at place) string {
	switch {
	case at.fixed:
		return "{2}"
	case !at.required && s.chance(40):
		return pick(s.generator, "*", "*", "?", "?", "{0,2}")
	case s.style != plain && s.chance(40):
		return "+"
	}
	return pick(s.generator, "{2}", "{3}", "{1,2}", "{2,4}", "{2,}", "{3,}", "+", "+", "+")
}

func isOptional(times string) bool { return slices.Contains([]string{"*", "?", "{0,2}"}, times) }

// stepSource spells a source with its repetition, if it has one, and now and then a gap.
func (s *sequence) stepSource(times string) (string, event) {
	e := event{s.newName("e"), s.pickType()}
	if s.style != plain && s.chance(85) {
		e.typ = s.readable[s.IntN(len(s.inbound))] // emitted events are too few for so many steps
	}
	gap := s.gap(s.chance(s.often(Gap, 25)))
	isOpen := times == "+" || times == "*" || strings.HasSuffix(times, ",}")
	s.needsWithin = s.needsWithin || isOpen || gap == "" && (s.prev != nil || times != "")
	s.bound = append(s.bound, e.name)
	return s.source(e.name, e.typ, s.scope, true) + optional(s.otherCount(times)) + gap, e
}

// took brings the names of a step into scope, as its repetition leaves them.
func (s *sequence) took(names []event, times string) {
	if len(names) > 0 {
		s.prev = &names[0]
	}
	if times == "" || times == "?" {
		s.events = slices.Concat(s.events, names)
	} else {
		s.collections = slices.Concat(s.collections, names)
	}
}

func (s *sequence) gap(wanted bool) string {
	if !wanted {
		return ""
	}
	return s.edited(Gap, s.anyGap)
}

func (s *sequence) anyGap() string {
	if s.chance(30) {
		least := s.IntN(3)
		return optional(fmt.Sprintf(" gap %s..%s", s.units(least), s.units(least+s.IntN(s.reach))))
	}
	return optional(" gap " + s.span())
}

// absences returns the `next no` and the `no` that stand between two steps, which are mostly none.
func (s *sequence) absences() (parts []string) {
	if s.chance(s.extras / 2) {
		parts = append(parts, optional("then next no "+s.guards(s.chance(20))))
	}
	if s.chance(20 - s.groups/10) {
		parts = append(parts, optional("then no "+s.guards(s.chance(30))))
	}
	return parts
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
