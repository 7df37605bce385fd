package codec

import (
	"errors"
	"strings"

	"cep/internal/swar"
)

// A valueFramer takes as rows the elements of arrays, and values that follow each other outside arrays, however
// they are spread over lines. It only counts brackets, and leaves the syntax of each row to the decoder.
type valueFramer struct {
	wrapper   *wrapper // nil unless arrays are members of objects
	inWrapper bool     // the array in hand is
	depth     int
	inString  bool
	escaped   bool
}

func (f *valueFramer) frame(w *window) error {
	for {
		if w.scanned == 0 {
			if atRow, err := f.skipBetween(w); err != nil || !atRow && !w.ended {
				return err
			}
		}
		isWhole := f.scanRow(w)
		if f.mayWrap(w) && (isWhole || w.ended || w.scanned > maxRow) {
			entered, err := f.wrapper.enter(w)
			if err != nil {
				return err
			}
			if entered {
				*f = valueFramer{wrapper: f.wrapper, inWrapper: true}
				continue
			}
		}
		if !isWhole {
			break
		}
		w.take(w.start+w.scanned, w.start+w.scanned)
		if w.element > 0 {
			w.element++
		}
	}
	switch {
	case !w.ended:
		return nil
	case f.depth > 0:
		return lineError{w.line, errors.New("the row that starts here never closes: a bracket is missing, or the file is cut off")}
	case w.element > 0:
		return lineError{w.line, errors.New("the array never closes: the file is cut off")}
	}
	w.take(len(w.text), len(w.text))
	return nil
}

// mayWrap reports whether the row in hand is an object outside any array, and so may be no row but a wrapper.
func (f *valueFramer) mayWrap(w *window) bool {
	return f.wrapper != nil && w.element == 0 && !w.tooLong && at(w.text, w.start) == '{'
}

// skipBetween moves on to the start of a row, and reports whether it has got there.
func (f *valueFramer) skipBetween(w *window) (atRow bool, err error) {
	for w.start < len(w.text) {
		switch c := w.text[w.start]; {
		case c == '\n':
			w.line++
		case c == '[' && w.element == 0:
			w.element, f.inWrapper = 1, false
		case c == ']' && f.inWrapper:
			if left, err := f.wrapper.leave(w); !left {
				return false, err
			}
			f.inWrapper = false
			continue
		case c == ']' && w.element > 0:
			w.element = 0
		case c == byteOrderMark[0] && w.element == 0 && f.wrapper != nil:
			if !strings.HasPrefix(w.text[w.start:], byteOrderMark) {
				return len(w.text)-w.start >= len(byteOrderMark), nil
			}
			w.start += len(byteOrderMark) - 1
		case c != ',' && !isSpace(c):
			return true, nil
		}
		w.start++
	}
	return false, nil
}

// scanRow scans the row in hand, and reports whether it has reached its end.
func (f *valueFramer) scanRow(w *window) bool {
	row := w.text[w.start:]
	for i := w.scanned; i < len(row); i++ {
		if f.inString {
			i = f.scanString(row, i)
			if at(row, i) != '\n' {
				continue
			}
		}
		c := row[i]
		if f.depth == 0 && i > 0 && (c == ',' || c == ']' || c == '\n') {
			w.scanned = i // it is no object, which the decoder will say
			return true
		}
		switch c {
		case '"':
			f.inString = true
		case '\n':
			w.breaks++
		case '{', '[':
			f.depth++
		case '}', ']':
			f.depth = max(0, f.depth-1)
			if f.depth == 0 {
				w.scanned = i + 1
				return true
			}
		}
	}
	w.scanned = len(row)
	return false
}

// scanString returns the place of the closing quote, or the row's length. A line break ends a string too,
// so that a lost quote does not turn all that follows inside out.
func (f *valueFramer) scanString(row string, i int) int {
	for ; i < len(row); i++ {
		if !f.escaped && i+8 < len(row) {
			i += min(7, swar.First(stringStops(swar.Load(row, i))))
		}
		if c := row[i]; c == '\n' || c == '"' && !f.escaped {
			f.inString, f.escaped = false, false
			break
		}
		f.escaped = row[i] == '\\' && !f.escaped
	}
	return i
}
