// Package story tells why a rule did or did not fire.
//
// A [Listener] gathers the engine's notes into episodes: an attempt from its first event to its end, one firing
// of a window, the time for which a condition held, or an event that the rule had no use for.
// A [Story] is those episodes by key, which it writes as text or draws as a page.
package story

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"cep/lang/value"
	"cep/runtime/internal/engine"
)

// What is told is bounded, since nobody reads more. Everything is counted all the same.
const (
	maxEpisodes = 5000 // with a result, and as many again without
	maxPassed   = 100  // events that were passed over
	maxLines    = 60   // for one episode: its middle is left out
	maxShown    = 400  // characters of an event or a result
)

// never is the deadline of an episode that has none.
const never = math.MaxInt64

// A Story is what one rule did.
type Story struct {
	Rule     string
	Summary  []string
	Chapters []*Chapter
	IsServed bool // its page is a server's, and links to the console
}

// A Chapter is the episodes of one key, by their start.
type Chapter struct {
	Key      string // as JSON; empty if the rule has no key
	Episodes []*Episode
}

// An Episode is one chance that the rule had to fire.
type Episode struct {
	Subject              string // such as "attempt"
	Outcome              Outcome
	Start, End, Deadline int64
	Lines                []Line

	key     string
	number  int            // in the order of their making
	omitted int            // lines, after the first half
	counts  []int          // of an attempt: how many events each source took
	awaits  engine.Sources // and, unless its pattern is plain, where it could take one more
	isStale bool           // a stored state had it although its deadline had passed, as attempts age lazily
}

// A Line is an event, or something that the rule did.
type Line struct {
	Time   int64
	Text   string // for an event, what it was to the rule
	Event  *Event
	Result bool

	bound       bool // an attempt took the event
	reusable    bool // and a match does not use it up
	source, nth int  // that took it, and as which of its events
}

// An Event is an event as a story shows it.
type Event struct {
	Time  int64
	Place string // its file and line, or the rule that emitted it
	Text  string
}

// An Outcome is how an episode ended.
type Outcome uint8

// The outcomes, in the order in which a summary counts them.
const (
	Fired Outcome = iota
	TimedOut
	Refused
	Throttled
	Guarded
	Broken
	Unmet
	Expired
	Spent
	Capped
	Brief
	Earlier
	Reset
	Waiting
	Passed
)

var outcomeWords = [...]string{
	Fired: "fired", TimedOut: "ran `timeout`", Refused: "refused by `where`", Throttled: "throttled",
	Guarded: "ended by `no` or `unless`", Broken: "broken off by the next event", Expired: "ran out of time",
	Unmet: "ended by `while` or `until`", Spent: "lost an event to another match", Capped: "stopped by the cap on attempts", Brief: "did not last",
	Earlier: "decided before this story", Reset: "reset by a deploy", Waiting: "still waiting", Passed: "passed over",
}

func (o Outcome) String() string { return outcomeWords[o] }

func (o Outcome) acted() bool { return o == Fired || o == TimedOut }

func (e *Episode) add(l Line) {
	if len(e.Lines) == maxLines {
		e.Lines = slices.Delete(e.Lines, maxLines/2, maxLines/2+1)
		e.omitted++
	}
	e.Lines, e.End = append(e.Lines, l), max(e.End, l.Time)
}

// addEvents adds a line for each of a window's events, without a look at those that would be left out again.
func (e *Episode) addEvents(label string, events []*Event) {
	if middle := len(events) - 2*maxLines; middle > 0 {
		events = slices.Concat(events[:maxLines], events[maxLines+middle:])
		e.omitted += middle
	}
	for _, event := range events {
		e.add(Line{Time: event.Time, Text: label, Event: event})
	}
}

func (e *Episode) say(time int64, format string, args ...any) {
	e.add(Line{Time: time, Text: fmt.Sprintf(format, args...)})
}

// chapters sorts episodes by key, with the keys in the order of their first episodes.
func chapters(episodes []*Episode) []*Chapter {
	slices.SortFunc(episodes, func(a, b *Episode) int { return cmp.Or(cmp.Compare(a.Start, b.Start), a.number-b.number) })
	var all []*Chapter
	byKey := map[string]*Chapter{}
	for _, e := range episodes {
		if e.omitted > 0 {
			gap := Line{Time: e.Lines[maxLines/2-1].Time, Text: fmt.Sprintf("… and %d more …", e.omitted)}
			e.Lines = slices.Insert(e.Lines, maxLines/2, gap)
		}
		if byKey[e.key] == nil {
			byKey[e.key] = &Chapter{Key: e.key}
			all = append(all, byKey[e.key])
		}
		byKey[e.key].Episodes = append(byKey[e.key].Episodes, e)
	}
	return all
}

func timeText(nanos int64) string     { return value.Text(value.OfTime(nanos)) }
func durationText(nanos int64) string { return value.Text(value.OfDuration(nanos)) }

func shorten(text string) string {
	if cut := fmt.Sprintf("%.*s", maxShown, text); len(cut) < len(text) {
		return cut + "…"
	}
	return text
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprint(n, " ", noun, "s")
}
