package story

import (
	"slices"
	"strings"

	"cep/compiler/network"
	"cep/runtime/internal/engine"
)

// change tells what happens to an attempt with groups or conditions, short of its end.
func (l *Listener) change(e *Episode, n engine.Note) {
	switch n.Kind {
	case engine.Waits:
		e.Deadline, e.awaits = n.Deadline, n.Detail.Awaits
	case engine.Closed:
		e.add(Line{Time: n.Time, Text: "not taken", Event: l.use(e.key, n)})
		e.say(n.Time, "`while %s` is false with that event, so the repetition takes no more", l.spell(l.stepAt(n.Source).While))
	case engine.Dropped:
		l.tellDropped(e, n)
	case engine.LetGo:
		e.counts[n.Source] -= n.Detail.Count
		for i := range e.Lines {
			if line := &e.Lines[i]; line.bound && line.source == n.Source && line.nth > e.counts[n.Source] {
				line.bound, line.Text = false, line.Text+" (left out)"
			}
		}
	}
}

func (l *Listener) tellDropped(e *Episode, n engine.Note) {
	subject, fate, time := "the side that begins with "+l.sourceName(n.Source), "drops out", n.Time
	if n.Detail.Round {
		subject, fate = "the round", "is left out, and no other may begin"
	}
	switch engine.NoteKind(n.Detail.Cause) {
	case engine.Guarded:
		e.add(Line{Time: time, Text: "`" + l.guardWord(n.Detail.Culprit) + "` met", Event: l.use(e.key, n)})
	case engine.Unmet:
		l.tellUnmet(e, n, n.Detail.Culprit)
	case engine.Broke:
		e.add(Line{Time: time, Text: "next", Event: l.use(e.key, n)})
		subject += " needed another event next, and"
	default:
		subject += " has passed its `gap`, and"
	}
	e.say(time, "%s %s", subject, fate)
}

// tellUnmet tells of a condition that has left a repetition below its minimum.
func (l *Listener) tellUnmet(e *Episode, n engine.Note, number int) {
	step := l.stepAt(number)
	if step.Until != nil {
		e.say(n.Time, "the repetition has reached its maximum, and `until %s` is still false", l.spell(step.Until))
		return
	}
	e.add(Line{Time: n.Time, Text: "not taken", Event: l.use(e.key, n)})
	e.say(n.Time, "`while %s` is false with that event, and the repetition lacks its minimum", l.spell(step.While))
}

// stepAt returns the step that a note is about, by its place among all the steps.
func (l *Listener) stepAt(number int) *network.Step {
	return slices.Collect(l.rule.Sequence.AllSteps())[number]
}

func (l *Listener) guardWord(source int) string {
	for step := range l.rule.Sequence.AllSteps() {
		if slices.Contains(step.No, source) {
			return "then no"
		}
		if slices.Contains(step.NotNext, source) {
			return "then next no"
		}
	}
	return "unless"
}

// oneOf names the sources at which an attempt could have gone on.
func (l *Listener) oneOf(sources engine.Sources) string {
	var names []string
	for ; sources != 0; sources = sources.Rest() {
		names = append(names, l.sourceName(sources.First()))
	}
	if names == nil {
		return "its deadline"
	}
	return strings.Join(names, " or ")
}
