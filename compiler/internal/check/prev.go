package check

import (
	"slices"

	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
)

// `prev` is the event that an attempt took last, so its type depends on the way that the attempt came. In
//
//	on A then B* then C(prev.n < n)
//
// it is a B, or an A if no B came. A field that both have is read from whichever it is, and one that only one has
// is optional.

// previous resolves `prev`, as an event of the likeliest of the types that it can have.
func (s *scope) previous(n *ast.Name) *network.Expr {
	switch src := s.source; {
	case !s.inSequence() || s.inDeadline:
		s.report(diag.BadPrev, n, "`prev` exists only in the filters of a sequence, and in `while` and `until`").
			Helpf("for the event before this one, write `on a: Type then next b: Type` with `reuse`")
	case src != nil && src.role == stepRole && src.step.mayStart():
		s.report(diag.BadPrev, n, "the first step has no `prev`: its event starts the attempt").
			Helpf("take one event first, as in `on %s then next %[1]s(… prev …)`", src.decl.Type.Text)
	default:
		if types, optional := s.preceding(); len(types) > 0 && !slices.Contains(types, nil) {
			return previousOf(types[0], optional)
		}
	}
	return nil
}

func previousOf(e *event, optional bool) *network.Expr {
	return reference(network.OpPrev, e.out.Record.WithOptional(optional), e.index)
}

// previousField reads a field of `prev`, whichever of its possible types has it.
func (s *scope) previousField(prev *network.Expr, name *ast.Name) *network.Expr {
	types, optional := s.preceding()
	var result *network.Expr
	for _, e := range types {
		if e.out.Record.FieldIndex(name.Text) < 0 {
			continue
		}
		i := s.fieldOf(e.out.Record, name)
		if i < 0 {
			return nil
		}
		read := field(previousOf(e, optional), i)
		if result == nil {
			result = read
		} else if a, b, t := s.unify(result, read); t != nil {
			result = operation(network.OpCoalesce, t, a, b)
		}
	}
	if result == nil {
		s.noField(prev.Type, name)
	}
	return result
}

// preceding returns the types of event that `prev` can have here, the likeliest first, and whether it may lack any one of them.
func (s *scope) preceding() (types []*event, optional bool) {
	var sources []*source
	switch st, src := s.step(), s.source; {
	case src == nil:
		sources, optional = slices.Concat(st.taking(), st.entering()), st.mayStart()
	case src.role == noRole:
		sources = st.ending()
	case src.role == unlessRole:
		sources = s.rule.whole.taking()
		if slices.ContainsFunc(sources, func(other *source) bool { return other.event == src.event }) {
			sources = slices.Insert(sources, 0, src)
		}
	default:
		sources = st.before(src)
	}
	for _, src := range sources {
		include(&types, src.event)
	}
	return types, optional || len(types) > 1
}

// before returns the sources that can have taken the last event when the step tests one of its own, or begins their side.
func (st *step) before(own ...*source) []*source {
	var sources []*source
	if st.out.Max != 1 {
		sources = st.ending()
	}
	sources = append(sources, st.entering()...)
	if st.out.All {
		sources = append(sources, slices.DeleteFunc(st.taking(), func(src *source) bool { return slices.Contains(own, src) })...)
	}
	return sources
}

// entering returns the sources that can have taken the last event when the step has none yet.
func (st *step) entering() []*source {
	if group := st.chain.group; group != nil && st.index == 0 {
		return group.before(st.chain.taking()...)
	}
	return ending(st.chain.steps[:st.index])
}

// ending returns the sources that can have taken the last event when the step has its minimum.
func (st *step) ending() []*source {
	sources := slices.Clone(st.sources)
	for _, side := range st.sides {
		sources = append(sources, ending(side.steps)...)
	}
	if st.out.Min != st.out.Max {
		sources = append(sources, st.taking()...) // a round may be left unfinished
	}
	return sources
}

func ending(steps []*step) []*source {
	var sources []*source
	for _, st := range slices.Backward(steps) {
		sources = append(sources, st.ending()...)
		if st.out.Min > 0 {
			break
		}
	}
	return sources
}
