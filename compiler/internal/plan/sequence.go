package plan

import (
	"slices"

	"cep/compiler/network"
	"cep/internal/budget"
)

// maxAttempts caps a key's attempts where they can multiply or must each be tested,
// so that one key cannot take the memory or the time of all.
const maxAttempts = 10_000

// planSequence finds the repetitions whose attempts can move as one, and caps the attempts if need be.
func planSequence(seq *network.Sequence, rp *network.RulePlan) {
	for i := range seq.Steps {
		step := &seq.Steps[i]
		if step.Max == network.Unlimited && !mayBranch(seq.Steps[i+1:]) && movesAsOne(seq, step, rp) && ignores(seq.Deadline, step) {
			for _, source := range step.Taking() {
				rp.Sources[source].Together = true
			}
		}
	}
	if !seq.IsInstant() && needsCap(seq, rp) {
		rp.Cap = maxAttempts
	}
}

// movesAsOne reports whether attempts that have taken one event in a repetition all take the same events after it.
// They can then ride on one run. That is so of `on A then b: B(v > 0)+`, but not of `on a: A then b: B(v > a.v)+`.
func movesAsOne(seq *network.Sequence, step *network.Step, rp *network.RulePlan) bool {
	if step.Sides != nil {
		return step.Condition() == nil && roundMovesAsOne(step, rp)
	}
	if step.While != nil {
		if _, ok := budget.Of(step); !ok {
			return false
		}
	}
	ofAttempt := network.Ops(network.OpEvent, network.OpAggregate, network.OpState)
	if !seq.IsPlain() && step.Mode != network.Next { // each event may start a run that never meets the others, and none would be counted
		ofAttempt |= network.Ops(network.OpPrev)
	}
	return step.Until == nil && !slices.ContainsFunc(rp.Sources[step.Sources[0]].Rest, func(e *network.Expr) bool { return e.Uses(ofAttempt) })
}

// roundMovesAsOne asks for a round whose steps take one event each, whatever the attempt has taken before.
func roundMovesAsOne(group *network.Step, rp *network.RulePlan) bool {
	for _, step := range group.Sides[0] {
		if !step.IsPlain() || step.All || step.Many || step.Min == 0 || step.No != nil {
			return false
		}
	}
	return !slices.ContainsFunc(group.Taking(), func(source int) bool { return len(rp.Sources[source].Joins)+len(rp.Sources[source].Rest) > 0 })
}

// ignores reports whether a `deadline`, or nil, stays as it is while a repetition takes more events.
func ignores(deadline *network.Expr, step *network.Step) bool {
	stays := !deadline.Uses(network.Ops(network.OpNow, network.OpState, network.OpRow))
	deadline.Walk(func(e *network.Expr) {
		isFinal := e.Name == "first" && step.Sides == nil // in a round, a source of `or` may yet take its first
		stays = stays && (e.Op != network.OpAggregate || isFinal || !slices.Contains(step.Taking(), e.Index))
	})
	return stays
}

// needsCap reports whether attempts can multiply, or one event can cost a test of each without ending any.
func needsCap(seq *network.Sequence, rp *network.RulePlan) bool {
	testsEach := func(sources []int) bool {
		return slices.ContainsFunc(sources, func(source int) bool { return len(rp.Sources[source].Rest) > 0 })
	}
	for step := range seq.AllSteps() {
		onlyStarts := step == &seq.Steps[0] && !step.All && step.Max == 1
		waits := !onlyStarts && step.Mode != network.Next // an attempt outlives an event that does not fit
		switch {
		case step.Mode == network.Any,
			testsEach(step.No),
			waits && testsEach(step.Sources),
			!seq.IsPlain() && step.Max == network.Unlimited && repeatsInEach(step, rp):
			return true
		}
	}
	return testsEach(seq.Unless)
}

// repeatsInEach reports whether every attempt in an open repetition may have to be given each of its events.
// Joins prevent that, as does moving as one.
func repeatsInEach(step *network.Step, rp *network.RulePlan) bool {
	return slices.ContainsFunc(step.Taking(), func(source int) bool {
		sp := &rp.Sources[source]
		return !sp.Together && len(sp.Joins) == 0
	})
}

// mayBranch reports whether an attempt that is about to take these steps can take one with `any` first.
func mayBranch(steps []network.Step) bool {
	for _, step := range steps {
		if step.Mode == network.Any || step.Min > 0 {
			return step.Mode == network.Any
		}
	}
	return false
}
