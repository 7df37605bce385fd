package network

import "slices"

// A sequenceValidator checks the steps of one rule.
type sequenceValidator struct {
	*validator
	used   sourceSet
	groups int
}

// sequence returns the scope after the last step, and all the sources that the sequence has.
func (v *validator) sequence(r *Rule) (p scope, used sourceSet) {
	seq, s := r.Sequence, &sequenceValidator{validator: v}
	p = s.chain(seq.Steps, scope{rule: r}, nil)
	s.take(seq.Unless, p)
	for _, i := range seq.Reuse {
		require((p.events | p.collections).has(i), "`reuse`")
	}
	p.prev = false
	if seq.Deadline != nil {
		v.typed(seq.Deadline, timeType, p)
	}
	mayLackWithin := s.groups == 0 && seq.Deadline == nil
	require(seq.Within == Forever && mayLackWithin || isDuration(seq.Within, 0), "`within`")
	return p, s.used
}

// take checks the filters of some sources, each of which may have only this one place.
func (v *sequenceValidator) take(sources []int, p scope) (taken sourceSet) {
	for _, i := range sources {
		s := at(p.rule.Sources, i, "a step")
		require(!v.used.has(i) && s.Window == nil, "a step")
		v.filter(s, p)
		v.used, taken = v.used|1<<i, taken|1<<i
	}
	return taken
}

// chain checks steps that have the scope p, inside the given groups. It returns the scope after them.
func (v *sequenceValidator) chain(steps []Step, p scope, around []*Step) scope {
	require(len(steps) > 0 && steps[0].Min > 0, "the first step")
	for i := range steps {
		step := &steps[i]
		p = v.step(step, p, around)
		if len(step.No)+len(step.NotNext) == 0 {
			continue
		}
		if i == len(steps)-1 {
			require(step.Min > 0 && len(step.NotNext) == 0 && len(around) == 0, "a last `no`")
		} else {
			require(step.Min > 0 && steps[i+1].Min > 0, "the place of a `no`")
		}
		v.take(step.No, p)
		v.take(step.NotNext, p)
	}
	return p
}

func (v *sequenceValidator) step(step *Step, p scope, around []*Step) scope {
	require(isStep(step), "a step")
	require(step.Mode != Any || !slices.ContainsFunc(around, (*Step).repeats), "the place of an `any`")
	events, collections := v.take(step.Sources, p), sourceSet(0)
	if step.Sides != nil {
		events, collections = v.group(step, p, append(around, step))
	}
	if step.Many {
		events, collections = 0, events|collections
	}
	p.events, p.collections, p.prev = p.events|events, p.collections|collections, true
	if step.Condition() != nil {
		v.whileOrUntil(step, p)
	}
	return p
}

// group returns the sources that are events, and those that are collections, at the ends of a group's sides.
func (v *sequenceValidator) group(step *Step, p scope, around []*Step) (events, collections sourceSet) {
	v.groups++
	require(v.groups <= MaxGroups && len(around) <= MaxGroupDepth, "the number of groups")
	for _, side := range step.Sides {
		end := v.chain(side, p, around)
		events, collections = events|end.events&^p.events, collections|end.collections&^p.collections
		require(side[0].Mode == step.Mode, "the first step of a group")
		last := &side[len(side)-1]
		require(len(step.Sides) == 1 || last.isFixed() && last.Until == nil, "the end of a side")
		require(step.Condition() == nil || last.isFixed(), "the end of a round")
	}
	return events, collections
}

func (v *sequenceValidator) whileOrUntil(step *Step, p scope) {
	require(step.repeats() && (step.Until == nil || step.While == nil && step.Min > 0), "`while` or `until`")
	if step.Sides == nil {
		p.this = v.Types[p.rule.Sources[step.Sources[0]].Type].Record
	}
	v.condition(step.Condition(), p)
}

func (s *Step) repeats() bool { return s.Many || s.Min != 1 || s.Max != 1 }

// isStep reports whether a step has a shape that the language can spell.
func isStep(s *Step) bool {
	parts := len(s.Sources) + len(s.Sides)
	switch {
	case s.Mode > Any || parts == 0 || s.All && parts == 1 || s.Sides != nil && len(s.Sources) > 0:
		return false
	case !s.repeats():
		return len(s.Sides) != 1 // brackets that neither repeat nor make a side leave no trace
	case parts > 1 || s.Mode == Any:
		return false // `and`, `or` and `any` cannot repeat
	case !s.Many:
		return s.Min == 0 && s.Max == 1 // `?`
	}
	return s.Min >= 0 && s.Min <= MaxCount && (s.Max == Unlimited || s.Max >= max(1, s.Min) && s.Max <= MaxCount)
}
