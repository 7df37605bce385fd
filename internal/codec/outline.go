package codec

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// An outline is what tells a row from an object that wraps rows.
type outline struct {
	members    int
	known      int // how many of them the schema reads
	arrays     []outlinedArray
	emptyArray int // the offset of one, or 0
	err        error
}

// An outlinedArray is a member that is an array of objects.
type outlinedArray struct {
	name     string
	offset   int
	firstEnd int // the offset just past its first element
	known    int // how many members of that the schema reads
}

func (a outlinedArray) first(object string) string { return object[a.offset+len("[") : a.firstEnd] }

// seemsToWrap reports whether, by their names, the elements of an array look at least as much like rows as the object does.
// An object whose end is too far ahead to see is taken for a row that is too long only if the file is named as JSON Lines.
func (o *outline) seemsToWrap(namedAsLines bool) bool {
	damaged := o.err != nil && (namedAsLines || !errors.Is(o.err, errFarAhead))
	for _, array := range o.arrays {
		if array.known > o.known || array.known == o.known && !damaged {
			return true
		}
	}
	return len(o.arrays) == 0 && o.emptyArray > 0 && o.known == 0 && o.err == nil
}

// rowsOffset returns where the rows start, in an object that wraps some.
func (o *outline) rowsOffset() (int, error) {
	switch len(o.arrays) {
	case 0:
		return o.emptyArray + len("["), nil
	case 1:
		return o.arrays[0].offset + len("["), nil
	}
	return 0, fmt.Errorf("the object has more than one array of objects (%s and %s); give cep one of them alone",
		quoted(o.arrays[0].name), quoted(o.arrays[1].name))
}

// outlineObject reads an object, or as much of it as is valid.
func outlineObject(tokens *jsontext.Decoder, root *path) *outline {
	o := &outline{}
	name, inFirstElement := "", false
	for {
		token, err := tokens.ReadToken()
		depth := tokens.StackDepth()
		o.err = err
		if err != nil || depth == 0 {
			return o
		}
		parent, length := tokens.StackIndex(depth)
		isName := parent == '{' && length%2 == 1
		switch {
		case depth == 1 && isName:
			o.members++
			name = token.String()
			if root.find(name).isDeclared() {
				o.known++
			}
		case depth == 2 && token.Kind() == '[':
			offset := int(tokens.InputOffset()) - 1
			if next := tokens.PeekKind(); next == '{' {
				o.arrays = append(o.arrays, outlinedArray{name: name, offset: offset})
				inFirstElement = true
			} else if next == ']' {
				o.emptyArray = offset
			}
		case depth == 2 && inFirstElement:
			o.arrays[len(o.arrays)-1].firstEnd, inFirstElement = int(tokens.InputOffset()), false
		case depth == 3 && isName && inFirstElement && root.find(token.String()).isDeclared():
			o.arrays[len(o.arrays)-1].known++
		}
	}
}
