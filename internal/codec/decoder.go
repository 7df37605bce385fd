package codec

import (
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"

	"cep/compiler/eval"
	"cep/internal/capture"
	"cep/internal/logline"
	"cep/internal/swar"
	"cep/internal/timefmt"
	"cep/lang/value"
)

// A Decoder decodes chunks and messages. Each goroutine needs its own.
type Decoder struct {
	schema *Schema
	env    eval.Env
	years  years

	// The row in hand.
	row     Row
	message Message // of a chunk of messages
	cells   []cell
	columns []string       // of CSV, as written
	line    logline.Line   // of a log
	pairs   []logline.Pair // of logfmt
	match   match          // of its type's pattern
	arena   arena

	// Room to work in.
	stack    []value.Value // the elements of the lists and maps being read
	found    []cell        // what a path with [*] has led to
	scratch  []byte
	padded   []byte             // a copy of the message in hand
	matchers []*capture.Matcher // for each patterned type

	// What earlier rows have taught.
	shapes   shapes
	leads    [][]lead       // for each path with members, what came before each of them last time
	keys     map[string]key // of logfmt
	header   *header        // of the last message that was CSV
	metDots  bool           // a member's name was taken as a path, which a json would not do
	tally    Tally
	names    map[name]bool // those that the tally has been told of
	unvalued [][]*field    // for each type, the fields that have had no value
}

// NewDecoder returns a decoder for the schema.
func (s *Schema) NewDecoder() *Decoder {
	d := &Decoder{
		schema: s, cells: make([]cell, len(s.sources)), leads: make([][]lead, s.objects),
		keys: map[string]key{}, names: map[name]bool{}, unvalued: make([][]*field, len(s.types)),
	}
	d.tally.init(s)
	d.shapes.forget(s)
	for _, t := range s.types {
		if len(t.Fields) > len(d.shapes.slots) {
			d.shapes.slots = make([]value.Value, len(t.Fields))
		}
	}
	for _, t := range s.patterned {
		d.matchers = append(d.matchers, t.pattern.NewMatcher())
	}
	for _, f := range s.fields {
		if f.mayLackValue() {
			d.unvalued[f.owner.number] = append(d.unvalued[f.owner.number], f)
		}
	}
	return d
}

// DivisionsByZero returns how many the computed fields have met so far.
func (d *Decoder) DivisionsByZero() int64 { return d.env.DivisionsByZero }

var tooLong = fmt.Sprintf("the row is longer than the limit of %d MiB", maxRow>>20)

// Decode yields the rows of a chunk. Each is good until the next, which keeps them all in the same few lines of the cache.
// Where a stream's times may lack their year, [Decoder.Misdated] must follow.
func (d *Decoder) Decode(c *Chunk) iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		if c.messages != nil {
			d.decodeMessages(c, yield)
			return
		}
		d.years.begin(c)
		isJSON := c.header == nil && d.schema.text == nil
		for _, rest := range c.spans {
			for rest.start < rest.end {
				var isRow bool
				if isJSON && !rest.tooLong {
					isRow = d.decodeShaped(c, &rest)
				} else {
					isRow = d.decodeNext(c, &rest, extent{})
				}
				if isRow && !yield(&d.row) {
					return
				}
			}
		}
	}
}

// decodeNext cuts the first row off a span and fills d.row, unless it is no row at all.
// If the row has an extent, the graph of shapes has scanned it.
func (d *Decoder) decodeNext(c *Chunk, rest *span, shaped extent) (isRow bool) {
	row, padded := &d.row, borrow(c.text[rest.start:int(rest.end)+padding])
	row.Kind, row.Line, row.Offset = Event, rest.line, c.offset+int64(rest.start)
	row.Type, row.Time, row.Fields, row.Excused = 0, c.Arrival, nil, 0
	if shaped != (extent{}) {
		row.Raw, row.Problem = padded[:shaped.size], nil
		rest.pass(shaped.next)
	} else if isRow, row.Problem = d.scanNext(row, c.header, padded, rest); !isRow {
		return false
	}
	if row.Problem == nil {
		if c.Arrival != 0 && d.schema.metadata != nil {
			d.fillMetadata(&Message{}, c.Arrival)
		}
		row.Problem = d.build(row, c.header)
	}
	if row.Problem != nil {
		row.Kind, row.Fields = Bad, nil
		row.Problem.Element = rest.element
	}
	return true
}

// scanNext is scan for the first row of a span, which it cuts off.
func (d *Decoder) scanNext(row *Row, h *header, padded string, rest *span) (isRow bool, _ *Problem) {
	row.Raw = rest.cut(padded)
	switch {
	case row.Raw == "":
		return false, nil
	case rest.tooLong:
		problem := &Problem{Cause: tooLong, Value: excerpt(row.Raw)}
		row.Raw = row.Raw[:min(len(row.Raw), keptOfLongRow)]
		return true, problem
	}
	return d.scan(row, h, padded[:len(row.Raw)+leadWords*8])
}

func (d *Decoder) beginRow() {
	d.arena.reset()
	d.years.dated = false
	d.shapes.walk = walk{}
}

// scan fills the cells from row.Raw, unless that is no row at all. The header is nil but for CSV.
// Padded is the same text with some of what follows it, so that words can be loaded up to its end.
func (d *Decoder) scan(row *Row, h *header, padded string) (isRow bool, _ *Problem) {
	d.beginRow()
	switch {
	case h != nil:
		return d.scanCSV(row.Raw, h)
	case d.schema.text != nil:
		row.Raw = strings.TrimPrefix(row.Raw, byteOrderMark) // as files that were joined have
		return d.scanText(row.Raw)
	}
	return true, d.scanRow(padded, len(row.Raw))
}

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
	slots, cells := row.Fields, d.cells
	for _, f := range t.read {
		c, isFilled := &cells[f.cell], filled&1 != 0
		filled >>= 1
		switch {
		case isFilled:
			continue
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
		case f.isTime && c.kind == plainText && f.missing == nil:
			if nanos, err := d.years.parse(f.format, c.text); err == nil {
				slots[f.slot] = value.OfTime(nanos)
				continue
			}
		}
		var problem *Problem
		if slots[f.slot], problem = d.read(row, h, f); problem != nil {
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
