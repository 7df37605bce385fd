package network

import (
	"iter"
	"slices"
)

const (
	// MaxGroups is the most groups that one rule may have, each of which gives its attempts more to keep.
	MaxGroups = 64
	// MaxGroupDepth bounds their nesting.
	MaxGroupDepth = 10
)

// A Sequence is a trigger made of steps.
type Sequence struct {
	Steps    []Step
	Unless   []int // sources
	Within   int64 // Forever if none is given
	Reuse    []int // the sources whose events a match does not use up
	Timeout  []Action
	Deadline *Expr // a time, or nil. It sees the steps as the filter of an `unless` does, but has no This or Prev
}

// A Step takes events. It has one source, which may repeat, or several joined by `and` or `or`. Or else it is a group,
// and has Sides in their place: one, which repeats and is called a round, or several joined by `and` or `or`.
//
//	on A then (B then C)+ then (D then E) or F
//
//	{Sources: A}  {Sides: [{B} {C}], Min: 1, Max: Unlimited, Many}  {Sides: [{D} {E}] [{F}]}
//
// Brackets that neither repeat nor make a side leave no trace. The word before a bracket is also the Mode of the first
// step of each side, and a `gap` after it is that of each source of its steps that has none.
//
// What a source's name stands for depends on where it is read. Inside a repeated group it covers the round at hand,
// and outside it the rounds that are finished. OpEvent reads it where that is one event at most, and else OpAggregate.
type Step struct {
	Mode     Mode
	Sources  []int
	All      bool  // the sources, or the sides, are joined by `and`
	Min, Max int   // 1 and 1 without repetition
	Many     bool  // its names are collections: it has a repetition other than `?`
	No       []int // the sources of each `then no` that follows it
	NotNext  []int // and of each `then next no`
	// While and Until are nil unless it repeats, and one at most is set. They see the step's names as what follows it
	// does, with the event at hand among them, and Prev. With one source, This is that event.
	While, Until *Expr
	Sides        [][]Step
}

// Mode says which later events a step may take.
type Mode uint8

// The modes of `on` and `then`, `next` and `any`.
const (
	First Mode = iota
	Next
	Any
)

// IsInstant reports whether every attempt is a match from its first event on, so that none ever waits.
func (s *Sequence) IsInstant() bool {
	only := s.Steps[0]
	return len(s.Steps) == 1 && !only.All && !only.Many && len(only.No) == 0 && only.IsPlain()
}

// IsPlain reports whether it has no group, condition, `next no` or `deadline`. What an attempt waits for then follows
// from its step and its count alone.
func (s *Sequence) IsPlain() bool {
	return s.Deadline == nil && !slices.ContainsFunc(s.Steps, func(step Step) bool { return !step.IsPlain() })
}

// IsPlain reports whether it is no group, and has no condition or `next no`.
func (s *Step) IsPlain() bool { return s.Sides == nil && s.Condition() == nil && s.NotNext == nil }

// AllSteps yields the steps as written, each group before those in it.
func (s *Sequence) AllSteps() iter.Seq[*Step] {
	return func(yield func(*Step) bool) { yieldSteps(s.Steps, yield) }
}

func yieldSteps(steps []Step, yield func(*Step) bool) bool {
	for i := range steps {
		if !yield(&steps[i]) {
			return false
		}
		for _, side := range steps[i].Sides {
			if !yieldSteps(side, yield) {
				return false
			}
		}
	}
	return true
}

// Exprs returns its `while`, `until` and `deadline` expressions.
func (s *Sequence) Exprs() []*Expr {
	var all []*Expr
	for step := range s.AllSteps() {
		all = append(all, step.While, step.Until)
	}
	return slices.DeleteFunc(append(all, s.Deadline), func(e *Expr) bool { return e == nil })
}

// firesByClock reports whether the passing of time can end an attempt in a way that shows.
func (s *Sequence) firesByClock() bool {
	last := &s.Steps[len(s.Steps)-1]
	return len(s.Timeout) > 0 || s.Deadline != nil || len(last.No) > 0 || !last.isFixed()
}

// isFixed reports whether the step can take no more once it has its minimum, because a count says so.
func (s *Step) isFixed() bool {
	return s.Min == s.Max && !slices.ContainsFunc(s.Sides, func(side []Step) bool { return !side[len(side)-1].isFixed() })
}

// Taking returns the sources at which the step takes events, those in its sides too.
func (s *Step) Taking() []int {
	sources := slices.Clone(s.Sources)
	for _, side := range s.Sides {
		for i := range side {
			sources = append(sources, side[i].Taking()...)
		}
	}
	return sources
}

// Condition returns its `while` or its `until`, or nil.
func (s *Step) Condition() *Expr {
	if s.While != nil {
		return s.While
	}
	return s.Until
}
