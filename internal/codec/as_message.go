package codec

import (
	"slices"
	"strconv"
	"strings"

	"cep/internal/phrase"
	"cep/lang/value"
)

// AsMessage returns a message that decodes to the same as the row in hand of a chunk, which must not be Bad.
// A row of CSV becomes a JSON object, unless the schema could tell the difference.
func (d *Decoder) AsMessage(c *Chunk, row *Row) Message {
	var m Message
	if d.years.dated {
		m.setProperty(nearProperty, phrase.Time(d.years.anchor))
	}
	switch {
	case d.schema.text != nil:
		m.Payload = []byte(row.Raw)
	case c.header == nil:
		m.Payload = []byte(strings.TrimSpace(strings.TrimPrefix(row.Raw, byteOrderMark)))
	case d.schema.patterned != nil || slices.ContainsFunc(d.schema.fields, (*field).readsTextAsItStands):
		m.Payload = []byte(row.Raw)
		m.setProperty(headerProperty, c.header.spelled())
	default:
		m.Payload = d.appendAsObject(nil, c, row)
	}
	return m
}

func (f *field) readsTextAsItStands() bool {
	return f.wholeRow || f.gather != nil || f.lenient || f.typ.Kind == value.JSON
}

func (d *Decoder) appendAsObject(dst []byte, c *Chunk, row *Row) []byte {
	_, _ = d.scanCSV(row.Raw, c.header) // it has been scanned before, with no problem
	s, written := d.schema, make([]bool, len(d.cells))
	dst = append(dst, '{')
	t := s.types[0]
	if s.tagCell >= 0 {
		tag := d.cells[s.tagCell].text
		dst, written[s.tagCell], t = appendString(appendName(dst, s.tagField), tag), true, s.byTag[tag]
	}
	if t == nil {
		return append(dst, '}')
	}
	for _, f := range t.read {
		if v := row.Fields[f.index]; !v.IsMissing() && !written[f.cell] && d.cells[f.cell].kind != absent {
			dst, written[f.cell] = appendCell(appendName(dst, s.sources[f.cell]), d.cells[f.cell].text, v, f), true
		}
	}
	return append(dst, '}')
}

// appendCell appends a CSV cell as the JSON from which a field reads the same value.
func appendCell(dst []byte, text string, v value.Value, f *field) []byte {
	switch {
	case f.shared || f.typ.Kind == value.Time:
		return appendString(dst, text)
	case f.typ.Kind.IsScalar():
		return value.AppendJSON(dst, v, nil)
	}
	return append(dst, strings.TrimSpace(text)...)
}

// AppendClock appends the payload that runs the clock on to a time.
func AppendClock(dst []byte, nanos int64) []byte {
	return append(value.AppendJSON(append(dst, `{"`+clockName+`":`...), value.OfTime(nanos), nil), '}')
}

// Relay returns a message for another broker that decodes to the same as the row in hand of a chunk, and borrows nothing.
// It has the key and the event time that are given. But if the row is a message itself, whatever the schema reads of
// what travelled beside it stays as it was, and so do all its properties.
func (d *Decoder) Relay(c *Chunk, row *Row, key string, eventTime int64) Message {
	m := d.AsMessage(c, row)
	m.Key, m.EventTime = key, eventTime
	if c.messages == nil {
		return m
	}
	original := &d.message
	if _, isCSV := original.Properties[headerProperty]; isCSV {
		m.Payload = []byte(row.Raw)
	}
	for name, text := range original.Properties {
		m.setProperty(strings.Clone(name), strings.Clone(text))
	}
	if slices.Contains(d.schema.sources, "$key") {
		m.Key = strings.Clone(original.Key)
	}
	if slices.Contains(d.schema.sources, "$event_time") {
		m.EventTime = original.EventTime
	}
	if slices.Contains(d.schema.sources, "$publish_time") {
		m.setProperty(publishedProperty, strconv.FormatInt(original.PublishTime, 10))
	}
	return m
}
