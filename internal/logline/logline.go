// Package logline splits the lines of text logs into cells: syslog, the access logs of web servers, and logfmt.
//
// It checks a line's shape and leaves the cells as text, so a time is only found here, and is read by package
// timefmt. A line that fits costs time in proportion to its length, and no allocation.
package logline

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"cep/internal/swar"
)

// ErrNoRow is the answer for a line that is neither a row nor a mistake: a blank one, or a remark by journalctl.
var ErrNoRow = errors.New("the line is not a row")

// A Line holds the cells of the text that it split last. They borrow that text or the Line's own buffer,
// so they last until the next call. The zero value is ready for use.
type Line struct {
	Cells [10]string // in the order of SyslogCells or AccessCells; empty if missing
	Has   uint16     // bit i is set if the line has cell i

	pairs     []Pair
	unescaped []byte
}

func (l *Line) reset() {
	l.Cells, l.Has = [len(l.Cells)]string{}, 0
	l.pairs, l.unescaped = l.pairs[:0], l.unescaped[:0]
}

func (l *Line) set(cell int, text string) {
	l.Cells[cell] = text
	l.Has |= 1 << cell
}

// setUnlessDash is for the cells in which a log writes "-" for nothing.
func (l *Line) setUnlessDash(cell int, text string) {
	if text != "-" {
		l.set(cell, text)
	}
}

func (l *Line) has(cell int) bool { return l.Has&(1<<cell) != 0 }

// Guess returns the format that a line is plainly in: "syslog", "access" or "logfmt", or else "".
// It asks for more than the splitters do, since much prose opens with a time or holds an equals sign.
func Guess(text string) string {
	var l Line
	switch {
	case l.splitAccess(text) == nil:
		return "access"
	case l.splitSyslog(text) == nil && l.plainlySyslog():
		return "syslog"
	case l.splitLogfmt(text) == nil && l.plainlyLogfmt(text):
		return "logfmt"
	}
	return ""
}

// unseen lists what spoils a line that looks right.
var unseen = []struct {
	text  string
	mend  func(line string) string
	cause string
}{
	{"\x1b", func(line string) string { return colourCode.ReplaceAllString(line, "") },
		"the line has a terminal's colour codes: have the log written without colour"},
	{"\u00a0", strings.NewReplacer("\u00a0", " ").Replace,
		"the line has no-break spaces, as text from a web page does: replace them with plain ones"},
	{"\x00", strings.NewReplacer("\x00", "").Replace,
		"the line has NUL bytes, as a crash or a truncated log leaves: `tr -d '\\0'` removes them"},
}

var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")

// explain words the refusal of a line by a format, with what would read it.
func explain(text, format string, cause error) error {
	trimmed := strings.TrimSpace(text)
	if trimmed == "" || errors.Is(cause, ErrNoRow) {
		return ErrNoRow
	}
	for _, u := range unseen {
		if strings.Contains(text, u.text) && Guess(u.mend(text)) == format {
			return errors.New(u.cause)
		}
	}
	if strings.HasPrefix(trimmed, "{") && strings.HasSuffix(trimmed, "}") {
		return fmt.Errorf("%w; it looks like JSON, which is read with no `format`", cause)
	}
	if other := Guess(text); other != "" && other != format {
		return fmt.Errorf("%w; `format %q` would read it", cause, other)
	}
	return cause
}

// word splits a text at its first space, which it drops.
func word(text string) (first, rest string) {
	end := upTo(text, ' ')
	return text[:end], text[min(end+1, len(text)):]
}

// upTo returns how many bytes come before a text's first space or stop. Words are short, so this is quicker than IndexByte.
func upTo(text string, stop byte) int {
	n := 0
	for ; n+8 <= len(text); n += 8 {
		w := swar.Load(text, n)
		if marks := swar.Below(w^swar.Ones*' ', 1) | swar.Below(w^swar.Ones*uint64(stop), 1); marks != 0 {
			return n + swar.First(marks)
		}
	}
	for n < len(text) && text[n] != ' ' && text[n] != stop {
		n++
	}
	return n
}

func skipSpaces(text string) string {
	for text != "" && text[0] == ' ' {
		text = text[1:]
	}
	return text
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isLetter(c byte) bool { return c|0x20-'a' < 26 }

// digits counts those with which a text starts.
func digits(text string) int {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

func isNumber(text string) bool { return text != "" && digits(text) == len(text) }

// hasForm reports whether a text starts with the eight bytes of a form.
func hasForm(text string, form swar.Form) bool {
	if len(text) < 8 {
		return false
	}
	_, fits := form.Pairs(swar.Load(text, 0))
	return fits
}

// startsLike reports whether a text starts with a form, in which 0 stands for any digit.
func startsLike(text, form string) bool {
	if len(text) < len(form) {
		return false
	}
	for i := range len(form) {
		if c := text[i]; c != form[i] && (form[i] != '0' || !isDigit(c)) {
			return false
		}
	}
	return true
}
