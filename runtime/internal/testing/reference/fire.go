package reference

import (
	"slices"

	"cep/compiler/network"
	"cep/lang/value"
)

// match fires the rule. It reports whether every `where` held, and whether the throttle then let it act.
func (s *session) match(in scope) (held, acted bool) {
	in = in.witnessed(true)
	in.lets = make([]value.Value, len(s.Clauses))
	for i, clause := range s.Clauses {
		in.lets[i] = in.eval(clause.Expr)
		if clause.Name == "" && !in.lets[i].Bool() {
			return false, false
		}
	}
	return true, s.actUnlessThrottled(in, s.Actions)
}

// withLets returns the scope with the value of every `let`.
func (in scope) withLets() scope {
	in = in.witnessed(true)
	in.lets = make([]value.Value, len(in.Clauses))
	for i, clause := range in.Clauses {
		if clause.Name != "" {
			in.lets[i] = in.eval(clause.Expr)
		}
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
	s.world.Firings[s.index]++
	for _, action := range actions {
		if action.State < 0 {
			s.emit(in, action)
		} else if to := in.eval(action.Value); to.IsMissing() && !s.world.States[action.State].Type.Optional {
			s.fault(NotSet)
		} else {
			s.world.set(action.State, s.key, to)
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
			e.Fields[i] = w.evalOn(e, field.Computed, in.witness)
		}
	}
	for i, field := range typ.Record.Fields {
		if !typ.Inferred && !field.Type.Optional && e.Fields[i].IsMissing() {
			s.fault(NotEmitted)
			return
		}
	}
	if may, must := w.screen(e); may {
		w.witness(w.now, -1, nil, must).tell(overflow)
	}
	w.emitted = append(w.emitted, e)
	w.emits++
	w.tooBusy = w.tooBusy || w.emits > maxEmits
	if slices.ContainsFunc(w.Channels, func(c *network.Channel) bool { return c.To != "" && slices.Contains(c.Types, e.Type) }) {
		w.Results = append(w.Results, Result{Time: w.now, Rule: s.index, Type: e.Type, Key: s.key, Fields: e.Fields})
	}
}
