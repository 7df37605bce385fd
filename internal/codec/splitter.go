package codec

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

const (
	// chunkSize keeps a chunk in a core's cache, and makes handing them over cheap for each row.
	chunkSize = 256 << 10
	// keptOfLongRow is how much of a row that is too long is kept to report it.
	keptOfLongRow = 256
)

// A Source describes a stream.
type Source struct {
	Name string // starts every error
	Live bool   // it may pause, so rows are handed over as soon as they have arrived, and fall in the year nearest to that
	Pipe bool   // its rows have a time of arrival
	Year int    // of its first time that has none; 0 is the latest that is not ahead of now
	// After, if set, is the time of the row before its first, which that follows unless there is a Year or it is Live.
	After *int64
	// Now returns the time. If it is nil, rows have no time of arrival, and no year is assumed.
	Now func() int64
}

// A Chunk holds whole rows of one stream. The zero Chunk is ready to be filled.
type Chunk struct {
	Arrival int64 // 0 unless the stream is a pipe

	text   []byte // with padding beyond its length
	offset int64  // of text, in the stream
	spans  []span
	header *header // nil but for CSV

	messages []byte // in place of all that, if it was loaded from a broker's

	yearRule      yearRule  // for the stream's first time, or for all if there are no links
	before, after *yearLink // nil unless each time follows the one before it
}

// Size returns how many bytes of text the chunk holds.
func (c *Chunk) Size() int { return len(c.text) }

// A Splitter cuts a stream into chunks.
type Splitter struct {
	source Source
	input  *input
	header *header
	framer framer
	window window
	rest   []byte // the beginning of a row, left over from the last chunk
	offset int64  // of rest, in the stream
	err    error  // why nothing more will be read

	arrival  int64
	yearRule yearRule
	link     *yearLink // at the end of the last chunk
}

// NewSplitter reads enough of a stream to tell how it is laid out. It never closes r.
func NewSplitter(r io.Reader, s *Schema, source Source) (*Splitter, error) {
	for _, t := range s.types {
		if t.Untimed && !s.timeless && !source.Pipe {
			return nil, fmt.Errorf("%s: %s has no @time field, which it needs to be read from a file; "+
				"from a pipe it would have its time of arrival", source.Name, t.Name)
		}
	}
	in, err := open(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	sp := &Splitter{source: source, input: in, window: window{line: 1}}
	if err := sp.findLayout(s); err != nil {
		sp.Close()
		return nil, sp.placed(err)
	}
	sp.yearRule = source.yearRule()
	if s.yearless && (sp.yearRule.kind == givenYear || sp.yearRule.kind == recentYear) {
		sp.link = newYearLink().set(sp.yearRule)
	}
	return sp, nil
}

func (s Source) yearRule() yearRule {
	switch {
	case s.Year != 0:
		return yearRule{kind: givenYear, year: s.Year}
	case s.Now == nil:
		return yearRule{}
	case s.Live:
		return yearRule{kind: nearestYear}
	case s.After != nil:
		return yearRule{kind: followYear, time: *s.After}
	}
	return yearRule{kind: recentYear, time: s.Now()}
}

// date gives a chunk its time of arrival, and its place in the chain of years.
func (sp *Splitter) date(c *Chunk) {
	if sp.source.Pipe {
		sp.arrival = max(sp.arrival, sp.source.Now()) // even if the machine's clock is set back
	}
	if sp.yearRule.kind == nearestYear {
		sp.yearRule.time = sp.arrival
	}
	c.Arrival, c.yearRule, c.before = sp.arrival, sp.yearRule, sp.link
	if sp.link != nil {
		sp.link = newYearLink()
	}
	c.after = sp.link
}

// Close releases what decompressing the stream has taken.
func (sp *Splitter) Close() { sp.input.release() }

// Next fills c with the next rows. Once all whole rows are handed over it returns io.EOF, or why the stream broke off.
func (sp *Splitter) Next(c *Chunk) error {
	if cap(c.text) > 4*chunkSize {
		*c = Chunk{} // one long row should not hold its memory for good
	}
	w := &sp.window
	c.text = append(c.text[:0], sp.rest...)
	c.header = sp.header
	w.spans = c.spans[:0]
	for len(w.spans) == 0 && sp.err == nil {
		sp.makeRoom(c)
		sp.read(c)
		w.text, w.ended = borrow(c.text), errors.Is(sp.err, io.EOF)
		if err := sp.framer.frame(w); err != nil && (sp.err == nil || w.ended) {
			sp.err = err
		}
	}
	sp.rest = append(sp.rest[:0], c.text[w.start:]...)
	c.text = append(c.text[:w.start], make([]byte, padding)...)[:w.start]
	c.offset, c.spans = sp.offset, w.spans
	sp.offset += int64(w.start)
	w.start = 0
	switch {
	case len(c.spans) > 0:
		sp.date(c)
		return nil
	case errors.Is(sp.err, io.EOF):
		return io.EOF
	}
	return sp.placed(sp.err)
}

// makeRoom drops what is before the unfinished row, and the middle of that row if it is too long.
func (sp *Splitter) makeRoom(c *Chunk) {
	w, before := &sp.window, len(c.text)
	c.text, w.start = slices.Delete(c.text, 0, w.start), 0
	if w.scanned > maxRow || w.tooLong && w.scanned > keptOfLongRow {
		c.text = slices.Delete(c.text, keptOfLongRow, w.scanned)
		w.scanned, w.tooLong = keptOfLongRow, true
	}
	sp.offset += int64(before - len(c.text))
	if cap(c.text)-len(c.text) < chunkSize {
		c.text = slices.Grow(c.text, len(c.text)+chunkSize+4096) // with room for the usual rest of a row
	}
}

func (sp *Splitter) read(c *Chunk) {
	for full := len(c.text) + chunkSize; len(c.text) < full && sp.err == nil; {
		var n int
		n, sp.err = sp.input.Read(c.text[len(c.text):full])
		c.text = c.text[:len(c.text)+n]
		if sp.source.Live {
			return
		}
	}
}

// A lineError is a fault of the whole stream that has a place.
type lineError struct {
	line int64
	error
}

func (sp *Splitter) placed(err error) error {
	var placed lineError
	if errors.As(err, &placed) {
		return fmt.Errorf("%s:%d: %w", sp.source.Name, placed.line, placed.error)
	}
	return fmt.Errorf("%s: %w", sp.source.Name, err)
}
