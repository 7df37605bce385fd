package check

import (
	"cmp"
	"slices"

	"cep/compiler/network"
	"cep/lang/diag"
)

const addWithin = "add `within 5m` to bound the whole sequence"

// checkWithoutWithin refuses a sequence that has no `within`, unless its gaps bound it.
func (r *rule) checkWithoutWithin() {
	const groupNeeds = "a rule with a group needs `within`"
	several := slices.IndexFunc(r.brackets, holdsSeveral)
	group := slices.IndexFunc(r.whole.steps, func(st *step) bool { return st.sides != nil })
	switch deadline := r.single["deadline"]; {
	case deadline != nil:
		r.report(diag.Unbounded, opening(deadline), "`deadline` needs `within`: its time may be missing, or far away").
			Helpf("add `within 1d`, or whatever is the longest that an attempt may wait")
	case several >= 0:
		r.report(diag.Unbounded, opener(r.brackets[several]), groupNeeds).Helpf(addWithin)
	case group >= 0:
		r.report(diag.Unbounded, r.whole.steps[group].place(), groupNeeds).Helpf(addWithin)
	default:
		r.checkWaits(r.whole.steps)
	}
}

// checkWaits finds the first reason why a sequence without `within` needs one.
func (r *rule) checkWaits(steps []*step) {
	for i, st := range steps {
		waiting := slices.IndexFunc(st.sources, lacksGap)
		watching := slices.IndexFunc(st.guards, lacksGap)
		switch {
		case st.out.All:
			r.report(diag.Unbounded, st.join, "`and` needs `within`, or it could wait for ever").Helpf(addWithin)
		case st.out.Max == network.Unlimited:
			r.report(diag.Unbounded, st.repeat(), "a repetition with no maximum needs `within`, or it could grow for ever").Helpf(addWithin)
		case waiting >= 0 && (i > 0 || st.out.Max > 1):
			r.report(diag.Unbounded, st.sources[waiting].decl.Type, "nothing bounds the wait for this event").
				Helpf(addWithin + ", or `gap 5m` after this source")
		case watching >= 0 && i == len(steps)-1:
			r.report(diag.Unbounded, st.guards[watching].decl.Type, "nothing says how long to watch for this event").
				Helpf(addWithin + ", or `gap 5m` after this source")
		default:
			continue
		}
		return
	}
}

// warnOfWaiting tells of a last step that cannot know at once that it is done, unless a `deadline` shows that the wait is meant.
func (r *rule) warnOfWaiting() {
	last := r.whole.last()
	open := last.openEnd()
	if last.guards != nil || open == nil || open.hasUntil() || r.single["deadline"] != nil {
		return
	}
	if open.condition() != nil {
		r.report(diag.WaitsForDeadline, open.repeat(), "this last step goes on until an event fails its `while`, so a match may wait for its deadline").
			Helpf("to fire as soon as the collection is large enough, write `until`; to fire only at such an event, give that a step of its own")
		return
	}
	d := r.report(diag.WaitsForDeadline, open.repeat(), "this last step could take more events, so a match may wait for its deadline").
		Helpf("to fire at once, give it an exact count, such as `{%d}`", max(1, open.out.Min))
	if open.out.Min == 0 {
		d.Helpf("to fire at once, remove the step; to tell the two cases apart, require it and add `timeout { … }`")
	}
}

func (r *rule) warnOfIdleTimeout() {
	if timeout := r.single["timeout"]; timeout != nil && !r.whole.needsSeveral() {
		r.report(diag.NeverHappens, opening(timeout), "this `timeout` never runs: an attempt has all its steps from its first event on").
			Helpf("it is for a step that does not come in time; a last `no` fires the rule's own actions")
	}
}

// needsSeveral reports whether the chain may be incomplete after its first event.
func (c *chain) needsSeveral() bool {
	first := c.steps[0]
	return first.out.Min > 1 || first.out.All || first.hasUntil() || slices.ContainsFunc(first.sides, (*chain).needsSeveral) ||
		slices.ContainsFunc(c.steps[1:], func(st *step) bool { return st.out.Min > 0 })
}

// warnOfRivalSides tells of a first `or` whose attempts also run the sides that other attempts have started.
func (r *rule) warnOfRivalSides() {
	first, clause := r.whole.steps[0], cmp.Or(r.single["reuse"], r.single["timeout"])
	if clause == nil || len(first.sides) < 2 || first.out.All || first.out.Mode != network.First || !slices.ContainsFunc(first.sides, (*chain).needsSeveral) {
		return
	}
	r.report(diag.RivalSides, first.join, "an attempt that one side starts also runs the others, which with `%s` can repeat or lose their matches", opening(clause).Text).
		Helpf("write `on any`, so that each attempt keeps only the side that started it, or give each side a rule")
}
