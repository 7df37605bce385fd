package codec

import "strings"

// A span is the place of a row in a chunk's text, or of many whole lines. Those are cut apart by their decoder,
// which mostly finds a line's end as it reads the row, and does not hold up the stream's one splitter meanwhile.
type span struct {
	start, end int32
	line       int64
	element    int64 // as in Problem
	tooLong    bool
	isLines    bool
}

// rowSize returns the size of the span's first row, or invalid if that is not known.
func (s *span) rowSize() int {
	if s.isLines {
		return invalid
	}
	return int(s.end - s.start)
}

// pass moves the span's start on over its first row, which has a size with its line break.
func (s *span) pass(size int) {
	s.start += int32(size)
	s.line++
}

// cut passes over the first row of the span, with which a text starts, and returns it. A blank line is empty.
func (s *span) cut(text string) string {
	if !s.isLines {
		row := text[:s.end-s.start]
		s.pass(len(row))
		return row
	}
	line := lineFrom(text, 0)
	s.pass(len(line) + 1)
	if isBlank(line) {
		return ""
	}
	return strings.TrimSuffix(line, "\r")
}

func isBlank(line string) bool { return skipSpace(line, 0) == len(line) }

// breakSize returns the size of the line break at i, or 0.
func breakSize(s string, i int) int {
	switch {
	case at(s, i) == '\n':
		return 1
	case at(s, i) == '\r' && at(s, i+1) == '\n':
		return 2
	}
	return 0
}
