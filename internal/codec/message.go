package codec

import (
	"cmp"
	"strings"

	"cep/lang/value"
)

// A Message is one row from a broker: a JSON object, and what travels beside it.
type Message struct {
	Payload     []byte
	Key         string
	HasKey      bool
	EventTime   int64 // 0 if it has none
	PublishTime int64
	Properties  map[string]string
}

const propertyPrefix = "$properties."

func isMetadata(from string) bool {
	return from == "$key" || from == "$event_time" || from == "$publish_time" || strings.HasPrefix(from, propertyPrefix)
}

// DecodeMessage decodes one message. The row borrows the payload, and the decoder until its next call.
func (d *Decoder) DecodeMessage(m Message) Row {
	d.arena.reset()
	row := Row{Raw: borrow(m.Payload), Time: cmp.Or(m.EventTime, m.PublishTime)}
	if len(row.Raw) > maxRow {
		row.Problem = &Problem{Cause: tooLong, Value: excerpt(row.Raw)}
	} else if row.Problem = d.scanRow(row.Raw, len(row.Raw)); row.Problem == nil {
		for _, f := range d.schema.metadata {
			// A file gives these as members, and must decode the same once it has been sent.
			if d.cells[f.cell].kind == absent {
				d.cells[f.cell] = d.metadataCell(&m, f)
			}
		}
		row.Problem = d.build(&row, nil)
	}
	if row.Problem != nil {
		row.Kind, row.Fields = Bad, nil
	}
	return row
}

func (d *Decoder) metadataCell(m *Message, f *field) cell {
	var text string
	var present bool
	switch from := d.schema.sources[f.cell]; from {
	case "$key":
		text, present = m.Key, m.HasKey
	case "$event_time":
		text, present = d.arena.keep(f.format.Append(d.arena.text, m.EventTime)), m.EventTime != 0
	case "$publish_time":
		text, present = d.arena.keep(f.format.Append(d.arena.text, m.PublishTime)), m.PublishTime != 0
	default:
		text, present = m.Properties[from[len(propertyPrefix):]]
	}
	if !present {
		return cell{}
	}
	return cell{text, plainText}
}

// AppendClock appends the payload that runs the clock on to a time.
func AppendClock(dst []byte, nanos int64) []byte {
	return append(value.AppendJSON(append(dst, `{"`+clockName+`":`...), value.OfTime(nanos), nil), '}')
}

// AppendPayload appends a JSON object that decodes to the same as the row in hand of a chunk, which must not be Bad.
func (d *Decoder) AppendPayload(dst []byte, c *Chunk, row *Row) []byte {
	if c.header == nil {
		return append(dst, strings.TrimSpace(strings.TrimPrefix(row.Raw, byteOrderMark))...)
	}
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
		if v := row.Fields[f.slot]; !v.IsMissing() && !written[f.cell] {
			dst, written[f.cell] = appendCell(appendName(dst, s.sources[f.cell]), d.cells[f.cell].text, v, f), true
		}
	}
	return append(dst, '}')
}

// appendCell appends a CSV cell as the JSON from which a field reads the same value.
func appendCell(dst []byte, text string, v value.Value, f *field) []byte {
	switch {
	case f.lenient || f.typ.Kind == value.Time:
		return appendString(dst, text)
	case f.typ.Kind.IsScalar():
		return value.AppendJSON(dst, v, nil)
	}
	return append(dst, strings.TrimSpace(text)...)
}
