package format

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// A column is a part of a field that lines up with that part of the fields around it:
//
//	net: string @key  @from("properties.net")
//	at:  time   @time @from("properties.time")
//	mag: float?       @from("properties.mag")
type column int

const (
	noColumn column = iota // all of a line that is no field's
	nameColumn
	typeColumn
	roleColumn
	readingColumn
	columnCount
)

const (
	indentation = "  "
	// maxAligned is the widest cell that others make room for. One long record
	// type or name should not push its neighbours off the screen.
	maxAligned = 32
)

// join turns lines into text. Fields line up until a blank line or the end of their event.
func join(lines []line) string {
	var out strings.Builder
	for len(lines) > 0 {
		n := 1
		for n < len(lines) && lines[n].indent > 0 {
			n++
		}
		widths := measure(lines[:n])
		for i := range lines[:n] {
			lines[i].print(&out, widths)
		}
		lines = lines[n:]
	}
	return out.String()
}

// measure returns the width of each column: that of its widest cell with something after it.
func measure(lines []line) (widths [columnCount]int) {
	for _, l := range lines {
		for c, cell := range l.cells[:l.column] {
			if width := utf8.RuneCount(cell); width <= maxAligned && !bytes.ContainsRune(cell, '\n') {
				widths[c] = max(widths[c], width)
			}
		}
	}
	return widths
}

func (l *line) print(out *strings.Builder, widths [columnCount]int) {
	out.WriteString(strings.Repeat(indentation, l.indent))
	for c, cell := range l.cells[:l.column] {
		if width := utf8.RuneCount(cell); width > 0 || widths[c] > 0 {
			out.Write(cell)
			out.WriteString(strings.Repeat(" ", 1+max(0, widths[c]-width)))
		}
	}
	out.Write(l.cells[l.column])
	out.WriteByte('\n')
}
