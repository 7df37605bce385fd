package codec

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A wrapper takes a framer past the objects around arrays of rows, such as {"Records": […]}, of which a file may hold many.
type wrapper struct {
	root  *path
	array string // its name in the first object
}

// enter looks at the object at w.start. If that wraps rows, it moves on to just inside their array.
// It does not know yet if too little of the object is in the window.
func (wr *wrapper) enter(w *window) (entered, known bool) {
	text := w.text[w.start:]
	o := outlineObject(newTokenizer(strings.NewReader(text)), wr.root, true)
	if awaitsMore(w, o.err) {
		return false, false
	}
	if !o.wraps(false) && (o.rows().offset == 0 || o.rows().name != wr.array) {
		return false, true
	}
	w.pass(o.rows().offset + len("["))
	w.element = 1
	return true, true
}

// leave moves from the closing bracket of an array to just past the object around it, if that is in the window.
func (*wrapper) leave(w *window) (left bool, _ error) {
	const opening = `{"":[`
	tokens := newTokenizer(io.MultiReader(strings.NewReader(opening), strings.NewReader(w.text[w.start:])))
	switch o := outlineObject(tokens, newPath(), false); {
	case len(o.arrays) > 0:
		return false, fmt.Errorf("the object has a second array of objects, %s; give cep one of them alone", quoted(o.arrays[0].name))
	case awaitsMore(w, o.err):
		return false, nil
	case o.err != nil:
		return false, errors.New("the object around the array does not close properly: the file is cut off or damaged")
	}
	w.pass(int(tokens.InputOffset()) - len(opening))
	w.element = 0
	return true, nil
}

// awaitsMore reports whether JSON that is cut off at the window's end may yet go on, within the length of a row.
func awaitsMore(w *window, err error) bool {
	return errors.Is(err, io.ErrUnexpectedEOF) && !w.ended && len(w.text)-w.start < maxRow
}

// An outline is what tells a row from an object that wraps rows.
type outline struct {
	members    int
	known      int // how many of them the schema reads
	arrays     []outlinedArray
	emptyArray outlinedArray // its offset is 0 if there is none
	err        error
}

// An outlinedArray is a member that is an array of objects.
type outlinedArray struct {
	name     string
	offset   int
	firstEnd int // the offset just past its first element
	known    int // how many members of that the schema reads
}

func (a outlinedArray) first(object []byte) []byte { return object[a.offset+len("[") : a.firstEnd] }

// wraps reports whether the elements of an array look more like rows than the object does.
// An object whose end is too far ahead to see is taken for a row that is too long only if the file is named as JSON Lines.
func (o *outline) wraps(namedAsLines bool) bool {
	damaged := o.err != nil && (namedAsLines || !errors.Is(o.err, errFarAhead))
	for _, array := range o.arrays {
		if array.known > o.known || array.known == o.known && !damaged {
			return true
		}
	}
	return len(o.arrays) == 0 && o.emptyArray.offset > 0 && o.known == 0 && o.err == nil
}

// isNoRow reports whether an object that seems to wrap rows does so even if others follow it, which is how JSON Lines
// looks too. It takes a first element that is a better row than the object, or else an object that is nothing but the array.
func (o *outline) isNoRow(s *Schema, object []byte) bool {
	if len(o.arrays) != 1 {
		return false
	}
	if o.members == 1 && o.known == 0 {
		return true
	}
	array := o.arrays[0]
	first := array.first(object)
	if len(s.types) == 0 {
		return s.holdsTheRows(string(object), string(first))
	}
	isEvent, _ := s.try(object)
	firstIsEvent, _ := s.try(first)
	return array.known > o.known && !isEvent && (o.known == 0 || firstIsEvent)
}

// leavesTimeToElements reports whether the object lacks a time, while the first element of its one array is an event
// that has one. Then the elements are the rows, whatever names the two share.
func (o *outline) leavesTimeToElements(s *Schema, object []byte) bool {
	if len(o.arrays) != 1 || o.arrays[0].known == 0 || o.err != nil {
		return false
	}
	_, hasTime := s.try(object)
	firstIsEvent, firstHasTime := s.try(o.arrays[0].first(object))
	return !hasTime && firstIsEvent && firstHasTime
}

// try reads a JSON object as a row.
func (s *Schema) try(object []byte) (isEvent, hasTime bool) {
	d := s.NewDecoder()
	isEvent = d.DecodeMessage(Message{Payload: object, PublishTime: 1}).Kind == Event
	return isEvent, slices.ContainsFunc(s.fields, func(f *field) bool { return f.isTime && d.cells[f.cell].isScalar() })
}

// rows returns the array of an object that wraps rows.
func (o *outline) rows() outlinedArray {
	if len(o.arrays) == 0 {
		return o.emptyArray
	}
	return o.arrays[0]
}

// outlineObject reads an object, or as much of it as is valid. To be brief, it stops after the first element that is an object.
func outlineObject(tokens *jsontext.Decoder, root *path, brief bool) *outline {
	o := &outline{}
	name, inFirstElement := "", false
	for {
		token, err := tokens.ReadToken()
		depth := tokens.StackDepth()
		if o.err = err; err != nil || depth == 0 {
			return o
		}
		parent, length := tokens.StackIndex(depth)
		isName := parent == '{' && length%2 == 1
		switch {
		case depth == 1 && isName:
			o.members++
			if name = token.String(); root.find(name).isDeclared() {
				o.known++
			}
		case depth == 2 && token.Kind() == '[':
			offset := int(tokens.InputOffset()) - 1
			if next := tokens.PeekKind(); next == '{' {
				o.arrays, inFirstElement = append(o.arrays, outlinedArray{name: name, offset: offset}), true
			} else if next == ']' {
				o.emptyArray = outlinedArray{name: name, offset: offset}
			}
		case depth == 2 && inFirstElement:
			o.arrays[len(o.arrays)-1].firstEnd, inFirstElement = int(tokens.InputOffset()), false
			if brief {
				return o
			}
		case depth == 3 && isName && inFirstElement && root.find(token.String()).isDeclared():
			o.arrays[len(o.arrays)-1].known++
		}
	}
}
