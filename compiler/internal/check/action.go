package check

import (
	"slices"

	"cep/compiler/network"
	"cep/lang/ast"
	"cep/lang/diag"
)

func (s *scope) actions(nodes []ast.Action) []network.Action {
	actions := make([]network.Action, len(nodes))
	for i, node := range nodes {
		s.action(node, &actions[i])
	}
	return actions
}

func (s *scope) action(node ast.Action, out *network.Action) {
	switch n := node.(type) {
	case *ast.Set:
		*out = s.set(n)
	case *ast.Emit:
		s.emit(n, out)
	case *ast.Each:
		*out = s.each(n)
	}
}

func (s *scope) emit(emit *ast.Emit, action *network.Action) {
	e := s.eventNamed(emit.Type)
	entries, ok := s.entries(emit.Data)
	*action = network.Action{Type: e.index, State: -1}
	switch {
	case e.decl == nil:
		// The type is known only once all its emits are. Then they are given their fields.
		e.emitted = append(e.emitted, emission{s.rule, emit, action, entries, ok})
	case s.resolve(e, emit.Type.Span):
		action.Fields = s.declaredFields(e, emit, entries)
	}
}

func (s *scope) set(n *ast.Set) network.Action {
	g, _ := s.globals.lookup(n.Name.Text)
	st, ok := g.(*state)
	if !ok {
		s.notState(n.Name, g)
		return network.Action{}
	}
	s.use(n.Name, &st.entity)
	s.rule.feed(&st.entity, n.Name.Span)
	if !s.rule.useState(st, n.Name) {
		return network.Action{}
	}
	return network.Action{Type: -1, State: st.index, Value: s.typed(n.Value, st.out.Type, "`"+n.Name.Text+"`")}
}

func (s *scope) notState(name *ast.Name, g global) {
	const declare = "declare it as `state %s: TYPE = VALUE by FIELD ttl 30d`"
	switch {
	case g != nil:
		s.report(diag.OutOfReach, name, "`%s` is a `%s`, and only a `state` can be set", name.Text, g.header().keyword).Helpf(declare, name.Text)
	case s.rule.binds(name.Text) || s.variableNamed(name.Text) >= 0:
		s.report(diag.OutOfReach, name, "`%s` belongs to one firing, and only a `state` can be set", name.Text).Helpf(declare, "NAME")
	default:
		d := s.unknown(diag.UnknownName, name, "there is no state `%s`", name.Text).Helpf(declare, name.Text)
		s.suggest(d, name.Text, s.globals.spellings)
	}
}

// declaredFields returns what an `emit` gives each field of a declared type.
func (s *scope) declaredFields(e *event, emit *ast.Emit, entries namespace[entry]) []*network.Expr {
	record := e.out.Record
	fields := make([]*network.Expr, len(record.Fields))
	misspelt := false
	for _, given := range entries.all {
		switch i := s.fieldOf(record, given.Name); {
		case i < 0:
			misspelt = true
		case e.isComputed(i):
			s.report(diag.BadEmit, given.Name, "`%s` is computed from the other fields of %s", given.Name.Text, e.name.Text).Helpf("leave it out")
		default:
			fields[i] = s.finish(s.assign(given.value, record.Fields[i].Type, given.Value, "`"+given.Name.Text+"` of "+e.name.Text), given.Value)
		}
	}
	var lacking []string
	for i, f := range record.Fields {
		if _, given := entries.lookup(f.Name); given || e.isComputed(i) || f.Type == brokenType {
			continue
		}
		fields[i] = s.finish(s.implicitField(e, i), emit.Type)
		if fields[i] == nil {
			lacking = append(lacking, f.Name)
		}
	}
	if lacking != nil && !misspelt && s.rule.keyed && !e.keyBroken && s.spent <= maxProgramWords {
		s.report(diag.BadEmit, emit.Type, "this `emit` gives no value for %s of %s", listing(lacking), e.name.Text).
			Helpf("add `%s: VALUE`; only the time, the rule's key and optional fields can be left out", lacking[0])
	}
	return fields
}

// implicitField returns the value of a field that an `emit` leaves out, or nil if it cannot be left out.
func (s *scope) implicitField(e *event, index int) *network.Expr {
	f := e.out.Record.Fields[index]
	switch part := s.rule.keyIndex(f.Name); {
	case index == e.out.Time:
		return operation(network.OpNow, timeType)
	case part >= 0 && slices.Contains(e.out.Key, index):
		return s.convert(reference(network.OpKey, s.rule.out.Key[part].Type, part), f.Type)
	case f.Type.Optional:
		return missing(f.Type)
	}
	return nil
}
