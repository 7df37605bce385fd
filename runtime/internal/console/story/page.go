package story

import (
	"bufio"
	_ "embed"
	"fmt"
	"html/template"
	"io"
)

//go:embed page.html
var pageText string

// WriteHTML draws the story as one page, which has no script and loads nothing.
func (s *Story) WriteHTML(w io.Writer) error {
	page, err := template.New("page").Funcs(template.FuncMap{"time": timeText, "axis": newAxis, "tone": tone, "shorten": shorten}).Parse(pageText)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	if err := page.Execute(out, s); err != nil {
		return err
	}
	return out.Flush()
}

// tone returns the class that colours an outcome.
func tone(o Outcome) string {
	switch {
	case o.acted():
		return "fired"
	case o == Waiting:
		return "waiting"
	case o == Passed || o == Spent:
		return "quiet"
	}
	return "ended"
}

// An axis is the span of time over which a chapter is drawn.
type axis struct{ From, To int64 }

// newAxis covers the chapter's episodes, and those of their deadlines that would not squeeze all else aside.
func newAxis(c *Chapter) axis {
	a := axis{From: never, To: -never}
	for _, e := range c.Episodes {
		a.From, a.To = min(a.From, e.Start), max(a.To, e.End)
		for _, line := range e.Lines {
			a.From = min(a.From, line.Time)
		}
	}
	reach := float64(a.To) + 4*(float64(a.To)-float64(a.From))
	for _, e := range c.Episodes {
		if e.Deadline != never && float64(e.Deadline) <= reach {
			a.To = max(a.To, e.Deadline)
		}
	}
	return a
}

// At returns how far along the axis a time is, as a percentage.
func (a axis) At(time int64) string {
	if a.From == a.To {
		return "50"
	}
	return fmt.Sprintf("%.2f", 100*float64(uint64(min(time, a.To)-a.From))/float64(uint64(a.To-a.From)))
}

// HasDeadline reports whether the episode has a deadline worth drawing.
func (e *Episode) HasDeadline() bool { return e.Deadline != never && e.Deadline > e.Start }
