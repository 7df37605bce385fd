package diag

import (
	"fmt"
	"sort"
	"strings"
	"unicode/utf8"
)

// A File is a named source text that can turn byte offsets into lines and columns.
type File struct {
	Name string // as the user would type it
	Text string

	lineStarts []int
}

const byteOrderMark = "\uFEFF"

// NewFile indexes the lines of text. A byte-order mark stays in Text, so that
// offsets are the file's own, but is no part of the first line.
func NewFile(name, text string) *File {
	starts := []int{len(text) - len(strings.TrimPrefix(text, byteOrderMark))}
	for i := range len(text) {
		if text[i] == '\n' {
			starts = append(starts, i+1)
		}
	}
	return &File{Name: name, Text: text, lineStarts: starts}
}

// Span returns the bytes from start up to, but not including, end.
func (f *File) Span(start, end int) Span { return Span{File: f, Start: start, End: end} }

// LineOf returns the number, counted from 1, of the line that holds offset.
func (f *File) LineOf(offset int) int {
	return max(1, sort.SearchInts(f.lineStarts, offset+1))
}

// Line returns the line with the given number, without its line break.
// Beyond the last line it is the empty span at the end of the file.
func (f *File) Line(number int) Span {
	if number > len(f.lineStarts) {
		return f.Span(len(f.Text), len(f.Text))
	}
	start, end := f.lineStarts[number-1], len(f.Text)
	if number < len(f.lineStarts) {
		end = f.lineStarts[number] - 1
	}
	return f.Span(start, start+len(strings.TrimSuffix(f.Text[start:end], "\r")))
}

// A Span is a range of bytes in a file. The zero Span is nowhere.
type Span struct {
	File       *File
	Start, End int
}

// Loc returns s. It gives every node that embeds a Span a way to tell its place.
func (s Span) Loc() Span { return s }

// To returns the span from the start of s to the end of last.
func (s Span) To(last Span) Span { return Span{File: s.File, Start: s.Start, End: last.End} }

// Contains reports whether a cursor at offset is inside s or touches one of its ends.
func (s Span) Contains(offset int) bool { return s.Start <= offset && offset <= s.End }

// Source returns the text that s covers.
func (s Span) Source() string {
	if s.File == nil {
		return ""
	}
	return s.File.Text[s.Start:s.End]
}

// Position returns where s starts. Both count from 1, the column in characters.
func (s Span) Position() (line, column int) {
	if s.File == nil {
		return 0, 0
	}
	line = s.File.LineOf(s.Start)
	from := min(s.File.Line(line).Start, s.Start)
	return line, utf8.RuneCountInString(s.File.Text[from:s.Start]) + 1
}

// Place returns where s starts as FILE:LINE:COLUMN, or "" for the zero Span.
func (s Span) Place() string {
	if s.File == nil {
		return ""
	}
	line, column := s.Position()
	return fmt.Sprintf("%s:%d:%d", s.File.Name, line, column)
}
