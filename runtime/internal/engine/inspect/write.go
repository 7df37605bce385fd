package inspect

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"cep/internal/escape"
	"cep/internal/phrase"
	"cep/lang/value"
)

// maxShown is how many characters of a value a terminal gets.
const maxShown = 300

// writeJSON streams, where package encoding/json would hold a large window's text twice over.
func (r *Report) writeJSON(out io.Writer) error {
	w := bufio.NewWriter(out)
	encoder := jsontext.NewEncoder(harmless{w}, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err := json.MarshalEncode(encoder, r); err != nil {
		return err
	}
	return w.Flush()
}

// harmless escapes all that could steer a terminal, as JSON does. Users' text comes to it as JSON already, so a line
// break is the writer's own. Errors wait for Flush.
type harmless struct{ out *bufio.Writer }

func (h harmless) Write(text []byte) (int, error) {
	_, _ = h.out.WriteString(escape.Lines(string(text)))
	return len(text), nil
}

// A page is a report on its way to a person.
type page struct {
	out   io.Writer
	clock Time
}

// writeText takes the name that the question was narrowed to, if any.
func (r *Report) writeText(out io.Writer, name string) error {
	w := bufio.NewWriter(out)
	p := page{harmless{w}, r.Clock}
	p.heading(r, name)
	for i := range r.Rules {
		p.rule(&r.Rules[i])
	}
	for _, s := range r.States {
		p.session("state", s.Session)
		p.line(1, "%s", shortened(string(s.Value)))
		p.expiry(s.Session)
	}
	for _, t := range r.Tables {
		row := shortened(t.Row.String())
		if t.Deleted {
			row = "deleted"
		}
		p.session("table", t.Session)
		p.line(1, "%s  %s", t.Time, row)
		p.expiry(t.Session)
	}
	if waiting := r.Waiting; waiting != nil {
		p.line(0, "\nyet to take effect: %s, %s", phrase.Count(waiting.Count, "event"), span(waiting.First, waiting.Last))
	}
	return w.Flush()
}

func (p page) line(depth int, format string, args ...any) {
	fmt.Fprintf(p.out, strings.Repeat("  ", depth)+format+"\n", args...)
}

func (p page) heading(r *Report, name string) {
	switch {
	case r.Clock == None:
		p.line(0, "the clock has run to its end")
	case r.Clock.isNone():
		p.line(0, "the clock has not started")
	default:
		p.line(0, "clock %s", r.Clock)
	}
	if len(r.Unanswered) > 0 {
		p.line(0, "incomplete: %s gave no answer", phrase.Count(len(r.Unanswered), "slot"))
	}
	if len(r.Rules)+len(r.States)+len(r.Tables) > 0 {
		return
	}
	text := "nothing is kept"
	if r.Key != nil {
		text += " for the key " + shortened(string(value.AppendJSON(nil, value.OfString(*r.Key), nil)))
	}
	if name != "" {
		text += " by " + name
	}
	if len(r.Unanswered) > 0 {
		text += " in the other slots"
	}
	p.line(0, "%s", text)
}

func (p page) session(kind string, s Session) {
	if string(s.Key) == "null" {
		p.line(0, "\n%s %s", kind, s.Name)
	} else {
		p.line(0, "\n%s %s, key %s", kind, s.Name, shortened(string(s.Key)))
	}
}

func (p page) expiry(s Session) {
	if !s.Expires.isNone() {
		p.line(1, "ttl until %s", p.ahead(s.Expires))
	}
}

func (p page) rule(r *Rule) {
	p.session("rule", r.Session)
	list(p, 1, r.Attempts, r.AttemptsOmitted, "attempt", p.attempt)
	if r.When != nil {
		p.when(r.When)
	}
	if r.Every != nil {
		p.line(1, "%s: %s", r.Every.Period, p.firing(r.Every.Fires, "fires no more, unless an event comes"))
	}
	for i := range r.Windows {
		p.window(&r.Windows[i])
	}
	if r.Throttle != nil {
		p.line(1, "throttle %s: quiet until %s", r.Throttle.Length, p.ahead(r.Throttle.Until))
	}
	p.expiry(r.Session)
}

// list prints items, and says where some are left out.
func list[T any](p page, depth int, items []T, omitted int, noun string, show func(T)) {
	for _, item := range items[:oldest(len(items))] {
		show(item)
	}
	if omitted > 0 {
		p.line(depth, "… %s not shown; see --limit", phrase.Count(omitted, noun))
	}
	for _, item := range items[oldest(len(items)):] {
		show(item)
	}
}

func (p page) attempt(a Attempt) {
	if a.Deadline.isNone() {
		p.line(1, "attempt with no deadline")
	} else {
		p.line(1, "attempt that %s at %s", a.AtDeadline, p.ahead(a.Deadline))
	}
	list(p, 2, a.Events, a.EventsOmitted, "event", func(e Event) {
		p.line(2, "%s  %s %s", e.Time, labelled(e.Step, e.Type), shortened(e.Fields.String()))
	})
	for _, source := range a.WaitsFor {
		p.line(2, "waits for %s", source)
	}
	for _, source := range a.EndsOn {
		p.line(2, "ends on %s", source)
	}
}

func (p page) when(w *When) {
	head := "when " + shortened(w.Condition)
	if w.For != "" {
		head += " for " + w.For
	}
	switch {
	case !w.Holds:
		p.line(1, "%s: false", head)
	case w.Fired:
		p.line(1, "%s: true since %s, and has fired", head, w.Since)
	default:
		p.line(1, "%s: true since %s, and %s", head, w.Since, p.firing(w.Fires, "has not fired"))
	}
	if w.Untested {
		p.line(2, "is tested again when the clock moves on")
	}
}

func (p page) window(w *Window) {
	p.line(1, "window %s over %s: %s", w.Source, w.Over, phrase.Count(w.Count, "event"))
	if !w.Fires.isNone() {
		p.line(2, "fires at %s", p.ahead(w.Fires))
	}
	for _, a := range w.Aggregates {
		p.line(2, "%s = %s", shortened(a.Expression), shortened(string(a.Value)))
	}
	if w.Panes != nil {
		list(p, 2, w.Panes, w.Omitted, "pane", func(pane Pane) {
			p.line(2, "pane of %s, %s%s%s", phrase.Count(pane.Count, "event"), span(pane.First, pane.Last), apart(pane.Totals), leaving(pane.Leaves))
		})
		return
	}
	list(p, 2, w.Rows, w.Omitted, "row", func(r Row) { p.line(2, "%s%s%s", r.Time, apart(r.Fields), leaving(r.Leaves)) })
}

func (p page) firing(t Time, otherwise string) string {
	if t.isNone() {
		return otherwise
	}
	return "fires at " + p.ahead(t)
}

// ahead spells a time, and about how far the clock has to go to it.
func (p page) ahead(t Time) string {
	wait := time.Duration(t - p.clock)
	if wait >= time.Second {
		wait = wait.Round(time.Second)
	} else {
		wait = wait.Round(time.Millisecond)
	}
	if t <= p.clock || wait <= 0 { // it may overflow
		return t.String()
	}
	return fmt.Sprintf("%s (in %s)", t, phrase.Duration(int64(wait)))
}

func apart(o Object) string {
	if len(o) == 0 {
		return ""
	}
	return "  " + shortened(o.String())
}

func leaving(t Time) string {
	if t.isNone() {
		return ""
	}
	return "  leaves " + t.String()
}

func span(first, last Time) string {
	if first == last {
		return "at " + first.String()
	}
	return fmt.Sprintf("from %s to %s", first, last)
}

// shortened also keeps to one line a text from the program, where a raw string may have several.
func shortened(text string) string {
	return strings.ReplaceAll(phrase.Short(text, maxShown), "\n", `\n`)
}
