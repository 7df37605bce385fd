package diag

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
	"golang.org/x/text/width"
)

const (
	// maxShown is how many diagnostics are printed. Beyond a few screens
	// nobody reads on, and the first ones have scrolled away.
	maxShown = 50
	// excerptBytes is how much of a source line is shown, and leadBytes how
	// much of that comes before the mistake when the line has to be cut.
	excerptBytes = 120
	leadBytes    = 40
	// messageBytes cuts a message that quotes a very long value.
	messageBytes = 400
)

// A palette holds the escape sequences for each part of a diagnostic.
// The zero palette prints plain text.
type palette struct{ err, warning, gutter, bold, reset string }

var ansi = palette{err: "\x1b[1;31m", warning: "\x1b[1;33m", gutter: "\x1b[34m", bold: "\x1b[1m", reset: "\x1b[0m"}

// Render writes the diagnostics in order, each with its source line.
// It uses colour only if w is a terminal and NO_COLOR is not set.
func Render(w io.Writer, list List) error {
	var colours palette
	if f, ok := w.(interface{ Fd() uintptr }); ok && term.IsTerminal(int(f.Fd())) && os.Getenv("NO_COLOR") == "" {
		colours = ansi
	}
	_, err := io.WriteString(w, list.text(colours))
	return err
}

func (l List) text(p palette) string {
	shown := l.Sorted()
	total := len(shown)
	if total > maxShown && l.HasErrors() {
		// Warnings must not crowd out the reason for a failure.
		shown = slices.DeleteFunc(shown, func(d *Diagnostic) bool { return d.Code.IsWarning() })
	}
	shown = shown[:min(len(shown), maxShown)]

	blocks := make([]string, 0, len(shown)+1)
	for _, d := range shown {
		blocks = append(blocks, d.text(p))
	}
	if hidden := total - len(shown); hidden > 0 {
		blocks = append(blocks, fmt.Sprintf("… and %d more\n", hidden))
	}
	return strings.Join(blocks, "\n")
}

func (d *Diagnostic) severity(p palette) (name, colour string) {
	if d.Code.IsWarning() {
		return "warning", p.warning
	}
	return "error", p.err
}

func (d *Diagnostic) headline(p palette) string {
	place := d.Span.Place()
	if place != "" {
		place = printable(place) + ": "
	}
	name, colour := d.severity(p)
	return fmt.Sprintf("%s%s%s[%s]%s: %s%s%s", place, colour, name, d.Code.ID, p.reset,
		p.bold, printable(cutEnd(d.Message, messageBytes)), p.reset)
}

func (d *Diagnostic) text(p palette) string {
	var b strings.Builder
	b.WriteString(d.headline(p) + "\n")
	margin := " "
	if d.Span.File != nil {
		number := strconv.Itoa(d.Span.File.LineOf(d.Span.Start))
		margin = strings.Repeat(" ", len(number))
		before, marked, after := excerpt(d.Span)
		_, colour := d.severity(p)
		fmt.Fprintf(&b, "%s%s |%s\n", p.gutter, margin, p.reset)
		fmt.Fprintf(&b, "%s%s |%s%s\n", p.gutter, number, p.reset, strings.TrimRight(" "+before+marked+after, " "))
		fmt.Fprintf(&b, "%s%s |%s %s%s%s%s\n", p.gutter, margin, p.reset,
			strings.Repeat(" ", columns(before)), colour, strings.Repeat("^", max(1, columns(marked))), p.reset)
	}
	if d.Help != "" {
		fmt.Fprintf(&b, "%s%s =%s help: %s\n", p.gutter, margin, p.reset, printable(cutEnd(d.Help, messageBytes)))
	}
	return b.String()
}

// excerpt splits the first line of s into what precedes s, s itself and what follows.
func excerpt(s Span) (before, marked, after string) {
	line := s.File.Line(s.File.LineOf(s.Start))
	start := min(max(s.Start, line.Start), line.End)
	end := min(max(s.End, start), line.End)
	before, marked, after = s.File.Text[line.Start:start], s.File.Text[start:end], s.File.Text[end:line.End]
	if line.End-line.Start > excerptBytes {
		before = cutStart(before, leadBytes)
		if room := excerptBytes - len(before); len(marked) > room {
			marked, after = cutEnd(marked, room), ""
		} else {
			after = cutEnd(after, room-len(marked))
		}
	}
	return printable(before), printable(marked), printable(after)
}

func cutEnd(s string, keep int) string {
	if len(s) <= keep {
		return s
	}
	for keep > 0 && !utf8.RuneStart(s[keep]) {
		keep--
	}
	return s[:keep] + "…"
}

func cutStart(s string, keep int) string {
	if len(s) <= keep {
		return s
	}
	from := len(s) - keep
	for from < len(s) && !utf8.RuneStart(s[from]) {
		from++
	}
	return "…" + s[from:]
}

// printable keeps a program's text from steering the terminal that shows it.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsGraphic(r):
			return utf8.RuneError
		}
		return r
	}, s)
}

// columns is the width of s on a terminal.
func columns(s string) int {
	n := 0
	for _, r := range s {
		switch kind := width.LookupRune(r).Kind(); {
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		case !unicode.Is(unicode.Mn, r):
			n++
		}
	}
	return n
}
