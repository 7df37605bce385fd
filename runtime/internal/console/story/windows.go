package story

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"cep/compiler/network"
	"cep/internal/spell"
	"cep/lang/value"
	"cep/runtime/internal/engine"
)

// enter keeps an event that a window took, and drops those that the window cannot hold any more.
func (l *Listener) enter(s *session, n engine.Note) {
	events := s.windows[n.Source]
	events = append(l.withoutReplaced(s, n, events), l.event(n.Event))
	switch w := l.rule.Sources[n.Source].Window; {
	case w.Kind == network.Last:
		events = events[max(0, len(events)-int(w.Size)):]
	case w.Kind == network.Session:
		events = events[after(events, s.fired):]
	case w.Zone != "":
		events = events[after(events, n.Time-w.Size-int64(24*time.Hour)):] // a local day may be long
	default:
		events = events[after(events, n.Time-w.Size-1):]
	}
	s.windows[n.Source] = events
}

// withoutReplaced takes out of a window's events the one that a note's event replaces, if the window is a `latest`.
func (l *Listener) withoutReplaced(s *session, n engine.Note, events []*Event) []*Event {
	source := l.rule.Sources[n.Source]
	if source.Window.Kind != network.Latest {
		return events
	}
	var identity []byte
	for _, field := range source.Latest {
		if n.Event.Fields[field].IsMissing() {
			return events
		}
		identity = value.Append(identity, n.Event.Fields[field])
	}
	latest := s.latest[n.Source]
	if latest == nil {
		latest = map[string]*Event{}
		s.latest[n.Source] = latest
	}
	if len(latest) > 2*len(events) { // most have left
		maps.DeleteFunc(latest, func(_ string, e *Event) bool { return e.Time < events[0].Time })
	}
	replaced := latest[string(identity)]
	latest[string(identity)] = l.event(n.Event)
	return slices.DeleteFunc(events, func(e *Event) bool { return e == replaced })
}

// after returns the place of the first event that is later than a time.
func after(events []*Event, time int64) int {
	return sort.Search(len(events), func(i int) bool { return events[i].Time > time })
}

// tellWindows says what each window holds at a note. Unless in full, it shows only the event that came just now.
func (l *Listener) tellWindows(e *Episode, s *session, n engine.Note, full bool) {
	if !full && n.Event != nil && l.rule.OnWindow() {
		e.add(Line{Time: n.Time, Text: l.label(0), Event: l.event(n.Event)})
	}
	for _, span := range n.Windows {
		source, events := l.rule.Sources[span.Source], s.windows[span.Source]
		if source.Shared {
			events = l.session(nil).windows[span.Source]
		}
		end := after(events, span.To)
		events, unheard := events[max(0, end-span.Count):end], max(0, span.Count-end)
		if source.Window.Kind == network.Prior {
			events = slices.DeleteFunc(slices.Clone(events), func(event *Event) bool { return l.inTrigger(e, s, n, event) })
		}
		if l.rule.OnWindow() && span.Source == 0 && len(events) > 0 && (full || n.Event == nil) {
			e.Start = events[0].Time
		}
		if full {
			e.addEvents(l.label(span.Source), events)
		}
		text := l.sourceName(span.Source) + " over " + spell.Over(l.net.Program, source) + " holds " + plural(len(events)+unheard, "event")
		if unheard > 0 {
			text += fmt.Sprintf(" (%d from before this story)", unheard)
		}
		if tests := l.spellOuter(l.net.Plans[l.Rule].Sources[span.Source]); len(tests) > 0 && len(events) > 0 {
			text += ", of which only those count for which " + strings.Join(tests, " and ")
		}
		e.say(n.Time, "%s", text)
	}
}

// inTrigger reports whether an event is one of those that the rule fires on, which `prior` leaves out.
func (l *Listener) inTrigger(e *Episode, s *session, n engine.Note, event *Event) bool {
	if !l.rule.OnWindow() {
		return slices.ContainsFunc(e.Lines, func(line Line) bool { return line.bound && line.Event == event })
	}
	own, span := s.windows[0], n.Windows[0]
	end := after(own, span.To)
	return slices.Contains(own[max(0, after(own, event.Time-1), end-span.Count):max(end, after(own, event.Time-1))], event)
}

func (l *Listener) hearCondition(s *session, n engine.Note) {
	condition, wasUnknown := l.spell(l.rule.When.Condition), s.unknown
	s.unknown = n.Kind == engine.Unknown
	switch e := s.condition; n.Kind {
	case engine.Unknown:
		if l.unknowns++; e != nil && !wasUnknown {
			e.say(n.Time, "an aggregate that it reads is missing, so nothing changes")
		}
	case engine.BecameTrue:
		if e != nil {
			e.say(e.End, "later the key was forgotten, by `ttl %s`", durationText(l.rule.TTL))
			l.endCondition(e)
		}
		e = l.begin(s, "condition", n.Time)
		l.tellWindows(e, s, n, l.rule.When.For == 0)
		e.say(n.Time, "`%s` became true%s", condition, l.readings(l.rule.When.Condition, n))
		if s.condition = e; l.rule.When.For > 0 {
			e.Deadline = n.Deadline
			e.say(n.Time, "it must stay so until %s", timeText(n.Deadline))
		}
	default:
		l.tellWindows(e, s, n, false)
		e.say(n.Time, "`%s` became false%s", condition, l.readings(l.rule.When.Condition, n))
		l.endCondition(e)
		s.condition, l.firing = nil, e
	}
}

func (l *Listener) endCondition(e *Episode) {
	if e.Outcome == Waiting {
		e.Outcome = Brief
	}
	l.keep(e)
}
