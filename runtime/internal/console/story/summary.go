package story

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cep/internal/phrase"
)

// Story returns what the listener has heard, once the clock has stopped at the given instant.
func (l *Listener) Story(stopped int64) *Story {
	for _, k := range slices.SortedFunc(maps.Keys(l.sessions), func(a, b key) int { return cmp.Compare(a.json, b.json) }) {
		l.finishAttempts(l.sessions[k], stopped)
		l.finishCondition(l.sessions[k], stopped)
		l.finishPeriod(l.sessions[k], stopped)
		l.finishWindow(l.sessions[k], stopped)
	}
	isNearest := l.fallBackOnNearest()
	for kind := range l.pools {
		l.pools[kind].thin()
	}
	summary := slices.Concat(l.totals(), l.stops.lines(), l.caveats(), l.resumed)
	if isNearest {
		summary = append(summary, "nothing was under way at "+phrase.Time(*l.at)+", so the nearest is shown")
	}
	return &Story{question: l.question, rule: l.rule.Name, summary: summary, tallies: l.tallies, pools: l.pools}
}

// totals says what went into the rule, and what came of it.
func (l *Listener) totals() []string {
	lines := []string{count(l.results, "event") + " emitted"}
	var types []int
	for _, source := range l.rule.Sources {
		if !slices.Contains(types, source.Type) {
			types = append(types, source.Type)
			name := l.net.Types[source.Type].Name
			lines = append(lines, fmt.Sprintf("%s: %s, of which the rule had a use for %d", name, count(l.offered[name], "event"), l.taken[name]))
		}
	}
	var ends []string
	for outcome, n := range l.outcomes[:Untrue] {
		if n > 0 {
			ends = append(ends, Outcome(outcome).counted(n))
		}
	}
	lines = append(lines, l.subjects()+": "+cmp.Or(strings.Join(ends, ", "), "none"))
	if n := l.outcomes[Untrue]; n > 0 {
		lines = append(lines, fmt.Sprintf("`%s` was not true at %s", l.spell(l.rule.When.Condition), count(n, "reading")))
	}
	if l.unknowns > 0 {
		lines = append(lines, count(l.unknowns, "test")+" of the condition changed nothing, since an aggregate was missing")
	}
	return lines
}

func (l *Listener) subjects() string {
	switch {
	case l.rule.OnWindow():
		return "windows"
	case l.rule.Every != nil:
		return "periods"
	case l.rule.When != nil:
		return "times that the condition became true"
	}
	return "attempts"
}

// caveats says what the rule did not see, and what the story does not tell.
func (l *Listener) caveats() (lines []string) {
	if l.rejected > 0 {
		lines = append(lines, count(l.rejected, "rejected row")+" could have changed this")
	}
	hasOwnChapter := len(l.tallies) > 1 || len(l.tallies) == 1 && l.tallies[noKey] == nil
	if l.question.Key != nil && !hasOwnChapter && len(l.otherKeys) > 0 {
		lines = append(lines, fmt.Sprintf("no event has the key %s; some that occur are %s",
			shown(fmt.Sprintf("%q", *l.question.Key)), shown(strings.Join(l.otherKeys, ", "))))
	}
	if l.untallied > 0 {
		lines = append(lines, fmt.Sprintf("keys beyond the first %d, with %s, have no chapter unless they fired; --key tells of any",
			maxKeys, count(l.untallied, "event")))
	}
	return lines
}

// summaryWith returns the summary, and counts what some chapters leave out.
func (s *Story) summaryWith(chapters []*chapter) []string {
	leftOut := 0
	for _, c := range chapters {
		leftOut += c.LeftOut
	}
	if leftOut == 0 {
		return s.summary
	}
	return append(slices.Clip(s.summary), count(leftOut, "episode")+" not shown, as marked below; narrow the story with --key or --at")
}
