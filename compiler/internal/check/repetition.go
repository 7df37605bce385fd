package check

import (
	"slices"

	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
)

// isMany reports whether a repetition, which may be nil, makes collections of the names in it.
func isMany(repeat *ast.Repeat) bool { return repeat != nil && repeat.Kind != ast.ZeroOrOne }

func (r *rule) repetition(st *step) {
	repeat := st.repeat()
	if repeat == nil {
		r.checkAnyInRound(st)
		return
	}
	least, most, ok := r.bounds(repeat)
	switch {
	case !ok:
	case st.out.Mode == network.Any:
		if !st.inheritsRefusedAny() {
			r.report(diag.BadRepetition, repeat, "`any` cannot repeat: every subset of the events would be a match").
				Helpf("remove `any` to take all that fit in one match, or write a `then any` for each event")
		}
	case least == 0 && st.index == 0 && st.chain.group == nil:
		r.report(diag.BadRepetition, repeat, "the first step cannot be optional: its event starts the attempt").
			Helpf("start at the next step, and look back with `with NAME: %s over prior(…)`", st.taking()[0].decl.Type.Text)
	case least == 0 && st.opensBracket:
		r.report(diag.BadRepetition, repeat, "the first step of a group cannot be optional: its event begins the group").
			Helpf("move it before the bracket, or spell out both cases, as in `(A then B) or B`")
	case least == 0 && st.hasUntil():
		r.report(diag.BadCondition, repeat, "a repetition with `until` cannot be optional: the condition is tested when it takes an event").
			Helpf("write `+`, or a minimum of at least 1")
	default:
		st.out.Min, st.out.Max, st.out.Many = least, most, isMany(repeat)
		return
	}
	r.misshapen = true
}

func (r *rule) checkAnyInRound(st *step) {
	inRound := slices.ContainsFunc(st.around(), func(g *step) bool { return g.repeat() != nil })
	if st.out.Mode == network.Any && inRound && st.index > 0 {
		r.refuse(diag.BadRepetition, opening(st.words), "`any` cannot stand in a repeated group: every choice in every round would be a match").
			Helpf("remove `any`, or let one rule emit an event for each round and another repeat that")
	}
}

// inheritsRefusedAny reports whether the step has its mode from a group at which `any` has been refused already.
func (st *step) inheritsRefusedAny() bool {
	return st.index == 0 && slices.ContainsFunc(st.around(), func(g *step) bool { return g.repeat() != nil })
}

func (r *rule) bounds(repeat *ast.Repeat) (least, most int, ok bool) {
	switch repeat.Kind {
	case ast.OneOrMore:
		return 1, network.Unlimited, true
	case ast.ZeroOrMore:
		return 0, network.Unlimited, true
	case ast.ZeroOrOne:
		return 0, 1, true
	case ast.Exactly:
		least = r.count(repeat.Min, "a repetition", 1)
		return least, least, least >= 0
	case ast.AtLeast:
		least = r.count(repeat.Min, "a repetition's minimum", 0)
		return least, network.Unlimited, least >= 0
	case ast.Between:
		least, most = r.count(repeat.Min, "a repetition's minimum", 0), r.count(repeat.Max, "a repetition's maximum", 1)
	}
	if most >= 0 && most < least {
		r.report(diag.BadRepetition, repeat, "the minimum is above the maximum").Helpf("write `{%d,%d}`", most, least)
	}
	return least, most, least >= 0 && most >= least
}

// checkHasRepetition refuses a `while` or an `until` that follows none.
func (r *rule) checkHasRepetition(decl *ast.Source) {
	if decl.Condition != nil && decl.Repeat == nil {
		word := opening(decl.Condition)
		r.refuse(diag.BadCondition, word, "`%s` needs a repetition before it", word.Text).
			Helpf("write `+ %s …`; a condition on one event goes in its filter", word.Text)
	}
}

// whileOrUntil checks the condition of a step whose names have been bound.
func (r *rule) whileOrUntil(st *step) {
	decl := st.condition()
	if decl == nil {
		return
	}
	s := r.scope()
	s.repeating = st
	if st.sides == nil {
		s.this = st.sources[0].event
		if s.this == nil {
			return // any name may be a field of the type that is unknown
		}
		r.indexFields(decl.Span, s.this)
	}
	if decl.Until {
		st.out.Until = s.test(decl.Cond, "`until`")
		return
	}
	st.out.While = s.test(decl.Cond, "`while`")
	r.warnOfNoStart(st)
}

// copesWithMissing has the operators by which a condition can be true although a value in it is missing.
var copesWithMissing = network.Ops(network.OpOr, network.OpCoalesce, network.OpIf, network.OpNot, network.OpIsMissing, network.OpApply)

// warnOfNoStart tells of a `while` that needs the `prev` which an attempt's first event lacks.
func (r *rule) warnOfNoStart(st *step) {
	mayFollowSibling := slices.ContainsFunc(st.around(), func(g *step) bool { return g.out.All })
	if st.sides != nil || !st.mayStart() || mayFollowSibling {
		return
	}
	if cond := st.out.While; cond.Uses(network.Ops(network.OpPrev)) && !cond.Uses(copesWithMissing) {
		r.report(diag.NeverStarts, opening(st.condition()), "the first event has no `prev`, so it fails this `while` and starts no attempt").
			Helpf("write `while prev == null or %s`", quoted(st.condition().Cond))
	}
}
