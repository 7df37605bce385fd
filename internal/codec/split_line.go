package codec

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json/jsontext"
)

// A Property is one of those with which a result is published.
type Property struct {
	Name string
	Text []byte
}

var errNotLine = errors.New("the line is not a result")

// SplitLine returns the payload and the properties of a result, as an [Encoder] gives them, from its line and its type's tag.
// So a result can be published when its program has gone. The properties may borrow the line.
func SplitLine(line []byte, tag string) (payload []byte, properties []Property, err error) {
	d := newTokenizer(bytes.NewBuffer(line))
	if open, err := d.ReadToken(); err != nil || open.Kind() != '{' {
		return nil, nil, errNotLine
	}
	for d.PeekKind() == '"' {
		token, _ := d.ReadToken() // a failure fails the value too
		name := token.String()
		text, err := d.ReadValue()
		if err != nil {
			return nil, nil, errNotLine
		}
		end := int(d.InputOffset())
		switch text := line[end-len(text) : end]; {
		case name == "data":
			payload = append(append(make([]byte, 0, len(text)+len(tag)+1), '{'), tag...)
			if tag != "" && len(text) > len("{}") {
				payload = append(payload, ',')
			}
			payload = append(payload, text[1:]...)
		case name != "key" && text[0] == '"':
			plain, _ := jsontext.AppendUnquote(nil, text) // it has been read as a string
			properties = append(properties, Property{name, plain})
		default:
			properties = append(properties, Property{name, text})
		}
	}
	if payload == nil {
		return nil, nil, errNotLine
	}
	return payload, properties, nil
}
