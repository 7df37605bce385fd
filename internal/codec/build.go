package codec

import (
	"strings"
	"unicode/utf8"

	"cep/internal/swar"
	"cep/internal/timefmt"
	"cep/lang/value"
)

// build makes a row of the cells.
func (d *Decoder) build(row *Row, h *header) *Problem {
	if d.shapes.typ != nil {
		return d.buildShaped(row)
	}
	if d.cells[clockCell].kind != absent && !d.schema.timeless {
		return d.buildClock(row)
	}
	t, problem := d.pickType(row)
	switch {
	case problem != nil:
		return problem
	case t == nil:
		d.passOver(row)
		return nil
	case h != nil && h.lacking != nil && h.lacking[t] != nil:
		lacking := *h.lacking[t]
		return &lacking
	}
	row.Type, row.Fields = t.index, d.arena.take(len(t.Fields))
	if len(t.read) < len(t.Fields) {
		clear(row.Fields)
	}
	if t.Untimed {
		row.Fields[t.Time] = value.OfTime(row.Time)
	}
	if problem := d.fill(row, h, t, 0); problem != nil {
		return problem
	}
	return d.complete(row, t)
}

// complete computes the fields that are not read, and gives the row its time.
func (d *Decoder) complete(row *Row, t *rowType) *Problem {
	for _, f := range t.computed {
		if problem := d.compute(row.Fields, f); problem != nil {
			return problem
		}
	}
	if row.Fields[t.Time].IsMissing() {
		return &Problem{Field: t.Record.Fields[t.Time].Name, Cause: "has no value, and is the event's time"}
	}
	row.Time = row.Fields[t.Time].Int()
	d.count(t, row.Fields)
	return nil
}

// pickType returns the type of the row in hand, or nil if it is none of the schema's.
func (d *Decoder) pickType(row *Row) (*rowType, *Problem) {
	s := d.schema
	switch {
	case s.patterned != nil:
		return d.matchType(row.Raw)
	case s.tagCell < 0:
		return s.types[0], nil
	}
	tag := &d.cells[s.tagCell]
	if !tag.isScalar() || tag.text == "" {
		return nil, d.tagProblem(tag)
	}
	return s.tagged(tag.text), nil
}

// passOver makes the row an Other. Its time still counts for the year, which should not depend on what a program wants.
func (d *Decoder) passOver(row *Row) {
	s := d.schema
	row.Kind = Other
	if s.patterned == nil {
		row.Fields = d.arena.take(1)
		row.Fields[0] = value.OfString(d.cells[s.tagCell].text)
	}
	if f := s.calendar; f != nil && d.years.rule.kind != nearestYear && d.cells[f.cell].isScalar() {
		d.years.pass(f.format, d.cells[f.cell].text)
	}
}

// fill converts a cell for each field that is read, but for those with a bit in filled.
// The cases are shortcuts, which read would also get right.
func (d *Decoder) fill(row *Row, h *header, t *rowType, filled uint64) *Problem {
	values, cells := row.Fields, d.cells
	for _, f := range t.read {
		c, isFilled := &cells[f.cell], filled&1 != 0
		filled >>= 1
		switch {
		case isFilled:
			continue
		case f.usual == value.String && (c.kind == jsonString || c.kind == plainText && isOrdinary(c.text)):
			values[f.index] = value.OfString(c.text)
			continue
		case f.usual == value.Int && c.kind&(jsonNumber|plainText) != 0:
			if n, ok := swar.Digits(c.text); ok {
				values[f.index] = value.OfInt(n)
				continue
			}
		case f.usual == value.Bool && c.kind == jsonBool:
			values[f.index] = value.OfBool(c.text[0] == 't')
			continue
		case f.usual == value.Time && c.kind&(jsonString|jsonNumber|plainText) != 0:
			if nanos, ok := f.format.Try(c.text); ok {
				values[f.index] = value.OfTime(nanos)
				continue
			}
		case f.isTime && c.kind == plainText && f.missing == nil:
			if nanos, err := d.years.parse(f.format, c.text); err == nil {
				values[f.index] = value.OfTime(nanos)
				continue
			}
		}
		var problem *Problem
		if values[f.index], problem = d.read(row, h, f); problem != nil {
			return problem
		}
	}
	return nil
}

// read returns a field's value.
func (d *Decoder) read(row *Row, h *header, f *field) (value.Value, *Problem) {
	if f.followsTime {
		d.years.dated, d.years.anchor = true, row.Fields[f.owner.Time].Int()
	}
	c := d.cellFor(row, h, f)
	v, problem := d.convert(c, f.typ, f)
	switch tally := &d.tally.fields[f.number]; {
	case problem != nil && f.lenient:
		tally.excused++
		row.Excused++
		return value.Value{}, nil
	case problem != nil:
		return v, d.fieldProblem(problem, c, f, row)
	case c.kind == inArray:
		tally.inArrays++
		if tally.through == "" {
			tally.through = d.throughArrays(row, f)
		}
	}
	return v, nil
}

// cellFor returns what a field is to be converted from.
func (d *Decoder) cellFor(row *Row, h *header, f *field) cell {
	c := d.cells[f.cell]
	scanned := h == nil // so that the cells of a json's parts are filled
	switch {
	case f.wholeRow && c.kind&^miscased == absent:
		c = d.wholeRow(row, h, f)
	case f.gather != nil && c.kind == absent:
		c = d.gathered(f)
	case f.wholeRow:
		scanned = false
	}
	if f.parts != nil && c.kind == jsonObject && scanned && !d.metDots {
		if text, ok := d.appendParts(d.arena.text, f.parts); ok {
			c.text = d.arena.keep(text)
		}
	}
	return c
}

func isOrdinary(text string) bool { return text != "" && text != "null" && utf8.ValidString(text) }

func (d *Decoder) compute(values []value.Value, f *field) *Problem {
	d.env.This, d.env.Fault = value.OfRecord(values), ""
	values[f.index] = f.compute(&d.env)
	switch {
	case d.env.Fault != "":
		return &Problem{Field: f.name, Cause: "cannot be computed: " + strings.Clone(d.env.Fault)}
	case values[f.index].IsMissing() && !f.typ.Optional:
		return &Problem{Field: f.name, Cause: "is computed, and comes out missing" + f.ifOptional(f.typ)}
	}
	return nil
}

func (d *Decoder) buildClock(row *Row) *Problem {
	c := d.cells[clockCell]
	nanos, err := timefmt.Parse(c.text)
	if err != nil || c.kind != jsonString {
		return &Problem{Field: clockName, Value: c.shown(), Cause: `not a time such as "2026-03-01T09:00:00Z"`}
	}
	row.Kind, row.Time = Clock, nanos
	return nil
}
