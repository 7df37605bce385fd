package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/internal/phrase"
	"cep/internal/spell"
)

// bound says in words what a rule keeps for a key, for how long, and what it has to scan.
func bound(p *network.Program, rule *network.Rule, rp *network.RulePlan) string {
	var parts []string
	if seq := rule.Sequence; seq != nil && !seq.IsInstant() {
		parts = append(parts, attemptsBound(rule, rp))
	}
	for i, source := range rule.Sources {
		if source.Window != nil {
			parts = append(parts, windowBound(p, rule, i, rp.Sources[i]))
		}
	}
	if rule.When != nil {
		parts = append(parts, "whether the condition holds, "+ttl(rule.TTL))
	}
	if rule.Every != nil && len(rule.Key) > 0 {
		parts = append(parts, "that the key has been seen, "+ttl(rule.TTL))
	}
	if rule.Throttle > 0 {
		parts = append(parts, "the last firing, for "+phrase.Duration(rule.Throttle))
	}
	for _, i := range rp.States {
		parts = append(parts, fmt.Sprintf("state %s, %s", p.States[i].Name, ttl(p.States[i].TTL)))
	}
	for _, i := range rp.Tables {
		if t := p.Tables[i]; !t.Fixed {
			parts = append(parts, fmt.Sprintf("each row of table %s, %s", t.Name, ttl(t.TTL)))
		}
	}
	return cmp.Or(strings.Join(parts, "; "), "nothing")
}

func ttl(nanos int64) string {
	if nanos == network.Forever {
		return "for ever (ttl never)"
	}
	return "until " + phrase.Duration(nanos) + " after the last event"
}

func windowBound(p *network.Program, rule *network.Rule, index int, sp network.SourcePlan) string {
	source := rule.Sources[index]
	events, w := eventsOf(p, rule, source), source.Window
	var text string
	switch {
	case w.Kind == network.Last && source.Shared:
		text = fmt.Sprintf("the last %d %s", w.Size, events)
	case w.Kind == network.Last:
		text = fmt.Sprintf("the last %d %s, %s", w.Size, events, ttl(rule.TTL))
	case w.Kind == network.Latest:
		text = fmt.Sprintf("%s, the latest of each %s, for %s", events, fieldList(p, source, source.Latest), phrase.Duration(w.Size))
	case sp.Panes && w.IsInstant():
		text = fmt.Sprintf("totals of %s, for one instant", events)
	case w.IsInstant():
		text = fmt.Sprintf("%s, for one instant (at most %d)", events, network.MaxCount)
	case sp.Panes && w.Kind == network.Session:
		text = fmt.Sprintf("totals of %s, until none has come for %s", events, phrase.Duration(w.Size))
	case sp.Panes && w.Kind == network.Hopping:
		text = fmt.Sprintf("totals of %s for each step of %s, for %s", events, phrase.Duration(w.Step), phrase.Duration(w.Size))
	case sp.Panes:
		text = fmt.Sprintf("totals of %s, for %s", events, phrase.Duration(w.Size))
	case w.Kind == network.Session:
		text = fmt.Sprintf("%s, until none has come for %s (at most %d)", events, phrase.Duration(w.Size), network.MaxCount)
	default:
		text = fmt.Sprintf("%s, for %s", events, phrase.Duration(w.Size))
	}
	if source.Shared {
		text += " (of all keys, once)"
	}
	if len(sp.Rest) > 0 || excludesOlderEvents(rule, w) || readsContext(rule, index) {
		text += " (scanned at each firing)"
	}
	return text
}

// eventsOf says which events a window holds. If the rule has other windows, it gives this one's name and key too.
func eventsOf(p *network.Program, rule *network.Rule, source *network.Source) string {
	text := p.Types[source.Type].Name + " events"
	if !slices.ContainsFunc(rule.Sources, func(s *network.Source) bool { return s != source && s.Window != nil }) {
		return text
	}
	if len(source.Key) > 0 {
		text += " by " + fieldList(p, source, source.Key)
	}
	if source.Name != "" {
		text += " in `" + source.Name + "`"
	}
	return text
}

func fieldList(p *network.Program, source *network.Source, fields []int) string {
	return strings.Join(spell.FieldNames(p.Types[source.Type], fields), " and ")
}

// excludesOlderEvents reports whether a `prior` window must leave out events that are not its newest.
func excludesOlderEvents(rule *network.Rule, w *network.Window) bool {
	hasGaps := rule.Sequence != nil && !rule.Sequence.IsInstant() || rule.OnWindow() && rule.Sources[0].Window.Kind == network.Latest
	return w.Kind == network.Prior && hasGaps
}

// readsContext reports whether some aggregate of a window has an argument that differs from firing to firing,
// or a `for` goes through its events.
func readsContext(rule *network.Rule, source int) (found bool) {
	rule.Walk(func(e *network.Expr) {
		found = found || e.Op == network.OpAggregate && e.Index == source && (e.ListsEvents() || !e.Args[0].OfItemAlone())
	})
	return found
}

// attemptsBound says how long an attempt can last: for `within`, or for all its gaps together if that is less.
func attemptsBound(rule *network.Rule, rp *network.RulePlan) string {
	longest := float64(0) // the gaps may add up to more than a duration holds
	widest := func(sources []int) (gap float64) {
		for _, i := range sources {
			limit := cmp.Or(rule.Sources[i].Gap, &network.Gap{Max: network.Forever})
			gap = max(gap, float64(limit.Max))
		}
		return gap
	}
	steps := rule.Sequence.Steps
	for i, step := range steps {
		takes := step.Max
		if step.Sides != nil {
			takes = network.Unlimited // it has `within`
		} else if step.All {
			takes = len(step.Sources)
		}
		switch {
		case takes == network.Unlimited:
			longest = float64(network.Forever)
		case i == 0: // no gap comes before the first event
			longest += float64(takes-1) * widest(step.Sources)
		default:
			longest += float64(takes) * widest(step.Sources)
		}
	}
	longest += widest(steps[len(steps)-1].No)

	span := rule.Sequence.Within
	if longest < float64(span) {
		span = int64(longest)
	}
	text := "attempts, for " + phrase.Duration(span)
	if rule.Sequence.Deadline != nil {
		text += " or until their deadline"
	}
	if rp.Cap > 0 {
		text += fmt.Sprintf(" (each is tested in turn or may branch, so at most %d)", rp.Cap)
	}
	return text
}
