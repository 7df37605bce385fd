package story

import (
	"fmt"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/lang/value"
	"cep/runtime/internal/engine"
)

// Ran ends one run of the engine, whose input was these events. Those that no note named were passed over.
func (l *Listener) Ran(events []engine.Event) {
	for _, list := range [][]engine.Event{events, l.derived} {
		for i := range list {
			if l.Reads(list[i].Type) {
				l.account(&list[i])
			}
		}
	}
	clear(l.noted)
	clear(l.emitted)
	l.derived = l.derived[:0]
}

// account counts an event of a type that the rule names, and tells why the rule had no use for it if it had none.
func (l *Listener) account(e *engine.Event) {
	var key []value.Value
	var reasons []string
	wanted := l.noted[l.idOf(e)] != nil
	for i, source := range l.rule.Sources {
		if source.Type != e.Type {
			continue
		}
		var own []value.Value
		for _, field := range source.Key {
			own = append(own, e.Fields[field])
		}
		if !source.Shared && !l.asked(own) {
			continue
		}
		if reasons == nil {
			key = own
			l.offered[l.net.Types[e.Type].Name]++
		}
		if reasons = append(reasons, ""); !wanted && l.hasRoom(Passed) {
			reasons[len(reasons)-1] = l.whyNot(i, e, own)
		}
	}
	switch {
	case reasons == nil:
	case wanted:
		l.taken[l.net.Types[e.Type].Name]++
	case !l.hasRoom(Passed):
		l.outcomes[Passed]++
	default:
		episode := l.begin(&session{key: keyJSON(key)}, "event", e.Time)
		episode.Outcome = Passed
		episode.add(Line{Time: e.Time, Event: l.event(e)})
		for _, reason := range reasons {
			episode.say(e.Time, "%s", reason)
		}
		l.keep(episode)
	}
}

func (l *Listener) whyNot(source int, e *engine.Event, key []value.Value) string {
	name := l.sourceName(source)
	if e.Late {
		return "it came too late for " + name
	}
	if i := slices.IndexFunc(key, value.Value.IsMissing); i >= 0 {
		return fmt.Sprintf("%s does not see it, since its key `%s` is missing", name, l.rule.Key[i].Name)
	}
	l.env.This = value.OfRecord(e.Fields)
	for _, t := range l.tests[source] {
		if !t.holds(&l.env) {
			return fmt.Sprintf("it does not fit %s, since `%s` is false", name, l.spell(t.expr))
		}
	}
	others := l.otherTests(source)
	switch {
	case l.rule.Sources[source].Window != nil:
		return fmt.Sprintf("it does not fit %s, which needs %s", name, strings.Join(others, " and "))
	case len(others) > 0:
		return fmt.Sprintf("no attempt was ready for %s with %s", name, strings.Join(others, " and "))
	}
	return "no attempt was ready for " + name
}

// otherTests spells what a source asks of an event that depends on more than the event.
func (l *Listener) otherTests(source int) (tests []string) {
	plan := l.net.Plans[l.Rule].Sources[source]
	if l.rule.Sources[source].Window != nil {
		plan.Joins, plan.Rest = nil, plan.Entry
	}
	tests = l.spellOuter(plan)
	if gap := l.rule.Sources[source].Gap; gap != nil {
		tests = append(tests, fmt.Sprintf("`gap %s..%s`", durationText(gap.Min), durationText(gap.Max)))
	}
	return tests
}

func (l *Listener) spellOuter(plan network.SourcePlan) (tests []string) {
	for _, join := range plan.Joins {
		tests = append(tests, "`"+l.spell(&network.Expr{Op: network.OpEqual, Args: []*network.Expr{join.Inner, join.Outer}})+"`")
	}
	for _, expr := range plan.Rest {
		tests = append(tests, "`"+l.spell(expr)+"`")
	}
	return tests
}
