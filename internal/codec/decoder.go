package codec

import (
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"

	"cep/compiler/eval"
	"cep/internal/swar"
	"cep/internal/timefmt"
	"cep/lang/value"
)

// A Decoder decodes chunks and messages. Each goroutine needs its own.
type Decoder struct {
	schema  *Schema
	cells   []cell        // of the row in hand
	columns []string      // of the CSV row in hand, as written
	leads   [][]lead      // for each path with members, what came before each of them last time
	stack   []value.Value // the elements of the lists and maps being read
	row     Row
	arena   arena
	env     eval.Env
}

// NewDecoder returns a decoder for the schema.
func (s *Schema) NewDecoder() *Decoder {
	return &Decoder{schema: s, cells: make([]cell, len(s.sources)), leads: make([][]lead, s.objects)}
}

// DivisionsByZero returns how many the computed fields have met so far.
func (d *Decoder) DivisionsByZero() int64 { return d.env.DivisionsByZero }

var tooLong = fmt.Sprintf("the row is longer than the limit of %d MiB", maxRow>>20)

// Decode yields the rows of a chunk. Each is good until the next, which keeps them all in the same few lines of the cache.
func (d *Decoder) Decode(c *Chunk) iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		for i := range c.spans {
			if d.decodeSpan(c, &c.spans[i]) && !yield(&d.row) {
				return
			}
		}
	}
}

// decodeSpan fills d.row, unless the span is no row at all.
func (d *Decoder) decodeSpan(c *Chunk, s *span) (isRow bool) {
	d.arena.reset()
	text, row := borrow(c.text), &d.row
	row.Kind, row.Line, row.Offset, row.Raw = Event, s.line, c.offset+int64(s.start), text[s.start:s.end]
	row.Type, row.Time, row.Fields = 0, 0, nil
	switch {
	case s.tooLong:
		row.Problem = &Problem{Cause: tooLong, Value: excerpt(row.Raw)}
		row.Raw = row.Raw[:min(len(row.Raw), keptOfLongRow)]
	case c.header == nil:
		row.Problem = d.decodeJSON(row, text[s.start:min(len(text), int(s.end)+leadWords*8)])
	default:
		if isRow, row.Problem = d.decodeCSV(row, c.header); !isRow {
			return false
		}
	}
	if row.Problem != nil {
		row.Kind, row.Fields = Bad, nil
		if s.element > 0 {
			row.Problem.Element = s.element
		}
	}
	return true
}

// decodeJSON decodes row.Raw. Padded is the same text with some of what follows it, so that words can be loaded up to its end.
func (d *Decoder) decodeJSON(row *Row, padded string) *Problem {
	if problem := d.scanRow(padded, len(row.Raw)); problem != nil {
		return problem
	}
	return d.build(row, nil)
}

// build makes a row of the cells. The header is nil for JSON.
func (d *Decoder) build(row *Row, h *header) *Problem {
	s := d.schema
	if d.cells[clockCell].kind != absent && !s.timeless {
		return d.buildClock(row)
	}
	t := s.types[0]
	if s.tagCell >= 0 {
		tag := &d.cells[s.tagCell]
		if !tag.isScalar() || tag.text == "" {
			return d.tagProblem(tag)
		}
		if t = s.byTag[tag.text]; t == nil {
			row.Kind, row.Fields = Other, d.arena.take(1)
			row.Fields[0] = value.OfString(tag.text)
			return nil
		}
	}
	if h != nil && h.lacking != nil && h.lacking[t] != nil {
		return h.lacking[t]
	}
	row.Type, row.Fields = t.index, d.arena.take(len(t.Fields))
	if len(t.read) < len(t.Fields) {
		clear(row.Fields)
	}
	if t.Untimed {
		row.Fields[t.Time] = value.OfTime(row.Time)
	}
	if problem := d.fill(row, t); problem != nil {
		return problem
	}
	for _, f := range t.computed {
		if problem := d.compute(row.Fields, f); problem != nil {
			return problem
		}
	}
	if row.Fields[t.Time].IsMissing() {
		return &Problem{Field: t.Record.Fields[t.Time].Name, Cause: "has no value, and is the event's time"}
	}
	row.Time = row.Fields[t.Time].Int()
	return nil
}

// fill converts a cell for each field that is read. The cases are shortcuts, which convert would also get right.
func (d *Decoder) fill(row *Row, t *rowType) *Problem {
	slots, cells := row.Fields, d.cells
	for _, f := range t.read {
		c := &cells[f.cell]
		switch {
		case f.usual == value.String && (c.kind == jsonString || c.kind == plainText && isOrdinary(c.text)):
			slots[f.slot] = value.OfString(c.text)
			continue
		case f.usual == value.Int && c.kind&(jsonNumber|plainText) != 0:
			if n, ok := swar.Digits(c.text); ok {
				slots[f.slot] = value.OfInt(n)
				continue
			}
		case f.usual == value.Bool && c.kind == jsonBool:
			slots[f.slot] = value.OfBool(c.text[0] == 't')
			continue
		case f.usual == value.Time && c.kind&(jsonString|jsonNumber|plainText) != 0:
			if nanos, ok := f.format.Try(c.text); ok {
				slots[f.slot] = value.OfTime(nanos)
				continue
			}
		}
		var problem *Problem
		if slots[f.slot], problem = d.convert(*c, f.typ, f); problem != nil {
			return d.fieldProblem(problem, f, row.Raw)
		}
	}
	return nil
}

func isOrdinary(text string) bool { return text != "" && text != "null" && utf8.ValidString(text) }

func (d *Decoder) compute(slots []value.Value, f *field) *Problem {
	d.env.This, d.env.Fault = value.OfRecord(slots), ""
	slots[f.slot] = f.compute(&d.env)
	switch {
	case d.env.Fault != "":
		return &Problem{Field: f.name, Cause: "cannot be computed: " + strings.Clone(d.env.Fault)}
	case slots[f.slot].IsMissing() && !f.typ.Optional:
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

func (d *Decoder) tagProblem(tag *cell) *Problem {
	s := d.schema
	cure := fmt.Sprintf("it is the tag that names the row's type, such as %q", s.types[0].Tag)
	switch {
	case tag.kind == repeated:
		return &Problem{Field: s.tagField, Cause: errRepeated.Error()}
	case tag.kind == miscased:
		return &Problem{Field: s.tagField, Cause: tag.miscasedCause()}
	case tag.kind == absent || tag.kind == jsonNull || tag.text == "":
		return &Problem{Field: s.tagField, Cause: "is missing; " + cure}
	}
	return &Problem{Field: s.tagField, Value: tag.shown(), Cause: "not a name; " + cure}
}

// fieldProblem completes a problem that convert met. If a field is absent, it looks in the row for a near miss.
func (d *Decoder) fieldProblem(problem *Problem, f *field, raw string) *Problem {
	problem.Field = f.name + problem.Field
	if d.cells[f.cell].kind != absent {
		return problem
	}
	from := d.schema.sources[f.cell]
	if isMetadata(from) {
		problem.Cause = fmt.Sprintf("is missing: the input has no %s, which comes with a Pulsar message%s", from, f.ifOptional(f.typ))
		return problem
	}
	if from != f.name {
		problem.Cause = fmt.Sprintf("is missing: the row has no %q%s", from, f.ifOptional(f.typ))
	}
	for name := range d.members(raw[max(0, strings.IndexByte(raw, '{')):]) {
		if name != from && looseName(name) == looseName(from) {
			problem.Cause = fmt.Sprintf("is missing; @from(%s) would read the row's member of that name", quoted(name))
		}
	}
	return problem
}

var nameJoints = strings.NewReplacer("_", "", " ", "", "-", "")

// looseName is alike for the ways in which people spell one name: userId, user_id, "User ID".
func looseName(name string) string { return nameJoints.Replace(strings.ToLower(name)) }
