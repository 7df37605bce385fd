package infer

import (
	"hash/fnv"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cep/internal/codec"
	"cep/internal/logline"
	"cep/internal/timefmt"
	"cep/lang/value"
)

const (
	// maxMembers is more fields than anyone would read. A JSON object with more is taken as a map.
	maxMembers = 500
	// maxDistinct is as far as a field's values are counted for the guess at the key.
	maxDistinct = 20_000
	// maxNesting is how deep objects and arrays are looked into.
	maxNesting = 12
	// maxShapes bounds the memory that a file of ever new names can take.
	maxShapes = 20_000
)

// A sorts is a set of the sorts of value that have been seen in one place.
type sorts uint16

const (
	bools sorts = 1 << iota
	ints
	hugeInts // whole, but beyond 64 bits
	floats
	texts
	lists
	objects
)

// A shape is what has been seen in one place of the rows.
type shape struct {
	name        string
	depth       int
	made        *int // how many shapes the rows have so far
	values      int  // how often it had a value
	seen        sorts
	blanks      int      // how often it had a text that may mean no value
	missing     []string // those texts
	example     string   // the first value
	unlike      int      // how many values are not written as that is, which matters for dates and times of day
	formats     []*format
	numbers     numbers
	distinct    map[uint64]struct{}
	largest     float64  // the size of its largest number
	fromCSV     bool     // or from logfmt, whose cells are read in the same way
	isTyped     bool     // it has had a JSON value that a string cannot read
	members     []*shape // as first seen
	byName      map[string]*shape
	isTruncated bool   // it had members that there was no room for
	elem        *shape // of its lists
	elems       int    // how many elements those had
}

// A format is a time format that has read all of a shape's values.
type format struct {
	name, zone string
	*timefmt.Format
}

// leapYear has every day that a time with no year may name.
const leapYear = 2024

// fits reports whether the format reads a text. A count must also be after 1973, or any small number would pass for a time.
func (f *format) fits(text string) bool {
	nanos, _, err := f.ParseIn(strings.TrimSpace(text), leapYear)
	return err == nil && (!f.IsCount() || nanos >= 1e17)
}

func (s *shape) child(name string) *shape {
	if s.made == nil {
		s.made = new(int)
	}
	*s.made++
	return &shape{name: name, depth: s.depth + 1, made: s.made}
}

// columns returns the members that a header names. As for the reader, a column may be in another letter case in another file.
func (s *shape) columns(names []string) []*shape {
	earlier := map[string]*shape{}
	for _, m := range s.members {
		earlier[strings.ToLower(m.name)] = m
	}
	columns := make([]*shape, len(names))
	for i, name := range names {
		columns[i] = earlier[strings.ToLower(name)]
		if columns[i] == nil {
			columns[i] = s.newMember(name)
		}
		delete(earlier, strings.ToLower(name))
		columns[i].fromCSV = true
	}
	return columns
}

func (s *shape) addPairs(pairs []logline.Pair) {
	s.values++
	for _, pair := range pairs {
		if m := s.member(pair.Key); m != nil {
			m.fromCSV = true
			m.addCell(pair.Value)
		}
	}
}

func (s *shape) addCell(cell string) {
	if cell != "" {
		s.addScalar(cell, sortOfCell(strings.TrimSpace(cell)))
	}
}

func (s *shape) add(n *node) {
	s.isTyped = s.isTyped || n.kind != 'n' && n.kind != '"'
	switch n.kind {
	case 'n':
	case 't', 'f':
		s.addScalar(n.scalar, bools)
	case '0':
		s.addScalar(n.scalar, sortOfNumber(n.scalar))
	case '"':
		s.addScalar(n.scalar, texts)
	case '[':
		s.values, s.seen = s.values+1, s.seen|lists
		if s.elem == nil {
			s.elem = s.child("")
		}
		for i := 0; i < len(n.children) && s.depth < maxNesting; i++ {
			s.elem.add(&n.children[i])
			s.elems++
		}
	default:
		s.values, s.seen = s.values+1, s.seen|objects
		for i := 0; i < len(n.children) && s.depth < maxNesting; i++ {
			if m := s.member(n.children[i].name); m != nil {
				m.add(&n.children[i])
			}
		}
	}
}

// member returns the member with a name, or nil if it is new and there is no room for it.
func (s *shape) member(name string) *shape {
	if m := s.byName[name]; m != nil {
		return m
	}
	if len(s.members) >= maxMembers || s.made != nil && *s.made >= maxShapes {
		s.isTruncated = true
		return nil
	}
	return s.newMember(strings.Clone(name))
}

func (s *shape) newMember(name string) *shape {
	if s.byName == nil {
		s.byName = map[string]*shape{}
	}
	m := s.child(name)
	s.members, s.byName[name] = append(s.members, m), m
	return m
}

func (s *shape) addScalar(text string, sort sorts) {
	if sort == texts && (text == "" || codec.IsPlaceholder(text)) {
		s.blanks++
		if !slices.Contains(s.missing, text) {
			s.missing = append(s.missing, strings.Clone(text))
		}
		return
	}
	if s.distinct == nil { // it is the first scalar, though lists or objects may have come before
		s.example, s.formats, s.distinct = strings.Clone(text), formatsOf(text), map[uint64]struct{}{}
	}
	s.values, s.seen = s.values+1, s.seen|sort
	if !isWrittenAs(text, s.example) {
		s.unlike++
	}
	s.numbers.add(strings.TrimSpace(text), sort)
	s.formats = slices.DeleteFunc(s.formats, func(f *format) bool { return !f.fits(text) })
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		s.largest = max(s.largest, math.Abs(n))
	}
	if len(s.distinct) < maxDistinct && s.depth <= 3 {
		hash := fnv.New64a()
		_, _ = io.WriteString(hash, text) // a hash does not fail
		s.distinct[hash.Sum64()] = struct{}{}
	}
}

// isWrittenAs reports whether a text has an example's colons and, if that is a time of day, is one too.
func isWrittenAs(text, example string) bool {
	colons := strings.Count(example, ":")
	return strings.Count(text, ":") == colons && (colons == 0 || !clockText.MatchString(example) || clockText.MatchString(text))
}

// formatsOf returns the formats that read a text: the default one if it does, and else the usual ones.
func formatsOf(text string) []*format {
	text = strings.TrimSpace(text)
	formats := inZones("", text)
	if formats == nil {
		for _, name := range timefmt.Candidates(text) {
			formats = append(formats, inZones(name, text)...)
		}
	}
	return formats
}

// inZones returns a format if it reads a text, in each zone that the text's abbreviation may stand for.
func inZones(name, text string) (formats []*format) {
	plain, err := timefmt.New(name, "")
	if err != nil {
		return nil
	}
	for _, zone := range append(plain.Zones(text), "") {
		if zoned, err := timefmt.New(name, zone); err == nil && (&format{Format: zoned}).fits(text) {
			formats = append(formats, &format{name, zone, zoned})
		}
	}
	return formats
}

// Digits with a leading zero or plus are a code or a telephone number, and would not survive as a number.
var number = regexp.MustCompile(`^-?((0|[1-9][0-9]*)(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]+)?$`)

func sortOfCell(text string) sorts {
	switch {
	case strings.EqualFold(text, "true") || strings.EqualFold(text, "false"):
		return bools
	case !number.MatchString(text):
		return texts
	}
	if sort := sortOfNumber(text); sort != hugeInts {
		return sort
	}
	return texts
}

func sortOfNumber(text string) sorts {
	if _, err := strconv.ParseInt(text, 10, 64); err == nil {
		return ints
	}
	if _, err := strconv.ParseFloat(text, 64); err != nil {
		return texts | floats // no type reads it as a number
	}
	if !strings.ContainsAny(text, ".eE") && len(text) <= 38 {
		return hugeInts
	}
	return floats
}

// kind returns the narrowest kind that reads all that was seen, which is JSON if no other does. A count since 1970 is a number here.
func (s *shape) kind() value.Kind {
	switch {
	case s.seen == texts && len(s.formats) > 0 && !s.formats[0].IsCount():
		return value.Time
	case s.seen == bools:
		return value.Bool
	case s.seen == ints:
		return value.Int
	case s.seen == texts || s.seen == 0:
		return value.String
	case s.seen&^(ints|hugeInts) == 0:
		return value.Decimal
	case s.seen&^(ints|hugeInts|floats) == 0:
		return value.Float
	case s.fromCSV && !s.isTyped:
		return value.String
	case s.seen == lists && s.blanks == 0:
		return value.List
	case s.seen == objects && s.blanks == 0:
		return value.Record
	}
	return value.JSON
}

// isOptional reports whether, of so many rows, some give a field of the kind no value.
func (s *shape) isOptional(kind value.Kind, rows int) bool {
	if kind == value.String || kind == value.JSON {
		return s.values+s.blanks < rows
	}
	return s.values < rows
}
