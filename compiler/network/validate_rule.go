package network

import (
	"time"

	"cep/lang/value"
)

// sourceSet is a set of one rule's sources.
type sourceSet uint64

func (s sourceSet) has(index int) bool { return index >= 0 && index < MaxSources && s&(1<<index) != 0 }

func (v *validator) rule(r *Rule) {
	v.part = r.Name
	require(len(r.Sources) <= MaxSources && isKey(r.Key), "the key or the number of sources")
	require(isDuration(r.Throttle, 0) && isTTL(r.TTL), "a duration")
	for _, s := range r.Sources {
		v.source(r, s)
	}
	p := scope{rule: r}
	inSequence := sourceSet(0)
	switch {
	case r.Sequence != nil:
		require(r.When == nil && r.Every == nil, "the trigger")
		p, inSequence = v.sequence(r)
	case r.Every != nil:
		require(r.When == nil && r.Every.Kind == Tumbling && r.Every.Size >= MinPeriod, "the trigger")
		validWindow(r.Every)
	case r.When == nil:
		trigger := at(r.Sources, 0, "the trigger")
		require(trigger.Window != nil && trigger.Window.Kind != Prior && !trigger.Shared, "the trigger")
	}
	all := p
	for i := range r.Sources {
		if !inSequence.has(i) {
			all.collections |= 1 << i
		}
	}
	for i, clause := range r.Clauses {
		require(clause.Expr != nil, "a clause")
		all.lets = i
		if clause.Name == "" {
			v.condition(clause.Expr, all)
		} else {
			v.whole(clause.Expr, all)
		}
	}
	all.lets = len(r.Clauses)
	v.windows(r, p, inSequence)
	if r.When != nil {
		require(r.When.Condition != nil && isDuration(r.When.For, 0), "the condition")
		v.condition(r.When.Condition, all)
	}
	v.actions(r.outerActions(), all)
}

func (v *validator) source(r *Rule, s *Source) {
	key := v.keyFields(at(v.Types, s.Type, "a source's type"), s.Key)
	require(s.Shared && len(key) == 0 && s.Window != nil || !s.Shared && sameKinds(key, r.Key), "a source's key")
	require(s.Gap == nil || s.Window == nil && isDuration(s.Gap.Min, 0) && isDuration(s.Gap.Max, s.Gap.Min), "a gap")
	w := s.Window
	if w == nil {
		return
	}
	validWindow(w)
	require((w.Kind == Latest) == (len(s.Latest) > 0), "the fields of `latest`")
	for _, field := range s.Latest {
		require(at(v.Types[s.Type].Record.Fields, field, "a field of `latest`").Type.Kind.IsScalar(), "a field of `latest`")
	}
}

func validWindow(w *Window) {
	require(w.Kind <= Latest && (isDuration(w.Size, 1) || w.IsInstant()) && (w.Kind != Last || w.Size <= MaxCount), "a window's size")
	require(w.Kind != Hopping && w.Step == 0 || w.Kind == Hopping && isDuration(w.Step, 1) && w.Size/w.Step <= MaxHops, "a window's step")
	require(w.Zone == "" || w.Kind == Tumbling && w.Size%int64(24*time.Hour) == 0, "a window's zone")
	require(w.Offset == 0 || w.Offset > 0 && w.Offset < w.period(), "a window's offset")
}

// windows checks the sources that are no part of a sequence. Each filter sees what p has, and the windows before it.
func (v *validator) windows(r *Rule, p scope, inSequence sourceSet) {
	for i, s := range r.Sources {
		if inSequence.has(i) {
			continue
		}
		require(s.Window != nil, "a source's place")
		if isTrigger := i == 0 && r.OnWindow(); !isTrigger {
			require(s.Window.Kind != Hopping && s.Window.Kind != Session, "a window's kind")
			p.lets = len(r.Clauses)
		}
		v.filter(s, p)
		require(s.Window.Kind != Last || !s.Filter.Uses(Ops(OpEvent, OpLet, OpAggregate)), "the filter of `last`")
		p.collections |= 1 << i
	}
}

func (v *validator) filter(s *Source, p scope) {
	if s.Filter != nil {
		p.this = v.Types[s.Type].Record
		v.condition(s.Filter, p)
	}
}

func (v *validator) actions(actions []Action, p scope) {
	for _, a := range actions {
		if a.Each != nil {
			v.each(a, p)
		} else {
			v.action(a, p)
		}
	}
}

func (v *validator) action(a Action, p scope) {
	if a.Type == -1 {
		require(a.Value != nil && a.Fields == nil, "a `set`")
		v.typed(a.Value, v.stateType(a.State, p), p)
		return
	}
	t := at(v.Types, a.Type, "an `emit`")
	require(a.State == -1 && a.Value == nil && len(a.Fields) == len(t.Fields), "an `emit`")
	for i, e := range a.Fields {
		require((e == nil) == (t.Fields[i].Computed != nil), "a field of an `emit`")
		if e != nil {
			v.typed(e, t.Record.Fields[i].Type, p)
		}
	}
}

func (v *validator) stateType(index int, p scope) *value.Type {
	s := at(v.States, index, "a state")
	require(p.rule != nil && sameKinds(s.Key, p.rule.Key), "a state's key")
	return s.Type
}
