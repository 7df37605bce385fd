package codec

import (
	"errors"
	"strings"
)

// A framer finds where rows end. It takes the whole rows of a window, and goes on from there once more text has come.
type framer interface {
	frame(w *window) error
}

// A window is the text in which a framer looks for rows.
//
//	| rows that are in spans | the row in hand, so far | not seen yet |
//	0                        start                     start+scanned
type window struct {
	text    string
	ended   bool  // no more will come
	start   int   // of the row in hand
	scanned int   // how many of its bytes the framer has seen
	breaks  int64 // the line breaks among those
	tooLong bool  // its middle has been dropped
	line    int64 // of start
	element int64 // of the row in hand, as in Problem
	spans   []span
}

// take ends the row in hand at end, and starts the next one at next. A blank row is passed over.
func (w *window) take(end, next int) {
	if end > w.start && w.text[end-1] == '\r' {
		end--
	}
	if w.tooLong || !isBlank(w.text[w.start:end]) {
		w.spans = append(w.spans, span{
			start: int32(w.start), end: int32(end), line: w.line, element: w.element, tooLong: w.tooLong || end-w.start > maxRow,
		})
	}
	w.line += w.breaks
	w.start, w.scanned, w.breaks, w.tooLong = next, 0, 0, false
}

// takeLines takes all whole lines as one span. They must have come in one read, so that none is too long.
func (w *window) takeLines() {
	if size := strings.LastIndexByte(w.text[w.start:], '\n') + 1; size > 0 {
		w.spans = append(w.spans, span{start: int32(w.start), end: int32(w.start + size), line: w.line, isLines: true})
		w.pass(size)
	}
}

// pass moves the start on over text that is no part of the row in hand.
func (w *window) pass(size int) {
	w.line += int64(strings.Count(w.text[w.start:w.start+size], "\n"))
	w.start += size
}

// nextBreak scans through the end of a line, which the end of the stream is too, and returns its place.
func (w *window) nextBreak(newline byte) (int, bool) {
	from := w.start + w.scanned
	if n := strings.IndexByte(w.text[from:], newline); n >= 0 {
		w.scanned, w.breaks = w.scanned+n+1, w.breaks+1
		return from + n, true
	}
	w.scanned = len(w.text) - w.start
	return len(w.text), w.ended && w.scanned > 0
}

// A lineFramer takes each line as a row.
type lineFramer struct{ newline byte }

func (f lineFramer) frame(w *window) error {
	for {
		end, ok := w.nextBreak(f.newline)
		if !ok {
			return nil
		}
		w.take(end, w.start+w.scanned)
		if f.newline == '\n' && len(w.spans) > 0 { // so that a chunk has a row, and not only blank lines
			w.takeLines()
		}
	}
}

// maxQuoted is how far a quote is followed past the end of its line: thirty times what a spreadsheet's cell holds.
const maxQuoted = 1 << 20

// A csvFramer takes each line as a row, unless it ends inside quotes.
//
// If those never close, or not at the end of a cell, the line alone is taken as a row, which the decoder refuses,
// and the lines after it are read again. They then count as one row each, so that no text is read more than twice.
type csvFramer struct {
	newline, separator byte
	lineStart          int   // in the row in hand, of its last line; 0 unless quotes are open
	singleUntil        int64 // lines before this one cannot start a row of several
}

func (f *csvFramer) frame(w *window) error {
	for {
		end, ok := w.nextBreak(f.newline)
		var err error
		if ok && !w.tooLong {
			err = f.checkLine(w.text[w.start+f.lineStart:end], f.lineStart > 0)
		}
		open := errors.Is(err, errOpenQuote)
		cannotClose := err != nil && (!open || end == len(w.text))
		switch {
		case f.lineStart > 0 && (w.scanned > maxQuoted || cannotClose): // back to the row's first line
			f.lineStart, f.singleUntil = 0, w.line+max(1, w.breaks-1)
			w.scanned, w.breaks = 0, 0
		case !ok:
			return nil
		case open && end < len(w.text) && w.line >= f.singleUntil:
			f.lineStart = w.scanned
		default:
			f.lineStart = 0
			w.take(end, w.start+w.scanned)
		}
	}
}

// checkLine follows the quotes of one line of a row.
func (f *csvFramer) checkLine(line string, inQuotes bool) (err error) {
	end := -1
	if inQuotes {
		end, err = quotedCellEnd(line, 0, f.separator)
	} else if strings.Count(line, `"`)%2 == 0 {
		return nil // if its quotes do not pair up after all, the decoder will say so
	}
	for err == nil && end < len(line) {
		end, err = cellEnd(line, end+1, f.separator)
	}
	return err
}
