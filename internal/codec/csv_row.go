package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"cep/internal/swar"
)

// CSV is read as RFC 4180 and encoding/csv have it, with two allowances for how people write it:
// there may be space around a quoted cell, and a quote inside an unquoted cell, as in 5" pipe, stands for itself.

var (
	errOpenQuote  = errors.New(`a quote opens a cell and never closes; close it, and write a quote inside a cell as ""`)
	errAfterQuote = errors.New(`text follows a cell's closing quote; write a quote inside a cell as ""`)
)

// splitCSV appends the cells of a row, as they are written, until there are more than most.
func splitCSV(cells []string, row string, separator byte, most int) ([]string, error) {
	if strings.IndexByte(row, '"') < 0 {
		return splitAtEach(cells, row, separator, most), nil
	}
	// Quotes mostly stand around whole cells that have no separator in them, and then change nothing.
	split, quotes := splitAtEach(cells, row, separator, most), strings.Count(row, `"`)
	for _, text := range split[len(cells):] {
		if len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"' {
			quotes -= 2
		}
	}
	if quotes == 0 {
		return split, nil
	}
	return splitQuoted(cells, row, separator, most)
}

// splitAtEach splits a row at every separator, looking at eight bytes at a time. The last word would reach beyond
// the row, so it is loaded from further back, or from a copy if the row is shorter than a word, and the extra lanes dropped.
func splitAtEach(cells []string, row string, separator byte, most int) []string {
	start, separators := 0, swar.Ones*uint64(separator)
	for i := 0; i < len(row) && len(cells) <= most; i += 8 {
		var marks uint64
		switch beyond := i + 8 - len(row); {
		case beyond <= 0:
			marks = swar.Zeros(swar.Load(row, i) ^ separators)
		case i > 0:
			marks = swar.Zeros(swar.Load(row, i-beyond)^separators) >> (8 * beyond & 63)
		default:
			var short [8]byte
			copy(short[:], row)
			marks = swar.Zeros(binary.LittleEndian.Uint64(short[:])^separators) << (8 * beyond & 63) >> (8 * beyond & 63)
		}
		for ; marks != 0; marks &= marks - 1 {
			end := i + swar.First(marks)
			cells = append(cells, row[start:end])
			start = end + 1
		}
	}
	return append(cells, row[start:])
}

func splitQuoted(cells []string, row string, separator byte, most int) ([]string, error) {
	for start := 0; start <= len(row) && len(cells) <= most; {
		end, err := cellEnd(row, start, separator)
		if err != nil {
			return cells, err
		}
		cells = append(cells, row[start:end])
		start = end + 1
	}
	return cells, nil
}

// cellEnd returns the place of the separator after the cell that starts at i, or the row's length.
func cellEnd(row string, i int, separator byte) (int, error) {
	i = skipPadding(row, i, separator)
	if at(row, i) == '"' {
		return quotedCellEnd(row, i+1, separator)
	}
	if n := strings.IndexByte(row[i:], separator); n >= 0 {
		return i + n, nil
	}
	return len(row), nil
}

// quotedCellEnd is cellEnd for a place inside a cell's quotes.
func quotedCellEnd(row string, i int, separator byte) (int, error) {
	for {
		n := strings.IndexByte(row[i:], '"')
		if n < 0 {
			return 0, errOpenQuote
		}
		i += n + 1
		if at(row, i) != '"' {
			break
		}
		i++
	}
	i = skipPadding(row, i, separator)
	if i < len(row) && row[i] != separator {
		return 0, errAfterQuote
	}
	return i, nil
}

func skipPadding(row string, i int, separator byte) int {
	for i < len(row) && isSpace(row[i]) && row[i] != separator {
		i++
	}
	return i
}

// isBare reports whether a cell surely has no quotes or space around it: both its ends are from # to ~.
func isBare(written string) bool {
	return written == "" || written[0]-'#' <= '~'-'#' && written[len(written)-1]-'#' <= '~'-'#'
}

// cellText returns what a cell holds: without the space around it, its quotes, and the CR of line breaks inside them.
func (a *arena) cellText(written string) string {
	text := strings.TrimSpace(written)
	if at(written, skipSpace(written, 0)) != '"' {
		return text
	}
	if end, kind := scanString(text, 1); end == len(text) && kind == jsonString {
		return text[1 : len(text)-1] // no quote and no line break is in it
	}
	text = text[1 : len(text)-1]
	unquoted := a.text
	for i := 0; i < len(text); i++ {
		if text[i] == '"' || text[i] == '\r' && at(text, i+1) == '\n' {
			i++
		}
		unquoted = append(unquoted, text[i])
	}
	return a.keep(unquoted)
}

// scanCSV fills the cells from a row. Empty cells alone are no row, and neither is the header again, as in files that were joined.
func (d *Decoder) scanCSV(raw string, h *header) (isRow bool, _ *Problem) {
	var err error
	if d.columns, err = splitCSV(d.columns[:0], raw, h.separator, len(h.names)); err != nil {
		return true, &Problem{Cause: err.Error(), Value: excerpt(raw)}
	}
	if h.isBlank(raw) || strings.TrimPrefix(raw, byteOrderMark) == h.text {
		return false, nil
	}
	if len(d.columns) != len(h.names) {
		return true, &Problem{Cause: h.wrongWidth(len(d.columns)), Value: excerpt(raw)}
	}
	for i, column := range h.columns {
		switch c := &d.cells[i]; {
		case column < 0:
			c.kind = absent
		case isBare(d.columns[column]):
			c.text, c.kind = d.columns[column], plainText
		default:
			c.text, c.kind = d.arena.cellText(d.columns[column]), plainText
		}
	}
	return true, nil
}

func (h *header) isBlank(raw string) bool {
	for i := range len(raw) {
		if c := raw[i]; c != h.separator && c != '"' && !isSpace(c) {
			return false
		}
	}
	return true
}

func (h *header) wrongWidth(cells int) string {
	switch {
	case cells < len(h.names):
		return fmt.Sprintf("the row has only %d of the header's %d cells", cells, len(h.names))
	case h.separator == ',':
		return fmt.Sprintf("the row has more cells than the header's %d; quote cells that hold a comma, and write numbers as 1234.5", len(h.names))
	}
	return fmt.Sprintf("the row has more cells than the header's %d; quote cells that hold %q", len(h.names), h.separator)
}
