package check

import (
	"slices"

	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
)

// sequence checks a trigger that is made of steps: first their shape, which tells what `prev` can be, and then their
// expressions, in the order in which names are bound.
func (r *rule) sequence() {
	seq := &network.Sequence{Within: network.Forever}
	r.out.Sequence = seq
	errorsBefore := r.errors
	r.shape(&r.whole)
	seq.Steps = r.chain(&r.whole)
	if first := &seq.Steps[0]; first.Sides == nil && !first.All && !first.Many {
		first.Mode = network.First // it takes one event, which `next` and `any` have no say in
	}
	for _, src := range r.unless {
		r.gapAndFilter(src)
		seq.Unless = append(seq.Unless, src.index)
	}
	for _, decl := range r.brackets {
		r.gap(decl.Gap) // even if no source takes it up
	}
	r.sequenceClauses(seq)
	if r.misshapen {
		return
	}
	absencesAreClear := r.checkAbsences()
	if absencesAreClear && r.single["within"] == nil {
		r.checkWithoutWithin()
	}
	if r.errors == errorsBefore {
		r.warnOfWaiting()
		r.warnOfIdleTimeout()
		r.warnOfRivalSides()
	}
}

func (r *rule) sequenceClauses(seq *network.Sequence) {
	if deadline, ok := r.single["deadline"].(*ast.Deadline); ok {
		s := r.scope()
		s.inDeadline = true
		seq.Deadline = s.deadline(deadline.Time)
	}
	if within, ok := r.single["within"].(*ast.Within); ok {
		seq.Within = r.duration(within.Duration, "`within`", 0)
	}
	if reuse, ok := r.single["reuse"].(*ast.Reuse); ok {
		seq.Reuse = r.reuse(reuse)
	}
}

func (s *scope) deadline(node ast.Expr) *network.Expr {
	e := s.expr(node)
	if e != nil && e.Type.Kind == value.Duration {
		s.report(diag.TypeMismatch, node, "`deadline` must be a time, but this is a duration").
			Helpf("add it to the time that it counts from, as in `deadline a.at + %s`", quoted(node))
		return nil
	}
	return s.finish(s.assign(e, timeType, node, "`deadline`"), node)
}

// shape works out the repetitions of a chain and of those in it.
func (r *rule) shape(c *chain) {
	for _, st := range c.steps {
		r.repetition(st)
		for _, side := range st.sides {
			r.shape(side)
			r.checkEnd(side)
		}
	}
}

func (r *rule) chain(c *chain) []network.Step {
	steps := make([]network.Step, len(c.steps))
	for i, st := range c.steps {
		r.step(st)
		steps[i] = st.out
	}
	return steps
}

// step checks the expressions of a step, and binds its names. What a name stands for widens with each group that is
// left: in `(a: A then B(…))+ then C(…)`, B's filter has one event `a`, and C's a collection.
func (r *rule) step(st *step) {
	for _, src := range st.sources {
		r.gapAndFilter(src)
		st.out.Sources = append(st.out.Sources, src.index)
	}
	for _, side := range st.sides {
		st.out.Sides = append(st.out.Sides, r.chain(side))
		for _, src := range side.taking() {
			src.bound = false // for the other sides
		}
	}
	isChoice := len(st.sources)+len(st.sides) > 1 && !st.out.All
	for _, src := range st.taking() {
		src.bound = true
		src.many = src.many || isMany(st.repeat())
		src.optional = src.optional || st.out.Min == 0 || isChoice
	}
	r.whileOrUntil(st)
	for _, src := range st.guards {
		r.gapAndFilter(src)
		if isNextNo(src) {
			st.out.NotNext = append(st.out.NotNext, src.index)
		} else {
			st.out.No = append(st.out.No, src.index)
		}
	}
}

func (r *rule) gapAndFilter(src *source) {
	if src.decl.Window != nil {
		r.refuse(diag.BadWindow, src.decl.Window, "a step of a sequence cannot have a window").
			Helpf("repeat it, as in `%s{3,}`, or bind the window after the steps with `with`", src.decl.Type.Text)
	}
	src.out.Gap = r.gap(src.gap)
	r.filter(src)
}

// gap checks a `gap` once, however many sources in the brackets before it share it.
func (r *rule) gap(decl *ast.Gap) *network.Gap {
	if decl == nil {
		return nil
	}
	g, known := r.gaps[decl]
	if known {
		return &g
	}
	g.Max = r.duration(decl.Max, "`gap`", 0)
	if decl.Min != nil {
		g.Min = r.duration(decl.Min, "`gap`", 0)
	}
	if g.Max >= 0 && g.Min > g.Max {
		r.report(diag.BadConstant, decl, "this gap ends before it begins").Helpf("write `gap %s..%s`", quoted(decl.Max), quoted(decl.Min))
	}
	if r.gaps == nil {
		r.gaps = map[*ast.Gap]network.Gap{}
	}
	r.gaps[decl] = g
	return &g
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
