package check

import (
	"slices"

	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
)

// previous resolves `prev`, as an event of the likeliest of the types that it can have.
func (s *scope) previous(n *ast.Name) *network.Expr {
	switch src := s.source; {
	case src == nil || src.role == windowRole:
		s.report(diag.BadPrev, n, "`prev` exists only in the filters of a sequence").
			Helpf("for the event before this one, write `on a: Type then next b: Type` with `reuse`")
	case src.role == stepRole && src.step.index == 0:
		s.report(diag.BadPrev, n, "the first step has no `prev`: its event starts the attempt").
			Helpf("take one event first, as in `on %s then next %[1]s(… prev …)`", src.decl.Type.Text)
	default:
		if types := s.rule.preceding(src); len(types) > 0 && !slices.Contains(types, nil) {
			return previousOf(types[0], len(types) > 1)
		}
	}
	return nil
}

func previousOf(e *event, optional bool) *network.Expr {
	return reference(network.OpPrev, e.out.Record.WithOptional(optional), e.index)
}

// previousField reads a field of `prev`, whichever of its possible types has it.
func (s *scope) previousField(prev *network.Expr, name *ast.Name) *network.Expr {
	types := s.rule.preceding(s.source)
	var result *network.Expr
	for _, e := range types {
		if e.out.Record.FieldIndex(name.Text) < 0 {
			continue
		}
		i := s.fieldOf(e.out.Record, name)
		if i < 0 {
			return nil
		}
		read := field(previousOf(e, len(types) > 1), i)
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

// preceding returns the types of event that an attempt can have taken last when it tests src, the likeliest first.
func (r *rule) preceding(src *source) []*event {
	var types []*event
	add := func(sources []*source) {
		for _, s := range sources {
			include(&types, s.event)
		}
	}
	switch st := src.step; src.role {
	case noRole:
		add(st.sources)
	case unlessRole:
		steps := slices.DeleteFunc(slices.Clone(r.sources), func(s *source) bool { return s.role != stepRole })
		if slices.ContainsFunc(steps, func(s *source) bool { return s.event == src.event }) {
			add([]*source{src})
		}
		add(steps)
	case stepRole, windowRole:
		if st.out.Max != 1 {
			add(st.sources)
		}
		for before := st.before; before != nil; before = before.before {
			if add(before.sources); before.out.Min > 0 {
				break
			}
		}
		if st.out.All {
			add(slices.DeleteFunc(slices.Clone(st.sources), func(s *source) bool { return s == src }))
		}
	}
	return types
}
