package infer

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A node is a JSON value. Unlike a map, it keeps the order of members and the spelling of numbers.
type node struct {
	name     string // in its object
	kind     jsontext.Kind
	scalar   string
	children []node
}

// parse reads a row whose syntax and depth are already checked.
func parse(tokens *jsontext.Decoder, row string) (node, error) {
	tokens.Reset(strings.NewReader(row))
	var root node
	room := maxNodes
	err := root.read(tokens, &room)
	return root, err
}

// maxNodes is how many values of one row are looked at, which bounds the memory that it takes.
const maxNodes = 200_000

func (n *node) read(tokens *jsontext.Decoder, room *int) error {
	token, err := tokens.ReadToken()
	if err != nil {
		return err
	}
	n.kind = token.Kind()
	if n.kind != '{' && n.kind != '[' {
		n.scalar = token.String()
		return nil
	}
	for tokens.PeekKind() != '}' && tokens.PeekKind() != ']' {
		var child node
		if n.kind == '{' {
			if token, err = tokens.ReadToken(); err != nil {
				return err
			}
			child.name = token.String()
		}
		*room--
		kept := *room >= 0
		if err := child.read(tokens, room); err != nil {
			return err
		}
		if kept {
			n.children = append(n.children, child)
		}
	}
	_, err = tokens.ReadToken()
	return err
}

// text returns the string that an object has under a name, if any.
func (n *node) text(name string) string {
	for _, child := range n.children {
		if child.name == name && child.kind == '"' {
			return child.scalar
		}
	}
	return ""
}

// hasTime reports whether an object has a member, outside its arrays, that would be declared as a time.
func (n *node) hasTime() bool {
	return n.kind == '{' && slices.ContainsFunc(n.children, func(child node) bool {
		formats := formatsOf(child.scalar)
		return child.hasTime() || formats != nil && (!formats[0].IsCount() || timeWords.MatchString(snakeCase(child.name)))
	})
}
