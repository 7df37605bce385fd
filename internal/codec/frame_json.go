package codec

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"cep/internal/swar"
)

// errArrayEnd says that the array inside a wrapping object has ended.
var errArrayEnd = errors.New("end of the array")

// A valueFramer takes as rows the elements of arrays, and values that follow each other outside arrays, however
// they are spread over lines. It only counts brackets, and leaves the syntax of each row to the decoder.
type valueFramer struct {
	wrapped  bool // the one array is a member of an object
	depth    int
	inString bool
	escaped  bool
}

func (f *valueFramer) frame(w *window) error {
	for {
		if w.scanned == 0 {
			if err := f.skipBetween(w); err != nil {
				return err
			}
		}
		if !f.scanRow(w) {
			break
		}
		if w.take(w.start+w.scanned, w.start+w.scanned); w.element > 0 {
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

// skipBetween moves on to the start of a row.
func (f *valueFramer) skipBetween(w *window) error {
	for ; w.start < len(w.text); w.start++ {
		switch c := w.text[w.start]; {
		case c == '\n':
			w.line++
		case c == '[' && w.element == 0:
			w.element = 1
		case c == ']' && w.element > 0:
			if w.element = 0; f.wrapped {
				return errArrayEnd
			}
		case c != ',' && !isSpace(c):
			return nil
		}
	}
	return nil
}

// scanRow scans the row in hand, and reports whether it has reached its end.
func (f *valueFramer) scanRow(w *window) bool {
	row := w.text[w.start:]
	for i := w.scanned; i < len(row); i++ {
		if f.inString {
			if i = f.scanString(row, i); at(row, i) != '\n' {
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
			if f.depth = max(0, f.depth-1); f.depth == 0 {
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

// checkWrapperEnd reads the rest of a wrapping object, from the closing bracket of its array. It returns io.EOF if all is well.
func checkWrapperEnd(rest string, more io.Reader) error {
	tokens := newTokenizer(io.LimitReader(io.MultiReader(strings.NewReader(`{"":[`+rest), more), maxRow))
	o := outlineObject(tokens, &path{})
	switch {
	case len(o.arrays) > 0:
		return fmt.Errorf("the object has a second array of objects, %s; give cep one of them alone", quoted(o.arrays[0].name))
	case o.err != nil:
		return errors.New("the object around the array does not close properly: the file is cut off or damaged")
	}
	if _, err := tokens.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("more follows the object around the array; give each document as a file of its own")
	}
	return io.EOF
}
