package story

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// WriteText writes the story for a terminal.
func (s *Story) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "rule %s\n", s.Rule)
	for _, line := range s.Summary {
		fmt.Fprintf(out, "  %s\n", line)
	}
	for _, chapter := range s.Chapters {
		fmt.Fprintln(out)
		if chapter.Key != "" {
			fmt.Fprintf(out, "key %s\n", shorten(chapter.Key))
		}
		for _, e := range chapter.Episodes {
			fmt.Fprintf(out, "  %s: %s\n", e.Subject, e.Outcome)
			for _, line := range e.Lines {
				fmt.Fprintf(out, "    %s  %s\n", timeText(line.Time), line)
			}
		}
	}
	return out.Flush()
}

// String returns the line without its time.
func (l Line) String() string {
	switch {
	case l.Event == nil:
		return l.Text
	case l.Text == "" || strings.HasPrefix(l.Event.Text, l.Text+" "): // a source with no name goes by its type
		return fmt.Sprintf("%s (%s)", l.Event.Text, l.Event.Place)
	}
	return fmt.Sprintf("%s: %s (%s)", l.Text, l.Event.Text, l.Event.Place)
}
