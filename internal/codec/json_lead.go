package codec

import (
	"strings"

	"cep/internal/swar"
)

// A lead is all that stands between one value of an object and the next, such as `,"amount":`.
//
// Rows mostly come from one writer, so even outside the graph of [shapes] the decoder remembers the lead that it last
// saw before each member of an object. If the same bytes are there again, two comparisons of words stand for checking
// the comma, the name and the colon, and for looking the name up.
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
		if cells := object.miscasedBy(name.text, member); cells != nil {
			for _, cell := range cells {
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
