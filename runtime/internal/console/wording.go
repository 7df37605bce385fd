package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"html/template"
	"iter"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"cep/internal/escape"
	"cep/internal/phrase"
)

// Text from events may be of any length, so a page shows only the start of it.
const (
	maxValue  = 300  // characters of a key or a value
	maxRow    = 2000 // characters of a rejected row, or of a message
	maxFields = 40   // of one result or event
)

// wording is what templates may call. Each returns plain text or data, which the templates then escape.
var wording = template.FuncMap{
	"address": address,
	"count":   phrase.Count[int],
	"number":  phrase.Number[int64],
	"int64":   func(n int) int64 { return int64(n) },
	"size":    size,
	"span":    span,
	"words":   strings.Fields,
	"join":    strings.Join,
	"exact":   func(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) },
	"date":    func(t time.Time) string { return t.UTC().Format(time.DateOnly) },
	"hour":    func(t time.Time) string { return t.UTC().Format(time.TimeOnly) },
	"line":    escape.Line,
	"short":   short,
	"row":     func(text string) string { return escape.Lines(phrase.Short(text, maxRow)) },
	"value":   func(text json.RawMessage) string { return short(unquoted(text)) },
	"fields":  fieldsOf,
	"prose":   prose,
}

// short also makes visible what would otherwise hide, or turn the text around it backwards.
func short(text string) string { return escape.Line(phrase.Short(text, maxValue)) }

// A piece is a stretch of text, with its class in the style sheet or none.
type piece struct{ Class, Text string }

// prose cuts up a message, so that what stands in backticks can be drawn as code.
func prose(message string) (pieces []piece) {
	message = escape.Line(phrase.Short(message, maxRow))
	for {
		plain, rest, _ := strings.Cut(message, "`")
		code, rest, isClosed := strings.Cut(rest, "`")
		if !isClosed {
			return append(pieces, piece{Text: message})
		}
		pieces, message = append(pieces, piece{Text: plain}, piece{"code", code}), rest
	}
}

// A field is one member of an event or a result. One with no name stands for those that are left out.
type field struct{ Name, Value string }

func fieldsOf(object []byte) (fields []field) {
	for name, value := range members(object) {
		if len(fields) == maxFields {
			return append(fields, field{Value: "…"})
		}
		fields = append(fields, field{short(name), short(cmp.Or(unquoted(value), `""`))})
	}
	return fields
}

// members yields those of a JSON object, in order.
func members(object []byte) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		d := jsontext.NewDecoder(bytes.NewBuffer(object), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
		if opening, err := d.ReadToken(); err != nil || opening.Kind() != '{' {
			return
		}
		for d.PeekKind() == '"' {
			token, _ := d.ReadToken() // if it fails, so does the value
			name := token.String()
			value, err := d.ReadValue()
			if err != nil || !yield(name, json.RawMessage(value)) {
				return
			}
		}
	}
}

// unquoted returns what a JSON string says, and any other value as it is written.
func unquoted(value json.RawMessage) (text string) {
	if !bytes.HasPrefix(value, []byte(`"`)) || json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}
