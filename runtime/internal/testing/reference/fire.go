package reference

import (
	"cmp"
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
	done := new(tally)
	if c := s.world.cascade; c != nil {
		c[s] = cmp.Or(c[s], done)
		done = c[s]
	}
	if !s.perform(in, actions, done) {
		s.fault(Overflow)
	}
}

// A tally is what a firing has done, with those that count as one with it.
type tally struct{ actions, items int }

// A cascade is all that follows from a rule's firings for one input, or from one firing by the clock.
type cascade map[*session]*tally

// perform does some actions, and reports whether the limits left room for them all.
func (s *session) perform(in scope, actions []network.Action, done *tally) bool {
	for _, action := range actions {
		switch {
		case action.Each != nil:
			if !s.each(in, action, done) {
				return false
			}
			continue
		case done.actions == network.MaxCascade:
			return false
		case action.State < 0:
			s.emit(in, action)
		default:
			s.set(action.State, in.eval(action.Value))
		}
		done.actions++
	}
	return true
}

func (s *session) each(in scope, action network.Action, done *tally) bool {
	for turn := range in.turns(action.Each) {
		if done.items == network.MaxSteps {
			return false
		}
		done.items++
		if turn.eval(action.Each.Args[1]).Bool() && !s.perform(turn, action.Body, done) {
			return false
		}
	}
	return true
}

func (s *session) set(state int, to value.Value) {
	if to.IsMissing() && !s.world.States[state].Type.Optional {
		s.fault(NotSet)
	} else {
		s.world.set(state, s.key, to)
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
	w.emitted = append(w.emitted, emission{e, s.rule})
	w.emits++
	w.tooBusy = w.tooBusy || w.emits > maxEmits
	if slices.ContainsFunc(w.Channels, func(c *network.Channel) bool { return c.To != "" && slices.Contains(c.Types, e.Type) }) {
		w.Results = append(w.Results, Result{Time: w.now, Rule: s.index, Type: e.Type, Key: s.key, Fields: e.Fields})
	}
}
