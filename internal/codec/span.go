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

// An extent is the size of a row, without its line break and with it. The zero extent is none.
type extent struct{ size, next int }

// rowExtent takes the span's text, and where the object closes with which it starts. If that is all of the first row,
// it returns the row's extent.
func (s *span) rowExtent(text string, closed int) extent {
	if !s.isLines {
		if size := int(s.end - s.start); skipSpace(text[:size], closed) == size {
			return extent{size, size}
		}
		return extent{}
	}
	for at(text, closed) == ' ' {
		closed++
	}
	switch {
	case at(text, closed) == '\n':
		return extent{closed, closed + 1}
	case at(text, closed) == '\r' && at(text, closed+1) == '\n':
		return extent{closed, closed + 2}
	}
	return extent{}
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

// lineFrom returns s up to the first line break from i on.
func lineFrom(s string, i int) string {
	if n := strings.IndexByte(s[i:], '\n'); n >= 0 {
		return s[:i+n]
	}
	return s
}
