package codec

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"cep/internal/swar"
)

// A lead is all that stands between one value of an object and the next, such as `,"amount":`.
//
// Rows mostly come from one writer, so even outside the graph of [shapes] the decoder remembers the lead that it last saw at each place in an object.
// If the same bytes are there again, two comparisons of words stand for checking the comma, the name and the colon,
// and for looking the name up.
type lead struct {
	words, masks [leadWords]uint64
	size         int
	tail         []byte // what does not fit in the words
	path         *path  // nil if the member is not read
	cell         int    // the path's, or -1
}

const (
	leadWords = 2
	// Members beyond these bounds are not remembered, so that odd rows cannot make a decoder grow.
	maxLeads, maxLeadSize = 256, 256
)

func (l *lead) isAt(s string, i int) bool {
	return i+leadWords*8 <= len(s) && l.startsWith(swar.Load(s, i), swar.Load(s, i+8)) &&
		(len(l.tail) == 0 || strings.HasPrefix(s[i+leadWords*8:], borrow(l.tail)))
}

func (l *lead) startsWith(first, second uint64) bool {
	return (first^l.words[0])&l.masks[0]|(second^l.words[1])&l.masks[1] == 0
}

func (l *lead) remember(text string, p *path) {
	var head [leadWords * 8]byte
	n := copy(head[:], text)
	for w := range leadWords {
		l.words[w] = swar.Load(borrow(head[:]), 8*w)
		l.masks[w] = 1<<(8*uint(max(0, n-8*w))) - 1
	}
	l.size = len(text)
	l.tail = append(l.tail[:0], text[n:]...)
	l.path = p
	l.cell = -1
	if p != nil {
		l.cell = p.cell
	}
}

const byteOrderMark = "\ufeff"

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

// scanUsual reads members from the nth on, as long as each has the expected lead and a plain string or a count after it.
// It returns where it stopped, and at which member. Its loop calls nothing.
func scanUsual(s string, i int, leads []lead, n int, cells []cell) (int, int) {
	for ; n < len(leads); n++ {
		l := &leads[n]
		start := i + l.size
		if start+leadWords*8 > len(s) || len(l.tail) > 0 || !l.startsWith(swar.Load(s, i), swar.Load(s, i+8)) {
			break
		}
		var next int
		end, kind := start, jsonNumber
		if first := s[start]; first == '"' {
			start++
			for end = start; end+8 < len(s); end += 8 {
				if marks := plainStringStops(swar.Load(s, end)); marks != 0 {
					end += swar.First(marks)
					break
				}
			}
			next, kind = end+1, jsonString
			if s[end] != '"' {
				break
			}
		} else {
			end += swar.First(swar.NonDigits(swar.Load(s, end)))
			if end == start+8 {
				end += swar.First(swar.NonDigits(swar.Load(s, end)))
			}
			next = end
			if first-'1' > 8 || at(s, end) != ',' && at(s, end) != '}' {
				break
			}
		}
		i = next
		if l.cell >= 0 {
			cells[l.cell].set(cell{s[start:end], kind})
		}
	}
	return i, n
}

// scanLead reads and remembers the lead of an object's nth member, or else reads the object's end.
func (d *Decoder) scanLead(s string, start int, object *path, n int) (member *path, end int, closed bool) {
	i := skipSpace(s, start)
	switch c := at(s, i); {
	case n > 0 && c == '}':
		return nil, i + 1, true
	case n == 0 && c != '{' || n > 0 && c != ',':
		return nil, invalid, false
	}
	i = skipSpace(s, i+1)
	if n == 0 && at(s, i) == '}' {
		return nil, i + 1, true
	}
	nameEnd, kind := scanName(s, i)
	end = scanColon(s, nameEnd)
	if end == invalid {
		return nil, invalid, false
	}
	if name := d.jsonCell(s[i:nameEnd], kind); name.kind == jsonString {
		member = d.findMember(object, name.text)
		if twins := object.miscasedBy(name.text, member); twins != nil {
			for _, cell := range twins {
				d.cells[cell].noteMiscased(name.text)
			}
			return member, end, false // and it is not remembered, so that the next row notes it too
		}
	}
	if leads := &d.leads[object.object]; n <= len(*leads) && n < maxLeads && end-start <= maxLeadSize {
		if n == len(*leads) {
			*leads = append(*leads, lead{})
		}
		(*leads)[n].remember(s[start:end], member)
	}
	return member, end, false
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

// syntaxProblem has jsontext say what is wrong with a row that the scanner did not accept.
func syntaxProblem(raw string) *Problem {
	tokens := newTokenizer(strings.NewReader(raw))
	isObject := tokens.PeekKind() == '{'
	_, err := tokens.ReadToken()
	for err == nil && tokens.StackDepth() > 0 && tokens.StackDepth() <= maxDepth {
		_, err = tokens.ReadToken()
	}
	problem := &Problem{Value: excerpt(raw)}
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, io.EOF):
		problem.Cause = "the row is empty"
	case strings.Contains(raw[:min(len(raw), 2)], "\x00"):
		problem.Cause = "not JSON, but binary data or UTF-16 with no byte-order mark"
	case errors.Is(err, io.ErrUnexpectedEOF):
		problem.Cause = "the JSON ends too soon, as if the row were cut off"
	case errors.As(err, &syntax):
		offset := min(int(syntax.ByteOffset), len(raw))
		problem.Cause = fmt.Sprintf("not valid JSON at byte %d of the row (%v)", offset+1, syntax.Err)
		if offset > maxShown/2 {
			problem.Value = "…" + excerpt(strings.ToValidUTF8(raw[offset-maxShown/2:min(len(raw), offset+maxShown)], ""))
		}
	case tokens.StackDepth() > maxDepth:
		problem.Cause = fmt.Sprintf("the row is nested deeper than the limit of %d", maxDepth)
	case !isObject:
		problem.Cause = "a row must be a JSON object"
	default:
		problem.Cause, problem.Value = "more follows the object on its line", excerpt(raw[tokens.InputOffset():])
	}
	return problem
}
