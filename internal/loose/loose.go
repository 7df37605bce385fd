// Package loose looks into JSON text without parsing more of it than is asked for.
//
// Every function but those that parse takes one valid JSON value with no space around it, and the parts that
// it returns are such values too, cut from the same text. A part that is not there is the empty string.
//
// One value has many spellings, and no answer depends on which is given. Where JSON leaves the meaning open, the last
// of a repeated name counts, and each byte that is not UTF-8, or half of a surrogate pair, is U+FFFD.
//
// Each call takes time in proportion to the text, however deeply it nests, and that of sorting where it needs an order.
// It allocates only for a string that cannot be cut from the text, such as one with escapes.
package loose

import (
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is how deeply a value may nest. It is as deep as a row may, and bounds the stack.
const MaxDepth = 1000

// ErrInvalid is the error of [Parse] for a text that is no JSON. Its only other is an overflow.
var ErrInvalid = errors.New("the text is not one JSON value")

var errTooDeep = fmt.Errorf("overflow: the JSON is nested deeper than the limit of %d", MaxDepth)

// Parse returns the value in a text that may be anything, without the space around it.
func Parse(text string) (string, error) {
	if isTooDeep(text) {
		return "", errTooDeep
	}
	if !jsontext.Value(bytesOf(text)).IsValid(lax...) {
		return "", ErrInvalid
	}
	return strings.Trim(text, " \t\r\n"), nil
}

// isTooDeep reports whether a text goes beyond MaxDepth before it ends or stops being JSON.
func isTooDeep(text string) bool {
	if strings.Count(text, "[")+strings.Count(text, "{") <= MaxDepth {
		return false
	}
	tokens := jsontext.NewDecoder(strings.NewReader(text), lax...)
	for {
		if _, err := tokens.ReadToken(); err != nil || tokens.StackDepth() == 0 {
			return false
		}
		if tokens.StackDepth() > MaxDepth {
			return true
		}
	}
}

var lax = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// bytesOf returns the bytes of s, which nobody may change.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// Type returns "object", "array", "string", "number", "bool" or "null".
func Type(text string) string {
	switch text[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "bool"
	case 'n':
		return "null"
	}
	return "number"
}

// Member returns the member of an object that has the given name.
func Member(text, name string) string {
	if !strings.HasPrefix(text, "{") {
		return ""
	}
	found := ""
	for i := firstPart(text, 0); text[i] != '}'; {
		quoted, start := nameAt(text, i)
		end := endOfValue(text, start)
		if spells(quoted, name) {
			found = text[start:end]
		}
		i = nextPart(text, end)
	}
	return found
}

// Element returns an element of an array, counting from 0.
func Element(text string, index int64) string {
	if !strings.HasPrefix(text, "[") || index < 0 {
		return ""
	}
	for item := range Items(text) {
		if index == 0 {
			return item
		}
		index--
	}
	return ""
}

// Items yields the elements of an array. Any other value is one item, but null and the empty text are none.
func Items(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !strings.HasPrefix(text, "[") {
			if text != "" && text != "null" {
				yield(text)
			}
			return
		}
		for i := firstPart(text, 0); text[i] != ']'; {
			end := endOfValue(text, i)
			if !yield(text[i:end]) {
				return
			}
			i = nextPart(text, end)
		}
	}
}

// Members yields the names and values of an object, by ascending name. Any other value has none.
func Members(text string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		if !strings.HasPrefix(text, "{") {
			return
		}
		s := newSorter(text)
		defer s.release()
		members, _ := s.push(0)
		for _, m := range members {
			if !yield(m.name, text[m.start:m.end]) {
				return
			}
		}
	}
}

// Len returns the number of an object's [Members], or else of the [Items].
func Len(text string) int {
	n := 0
	if strings.HasPrefix(text, "{") {
		for range Members(text) {
			n++
		}
		return n
	}
	for range Items(text) {
		n++
	}
	return n
}

// isLiteral reports whether a string means just what stands between its quotes.
func isLiteral(quoted string) bool {
	for i := range len(quoted) {
		if c := quoted[i]; c == '\\' || c >= utf8.RuneSelf {
			return !strings.Contains(quoted[i:], `\`) && utf8.ValidString(quoted[i:])
		}
	}
	return true
}

func appendUnquoted(dst []byte, quoted string) []byte {
	dst, _ = jsontext.AppendUnquote(dst, bytesOf(quoted)) // the only error says that invalid UTF-8 was replaced
	return dst
}

func unquote(quoted string) string {
	if isLiteral(quoted) {
		return quoted[1 : len(quoted)-1]
	}
	text := appendUnquoted(nil, quoted)
	return unsafe.String(unsafe.SliceData(text), len(text))
}

func spells(quoted, name string) bool {
	if isLiteral(quoted) {
		return quoted[1:len(quoted)-1] == name
	}
	var room [128]byte
	return string(appendUnquoted(room[:0], quoted)) == name
}
