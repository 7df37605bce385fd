package story

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/internal/phrase"
	"cep/runtime/internal/engine"
)

func (l *Listener) hearAttempt(s *session, n engine.Note) {
	e := s.attempts[n.Attempt]
	switch {
	case n.Kind == engine.Capped:
		e = l.begin(s.key, "attempt", n.Time)
		e.Outcome = Capped
		if n.Event != nil {
			e.add(Line{Time: n.Time, Event: l.use(s.key, n)})
		}
		if n.Detail.Copies {
			e.say(n.Time, "the key's attempts hold as many events as they may, so no other starts")
		} else {
			e.say(n.Time, "the key has %d attempts, the most that it may, so no other starts", l.net.Plans[l.index].Cap)
		}
		l.keep(e)
	case n.Kind == engine.Branched:
		root := s.attempts[n.From]
		e = l.begin(s.key, "attempt", root.Start)
		e.Lines, e.counts = slices.Clone(root.Lines), slices.Clone(root.counts)
		s.attempts[n.Attempt] = e
	case n.Kind == engine.Took:
		l.took(l.attempt(s, n), n)
	case e == nil && !l.startsWith(n): // useUp has ended it already
	case n.Kind < engine.Guarded:
		l.change(l.attempt(s, n), n)
	default:
		e = l.attempt(s, n)
		delete(s.attempts, n.Attempt)
		l.end(e, n)
	}
}

// startsWith reports whether a note can be an attempt's first although it has taken nothing: a `while` is false at once.
func (l *Listener) startsWith(n engine.Note) bool {
	return n.Detail.Blank && (n.Kind == engine.Unmet || n.Kind == engine.Dropped)
}

// attempt returns the episode of a note's attempt, which it begins if there is none.
func (l *Listener) attempt(s *session, n engine.Note) *Episode {
	if s.attempts[n.Attempt] == nil {
		e := l.begin(s.key, "attempt", n.Time)
		e.counts, s.attempts[n.Attempt] = make([]int, len(l.rule.Sources)), e
	}
	return s.attempts[n.Attempt]
}

func (l *Listener) took(e *Episode, n engine.Note) {
	e.counts[n.Source]++
	e.Deadline = n.Deadline
	e.add(Line{
		Time: n.Time, Text: l.label(n.Source), Event: l.use(e.key, n),
		bound: true, reusable: slices.Contains(l.rule.Sequence.Reuse, n.Source), source: n.Source, nth: e.counts[n.Source],
	})
}

func (l *Listener) end(e *Episode, n engine.Note) {
	switch n.Kind {
	case engine.Matched:
		l.firing, e.End = e, n.Time
		if n.Event == nil {
			e.say(n.Time, "its deadline came, and it was complete")
		}
		return
	case engine.TimedOut:
		l.firing, e.Outcome = e, TimedOut
		e.say(n.Time, "its deadline came while it waited for %s", l.awaited(e))
		return
	case engine.Guarded:
		e.Outcome = Guarded
		e.add(Line{Time: n.Time, Text: "`" + l.guardWord(n.Source) + "` met", Event: l.use(e.key, n)})
	case engine.Unmet:
		e.Outcome = Unmet
		l.tellUnmet(e, n, n.Source)
	case engine.Shed:
		e.Outcome = Capped
		e.say(n.Time, "the key's attempts held too many events, and it was the youngest")
	case engine.Withdrawn:
		return
	case engine.Broke:
		e.Outcome = Broken
		e.add(Line{Time: n.Time, Text: "next", Event: l.use(e.key, n)})
		e.say(n.Time, "the very next event had to be %s", l.awaited(e))
	case engine.RanOut:
		if e.isStale {
			return
		}
		e.Outcome = Expired
		e.say(min(n.Time, e.Deadline), "its deadline came while it waited for %s", l.awaited(e))
	default:
		e.Outcome = Spent
		e.say(n.Time, "another match used one of its events")
	}
	l.keep(e)
}

// useUp ends the key's attempts that hold an event of a match. The engine would notice only when it next looks at them.
func (l *Listener) useUp(s *session, match *Episode, time int64) {
	used := match.boundEvents(false)
	for _, id := range s.live() {
		e := s.attempts[id]
		if i := slices.IndexFunc(e.Lines, func(line Line) bool { return line.bound && used[line.Event] }); i >= 0 {
			e.Outcome = Spent
			e.say(time, "another match used its event (%s); an event serves one match, unless the rule says `reuse`", e.Lines[i].Event.Place)
			delete(s.attempts, id)
			l.keep(e)
		}
	}
}

// boundEvents returns those that an attempt has taken, with or without the ones that its match does not use up.
func (e *Episode) boundEvents(withReusable bool) map[*Event]bool {
	events := map[*Event]bool{}
	for _, line := range e.Lines {
		if line.bound && (withReusable || !line.reusable) {
			events[line.Event] = true
		}
	}
	return events
}

// finishAttempts ends those of a key that are still under way.
func (l *Listener) finishAttempts(s *session, stopped int64) {
	for _, id := range s.live() {
		if e := s.attempts[id]; !e.isStale {
			e.say(stopped, "the clock stopped while it waited for %s; the deadline is %s", l.awaited(e), phrase.Time(e.Deadline))
			l.keep(e)
		}
	}
}

// live returns the session's attempts, oldest first.
func (s *session) live() []engine.AttemptID {
	return slices.SortedFunc(maps.Keys(s.attempts), func(a, b engine.AttemptID) int { return s.attempts[a].number - s.attempts[b].number })
}

// awaited says what an attempt lacks: the rest of its first step that is short of its minimum.
func (l *Listener) awaited(e *Episode) string {
	if !l.rule.Sequence.IsPlain() {
		return l.oneOf(e.awaits)
	}
	for _, step := range l.rule.Sequence.Steps {
		if lacking := l.lacking(e, step); lacking != "" {
			return lacking
		}
	}
	return "its deadline"
}

func (l *Listener) lacking(e *Episode, step network.Step) string {
	var absent []string
	taken := 0
	for _, source := range step.Sources {
		taken += e.counts[source]
		if e.counts[source] == 0 {
			absent = append(absent, l.sourceName(source))
		}
	}
	switch {
	case step.All:
		return strings.Join(absent, " and ")
	case taken >= step.Min:
		return ""
	case step.Min > 1:
		return fmt.Sprintf("more of %s (%d of %d)", l.sourceName(step.Sources[0]), taken, step.Min)
	}
	return strings.Join(absent, " or ")
}
