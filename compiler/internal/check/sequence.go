package check

import (
	"slices"

	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
)

// A step is an `on` or a `then` that takes events, with the `no`s that follow it.
type step struct {
	decl    *ast.Step
	before  *step
	index   int
	out     network.Step
	sources []*source
	guards  []*source
}

// sequence checks a trigger that is made of steps.
func (r *rule) sequence() {
	seq := &network.Sequence{Within: network.Forever}
	r.out.Sequence = seq
	errorsBefore := r.errors
	steps := r.gatherSteps()
	for _, st := range steps {
		r.step(st)
		seq.Steps = append(seq.Steps, st.out)
	}
	for _, clause := range r.decl.Clauses {
		if unless, ok := clause.(*ast.Unless); ok {
			for _, decl := range unless.Sources {
				seq.Unless = append(seq.Unless, r.guard(r.sourceOf(decl), "unless"))
			}
		}
	}
	if within, ok := r.single["within"].(*ast.Within); ok {
		seq.Within = r.duration(within.Duration, "`within`", 0)
	}
	if reuse, ok := r.single["reuse"].(*ast.Reuse); ok {
		seq.Reuse = r.reuse(reuse)
	}
	if r.misshapen {
		return
	}
	if r.checkAbsences(steps) && r.single["within"] == nil {
		r.checkWaits(steps)
	}
	if r.errors == errorsBefore {
		r.warnOfEnding(steps)
	}
}

func (r *rule) gatherSteps() []*step {
	var steps []*step
	for _, src := range r.sources {
		st := src.step
		if st == nil {
			continue
		}
		if !slices.Contains(steps, st) {
			st.index, steps = len(steps), append(steps, st)
		}
		if src.role == noRole {
			st.guards = append(st.guards, src)
		} else {
			st.sources = append(st.sources, src)
		}
	}
	return steps
}

var stepModes = map[ast.StepKind]network.Mode{ast.ThenNext: network.Next, ast.ThenAny: network.Any}

func (r *rule) step(st *step) {
	st.out = network.Step{Mode: stepModes[st.decl.Kind], Min: 1, Max: 1}
	r.group(st)
	for _, src := range st.sources {
		r.repetition(st, src)
		r.gapAndFilter(src)
		st.out.Sources = append(st.out.Sources, src.index)
	}
	for _, src := range st.sources {
		src.bound, src.optional = true, st.out.Min == 0 || len(st.sources) > 1 && !st.out.All
	}
	for _, src := range st.guards {
		st.out.No = append(st.out.No, r.guard(src, "no"))
	}
}

// group checks how a step's sources are joined.
func (r *rule) group(st *step) {
	if len(st.sources) < 2 {
		return
	}
	join := st.sources[1].decl.Join
	st.out.All = join == ast.And
	for _, src := range st.sources[2:] {
		if src.decl.Join != join {
			r.misshapen = true
			r.report(diag.BadGroup, joinWord(src), "one step cannot mix `and` with `or`").
				Helpf("put the choice in a filter, as in `Login(a or b)`, or write a rule for each case")
			return
		}
	}
}

// joinWord returns the place of the `and` or `or` before a source, or failing that of the source.
func joinWord(src *source) diag.Span {
	span, word := src.decl.Span, string(src.decl.Join)
	end := span.Start
	for end > 0 && span.File.Text[end-1] <= ' ' {
		end--
	}
	if before := span.File.Span(max(0, end-len(word)), end); before.Source() == word {
		return before
	}
	return span
}

func (r *rule) repetition(st *step, src *source) {
	repeat := src.decl.Repeat
	if repeat == nil {
		return
	}
	least, most, ok := r.bounds(repeat)
	switch {
	case !ok:
	case len(st.sources) > 1:
		r.report(diag.BadGroup, repeat, "a source inside `%s` cannot repeat", st.sources[1].decl.Join).
			Helpf("give the repetition a step of its own, and put a choice of events in its filter")
	case st.out.Mode == network.Any:
		r.report(diag.BadRepetition, repeat, "`any` cannot repeat: every subset of the events would be a match").
			Helpf("remove `any` to take all that fit in one match, or write a `then any` for each event")
	case least == 0 && st.index == 0:
		r.report(diag.BadRepetition, repeat, "the first step cannot be optional: its event starts the attempt").
			Helpf("start at the next step, and look back with `with NAME: %s over prior(…)`", src.decl.Type.Text)
	default:
		st.out.Min, st.out.Max, st.out.Many = least, most, src.isCollection()
		return
	}
	r.misshapen = true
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

// guard checks a source of `no` or `unless`, and returns its number.
func (r *rule) guard(src *source, word string) int {
	if src.decl.Join == ast.And {
		r.misshapen = true
		r.report(diag.BadGroup, joinWord(src), "`%s` cannot cover an `and`", word).
			Helpf("write `or`: any one of these events then ends the attempt")
	}
	if src.decl.Repeat != nil {
		r.report(diag.BadRepetition, src.decl.Repeat, "a source after `%s` cannot repeat: its first event ends the attempt", word).
			Helpf("to allow a few, count them with `with … over sliding(…)` and `where`")
	}
	r.gapAndFilter(src)
	return src.index
}

func (r *rule) gapAndFilter(src *source) {
	if src.decl.Window != nil {
		r.misshapen = true
		r.report(diag.BadWindow, src.decl.Window, "a step of a sequence cannot have a window").
			Helpf("repeat it, as in `%s{3,}`, or bind the window after the steps with `with`", src.decl.Type.Text)
	}
	if gap := src.decl.Gap; gap != nil {
		g := &network.Gap{Max: r.duration(gap.Max, "`gap`", 0)}
		if gap.Min != nil {
			g.Min = r.duration(gap.Min, "`gap`", 0)
		}
		if g.Max >= 0 && g.Min > g.Max {
			r.report(diag.BadConstant, gap, "this gap ends before it begins").Helpf("write `gap %s..%s`", quoted(gap.Max), quoted(gap.Min))
		}
		src.out.Gap = g
	}
	r.filter(src)
}

func (r *rule) reuse(clause *ast.Reuse) []int {
	names := spellings(clause.Names)
	var sources []int
	var known []string
	for _, src := range r.sources {
		if src.role != stepRole {
			continue
		}
		if src.out.Name != "" {
			known = append(known, src.out.Name)
		}
		if len(names) == 0 || slices.Contains(names, src.out.Name) {
			sources = append(sources, src.index)
		}
	}
	for _, name := range clause.Names {
		if src, ok := r.named.lookup(name.Text); ok && src.role == stepRole {
			r.use(name, src.decl.Name)
			continue
		}
		r.report(diag.UnknownName, name, "no step binds `%s`", name.Text).
			Helpf("`reuse` takes the names of steps, which here are %s", listing(known)).Suggest(name.Text, known)
	}
	return sources
}

func lacksGap(src *source) bool { return src.decl.Gap == nil }

// checkAbsences reports whether it is plain what span each `no` watches.
func (r *rule) checkAbsences(steps []*step) bool {
	for i, st := range steps {
		if st.guards == nil {
			continue
		}
		last, open := i == len(steps)-1, slices.IndexFunc(st.guards, lacksGap)
		switch {
		case st.out.Min == 0 || !last && steps[i+1].out.Min == 0:
			r.report(diag.BadAbsence, r.noWord(st.guards[0]), "`no` cannot stand beside an optional step: it would be unclear where it starts or ends").
				Helpf("use `unless` to rule the event out of the whole attempt, or write a rule with the step and one without")
		case last && i > 0 && open >= 0:
			d := r.report(diag.BadAbsence, r.noWord(st.guards[open]), "a last `no` after several steps needs a `gap`, to say how long it watches").
				Helpf("write `no %s gap 5m`; `within` counts from the first event, and might leave it no time at all", st.guards[open].decl.Type.Text)
			if len(st.guards) > 1 {
				d.Helpf("give each of its sources a gap, as in `no A gap 5m or B gap 5m`; `within` counts from the first event")
			}
		default:
			continue
		}
		return false
	}
	return true
}

// noWord returns the place of the `then no` that a source belongs to.
func (r *rule) noWord(src *source) diag.Span {
	i := slices.IndexFunc(r.steps, func(s *ast.Step) bool { return slices.Contains(s.Sources, src.decl) })
	return r.steps[i].To(r.steps[i].Sources[0].Type.Span)
}

// checkWaits finds the first reason why a sequence without `within` needs one.
func (r *rule) checkWaits(steps []*step) {
	const addWithin = "add `within 5m` to bound the whole sequence"
	for i, st := range steps {
		waiting := slices.IndexFunc(st.sources, lacksGap)
		watching := slices.IndexFunc(st.guards, lacksGap)
		switch {
		case st.out.All:
			r.report(diag.Unbounded, joinWord(st.sources[1]), "`and` needs `within`, or it could wait for ever").Helpf(addWithin)
		case st.out.Max == network.Unlimited:
			r.report(diag.Unbounded, st.sources[0].decl.Repeat, "a repetition with no maximum needs `within`, or it could grow for ever").Helpf(addWithin)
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

// warnOfEnding tells of the two ways in which the end of a sound sequence surprises.
func (r *rule) warnOfEnding(steps []*step) {
	last := steps[len(steps)-1]
	if last.guards == nil && last.out.Min != last.out.Max {
		d := r.report(diag.WaitsForDeadline, last.sources[0].decl.Repeat, "this last step could take more events, so a match may wait for its deadline").
			Helpf("to fire at once, give it an exact count, such as `{%d}`", max(1, last.out.Min))
		if last.out.Min == 0 {
			d.Helpf("to fire at once, remove the step; to tell the two cases apart, require it and add `timeout { … }`")
		}
	}
	first := steps[0]
	completeAtOnce := first.out.Min == 1 && !first.out.All && !slices.ContainsFunc(steps[1:], func(st *step) bool { return st.out.Min > 0 })
	if timeout := r.single["timeout"]; timeout != nil && completeAtOnce {
		r.report(diag.NeverHappens, opening(timeout), "this `timeout` never runs: an attempt has all its steps from its first event on").
			Helpf("it is for a step that does not come in time; a last `no` fires the rule's own actions")
	}
}
