package codec

import (
	"cep/internal/swar"
	"cep/internal/timefmt"
	"cep/lang/value"
)

// padding is how many bytes must follow a row for the graph to scan it, since words are loaded past the end of a value.
const padding = timefmt.MinuteSpan + 8

// A walk is what the scan of one row notes beside the values of its fields.
type walk struct {
	tag       string // empty unless a step has taken it
	lineEnd   int    // 0 until it is needed
	usesCells bool   // until then, they hold what some earlier row left
}

// line returns s up to the line break after i, for the scanners that would take that as space.
func (w *walk) line(s string, i int) string {
	if w.lineEnd == 0 {
		w.lineEnd = len(lineFrom(s, i))
	}
	return s[:w.lineEnd]
}

// scanShaped reads the row at the start of s by the graph, and returns its size, or invalid if it must be left to scanRow.
// If the size that it should have is given as invalid, the row is a line, and s may hold many more.
func (d *Decoder) scanShaped(s string, size int) int {
	g := &d.shapes
	if g.resting > 0 {
		g.resting--
		return invalid
	}
	d.beginRow()
	end := d.walk(s)
	switch {
	case end == invalid:
	case size == invalid && breakSize(s, end) > 0:
		g.debt = max(0, g.debt-1)
		return end
	case size != invalid && skipSpace(s[:size], end) == size:
		g.debt = max(0, g.debt-1)
		return size
	}
	g.miss(d.schema)
	return invalid
}

// walk follows the graph from the start of s, never past a line break, and returns where the object closes, or invalid.
// The cases in its loop are the commonest values, read in place. All others are left to takeValue.
func (d *Decoder) walk(s string) int {
	g, i := &d.shapes, 0
	var w walk
	var filled uint64
	for here := g.start; ; {
		if i+leadWords*8 > len(s) {
			return invalid
		}
		st := here.first
		for first, second := swar.Load(s, i), swar.Load(s, i+8); st != nil; st = st.other {
			if st.startsWith(first, second) && (len(st.tail) == 0 || st.isAt(s, i)) && (at(s, i+st.size) != ' ' || st.action == endRow) {
				break
			}
		}
		if st == nil {
			if st = d.learn(here, s, i); st == nil {
				return invalid
			}
		}
		if i += st.size; st.action == endRow {
			g.typ, g.filled = here.typ, filled
			if (w.usesCells || here.typ == nil || filled != here.typ.allRead) && !d.settleCells(&w) {
				return invalid
			}
			return i
		}
		if i+padding > len(s) || filled&st.bit != 0 {
			return invalid
		}
		here, filled = st.then, filled|st.bit

		switch first := s[i]; {
		case first == '"':
			start := i + 1
			if st.action == toTime {
				if nanos, size := st.minute.Read(s[start:]); size > 0 && s[start+size] == '"' {
					g.slots[st.slot], i = value.OfTime(nanos), start+size+1
					continue
				}
				break
			}
			end := start
			for ; end+8 < len(s); end += 8 {
				word := swar.Load(s, end)
				if marks := stringStops(word) | swar.NonASCII(word); marks != 0 {
					end += swar.First(marks)
					break
				}
			}
			switch {
			case s[end] != '"':
			case st.action == skip:
				i = end + 1
				continue
			case st.action == toString:
				g.slots[st.slot], i = value.OfString(s[start:end]), end+1
				continue
			case st.action == toTag && w.tag == "" && end > start:
				w.tag, i = s[start:end], end+1
				if t := d.schema.tagged(w.tag); t != nil {
					here = g.typed(st, t)
				}
				continue
			case st.action == toCell && w.usesCells && st.cell >= 0:
				d.cells[st.cell].set(cell{s[start:end], jsonString})
				i = end + 1
				continue
			}
		case first-'1' <= 8:
			n, size := swar.Leading(swar.Load(s, i))
			if size == 8 {
				low, more := swar.Leading(swar.Load(s, i+8))
				n, size = n*powersOfTen[more]+low, size+more
			}
			switch end := i + size; {
			case s[end] != ',' && s[end] != '}':
			case st.action == skip:
				i = end
				continue
			case st.action == toInt:
				g.slots[st.slot], i = value.OfInt(n), end
				continue
			case st.action == toCell && w.usesCells && st.cell >= 0:
				d.cells[st.cell].set(cell{s[i:end], jsonNumber})
				i = end
				continue
			}
		case st.action == toBool && s[i:i+4] == "true":
			g.slots[st.slot], i = value.OfBool(true), i+4
			continue
		case st.action == toBool && s[i:i+5] == "false":
			g.slots[st.slot], i = value.OfBool(false), i+5
			continue
		}
		var taken bool
		if i, taken = d.takeValue(st, &w, s, i); i == invalid {
			return invalid
		}
		if !taken {
			filled &^= st.bit
		}
	}
}

// takeValue reads any value at i, and returns where it ends and whether the step's field has it.
// One that does not fit the field is left in its cell, for fill to refuse or excuse.
func (d *Decoder) takeValue(st *step, w *walk, s string, i int) (end int, taken bool) {
	first, depth := s[i], st.then.object.depth
	switch mayBreak := first == '{' || first == '[' || isSpace(first); {
	case st.action == skip && mayBreak:
		return d.scanMember(w.line(s, i), i, nil, depth), false
	case st.action == skip:
		end, _ = scanValue(s, i, depth)
		return end, false
	case st.field != nil && !mayBreak:
		end, kind := scanValue(s, i, depth)
		if end == invalid || d.fillSlot(st, d.jsonCell(s[i:end], kind)) {
			return end, true
		}
	}
	if !w.usesCells {
		d.clearCells()
		w.usesCells = true
	}
	return d.scanMember(w.line(s, i), i, st.path, depth), false
}

// fillSlot gives a step's field its value, if that fits.
func (d *Decoder) fillSlot(st *step, c cell) bool {
	f, slot := st.field, &d.shapes.slots[st.slot]
	if st.action == toTime && c.kind&(jsonString|jsonNumber) != 0 {
		nanos, ok := st.minute.Try(f.format, c.text)
		*slot = value.OfTime(nanos)
		return ok
	}
	var problem *Problem
	*slot, problem = d.convert(c, f.typ, f)
	return problem == nil
}

// settleCells makes the cells ready for what is left to do. It reports false if they contradict what the steps have
// done: the row moves the clock, or has again the tag or the member of a field that is filled.
func (d *Decoder) settleCells(w *walk) bool {
	g := &d.shapes
	if !w.usesCells {
		d.clearCells()
	}
	if w.tag != "" {
		tag := &d.cells[d.schema.tagCell]
		if tag.set(cell{w.tag, jsonString}); tag.kind == repeated {
			return false
		}
	}
	if g.typ == nil || !w.usesCells {
		return true
	}
	for i, f := range g.typ.read {
		if g.filled>>i&1 != 0 && d.cells[f.cell].kind != absent {
			return false
		}
	}
	return d.cells[clockCell].kind == absent
}

// buildShaped is build for a row whose type the graph knows.
func (d *Decoder) buildShaped(row *Row) *Problem {
	g, t := &d.shapes, d.shapes.typ
	row.Type, row.Fields = t.index, g.slots[:len(t.Fields):len(t.Fields)]
	for _, slot := range t.unread {
		row.Fields[slot] = value.Value{}
	}
	if t.Untimed {
		row.Fields[t.Time] = value.OfTime(row.Time)
	}
	if g.filled != t.allRead {
		if problem := d.fill(row, nil, t, g.filled); problem != nil {
			return problem
		}
	}
	return d.complete(row, t)
}
