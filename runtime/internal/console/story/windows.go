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

// maxHeld is how many events the listener keeps for all windows together. Beyond that, each keeps only its newest.
const maxHeld = 250_000

// A window is the events that one of the engine's may still hold. That keeps only what its aggregates need.
type window struct {
	events []*Event
	latest map[string]*Event // of a `latest`, by the bytes of its fields
	isCut  bool              // it has lost events to maxHeld
}

// enter keeps an event that a window took.
func (l *Listener) enter(s *session, n engine.Note) {
	h, w, source := l.hearingOf(n.Event), &s.windows[n.Source], l.rule.Sources[n.Source]
	h.entered = append(h.entered, n.Source)
	if l.isTrigger(n.Source) {
		l.use(s.key, n)
	}
	event := l.event(n.Event)
	if source.Window.Kind == network.Latest {
		w.replace(pick(n.Event.Fields, source.Latest), event)
	}
	w.events = append(w.events, event)
	l.entries++
	l.slide(s, n.Source)
}

// isTrigger reports whether a source's events can make the rule fire, and are not merely read when it does.
func (l *Listener) isTrigger(source int) bool {
	switch {
	case l.rule.Sequence != nil:
		return l.rule.Sources[source].Window == nil
	case l.rule.OnWindow():
		return source == 0
	}
	return l.rule.When != nil
}

// slide drops the events that a window cannot hold any more.
func (l *Listener) slide(s *session, source int) {
	events := s.windows[source].events
	var first int
	switch w := l.rule.Sources[source].Window; {
	case w == nil:
	case w.Kind == network.Last:
		first = max(0, len(events)-int(w.Size))
	case w.Kind == network.Session:
		first = after(events, s.fired)
	case w.Zone != "":
		first = after(events, l.now-w.Size-int64(24*time.Hour)) // a local day may be long
	default:
		first = after(events, l.now-w.Size-1)
	}
	clear(events[:first])
	s.windows[source].events = events[first:]
}

// cutWindows gives each window an equal share of maxHeld, if they hold more.
func (l *Listener) cutWindows() {
	var windows []*window
	events := 0
	for _, s := range l.sessions {
		for i := range s.windows {
			if w := &s.windows[i]; len(w.events) > 0 {
				windows, events = append(windows, w), events+len(w.events)
			}
		}
	}
	if events <= maxHeld {
		return
	}
	share := max(1, maxHeld/len(windows))
	for _, w := range windows {
		if len(w.events) > share {
			w.events, w.isCut = slices.Clone(w.events[len(w.events)-share:]), true
		}
	}
}

// replace takes out the event that another is about to replace, by the fields of a `latest`.
func (w *window) replace(identity []value.Value, event *Event) {
	if slices.ContainsFunc(identity, value.Value.IsMissing) {
		return
	}
	if w.latest == nil || len(w.events) == 0 {
		w.latest = map[string]*Event{}
	}
	if len(w.latest) > 2*len(w.events) { // most have left
		maps.DeleteFunc(w.latest, func(_ string, e *Event) bool { return e.Time < w.events[0].Time })
	}
	id := string(value.Append(nil, value.OfRecord(identity)))
	replaced := w.latest[id]
	w.latest[id], w.events = event, slices.DeleteFunc(w.events, func(e *Event) bool { return e == replaced })
}

// after returns the place of the first event that is later than a time.
func after(events []*Event, time int64) int {
	return sort.Search(len(events), func(i int) bool { return events[i].Time > time })
}

func (l *Listener) windowOf(s *session, source int) *window {
	if l.rule.Sources[source].Shared {
		s = l.session(key{})
	}
	return &s.windows[source]
}

// held returns the events of a window at a note, and how many more it has that the listener does not.
func (l *Listener) held(s *session, span engine.Span) (events []*Event, unheard int) {
	events = l.windowOf(s, span.Source).events
	end := after(events, span.To)
	return events[max(0, end-span.Count):end], max(0, span.Count-end)
}

// tellWindows says what each window holds at a note. Unless whole, it shows only the events that came just now.
func (l *Listener) tellWindows(e *Episode, s *session, n engine.Note, whole bool) {
	if !whole {
		l.tellArrivals(e, s, n)
	}
	var sentences []string
	for _, span := range n.Windows {
		source := l.rule.Sources[span.Source]
		events, unheard := l.held(s, span)
		if source.Window.Kind == network.Prior {
			events = l.withoutTrigger(events, e, s, n)
		}
		text := l.sourceName(span.Source) + " over " + spell.Over(l.net.Program, source) + " holds " + count(len(events)+unheard, "event")
		if unheard > 0 && l.windowOf(s, span.Source).isCut {
			text += fmt.Sprintf(" (%d not shown; --key keeps more)", unheard)
		} else if unheard > 0 {
			text += fmt.Sprintf(" (%d from before this story)", unheard)
		}
		if tests := l.deferredTests(span.Source); len(tests) > 0 && len(events) > 0 {
			text += ", of which only those count for which " + strings.Join(tests, " and ")
		}
		if whole {
			text += l.tellEvents(e, span.Source, events)
		}
		sentences = append(sentences, text)
	}
	for _, text := range sentences {
		e.say(n.Time, "%s", text)
	}
}

// tellEvents gives a line to the last of a window's events. If that leaves some out, it returns words that say so.
func (l *Listener) tellEvents(e *Episode, source int, events []*Event) (mark string) {
	if most := l.linesAllowed(); len(events) > most {
		events = events[len(events)-most:]
		mark = fmt.Sprintf("; the last %d are shown, and --key with --at shows up to %d", most, maxLinesAtOne)
	}
	e.merge(l.label(source), events)
	return mark
}

// tellArrivals shows what has just entered the windows: the note's event, or for the clock those of its instant.
func (l *Listener) tellArrivals(e *Episode, s *session, n engine.Note) {
	for _, span := range n.Windows {
		events, _ := l.held(s, span)
		events = events[after(events, n.Time-1):]
		switch {
		case n.Event == nil:
			if mark := l.tellEvents(e, span.Source, events); mark != "" {
				e.say(n.Time, "%s took %s just now%s", l.sourceName(span.Source), count(len(events), "event"), mark)
			}
		case len(events) > 0 && events[len(events)-1] == l.event(n.Event) && l.rule.Sources[span.Source].Window.Kind != network.Prior:
			e.merge(l.label(span.Source), events[len(events)-1:])
		}
	}
}

// withoutTrigger returns a `prior` window's events less those that the rule fires on.
func (l *Listener) withoutTrigger(events []*Event, e *Episode, s *session, n engine.Note) []*Event {
	inTrigger := e.boundEvents(true)
	if l.rule.OnWindow() {
		own, _ := l.held(s, n.Windows[0])
		for _, event := range own {
			inTrigger[event] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(events), func(event *Event) bool { return inTrigger[event] })
}

// finishPeriod tells of a key that has had an event since its `every` last came round.
func (l *Listener) finishPeriod(s *session, stopped int64) {
	isNew := func(w window) bool { return after(w.events, s.fired) < len(w.events) }
	if l.rule.Every != nil && stopped != endOfTime && slices.ContainsFunc(s.windows, isNew) && !l.isReplicated(s) {
		e := l.begin(s.key, "period", stopped)
		e.say(stopped, "the clock stopped before `%s` came round%s", spell.Every(l.rule.Every), l.cureForClock("TIME"))
		l.keep(e)
	}
}

// isReplicated reports whether a session only holds the windows that all keys share.
func (l *Listener) isReplicated(s *session) bool { return s.key == key{} && len(l.rule.Key) > 0 }

// cureForClock says how to see what was still to come. A server's clock runs on by itself.
func (l *Listener) cureForClock(until string) string {
	if l.resumed != nil {
		return ""
	}
	return "; --until " + until + " runs it on"
}

// finishWindow tells of a trigger's window that the clock has not closed.
func (l *Listener) finishWindow(s *session, stopped int64) {
	if !l.rule.OnWindow() || !l.rule.HasClockFirings() || stopped == endOfTime {
		return
	}
	// A bucket ends before the instant at which it fires, and a session at that instant.
	source, events, closed := l.rule.Sources[0], s.windows[0].events, s.fired-1
	if source.Window.Kind == network.Session {
		closed = s.fired
	}
	events = events[after(events, closed):]
	if len(events) == 0 {
		return
	}
	e := l.begin(s.key, "window", events[0].Time)
	if mark := l.tellEvents(e, 0, events); s.windows[0].isCut {
		e.say(stopped, "earlier events of %s may not be shown; --key keeps more", l.sourceName(0))
	} else if mark != "" {
		e.say(stopped, "%s holds %s%s", l.sourceName(0), count(len(events), "event"), mark)
	}
	e.say(stopped, "the clock stopped before %s closed%s", spell.Over(l.net.Program, source), l.cureForClock("done"))
	l.keep(e)
}
