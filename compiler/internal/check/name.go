package check

import (
	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/value"
)

// name resolves a bare name. If a dot follows it, member is the name after that.
//
// The nearest meaning wins: a loop's variable, a parameter, a field of the event in question, a `let`, a part of the key, a source,
// a declaration, and last the built-in names. Only a source comes first where it is plainly meant, so that it may
// be called like a field, as in `order: Order(order.total > 0)`.
func (s *scope) name(n, member *ast.Name) *network.Expr {
	if i := s.variableNamed(n.Text); i >= 0 {
		return s.variable(n, i)
	}
	if s.function != nil {
		if i, ok := s.function.params.lookup(n.Text); ok {
			return s.parameter(n, i)
		}
	}
	src, local := s.sourceNamed(n.Text), s.localType(n.Text)
	if src != nil && (local == nil || s.prefersSource(src, local, member)) {
		return s.sourceEvent(src, n)
	}
	if local != nil {
		return s.local(n)
	}
	if g, ok := s.globals.lookup(n.Text); ok {
		return s.global(g, n)
	}
	switch n.Text {
	case "now":
		if s.reach(reads{now: true}, n, "the time of firing") {
			return operation(network.OpNow, timeType)
		}
	case "started":
		if s.reach(reads{started: true}, n, "the time of the first event") {
			return operation(network.OpStarted, timeType)
		}
	case "prev":
		return s.previous(n)
	default:
		s.undefined(n)
	}
	return nil
}

func (s *scope) parameter(n *ast.Name, index int) *network.Expr {
	s.use(n, s.function.decl.Params[index].Name)
	if t := s.function.out.Params[index]; t != nil {
		return reference(network.OpParam, t, index)
	}
	return nil
}

// sourceNamed returns the source that a name can stand for here, or nil.
func (s *scope) sourceNamed(name string) *source {
	if s.rule == nil {
		return nil
	}
	if s.source != nil && s.source.out.Name == name {
		return s.source
	}
	if src, ok := s.rule.named.lookup(name); ok && src.bound {
		return src
	}
	return nil
}

// localType returns the type of the field, `let` or part of the key with that name, or nil if there is none.
func (s *scope) localType(name string) *value.Type {
	if s.this != nil {
		if i := s.this.out.Record.FieldIndex(name); i >= 0 {
			return s.this.out.Record.Fields[i].Type
		}
	}
	if s.rule == nil {
		return nil
	}
	if l, ok := s.rule.lets.lookup(name); ok {
		if l.value == nil {
			return brokenType
		}
		return l.value.Type
	}
	if i := s.rule.keyIndex(name); i >= 0 {
		return s.rule.out.Key[i].Type
	}
	return nil
}

// prefersSource reports whether a name means a source, although it is also a local name of the given type.
func (s *scope) prefersSource(src *source, local *value.Type, member *ast.Name) bool {
	if member == nil {
		return s.aggregate != nil && s.aggregate.bare && src.isCollection() && src != s.source
	}
	return local.Kind != value.JSON && local.FieldIndex(member.Text) < 0 || src.event != nil && src.record().FieldIndex(member.Text) >= 0
}

func (s *scope) hidesTable(name string) bool {
	if s.variableNamed(name) >= 0 {
		return true
	}
	if s.function != nil {
		_, ok := s.function.params.lookup(name)
		return ok
	}
	return hasItems(s.localType(name))
}

func (s *scope) local(n *ast.Name) *network.Expr {
	if s.this != nil && s.this.out.Record.FieldIndex(n.Text) >= 0 {
		return s.ownField(n)
	}
	if l, ok := s.rule.lets.lookup(n.Text); ok {
		s.use(n, l.name)
		if l.value == nil || !s.mayReadOuter(n) || !s.depend(l.reads, n) {
			return nil
		}
		return s.letValue(l)
	}
	i := s.rule.keyIndex(n.Text)
	s.use(n, &s.rule.out.Key[i])
	if s.source != nil && s.source.out.Shared && !s.mayReadOuter(n) {
		return nil
	}
	return reference(network.OpKey, s.rule.out.Key[i].Type, i)
}

// letValue refers to a `let`. One that is a number literal stands for it, and so takes its context's type.
func (s *scope) letValue(l *let) *network.Expr {
	if s.exact[l.value] != nil {
		return l.value
	}
	return reference(network.OpLet, l.value.Type, l.index)
}

// ownField resolves the bare name of a field of the event in question.
func (s *scope) ownField(n *ast.Name) *network.Expr {
	i := s.fieldOf(s.this.out.Record, n)
	if i < 0 {
		return nil
	}
	if rival := s.rival(n.Text); rival != "" {
		d := s.report(diag.AmbiguousName, n, "`%s` is both a field of %s and a `%s`", n.Text, s.this.name.Text, rival).
			Helpf("rename the `%s`", rival)
		if s.source != nil {
			d.Helpf("write `%s` for the field, or rename the `%s`", s.source.spell(n.Text), rival)
		}
		return nil
	}
	if s.computing != nil && s.this.isComputed(i) && s.this.fields[i].Start >= s.computing.Start {
		s.report(diag.OutOfReach, n, "`%s` is not computed yet at this point", n.Text).
			Helpf("a computed field may use those that are read, and the computed ones above it")
		return nil
	}
	return field(operation(network.OpThis, s.this.out.Record), i)
}

// rival returns the keyword of what else a field's bare name could mean here, or "".
func (s *scope) rival(name string) string {
	if s.rule != nil {
		if _, ok := s.rule.lets.lookup(name); ok {
			return "let"
		}
	}
	switch g, _ := s.globals.lookup(name); g.(type) {
	case *constant:
		return "const"
	case *state:
		if s.rule != nil {
			return "state"
		}
	}
	return ""
}

// sourceEvent resolves the name of a source.
func (s *scope) sourceEvent(src *source, n *ast.Name) *network.Expr {
	s.use(n, src.decl.Name)
	switch {
	case src.event == nil:
		return nil
	case src == s.source:
		return operation(network.OpThis, src.record())
	case !s.mayReadOuter(n):
		return nil
	case src.isCollection():
		return s.item(src, n)
	}
	return reference(network.OpEvent, src.record().WithOptional(src.optional || s.mayPrecede(src.step)), src.index)
}

// mayPrecede reports whether this place can be worked out before the step has its events.
func (s *scope) mayPrecede(st *step) bool {
	isMidway := s.timedOut || s.inDeadline || s.source != nil && s.source.role == unlessRole
	return isMidway && st != nil && (st.index > 0 || st.chain.group != nil || s.inDeadline && st.out.All)
}

func (s *scope) global(g global, n *ast.Name) *network.Expr {
	s.use(n, g.header())
	switch g := g.(type) {
	case *constant:
		if s.resolve(g, n.Span) {
			return g.value
		}
	case *state:
		if s.reach(reads{states: []*state{g}}, n, "a state") && s.resolve(g, n.Span) {
			return reference(network.OpState, g.out.Type, g.index)
		}
	case *table:
		s.report(diag.TypeMismatch, n, "`%s` is a table, not a value", n.Text).
			Helpf("look a row up with `%s[KEY]`, or test for one with `KEY in %[1]s`", n.Text)
	}
	return nil
}
