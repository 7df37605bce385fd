package loose

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// AppendCanonical appends the one spelling that all spellings of a value share. It has no spaces, each name once and
// in ascending order, only the escapes that JSON requires, and numbers as [Number.Append] writes them.
func AppendCanonical(dst []byte, text string) []byte {
	s := newSorter(text)
	defer s.release()
	return s.appendAll(dst)
}

// MaxGrowth is the most times by which a canonical text is longer than another spelling, as that of 1e20 is.
const MaxGrowth = 6

// CanonicalLen returns the length of the canonical text.
func CanonicalLen(text string) int {
	s := newSorter(text)
	defer s.release()
	s.canonical = s.appendAll(s.canonical[:0])
	return len(s.canonical)
}

// Compare orders two values by their canonical texts, so it returns 0 exactly if they are the same JSON.
func Compare(a, b string) int {
	if a == b {
		return 0
	}
	s, t := newSorter(a), newSorter(b)
	defer s.release()
	defer t.release()
	s.canonical, t.canonical = s.appendAll(s.canonical[:0]), t.appendAll(t.canonical[:0])
	return bytes.Compare(s.canonical, t.canonical)
}

// A sorter puts the members of one text's objects in order.
//
// To list an object's members it must pass over their values. Doing so at every level would read what lies 1,000 deep
// 1,000 times, so before it writes a whole text it notes where each array and object ends.
type sorter struct {
	text      string
	compounds []span   // by their starts; empty if they have not been noted
	members   []member // of the objects that are being written, the outermost first

	canonical, unquoted []byte // room that is used again
}

type span struct{ start, end int }

type member struct {
	name string
	span // of the value
}

var sorters = sync.Pool{New: func() any { return new(sorter) }}

func newSorter(text string) *sorter {
	s, _ := sorters.Get().(*sorter)
	s.text = text
	return s
}

func (s *sorter) release() {
	s.pop(0)
	s.text, s.compounds = "", s.compounds[:0]
	sorters.Put(s)
}

// noteCompound notes the array or object at i and all that are inside it, and returns its end.
func (s *sorter) noteCompound(i int) int {
	place := len(s.compounds)
	s.compounds = append(s.compounds, span{start: i})
	for i++; ; {
		switch s.text[i] {
		case '"':
			i = endOfString(s.text, i)
		case '{', '[':
			i = s.noteCompound(i)
		case '}', ']':
			s.compounds[place].end = i + 1
			return i + 1
		default:
			i++
		}
	}
}

func (s *sorter) isCompound(i int) bool { return s.text[i] == '{' || s.text[i] == '[' }

func (s *sorter) endOfValue(i int) int {
	if len(s.compounds) == 0 || !s.isCompound(i) {
		return endOfValue(s.text, i)
	}
	place, _ := slices.BinarySearchFunc(s.compounds, i, func(c span, start int) int { return cmp.Compare(c.start, start) })
	return s.compounds[place].end
}

// push adds the members of the object at i to those in hand. It returns the ones that count, in order, and the object's end.
func (s *sorter) push(i int) (members []member, end int) {
	outer := len(s.members)
	for i = firstPart(s.text, i); s.text[i] != '}'; {
		quoted, start := nameAt(s.text, i)
		m := member{unquote(quoted), span{start, s.endOfValue(start)}}
		s.members = append(s.members, m)
		i = nextPart(s.text, m.end)
	}
	members = s.members[outer:]
	slices.SortFunc(members, func(a, b member) int { return cmp.Or(strings.Compare(a.name, b.name), b.start-a.start) })
	return slices.CompactFunc(members, func(a, b member) bool { return a.name == b.name }), i + 1
}

// pop lets go of all members but the first n, and so of the text that their names are cut from.
func (s *sorter) pop(n int) { s.members = slices.Delete(s.members, n, len(s.members)) }

func (s *sorter) appendAll(dst []byte) []byte {
	if s.isCompound(0) {
		s.noteCompound(0)
	}
	dst, _ = s.appendValue(dst, 0)
	return dst
}

// appendValue appends the value at i, and also returns its end.
func (s *sorter) appendValue(dst []byte, i int) ([]byte, int) {
	switch s.text[i] {
	case '{':
		return s.appendObject(dst, i)
	case '[':
		return s.appendArray(dst, i)
	}
	end := endOfValue(s.text, i)
	scalar := s.text[i:end]
	if n, ok := ParseNumber(scalar); ok {
		return n.Append(dst), end
	}
	if scalar[0] == '"' && !isLiteral(scalar) {
		s.unquoted = appendUnquoted(s.unquoted[:0], scalar)
		return appendQuoted(dst, s.unquoted), end
	}
	return append(dst, scalar...), end
}

func (s *sorter) appendArray(dst []byte, i int) ([]byte, int) {
	dst = append(dst, '[')
	first := firstPart(s.text, i)
	for i = first; s.text[i] != ']'; i = nextPart(s.text, i) {
		if i > first {
			dst = append(dst, ',')
		}
		dst, i = s.appendValue(dst, i)
	}
	return append(dst, ']'), i + 1
}

func (s *sorter) appendObject(dst []byte, i int) ([]byte, int) {
	outer := len(s.members)
	members, end := s.push(i)
	dst = append(dst, '{')
	for n, m := range members {
		if n > 0 {
			dst = append(dst, ',')
		}
		dst, _ = s.appendValue(append(appendQuoted(dst, bytesOf(m.name)), ':'), m.start)
	}
	s.pop(outer)
	return append(dst, '}'), end
}

func appendQuoted(dst, text []byte) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // it is valid UTF-8, so there is no error
	return dst
}
