// Package infer writes the event declarations that read a sample file.
//
// It reads the whole file once, and keeps a shape for each column or JSON path: which types could still read
// every value seen there, and how often there was none. A field gets the narrowest type that is left. Nested objects
// are flattened into fields with @from. Where a member such as "type" tells apart rows of different shapes, each
// gets its own event type.
//
// What the values cannot settle, such as the key or the order of day and month, is marked as a guess in a comment.
package infer

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"cep/internal/codec"
)

// maxTypes is more event types than one stream has. A member with more values is not a tag.
const maxTypes = 64

// tagNames are the members that may name a row's type, the likeliest first.
var tagNames = []string{"type", "event_type", "eventType", "kind", "event"}

// A survey is what has been seen of a file.
type survey struct {
	all      *shape
	tagName  string            // empty once it is clear that the rows have no tag
	tags     []string          // as first seen
	byTag    map[string]*shape // of the rows with each tag
	tokens   *jsontext.Decoder
	badRows  int
	firstBad error
}

// Declarations returns a program, not yet formatted, that declares the events in a file.
func Declarations(name string, r io.Reader) (string, error) {
	sample, err := codec.NewSample(r, name)
	if err != nil {
		return "", err
	}
	defer sample.Close()
	if i := slices.IndexFunc(sample.Columns, holdsTime); i >= 0 {
		return "", fmt.Errorf("%s: there is no header, since a column would be named %.60q\n"+
			"give a CSV file a first line that names its columns, and turn a log of plain text into JSON, as with jq -Rc 'capture(\"PATTERN\")'",
			name, sample.Columns[i])
	}
	s := &survey{all: &shape{}, byTag: map[string]*shape{}, tokens: new(jsontext.Decoder)}
	err = sample.Each(func(row codec.SampleRow) {
		if err := s.add(row, sample.Columns); err != nil {
			if s.badRows++; s.firstBad == nil {
				s.firstBad = fmt.Errorf("%s:%d: %w", name, row.Line, err)
			}
		}
	})
	switch {
	case err != nil:
		return "", err
	case s.badRows > s.all.values:
		return "", fmt.Errorf("%w\nmost rows of the file cannot be read (%d of %d)", s.firstBad, s.badRows, s.badRows+s.all.values)
	case len(s.all.members) == 0:
		return "", fmt.Errorf("%s: there is no row with a field to learn from", name)
	}
	return s.program(name), nil
}

var timeOfDay = regexp.MustCompile(`[0-9]:[0-9]{2}:[0-9]{2}`)

// holdsTime tells a cell of a row, or a line of a log, from the name of a column.
func holdsTime(text string) bool {
	return timeOfDay.MatchString(text) || slices.ContainsFunc(formatsOf(text), func(f *format) bool { return f.fits(text) })
}

var errEncoding = errors.New("the row is not valid UTF-8 text; if the file is in an older encoding such as Windows-1252, save it as UTF-8")

func (s *survey) add(row codec.SampleRow, columns []string) error {
	switch {
	case row.Problem != nil:
		return row.Problem
	case columns != nil:
		return s.all.addCells(columns, row.Cells)
	}
	root, err := s.parse(row.JSON)
	if err != nil {
		return err
	}
	s.all.add(&root)
	s.addTagged(&root)
	return nil
}

func (s *survey) addTagged(root *node) {
	if s.all.values == 1 {
		if i := slices.IndexFunc(tagNames, func(name string) bool { return root.text(name) != "" }); i >= 0 {
			s.tagName = tagNames[i]
		}
	}
	if s.tagName == "" {
		return
	}
	tag := root.text(s.tagName)
	if s.byTag[tag] == nil {
		if tag == "" || len(s.tags) == maxTypes {
			s.tagName = ""
			return
		}
		s.tags, s.byTag[tag] = append(s.tags, tag), &shape{}
	}
	s.byTag[tag].add(root)
}

// isMixed reports whether the tag tells apart rows of different shapes: one type always has a field that another never has.
func (s *survey) isMixed() bool {
	if s.tagName == "" {
		return false
	}
	for _, a := range s.byTag {
		for _, b := range s.byTag {
			if slices.ContainsFunc(a.members, func(m *shape) bool { return m.values == a.values && b.byName[m.name] == nil }) {
				return true
			}
		}
	}
	return false
}

func (s *survey) program(file string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "// Inferred from %s of %s.\n", plural(s.all.values, "row"), literal(filepath.Base(file)))
	if s.badRows > 0 {
		fmt.Fprintf(&b, "// %s could not be read, such as %s\n", plural(s.badRows, "other row"), printable(s.firstBad.Error()))
	}
	if !s.isMixed() {
		newEvent(s.all, "").write(&b, typeName(stem(file)), "")
		return b.String()
	}
	names, taken := make([]string, len(s.tags)), nameSet{}
	for i, tag := range s.tags {
		names[i] = taken.claim(typeName(tag))
		newEvent(s.byTag[tag], s.tagName).write(&b, names[i], tag)
	}
	if s.tagName != "type" {
		fmt.Fprintf(&b, "\nchannel events: %s from \"events\" tag %s\n", strings.Join(names, " | "), literal(s.tagName))
	}
	return b.String()
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
