package codec

import (
	"errors"
	"io"
	"slices"
	"strings"
)

// A Sample reads the rows of a stream for which there are no declarations yet.
type Sample struct {
	Columns  []string // of a CSV file; nil for JSON
	splitter *Splitter
	decoder  *Decoder
}

// NewSample reads enough of a stream to tell how it is laid out. The caller must Close it.
func NewSample(r io.Reader, name string) (*Sample, error) {
	s, err := newSchema(nil, nil, "", nil)
	if err != nil {
		return nil, err
	}
	sp, err := NewSplitter(r, s, Source{Name: name})
	if err != nil {
		return nil, err
	}
	sample := &Sample{splitter: sp, decoder: s.NewDecoder()}
	if sp.header != nil {
		sample.Columns = sp.header.names
	}
	return sample, nil
}

// Close releases what decompressing the stream has taken.
func (s *Sample) Close() { s.splitter.Close() }

// A SampleRow is a row with no types. Its text is borrowed until the next one is read.
type SampleRow struct {
	Line    int64
	JSON    string   // an object, whose syntax is checked
	Cells   []string // one for each column
	Problem *Problem
}

// Each calls visit on every row, but for those that move the clock.
func (s *Sample) Each(visit func(SampleRow)) error {
	var c Chunk
	for {
		if err := s.splitter.Next(&c); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for _, span := range c.spans {
			if row, isRow := s.row(borrow(c.text[span.start:span.end]), span); isRow {
				visit(row)
			}
		}
	}
}

func (s *Sample) row(raw string, place span) (row SampleRow, isRow bool) {
	d := s.decoder
	d.arena.reset()
	row.Line = place.line
	switch {
	case place.tooLong:
		row.Problem = &Problem{Cause: tooLong}
		return row, true
	case s.Columns == nil:
		row.JSON, row.Problem = strings.TrimPrefix(raw, byteOrderMark), d.scanRow(raw, len(raw))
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
