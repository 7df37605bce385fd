package story

import (
	"strings"

	"cep/compiler/network"
	"cep/internal/phrase"
	"cep/internal/spell"
	"cep/runtime/internal/engine"
)

// hearVerdict takes the note that says whether a firing acts.
func (l *Listener) hearVerdict(s *session, n engine.Note) {
	if l.rule.When != nil && s.condition == nil {
		l.tellClear(n)
		return
	}
	e := l.firingOf(s, n)
	timedOut := e.Outcome == TimedOut
	switch {
	case n.Kind == engine.Refused:
		e.Outcome, e.miss = Refused, missOf(l.rule.Clauses[n.Clause].Expr, n.Value)
	case n.Kind == engine.Throttled:
		e.Outcome = Throttled
	case !timedOut:
		e.Outcome = Fired
	}
	l.firing = e
	if l.rule.Sequence != nil && n.Kind != engine.Refused {
		l.useUp(s, e, n.Time)
	}
	switch {
	case l.rule.When != nil: // its episode lasts until the condition is false
		l.tellFiring(e, s, n, timedOut)
	case l.wants(e):
		l.tellFiring(e, s, n, timedOut)
		l.keep(e)
	default:
		l.keep(e)
	}
}

// firingOf returns the episode that a verdict is about.
func (l *Listener) firingOf(s *session, n engine.Note) *Episode {
	switch {
	case l.rule.When != nil:
		return s.condition
	case l.rule.Every != nil:
		s.fired = n.Time
		return l.begin(s.key, "period", n.Time)
	case l.rule.Sequence != nil:
		return l.firing
	}
	e := l.begin(s.key, "window", n.Time)
	if trigger := n.Windows[0]; trigger.Count > 0 && showsWindowsWhole(n) {
		e.Start = trigger.From
	}
	s.fired = n.Time
	return e
}

// showsWindowsWhole reports whether a verdict comes with all its windows' events. A rule may refuse at every event,
// and the story would then repeat them as often.
func showsWindowsWhole(n engine.Note) bool { return n.Kind == engine.Acted || n.Event == nil }

func (l *Listener) tellFiring(e *Episode, s *session, n engine.Note, timedOut bool) {
	if l.rule.When == nil || l.rule.When.For > 0 {
		l.tellWindows(e, s, n, showsWindowsWhole(n))
	}
	if l.rule.Every != nil {
		e.say(n.Time, "`%s` comes round", spell.Every(l.rule.Every))
	}
	l.tellClauses(e, n, timedOut)
	switch {
	case n.Kind == engine.Throttled:
		e.say(n.Time, "`throttle %s` keeps this key quiet until %s", phrase.Duration(l.rule.Throttle), phrase.Time(n.Deadline))
	case n.Kind == engine.Refused:
	case timedOut:
		l.tellActions(e, l.rule.Sequence.Timeout, n.Time)
	default:
		l.tellActions(e, l.rule.Actions, n.Time)
	}
}

// tellClauses tells each `let` and `where`, up to one that refuses. A `timeout` has no `where`.
func (l *Listener) tellClauses(e *Episode, n engine.Note, timedOut bool) {
	for i, clause := range l.rule.Clauses {
		switch {
		case clause.Name != "":
			l.tellLet(e, clause, n)
		case n.Kind == engine.Refused && n.Clause == i:
			e.sayVerdict(n.Time, l.refusal(clause.Expr, n))
			return
		case !timedOut:
			e.say(n.Time, "`where %s` is true%s", l.spell(clause.Expr), l.values(clause.Expr, n))
		}
	}
}

func (l *Listener) tellClear(n engine.Note) {
	if len(l.rule.When.Clear) > 0 {
		l.firing.say(n.Time, "`clear` runs")
		l.tellActions(l.firing, l.rule.When.Clear, n.Time)
	}
}

// tellActions tells of each `set` and `each`. Emits have notes of their own.
func (l *Listener) tellActions(e *Episode, actions []network.Action, time int64) {
	for _, a := range actions {
		switch {
		case a.Each != nil:
			e.say(time, "it runs `%s`", shown(l.spellAction(a)))
		case a.Type < 0:
			e.add(Line{Time: time, Text: shown(l.spellAction(a)), IsResult: true})
		}
	}
}

// spellAction leaves out the fields of an emit, which the lines of its events show.
func (l *Listener) spellAction(a network.Action) string {
	switch {
	case a.Type >= 0:
		return "emit " + l.net.Types[a.Type].Name
	case a.Each == nil:
		return "set " + l.net.States[a.State].Name + " = " + spell.Expr(l.net.Program, l.rule, a.Value)
	}
	body := make([]string, len(a.Body))
	for i, inner := range a.Body {
		body[i] = l.spellAction(inner)
	}
	return spell.Each(l.net.Program, l.rule, a) + " { " + strings.Join(body, "  ") + " }"
}
