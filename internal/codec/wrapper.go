package codec

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Exports and pages of an API wrap their rows in an object, such as {"Records": […]}, and `cat` joins many of those.
// But JSON Lines whose rows hold lists looks the same. So an object is judged by what the schema would make of it,
// and a stream is taken for joined wrappers only if none of its first objects is a row.

// A wrapper judges objects, and takes a framer into and out of those that wrap rows.
type wrapper struct {
	schema  *Schema
	decoder *Decoder // without shapes, so that it leaves each row in its cells
	retryAt int      // how long the unfinished end of an object must have grown before it is read again
}

func newWrapper(s *Schema) *wrapper {
	return &wrapper{schema: s, decoder: s.NewDecoder().withoutShapes()}
}

// A verdict says what an object is.
type verdict uint8

const (
	isRow     verdict = iota // good or bad
	holdsRows                // in an array
	holdsNone                // it has only an empty array, and is no good row
)

func (wr *wrapper) judge(o *outline, object string) verdict {
	switch {
	case o.err != nil && o.seemsToWrap(false), o.members == 1 && o.known == 0 && len(o.arrays) == 1:
		return holdsRows
	case o.err != nil, len(o.arrays) == 0 && o.emptyArray == 0:
		return isRow
	}
	isEvent, hasTime := wr.try(object)
	switch {
	case isEvent:
		return isRow
	case len(o.arrays) == 0:
		return holdsNone
	case o.seemsToWrap(false) && len(wr.schema.types) > 0:
		return holdsRows
	}
	// The names do not settle it, but a time does.
	if firstIsEvent, firstHasTime := wr.try(o.arrays[0].first(object)); firstIsEvent && firstHasTime && !hasTime {
		return holdsRows
	}
	return isRow
}

// try reads a JSON object as a row. With no declarations, a row is what has a time.
func (wr *wrapper) try(object string) (isEvent, hasTime bool) {
	s, d := wr.schema, wr.decoder
	if len(s.types) == 0 {
		hasTime = s.hasTime(object)
		return hasTime, hasTime
	}
	isEvent = d.DecodeMessage(Message{Payload: []byte(object), PublishTime: 1}).Kind == Event
	return isEvent, slices.ContainsFunc(s.fields, func(f *field) bool { return f.isTime && d.cells[f.cell].isScalar() })
}

// enter judges the object that has been scanned. If that wraps rows, it goes back to just inside their array.
func (wr *wrapper) enter(w *window) (entered bool, _ error) {
	object := w.text[w.start : w.start+w.scanned]
	o := outlineObject(newTokenizer(strings.NewReader(object)), wr.schema.root)
	if w.scanned > maxRow && errors.Is(o.err, io.ErrUnexpectedEOF) {
		o.err = errFarAhead
	}
	if wr.judge(o, object) == isRow {
		return false, nil
	}
	offset, err := o.rowsOffset()
	if err != nil {
		return false, lineError{w.line, err}
	}
	w.scanned, w.breaks, w.element = 0, 0, 1
	w.pass(offset)
	return true, nil
}

// leave moves from the closing bracket of an array to just past the object around it, if that is in the window.
func (wr *wrapper) leave(w *window) (left bool, _ error) {
	const opening = `{"":[`
	rest := w.text[w.start:]
	if len(rest) < wr.retryAt && !w.ended {
		return false, nil
	}
	tokens := newTokenizer(io.MultiReader(strings.NewReader(opening), strings.NewReader(rest)))
	switch o := outlineObject(tokens, newPath()); {
	case len(o.arrays) > 0:
		return false, fmt.Errorf("the object has a second array of objects, %s; give cep one of them alone", quoted(o.arrays[0].name))
	case errors.Is(o.err, io.ErrUnexpectedEOF) && !w.ended && len(rest) < maxRow:
		if len(rest) > headSize {
			wr.retryAt = 2 * len(rest)
		}
		return false, nil
	case o.err != nil:
		return false, errors.New("the object around the array does not close properly: the file is cut off or damaged")
	}
	w.pass(int(tokens.InputOffset()) - len(opening))
	w.element, wr.retryAt = 0, 0
	return true, nil
}
