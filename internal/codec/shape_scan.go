package codec

import (
	"math/bits"
	"strings"

	"cep/lang/value"
)

// decodeShaped is decodeNext for JSON. It finishes the row itself if that is a line, walkUsual has filled every field,
// and nothing is left to compute or to tally.
func (d *Decoder) decodeShaped(c *Chunk, rest *span) (isRow bool) {
	g, row, text := &d.shapes, &d.row, c.text[rest.start:int(rest.end)+padding]
	d.beginRow()
	end, here := d.walkUsual(text, 0, g.start)
	t, endsLine := g.typ, here == nil && rest.isLines && text[end] == '\n'
	if !endsLine || !g.isWhole() || !t.isPlain || len(d.unvalued[t.number]) > 0 {
		return d.decodeNext(c, rest, d.finishWalk(text, end, here, rest))
	}
	row.Kind, row.Type, row.Fields, row.Time = Event, t.index, g.values[:len(t.Fields)], g.values[t.Time].Int()
	row.Line, row.Offset, row.Raw, row.Problem, row.Excused = rest.line, c.offset+int64(rest.start), borrow(text[:end]), nil, 0
	d.tally.rows[t.number]++
	g.hit()
	rest.pass(end + 1)
	return true
}

// finishWalk goes on from where walkUsual has stopped in the first row of a span, with which a text starts.
// It returns the row's extent, or none if the row must go to scanRow.
func (d *Decoder) finishWalk(text []byte, end int, here *node, rest *span) extent {
	g := &d.shapes
	if g.resting > 0 {
		g.resting--
		return extent{}
	}
	for here != nil {
		if end, here = d.takeStep(borrow(text), end, here); here != nil {
			end, here = d.walkUsual(text, end, here)
		}
	}
	e := rest.rowExtent(borrow(text), end)
	if e == (extent{}) || !g.isWhole() && !d.reconcileCells() {
		g.miss(d.schema)
		return extent{}
	}
	g.hit()
	return e
}

// isWhole reports whether steps have given one value to each field that is read, and the cells have no part in the row.
func (w *walk) isWhole() bool {
	return w.typ != nil && w.filled == w.typ.allRead && w.puts == len(w.typ.read) && !w.usesCells
}

// takeStep takes any one step from a node, at i, and learns it if it is new. It never reads past a line break.
// It returns where it stopped and the node there. That is nil if the row has closed, or has left the graph at invalid.
func (d *Decoder) takeStep(s string, i int, here *node) (int, *node) {
	g, st := &d.shapes, here.first
	for st != nil && !st.isAt(s, i) {
		st = st.other
	}
	if st == nil {
		st = d.learn(here, s, i)
	}
	if st == nil {
		return invalid, nil
	}
	i += len(st.lead)
	if st.action == endRow {
		g.typ = st.then.typ
		return i, nil
	}
	end, next := d.takeValue(st, s, i)
	if end == invalid {
		return invalid, nil
	}
	return end, next
}

// isAt reports whether the step's lead is at i, and is all that comes before the value.
func (st *step) isAt(s string, i int) bool {
	return strings.HasPrefix(s[i:], st.lead) && (st.action == endRow || !isSpace(at(s, i+len(st.lead))))
}

// takeValue does a step's action with the value at i, and returns where that ends and the node there.
// A value that does not fit its field is left in its cell, for fill to refuse or excuse.
func (d *Decoder) takeValue(st *step, s string, i int) (int, *node) {
	g, depth := &d.shapes, st.then.object.depth
	if first := at(s, i); first == '{' || first == '[' {
		if g.lineEnd == 0 {
			g.lineEnd = len(lineFrom(s, i))
		}
		s = s[:g.lineEnd]
	}
	if st.action == toCells {
		d.useCells()
		return d.scanMember(s, i, st.path, depth), st.then
	}
	end, kind := scanValue(s, i, depth)
	if end == invalid || st.action == skip {
		return end, st.then
	}
	switch c := d.jsonCell(s[i:end], kind); {
	case st.action == toTag && c.kind == jsonString && c.text != "":
		return end, g.takeTag(d.schema, st, c.text).then
	case st.field == nil || !d.fillField(st, c):
		d.putCell(st, c)
	}
	return end, st.then
}

func (d *Decoder) putCell(st *step, c cell) {
	d.useCells()
	d.cells[st.path.cell].set(c)
}

// fillField gives a step's field its value, if that fits. The first two cases are shortcuts.
func (d *Decoder) fillField(st *step, c cell) bool {
	f := st.field
	if st.action == toTime && c.kind&(jsonString|jsonNumber) != 0 {
		if nanos, ok := st.minute.Try(f.format, c.text); ok {
			d.shapes.put(st, value.OfTime(nanos))
			return true
		}
	}
	if st.action == toNumber && c.kind == jsonNumber {
		if v, err := parseNumber(c.text, f.usual, false); err == nil {
			d.shapes.put(st, v)
			return true
		}
	}
	v, problem := d.convert(c, f.typ, f)
	if problem == nil {
		d.shapes.put(st, v)
	}
	return problem == nil
}

func (g *shapes) put(st *step, v value.Value) {
	*st.target = v
	g.filled |= st.bit
	g.puts++
}

// takeTag notes the row's tag, and returns a step in place of st, which goes on among the nodes for such rows.
func (g *shapes) takeTag(s *Schema, st *step, tag string) *step {
	g.tag = tag
	t, n := s.tagged(tag), len(s.types)
	if t != nil {
		n = t.number
	}
	if st.byType[n] == nil {
		to := st.then.nodeKey
		to.typ, to.isOther = t, t == nil
		st.byType[n] = &step{then: g.node(to)}
	}
	return st.byType[n]
}

// useCells empties the cells, the first time that a row needs them.
func (d *Decoder) useCells() {
	if !d.shapes.usesCells {
		d.shapes.usesCells = true
		d.clearCells()
	}
}

// reconcileCells makes the cells ready for what is left to do. It reports false if they contradict what the steps have
// done: the row moves the clock, or has again the tag or the member of a field that is filled.
func (d *Decoder) reconcileCells() bool {
	g := &d.shapes
	d.useCells()
	if g.typ != nil && d.schema.tagCell >= 0 {
		g.tag = g.typ.Tag
	}
	if g.tag != "" {
		tag := &d.cells[d.schema.tagCell]
		tag.set(cell{g.tag, jsonString})
		if tag.kind == repeated {
			return false
		}
	}
	if g.typ == nil {
		return true
	}
	for i, f := range g.typ.read {
		if g.filled>>i&1 != 0 && d.cells[f.cell].kind != absent {
			return false
		}
	}
	return g.puts == bits.OnesCount64(g.filled) && d.cells[clockCell].kind == absent
}

// buildShaped is build for a row whose type the graph knows.
func (d *Decoder) buildShaped(row *Row) *Problem {
	g, t := &d.shapes, d.shapes.typ
	row.Type, row.Fields = t.index, g.values[:len(t.Fields):len(t.Fields)]
	for _, index := range t.unread {
		row.Fields[index] = value.Value{}
	}
	if t.Untimed {
		row.Fields[t.Time] = value.OfTime(row.Time)
	}
	if !g.isWhole() {
		if problem := d.fill(row, nil, t, g.filled); problem != nil {
			return problem
		}
	}
	return d.complete(row, t)
}
