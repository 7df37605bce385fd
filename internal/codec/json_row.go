package codec

import (
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// scanRow checks that the first size bytes of s are one JSON object, and fills the cells from it.
func (d *Decoder) scanRow(s string, size int) *Problem {
	d.clearCells()
	start := 0
	if at(s, 0) != '{' {
		// Files that were joined keep their byte-order marks.
		start = skipSpace(s, len(s)-len(strings.TrimPrefix(s, byteOrderMark)))
	}
	if end := d.scanObject(s, start, d.schema.root, 1); end != size && skipSpace(s[:size], end) != size {
		return syntaxProblem(s[min(start, size):size])
	}
	return nil
}

func (d *Decoder) clearCells() {
	for i := range d.cells {
		d.cells[i].kind = absent
	}
}

// scanObject reads the object at i, whose members are those of a path, and fills their cells.
func (d *Decoder) scanObject(s string, i int, object *path, depth int) int {
	leads := d.leads[object.object]
	for n := 0; ; n++ {
		if n < len(leads) {
			i, n = scanUsual(s, i, leads, n, d.cells)
		}
		var member *path
		switch {
		case n < len(leads) && leads[n].isAt(s, i):
			member, i = leads[n].path, i+leads[n].size
		case n > 0 && at(s, i) == '}':
			return i + 1
		default:
			var closed bool
			member, i, closed = d.scanLead(s, i, object, n)
			if closed || i == invalid {
				return i
			}
			leads = d.leads[object.object]
		}
		i = d.scanMember(s, i, member, depth)
		if i == invalid {
			return invalid
		}
	}
}

// scanMember reads the value at i, in an object at a depth, and fills the cells at and below its path, which may be nil.
func (d *Decoder) scanMember(s string, i int, member *path, depth int) int {
	var kind cellKind
	start := skipSpace(s, i)
	switch c := at(s, start); {
	case c == '"':
		i, kind = scanString(s, start+1)
	case c == '{' && member != nil && member.members != nil && depth < maxDepth:
		i, kind = d.scanObject(s, start, member, depth+1), jsonObject
	case c == '[' && member != nil && member.members != nil:
		i, kind = d.scanItems(s, start, member, depth), jsonArray
	default:
		i, kind = scanValue(s, start, depth)
	}
	switch {
	case i == invalid || member == nil || member.cell < 0:
	case kind == jsonString:
		d.cells[member.cell].set(cell{s[start+1 : i-1], jsonString})
	case kind == jsonEscaped:
		d.cells[member.cell].set(d.jsonCell(s[start:i], kind))
	default:
		d.cells[member.cell].set(cell{s[start:i], kind})
	}
	return i
}

// findMember notes a name that an object has, and returns the path that it leads to, or nil.
func (d *Decoder) findMember(object *path, name string) *path {
	d.noteName(object, name)
	member := object.find(name)
	d.metDots = d.metDots || member != nil && strings.ContainsAny(name, ".[")
	return member
}

// jsonCell returns the cell for a value as it was scanned.
func (d *Decoder) jsonCell(text string, kind cellKind) cell {
	switch {
	case kind&(jsonString|jsonEscaped) == 0:
		return cell{text, kind}
	case kind == jsonString || !strings.Contains(text, `\`) && utf8.ValidString(text):
		return cell{text[1 : len(text)-1], jsonString}
	}
	unquoted, err := jsontext.AppendUnquote(d.arena.text, text)
	if err != nil {
		return cell{text, notUnicode}
	}
	return cell{d.arena.keep(unquoted), jsonString}
}

func newTokenizer(r io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}
