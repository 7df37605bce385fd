// Package codec turns bytes into events, and results into bytes.
//
// Reading has two halves, so that the costly one can run on every core. A [Splitter] finds out how a stream
// is laid out and cuts it into a [Chunk] of whole rows at a time, looking for nothing but where rows end.
// A [Decoder] then turns a chunk into a [Row] for each.
//
// A row is decoded in three steps. The first checks its syntax and notes a cell for each place that the [Schema]
// reads: a JSON path, a CSV column or a part of a log's line. The second picks the event type, by the tag's cell or by
// patterns, whose groups fill further cells. The third converts a cell for each field. So a tag may stand anywhere in
// a row, and all formats, in files and in messages, share one set of conversions.
//
// Most rows of JSON take a shortcut through those steps, since they are shaped like rows before them: see shape.go.
//
// Nothing is allocated for a good row of scalars: strings borrow the chunk, and slots come from an arena.
// Time and memory are linear in the input, and a row that is bad costs only that row.
package codec

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"cep/lang/value"
)

const (
	// maxRow is three times the largest message that Pulsar takes by default.
	maxRow = 16 << 20
	// maxDepth is beyond the nesting of any real document, and bounds the stack.
	maxDepth = 1000
	// maxShown is how many bytes of a value a report shows.
	maxShown = 60
)

// clockName is the member that makes a JSON row one that moves the clock.
const clockName = "$clock"

// Kind tells apart the sorts of row.
type Kind uint8

// The sorts of row.
const (
	Event Kind = iota // an event of one of the schema's types
	Clock             // {"$clock": TIME}
	Other             // a row of none of them; if it has a tag, that is its one field
	Bad               // a row with a Problem
)

// A Row is one decoded row. All of it but Problem is borrowed from its decoder, and its chunk or message.
type Row struct {
	Kind    Kind
	Type    int // in Program.Types
	Time    int64
	Fields  []value.Value
	Line    int64  // on which it starts, from 1
	Offset  int64  // in the stream's text; rows may share a line, but not an offset
	Raw     string // only its beginning, if it is too long
	Problem *Problem
	Excused int // how many of its values did not fit, and are missing by @lenient
}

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

// borrow returns a string that is good until the bytes change.
func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// An arena hands out room for what rows need beyond their own text.
// When it grows, what it has handed out stays where it is.
type arena struct {
	slots []value.Value
	text  []byte
}

func (a *arena) reset() { a.slots, a.text = a.slots[:0], a.text[:0] }

// take returns n slots, which may hold old values.
func (a *arena) take(n int) []value.Value {
	used := len(a.slots)
	if used+n > cap(a.slots) {
		a.slots, used = make([]value.Value, 0, 2*cap(a.slots)+n), 0
	}
	a.slots = a.slots[:used+n]
	return a.slots[used : used+n : used+n]
}

// keep takes over text, which is a.text with something appended, and returns what was appended.
func (a *arena) keep(text []byte) string {
	added := text[len(a.text):]
	a.text = text
	return borrow(added)
}
