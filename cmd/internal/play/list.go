package play

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"cep/internal/escape"
	"cep/internal/phrase"
)

const (
	// pageSize is how many rows, results or differences are shown at a time.
	pageSize = 100
	// maxFields is how many fields of one of them are shown, and maxShown how many characters of each.
	maxFields, maxShown = 100, 500
)

// A list is one page of some items, which are offered to it in order.
type list[Item any] struct {
	From  int    `json:"from"`
	Size  int    `json:"size"`
	Total int    `json:"total"`
	Items []Item `json:"items"`

	find    string // what an item's text must contain
	matched int
	isKnown bool // the total was given, so nothing beyond the page need be offered
}

// newList returns the page that a request asks for. The number of all items may be unknown, which is below zero.
func newList[Item any](r request, total int) *list[Item] {
	from, _ := strconv.Atoi(r.query.Get("from")) // anything else is the start
	l := &list[Item]{From: max(from, 0), Size: pageSize, Items: []Item{}, find: r.query.Get("find")}
	if l.find == "" && total >= 0 {
		l.Total, l.isKnown = total, true
	}
	return l
}

// offer counts an item that matches, and makes it if it is on the page. It reports whether more are wanted.
func (l *list[Item]) offer(matches bool, item func() Item) (wantsMore bool) {
	if matches {
		if l.matched >= l.From && len(l.Items) < pageSize {
			l.Items = append(l.Items, item())
		}
		l.matched++
		l.Total = max(l.Total, l.matched)
	}
	return !l.isKnown || len(l.Items) < pageSize
}

// A field is a member of an object, or a cell, as it is shown.
type field struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// asWritten reads whatever a row may hold.
var asWritten = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// fieldsOf returns the members of a JSON object in their order, or nil for any other text.
// The page would round large numbers if it read them itself.
func fieldsOf(object []byte) (fields []field) {
	d := jsontext.NewDecoder(bytes.NewBuffer(object), asWritten...)
	if start, err := d.ReadToken(); err != nil || start.Kind() != '{' {
		return nil
	}
	for d.PeekKind() != '}' {
		if len(fields) == maxFields {
			return append(fields, field{"…", "…"})
		}
		token, err := d.ReadToken()
		if err != nil {
			return nil
		}
		name := token.String()
		value, err := d.ReadValue()
		if err != nil {
			return nil
		}
		fields = append(fields, field{shown(name), shown(unquoted(value))})
	}
	return fields
}

// unquoted returns the text of a JSON string, and any other value as it is spelled.
func unquoted(value jsontext.Value) string {
	if text, err := jsontext.AppendUnquote(nil, value); err == nil {
		return string(text)
	}
	return string(value)
}

// shown returns a copy of a user's text that is short, and in which nothing is invisible.
func shown(text string) string { return strings.Clone(escape.Line(phrase.Short(text, maxShown))) }
