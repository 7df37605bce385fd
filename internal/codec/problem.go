package codec

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Problem says why a row is bad.
type Problem struct {
	Field string // empty if the row as a whole is at fault
	Value string // what stood there, cut short and safe to print; may be empty
	Cause string // with the cure, if one is known
	// Element is the row's place in its JSON array, from 1, since a whole array may stand on one line. It is 0 outside one.
	Element int64
}

// Error words the problem, without its file and line.
func (p *Problem) Error() string {
	if p.Element > 0 {
		return "element " + strconv.FormatInt(p.Element, 10) + ": " + p.text()
	}
	return p.text()
}

// Kind returns what the problem has in common with those of other rows that have the same fault.
func (p *Problem) Kind() string { return p.Field + " " + p.Cause }

func (p *Problem) text() string {
	switch {
	case p.Field != "" && p.Value != "":
		return "field `" + p.Field + "` is " + p.Value + ": " + p.Cause
	case p.Field != "":
		return "field `" + p.Field + "` " + p.Cause
	case p.Value != "":
		return p.Cause + ": " + p.Value
	}
	return p.Cause
}

// excerpt returns a copy of the beginning of a text, with all that a terminal might act on escaped.
func excerpt(text string) string {
	var b strings.Builder
	for i, r := range text {
		switch {
		case i >= maxShown:
			return b.String() + "…"
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			fmt.Fprintf(&b, `\x%02x`, text[i])
		case strconv.IsPrint(r):
			b.WriteRune(r)
		default:
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

func quoted(text string) string { return `"` + excerpt(text) + `"` }

func listed(names []string) string {
	const most = 12
	shown := make([]string, 0, most+1)
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, quoted(name))
	}
	if len(names) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(shown, ", ")
}
