package story

import (
	"bufio"
	"fmt"
	"io"
	"slices"

	"cep/internal/phrase"
)

// WriteText writes the story for a terminal.
func (s *Story) WriteText(w io.Writer) error {
	out := bufio.NewWriter(w) // Flush tells of any failure
	say := func(format string, args ...any) { fmt.Fprintln(out, plain(fmt.Sprintf(format, args...))) }
	chapters := s.chapters(roomForOne)
	say("rule %s", s.rule)
	for _, line := range s.summaryWith(chapters) {
		say("  %s", line)
	}
	if nearest := s.nearest(); nearest != nil {
		say("\nnearest misses")
		for _, e := range nearest {
			say("  key %s at %s: %s", e.key.json, phrase.Time(e.End), e.gist)
		}
	}
	for _, c := range chapters {
		say("")
		s.writeChapter(c, say)
	}
	return out.Flush()
}

func (s *Story) writeChapter(c *chapter, say func(format string, args ...any)) {
	switch {
	case c.key == noKey:
		say("any key (rows whose key is missing, cannot be read, or is not the rule's)")
	case c.key != key{}:
		say("key %s", c.key.json)
		if s.question.Key == nil { // else the summary has said it
			say("  %s", c.Counts())
		}
	}
	for _, e := range slices.Concat(c.Episodes, c.Passed) {
		say("  %s: %s", e.Subject, e.Outcome)
		for _, l := range e.Lines {
			if l.Event == nil {
				say("    %s  %s", timeOf(l.Time), l.Words())
			} else {
				say("    %s  %s%s (%s)", timeOf(l.Time), l.Words(), l.Event.Text, l.Event.Place)
			}
		}
	}
	if mark := s.mark(c); mark != "" {
		say("  %s", mark)
	}
}

func timeOf(nanos int64) string {
	if nanos == never {
		return "time unknown"
	}
	return phrase.Time(nanos)
}
