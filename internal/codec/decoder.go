package codec

import (
	"fmt"
	"iter"
	"strings"

	"cep/compiler/eval"
	"cep/internal/capture"
	"cep/internal/logline"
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
		if len(t.Fields) > len(d.shapes.values) {
			d.shapes.values = make([]value.Value, len(t.Fields))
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
	} else {
		isRow, row.Problem = d.scanNext(row, c.header, padded, rest)
		if !isRow {
			return false
		}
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
