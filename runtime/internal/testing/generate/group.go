package generate

import (
	"slices"
	"strings"
)

// group returns a step that has brackets.
func (s *sequence) group(at place) (string, shape) {
	switch {
	case !at.branches && (s.nesting == 0 || s.chance(45)):
		return s.repeatedGroup(at)
	case s.chance(10):
		at.fixed = true // so that what follows the brackets may be anything
		return s.bracket(2, at) + s.gap(s.chance(50)), shape{group: true}
	}
	return s.sides(at), shape{group: true}
}

// bracket returns a chain in brackets. Its names stay in scope.
func (s *sequence) bracket(length int, at place) string {
	at.depth++
	if len(s.bound) >= manySources {
		length = min(length, 1+s.IntN(2))
	}
	parts, _ := s.chain(length, at)
	return "(" + strings.Join(parts, " ") + ")"
}

// leave takes the names that are newer than an outer scope out of scope, and returns them.
func (s *sequence) leave(outer scope) (events, collections []event) {
	events, collections = s.events[len(outer.events):], s.collections[len(outer.collections):]
	s.scope = outer
	return events, collections
}

func (s *sequence) repeatedGroup(at place) (string, shape) {
	times, hasCondition, outer := s.repetition(at), s.chance(s.conditions), s.scope
	round := at
	round.repeated, round.fixed = true, at.fixed || hasCondition
	text := s.bracket(pick(s.generator, 1, 2, 2, 2, 2, 3), round) + optional(times) + s.gap(s.chance(15))
	events, collections := s.leave(outer)
	s.took(events, times)
	s.took(collections, "+")
	if hasCondition {
		text += s.condition(at, times, pick(s.generator, slices.Concat(events, collections)...), false)
	}
	return text, shape{optional: isOptional(times), group: true}
}

// sides returns chains that are joined by `and` or `or`. None sees the names of another.
func (s *sequence) sides(at place) string {
	outer := s.scope
	at.fixed = true
	var sides []string
	var events, collections []event
	for range pick(s.generator, 2, 2, 2, 3) {
		sides = append(sides, s.bracket(pick(s.generator, 1, 1, 2, 2, 2, 2, 3), at)+s.gap(s.chance(15)))
		e, c := s.leave(outer)
		events = append(events, e...)
		collections = append(collections, c...)
	}
	s.took(events, "")
	s.took(collections, "+")
	return joinOptional(sides, pick(s.generator, " and ", " and ", " or ", " or ", " or "))
}
