package codec

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"cep/compiler/network"
)

// headSize is enough text to tell a log from a table.
const headSize = 64 << 10

// A Sample reads the rows of a stream for which there are no declarations yet. They are its lines, unless FindRows is called.
type Sample struct {
	Head     string   // the text's beginning, which ends with a line if any ends there
	Columns  []string // of a CSV file
	splitter *Splitter
	decoder  *Decoder // nil for lines

	mayBreakOff bool
}

// NewSample reads the beginning of a stream. The caller must Close it.
func NewSample(r io.Reader, name string) (*Sample, error) {
	in, err := open(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	_, start := in.nonSpace(0)
	newline, isLonger := in.newlineOfLog(start), in.has(headSize)
	head := string(in.ahead[:min(len(in.ahead), headSize)])
	if end := strings.LastIndexByte(head, newline); isLonger && end > 0 {
		head = head[:end]
	}
	splitter := &Splitter{source: Source{Name: name}, input: in, framer: lineFramer{newline}, window: window{line: 1}}
	return &Sample{Head: head, splitter: splitter}, nil
}

// errBrokenOff ends a stream that would have gone on.
var errBrokenOff = errors.Join(io.EOF, errFarAhead)

// MayBreakOff says that the stream is only the beginning of one, so that it is no error if it ends in the middle of anything.
func (s *Sample) MayBreakOff() {
	in := s.splitter.input
	s.mayBreakOff, in.r = true, beginning{in.r}
	if in.err != nil {
		in.err = errBrokenOff
	}
}

type beginning struct{ io.Reader }

func (b beginning) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil {
		err = errBrokenOff
	}
	return n, err
}

// FindRows takes the stream for JSON or CSV, and reads enough of it to tell how it is laid out.
// Whether a JSON object has a time tells a row from an object around rows.
func (s *Sample) FindRows(hasTime func(object string) bool) error {
	schema, err := schemaOf(nil, &network.Channel{}, nil)
	if err != nil {
		return err
	}
	schema.hasTime = hasTime
	if err := s.splitter.findLayout(schema); err != nil {
		return s.splitter.placed(err)
	}
	s.decoder = schema.NewDecoder()
	if s.splitter.header != nil {
		s.Columns = s.splitter.header.names
	}
	return nil
}

// Close releases what decompressing the stream has taken.
func (s *Sample) Close() { s.splitter.Close() }

// A SampleRow is a row with no types. Its text is borrowed until the next one is read.
type SampleRow struct {
	Line    int64
	Text    string   // a line, or a JSON object whose syntax is checked
	Cells   []string // one for each column
	Problem *Problem
}

// Each calls visit on every row, but for those that move the clock.
func (s *Sample) Each(visit func(SampleRow)) error {
	var c Chunk
	for isFirst := true; ; {
		if err := s.splitter.Next(&c); errors.Is(err, io.EOF) || err != nil && s.mayBreakOff {
			return nil
		} else if err != nil {
			return err
		}
		for _, span := range c.spans {
			if s.mayBreakOff && !isFirst && !span.isLines && int(span.end) == len(c.text) {
				break // no line break follows it, so it may be half a row
			}
			isFirst = false
			s.eachIn(&c, span, visit)
		}
	}
}

func (s *Sample) eachIn(c *Chunk, rest span, visit func(SampleRow)) {
	for rest.start < rest.end {
		place := rest
		if raw := rest.cut(borrow(c.text[rest.start:])); raw != "" {
			if row, isRow := s.row(raw, place); isRow {
				visit(row)
			}
		}
	}
}

func (s *Sample) row(raw string, place span) (row SampleRow, isRow bool) {
	row.Line, row.Text = place.line, strings.TrimPrefix(raw, byteOrderMark)
	if place.tooLong {
		row.Problem = &Problem{Cause: tooLong}
	}
	d := s.decoder
	if d == nil || place.tooLong {
		row.Text = trimEnd(row.Text)
		return row, true
	}
	d.arena.reset()
	if s.Columns == nil {
		row.Problem = d.scanRow(raw, len(raw))
		return row, row.Problem != nil || d.cells[clockCell].kind == absent
	}
	isRow, row.Problem = d.scanCSV(raw, s.splitter.header)
	for i, written := range d.columns {
		d.columns[i] = d.arena.cellText(written)
	}
	row.Cells = d.columns
	return row, isRow
}

// likeliestHeader picks the header when no declaration says what it names. The table is the shape, of separator
// and width, that holds most cells; its header is the first line of that shape that is nearly as full as any.
func likeliestHeader(candidates []*header) *header {
	type shape struct {
		separator byte
		width     int
	}
	weight, fullest := map[shape]int{}, map[shape]int{}
	shapeOf := func(h *header) shape { return shape{h.separator, len(h.names)} }
	filled := func(h *header) int {
		return len(slices.DeleteFunc(slices.Clone(h.names), func(name string) bool { return name == "" }))
	}
	for _, h := range candidates {
		weight[shapeOf(h)] += len(h.names) - 1
		fullest[shapeOf(h)] = max(fullest[shapeOf(h)], filled(h))
	}
	table := shapeOf(slices.MaxFunc(candidates, func(a, b *header) int { return weight[shapeOf(a)] - weight[shapeOf(b)] }))
	return candidates[slices.IndexFunc(candidates, func(h *header) bool {
		return shapeOf(h) == table && filled(h) >= min(fullest[table], max(2, fullest[table]-1))
	})]
}
