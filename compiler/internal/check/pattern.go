package check

import (
	"cmp"
	"iter"
	"slices"

	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
)

// A pattern is a rule's steps in the shape that [network.Step] gives them, in which brackets that neither repeat nor
// make a side leave no trace.
type pattern struct {
	whole    chain
	unless   []*source
	brackets []*ast.Source // all that were written
	gaps     map[*ast.Gap]network.Gap
}

// A chain is a list of steps: the whole sequence, the round of a repeated group, or a side of `and` or `or`.
type chain struct {
	steps []*step
	group *step // that it is in, or nil
}

// A step takes events, at its sources or else in its sides. It has the `no`s that follow it.
type step struct {
	chain *chain
	index int // in its chain
	out   network.Step

	words        *ast.Step   // that give it its mode
	decl         *ast.Source // that has its repetition and its condition; nil if it joins several
	join         diag.Span   // its first `and` or `or`
	opensBracket bool

	sources []*source
	sides   []*chain
	guards  []*source
}

func (c *chain) last() *step { return c.steps[len(c.steps)-1] }

func (c *chain) add(st *step) *step {
	st.chain = c
	st.index = len(c.steps)
	c.steps = append(c.steps, st)
	return st
}

// lone returns the chain's source if that is all there is to it, or else nil.
func (c *chain) lone() *source {
	if st := c.steps[0]; len(c.steps) == 1 && len(st.sources) == 1 && st.guards == nil && st.repeat() == nil {
		return st.sources[0]
	}
	return nil
}

func (st *step) take(src *source) {
	src.step = st
	st.sources = append(st.sources, src)
}

func (st *step) repeat() *ast.Repeat {
	if st.decl == nil {
		return nil
	}
	return st.decl.Repeat
}

func (st *step) condition() *ast.Condition {
	if st.repeat() == nil {
		return nil
	}
	return st.decl.Condition
}

func (st *step) hasUntil() bool { return st.condition() != nil && st.condition().Until }

// taking returns the sources at which the step takes events, those in its sides too.
func (st *step) taking() []*source {
	sources := slices.Clone(st.sources)
	for _, side := range st.sides {
		sources = append(sources, side.taking()...)
	}
	return sources
}

func (c *chain) taking() []*source {
	var sources []*source
	for _, st := range c.steps {
		sources = append(sources, st.taking()...)
	}
	return sources
}

// all yields the steps of a chain as written, each group before those in it.
func (c *chain) all() iter.Seq[*step] {
	return func(yield func(*step) bool) { c.yield(yield) }
}

func (c *chain) yield(yield func(*step) bool) bool {
	for _, st := range c.steps {
		if !yield(st) {
			return false
		}
		for _, side := range st.sides {
			if !side.yield(yield) {
				return false
			}
		}
	}
	return true
}

// place returns where a message about a group points.
func (st *step) place() diag.Span {
	if st.decl != nil {
		return opener(st.decl)
	}
	return st.join
}

// around returns the groups that the step is in, the innermost first.
func (st *step) around() []*step {
	var groups []*step
	for g := st.chain.group; g != nil; g = g.chain.group {
		groups = append(groups, g)
	}
	return groups
}

// mayStart reports whether the step can take an attempt's first event.
func (st *step) mayStart() bool {
	return st.index == 0 && (st.chain.group == nil || st.chain.group.mayStart())
}

// An enclosure is what the words before a bracket, and the `gap` after it, mean for the steps inside.
type enclosure struct {
	words *ast.Step
	gap   *ast.Gap
}

var stepModes = map[ast.StepKind]network.Mode{
	ast.OnNext: network.Next, ast.ThenNext: network.Next,
	ast.OnAny: network.Any, ast.ThenAny: network.Any,
}

func (in enclosure) step() *step {
	return &step{words: in.words, out: network.Step{Mode: stepModes[in.words.Kind], Min: 1, Max: 1}}
}

// disambiguate returns what a step means in this program, where it can be read in two ways.
func (r *rule) disambiguate(decl *ast.Step) *ast.Step {
	if decl.AsFilter != nil {
		if _, isType := r.events.lookup(decl.AsFilter.Sources[0].Type.Text); isType {
			return decl.AsFilter
		}
	}
	return decl
}

// declareStep adds to a chain the steps or the guards that a step as written comes to.
func (r *rule) declareStep(c *chain, decl *ast.Step, in enclosure) {
	decl = r.disambiguate(decl)
	if decl.Kind != ast.FirstInGroup {
		in.words = decl
	}
	switch {
	case decl.Kind.IsNo():
		if c.steps == nil {
			c.add(in.step()) // the outline has reported that
		}
		st := c.last()
		for _, src := range r.declareGuards(noRole, decl.Sources, nil) {
			src.step = st
			src.words = decl
			st.guards = append(st.guards, src)
		}
	case len(decl.Sources) == 1:
		r.declareOperand(c, decl.Sources[0], in)
	default:
		r.declareJoined(c.add(in.step()), decl.Sources, in)
	}
}

// declareOperand adds to a chain a source, or what stands in brackets.
func (r *rule) declareOperand(c *chain, decl *ast.Source, in enclosure) {
	in.gap = cmp.Or(decl.Gap, in.gap)
	if decl.Group != nil && decl.Repeat == nil {
		r.declareInside(c, decl, in)
		return
	}
	st := c.add(in.step())
	st.decl = decl
	if decl.Group == nil {
		role := stepRole
		if r.onWindow() {
			role = windowRole
		}
		r.addSource(role, decl, st).gap = in.gap
		return
	}
	round := &chain{group: st}
	r.declareInside(round, decl, in)
	if src := round.lone(); src != nil {
		st.take(src)
	} else {
		st.sides = []*chain{round}
	}
}

func (r *rule) declareInside(c *chain, brackets *ast.Source, in enclosure) {
	r.addBrackets(brackets)
	first := len(c.steps)
	for _, decl := range brackets.Group.Steps {
		r.declareStep(c, decl, in)
	}
	c.steps[first].opensBracket = true
}

// declareJoined fills in a step of `and` or `or`. It has sides only if one of them is more than a source.
func (r *rule) declareJoined(st *step, decls []*ast.Source, in enclosure) {
	st.out.All, st.join = decls[1].Join == ast.And, joinWord(decls[1])
	r.checkJoins(decls)
	var lone []*source
	for _, decl := range decls {
		side := &chain{group: st}
		r.declareOperand(side, decl, in)
		if decl.Group == nil && decl.Repeat != nil {
			r.refuse(diag.BadGroup, decl.Repeat, "a source inside `%s` cannot repeat without brackets", decls[1].Join).
				Helpf("%s", bracketsHelp(decls, decl))
			side.last().decl = nil
		}
		st.sides = append(st.sides, side)
		lone = append(lone, side.lone())
	}
	if !slices.Contains(lone, nil) {
		st.sides = nil
		for _, src := range lone {
			st.take(src)
		}
	}
}

// declareGuards returns the sources of a `no` or an `unless`. Brackets there can only gather those of an `or`.
func (r *rule) declareGuards(role role, decls []*ast.Source, gap *ast.Gap) []*source {
	var sources []*source
	for _, decl := range decls {
		r.checkGuard(decl, role)
		if decl.Group == nil {
			src := r.addSource(role, decl, nil)
			src.gap = cmp.Or(decl.Gap, gap)
			sources = append(sources, src)
			continue
		}
		r.addBrackets(decl)
		for _, inner := range decl.Group.Steps {
			sources = append(sources, r.declareGuards(role, inner.Sources, cmp.Or(decl.Gap, gap))...)
		}
	}
	return sources
}
