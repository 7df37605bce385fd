package story

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"cep/runtime/internal/engine"
)

// An episode's lines are bounded, since many attempts and firings may tell of the same events.
const (
	maxLines      = 60   // of an attempt, whose middle is left out, and again for each window
	maxLinesAtOne = 5000 // the same, when one time of one key is asked for
)

// never is the deadline of an episode that has none, and the time of a row whose time cannot be read.
const never = math.MaxInt64

// An Episode is one chance that the rule had to fire.
type Episode struct {
	Subject              string // such as "attempt"
	Outcome              Outcome
	Start, End, Deadline int64
	Lines                []Line

	key    key
	number int     // in the order of their making
	room   int     // for lines
	miss   float64 // how far it was from firing, as [missOf] measures that
	gist   string  // the line that says so, if a test stopped it

	counts  []int          // of an attempt: how many events each source took
	awaits  engine.Sources // and, unless its pattern is plain, where it could take one more
	isStale bool           // a stored state had it although its deadline had passed, as attempts age lazily
}

// A Line is an event, or something that the rule did.
type Line struct {
	Time     int64
	Text     string // for an event, what it was to the rule
	Event    *Event
	IsResult bool

	omitted     int  // the lines that it stands for, if it marks a gap
	bound       bool // an attempt took the event
	reusable    bool // and a match does not use it up
	source, nth int  // that took it, and as which of its events
}

// An Event is an event as a story shows it.
type Event struct {
	Time  int64
	Place string // its file and line, or the rule that emitted it
	Text  string

	number int // in the order in which the rule saw them
}

// An Outcome is how an episode ended.
type Outcome uint8

// The outcomes, in the order in which they are counted. Those before Untrue are the ends of what a trigger began.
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
	Untrue
	StillTrue
	Passed
	Stored
	Rejected
	outcomes
)

var outcomeWords = [outcomes]string{
	Fired: "fired", TimedOut: "ran `timeout`", Refused: "refused by `where`", Throttled: "throttled",
	Guarded: "ended by `no` or `unless`", Broken: "broken off by the next event", Unmet: "ended by `while` or `until`",
	Expired: "ran out of time", Spent: "lost an event to another match", Capped: "stopped by the cap on attempts",
	Brief: "did not last", Earlier: "decided before this story", Reset: "reset by a deploy", Waiting: "still waiting",
	Untrue: "not true", StillTrue: "still true", Passed: "passed over", Stored: "only entered a window", Rejected: "rejected",
}

func (o Outcome) String() string { return outcomeWords[o] }

func (o Outcome) acted() bool     { return o == Fired || o == TimedOut }
func (o Outcome) isPassed() bool  { return o == Passed || o == Stored }
func (o Outcome) isReading() bool { return o == Untrue || o == StillTrue }

func (o Outcome) counted(n int) string {
	switch o {
	case Untrue, StillTrue:
		return count(n, "reading") + " " + o.String()
	case Rejected:
		return count(n, "row") + " " + o.String()
	}
	return fmt.Sprint(n, " ", o)
}

// add appends a line. Once the episode is full, the line in its middle is a gap, which swallows the one after it.
func (e *Episode) add(l Line) {
	if middle := e.room / 2; len(e.Lines) > e.room {
		gap := &e.Lines[middle]
		*gap = Line{Time: gap.Time, omitted: max(1, gap.omitted) + max(1, e.Lines[middle+1].omitted)}
		e.Lines = slices.Delete(e.Lines, middle+1, middle+2)
	}
	e.Lines, e.End = append(e.Lines, l), max(e.End, l.Time)
}

func (e *Episode) say(time int64, format string, args ...any) {
	e.add(Line{Time: time, Text: fmt.Sprintf(format, args...)})
}

// sayVerdict says how the test came out that the episode's miss measures.
func (e *Episode) sayVerdict(time int64, verdict string) {
	if e.miss != noMiss {
		e.gist = verdict
	}
	e.add(Line{Time: time, Text: verdict})
}

// merge puts a window's events in their places among the lines. One that has a line already only gains the label.
func (e *Episode) merge(label string, events []*Event) {
	merged, rest := make([]Line, 0, len(e.Lines)+len(events)), e.Lines
	for _, event := range events {
		for len(rest) > 0 && rest[0].goesBefore(event) {
			merged, rest = append(merged, rest[0]), rest[1:]
		}
		if len(rest) == 0 || rest[0].Event != event {
			merged = append(merged, Line{Time: event.Time, Text: label, Event: event})
		} else if !slices.Contains(strings.Split(rest[0].Text, ", "), label) {
			rest[0].Text += ", " + label
		}
	}
	merged = append(merged, rest...)
	e.room += len(merged) - len(e.Lines)
	e.Lines = merged
}

func (l Line) goesBefore(event *Event) bool {
	if l.Event != nil {
		return l.Event.number < event.number
	}
	return l.Time < event.Time
}

// Words returns the line without its time and its event.
func (l Line) Words() string {
	switch {
	case l.omitted > 0:
		return fmt.Sprintf("… and %d more; --key with --at shows up to %d …", l.omitted, maxLinesAtOne)
	case l.Event == nil:
		return l.Text
	case l.Text == "" || strings.HasPrefix(l.Event.Text, l.Text+" "): // a source with no name goes by its type
		return ""
	}
	return l.Text + ": "
}

// size is about how many bytes the episode takes as text.
func (e *Episode) size() int {
	const beside = 32 // of each line, such as its time
	size := beside
	for _, l := range e.Lines {
		size += beside + len(l.Text)
		if l.Event != nil {
			size += len(l.Event.Text) + len(l.Event.Place)
		}
	}
	return size
}

func byMiss(a, b *Episode) int { return cmp.Or(cmp.Compare(a.miss, b.miss), a.number-b.number) }

// join returns one episode with the lines of several that have the same outcome.
func join(episodes []*Episode, subject string) *Episode {
	if len(episodes) == 1 {
		return episodes[0]
	}
	joined := &Episode{Subject: subject, Outcome: episodes[0].Outcome, Start: never, End: -never, Deadline: never}
	for _, e := range episodes {
		joined.Start, joined.End = min(joined.Start, e.Start), max(joined.End, e.End)
		joined.Lines = append(joined.Lines, e.Lines...)
	}
	return joined
}
