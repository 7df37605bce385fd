package story

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/internal/spell"
)

// A selection counts all episodes, and keeps those that are to be told.
type selection struct {
	at            *int64
	kept          []*Episode
	before, after *Episode // the nearest to that time, of those that are not under way at it

	outcomes, shown   [Passed + 1]int
	leftOut           int
	results, unknowns int
	offered, taken    map[string]int // events, by their type's name
	otherKeys         []string
}

// quota returns the outcome that stands for those which share a limit with o, and that limit.
func quota(o Outcome) (group Outcome, limit int) {
	switch {
	case o.acted():
		return Fired, maxEpisodes
	case o == Passed:
		return Passed, maxPassed
	}
	return Expired, maxEpisodes
}

// hasRoom reports whether an episode with this outcome could still be told, and so is worth wording.
func (s *selection) hasRoom(o Outcome) bool {
	group, limit := quota(o)
	return s.shown[group] < limit
}

// keep takes an episode that has ended.
func (s *selection) keep(e *Episode) {
	s.outcomes[e.Outcome]++
	group, limit := quota(e.Outcome)
	switch {
	case s.at != nil && e.End < *s.at:
		if s.before == nil || e.End > s.before.End {
			s.before = e
		}
	case s.at != nil && e.Start > *s.at:
		if s.after == nil || e.Start < s.after.Start {
			s.after = e
		}
	case s.shown[group] < limit:
		s.shown[group]++
		s.kept = append(s.kept, e)
	case e.Outcome != Passed:
		s.leftOut++
	}
}

// Story returns what the listener has heard, once the clock has stopped at the given instant.
func (l *Listener) Story(stopped int64) *Story {
	for _, key := range slices.Sorted(maps.Keys(l.sessions)) {
		l.finish(l.sessions[key], stopped)
	}
	story := &Story{Rule: l.rule.Name, Summary: append(l.summary(), l.resumed...)}
	if l.at != nil && len(l.kept) == 0 && (l.before != nil || l.after != nil) {
		story.Summary = append(story.Summary, "nothing was under way at "+timeText(*l.at)+", so the nearest is shown")
		l.kept = slices.DeleteFunc([]*Episode{l.before, l.after}, func(e *Episode) bool { return e == nil })
	}
	story.Chapters = chapters(l.kept)
	return story
}

// finish ends the episodes of a key that are still under way.
func (l *Listener) finish(s *session, stopped int64) {
	for _, id := range s.live() {
		e := s.attempts[id]
		if e.isStale {
			continue
		}
		e.say(stopped, "the clock stopped while it waited for %s; the deadline is %s", l.awaited(e), timeText(e.Deadline))
		l.keep(e)
	}
	if e := s.condition; e != nil {
		if stopped == never-1 {
			stopped = e.End
		}
		e.say(stopped, "it had not become false when the clock stopped")
		l.keep(e)
	}
	if !l.rule.OnWindow() {
		return
	}
	window, events := l.rule.Sources[0].Window, s.windows[0]
	if !l.rule.HasClockFirings() || stopped == never-1 {
		return
	}
	// A bucket ends before the instant at which it fires, and a session at that instant.
	if window.Kind == network.Session {
		events = events[after(events, s.fired):]
	} else {
		events = events[after(events, s.fired-1):]
	}
	if len(events) > 0 {
		e := l.begin(s, "window", events[0].Time)
		e.addEvents(l.label(0), events)
		cure := "; --until done runs it on"
		if l.resumed != nil {
			cure = ""
		}
		e.say(stopped, "the clock stopped before %s closed%s", spell.Over(l.net.Program, l.rule.Sources[0]), cure)
		l.keep(e)
	}
}

func (l *Listener) summary() []string {
	lines := []string{plural(l.results, "event") + " emitted"}
	var types []int
	for _, source := range l.rule.Sources {
		if !slices.Contains(types, source.Type) {
			types = append(types, source.Type)
			name := l.net.Types[source.Type].Name
			lines = append(lines, fmt.Sprintf("%s: %s, of which the rule had a use for %d", name, plural(l.offered[name], "event"), l.taken[name]))
		}
	}
	var outcomes []string
	for outcome, count := range l.outcomes[:Passed] {
		if count > 0 {
			outcomes = append(outcomes, fmt.Sprint(count, " ", Outcome(outcome)))
		}
	}
	subject := "attempts"
	switch {
	case l.rule.OnWindow():
		subject = "windows"
	case l.rule.Every != nil:
		subject = "periods"
	case l.rule.When != nil:
		subject = "times that the condition became true"
	}
	if len(outcomes) == 0 {
		outcomes = []string{"none"}
	}
	lines = append(lines, subject+": "+strings.Join(outcomes, ", "))
	if l.unknowns > 0 {
		lines = append(lines, plural(l.unknowns, "test")+" of the condition changed nothing, since an aggregate was missing")
	}
	if l.Key != nil && len(l.offered) == 0 && len(l.otherKeys) > 0 {
		lines = append(lines, fmt.Sprintf("no event has the key %q; some that occur are %s", *l.Key, shorten(strings.Join(l.otherKeys, ", "))))
	}
	if l.leftOut > 0 {
		lines = append(lines, fmt.Sprintf("%d of them are not shown; narrow the story with --key or --at", l.leftOut))
	}
	if l.at == nil && l.outcomes[Passed] > maxPassed {
		lines = append(lines, fmt.Sprintf("the first %d of the %d events that were passed over are shown", maxPassed, l.outcomes[Passed]))
	}
	return lines
}
