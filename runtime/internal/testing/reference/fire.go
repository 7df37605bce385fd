package reference

import (
	"slices"

	"cep/compiler/network"
	"cep/lang/value"
)

// match fires the rule. It reports whether every `where` held, and whether the throttle then let it act.
func (s *session) match(in scope) (held, acted bool) {
	in = in.withLets()
	for i, clause := range s.Clauses {
		if clause.Name == "" && !in.lets[i].Bool() {
			return false, false
		}
	}
	return true, s.actUnlessThrottled(in, s.Actions)
}

// withLets returns the scope with the value of every clause.
func (in scope) withLets() scope {
	in.lets = make([]value.Value, len(in.Clauses))
	for i, clause := range in.Clauses {
		in.lets[i] = in.eval(clause.Expr)
	}
	return in
}

func (s *session) actUnlessThrottled(in scope, actions []network.Action) bool {
	if s.world.now < s.quietUntil {
		return false
	}
	s.quietUntil = s.world.now + s.Throttle
	s.act(in, actions)
	return true
}

func (s *session) act(in scope, actions []network.Action) {
	for _, action := range actions {
		if action.State >= 0 {
			s.world.set(action.State, s.key, in.eval(action.Value))
		} else {
			s.emit(in, action)
		}
	}
}

// emit makes an event, unless it would lack a field that its declaration requires.
func (s *session) emit(in scope, action network.Action) {
	w, typ := s.world, s.world.Types[action.Type]
	e := &Event{Time: w.now, Type: action.Type, Fields: make([]value.Value, len(action.Fields))}
	for i, field := range action.Fields {
		if field != nil {
			e.Fields[i] = in.eval(field)
		}
	}
	for i, field := range typ.Fields {
		if field.Computed != nil {
			e.Fields[i] = w.evalOn(e, field.Computed)
		}
		if !typ.Inferred && !typ.Record.Fields[i].Type.Optional && e.Fields[i].IsMissing() {
			return
		}
	}
	w.emitted = append(w.emitted, e)
	w.emits++
	w.tooBusy = w.tooBusy || w.emits > maxEmits
	if slices.ContainsFunc(w.Channels, func(c *network.Channel) bool { return c.To != "" && slices.Contains(c.Types, e.Type) }) {
		w.results = append(w.results, Result{Time: w.now, Rule: s.index, Type: e.Type, Key: s.key, Fields: e.Fields})
	}
}
