package codec

import (
	"cmp"
	"strconv"
	"strings"

	"cep/internal/timefmt"
)

// A Message is one row from a broker, a JSON object or a line of a log, and what travels beside it.
type Message struct {
	Payload     []byte
	Key         string
	HasKey      bool
	EventTime   int64 // 0 if it has none
	PublishTime int64
	Properties  map[string]string
}

const (
	propertyPrefix = "$properties."
	receivedName   = "$received"
)

// With these properties a message says what its row had from the file around it.
const (
	nearProperty   = "cep-near"   // a time: those that lack a year fall nearest to it
	headerProperty = "cep-header" // the payload is a row of CSV, and this is its separator and then its header

	// A message that was carried over from another broker has the time at which it was published there, in nanoseconds.
	publishedProperty = "cep-published"
)

func isMetadata(from string) bool {
	return from == "$key" || from == "$event_time" || from == "$publish_time" || from == receivedName || strings.HasPrefix(from, propertyPrefix)
}

// DecodeMessage decodes one message. The row borrows the payload, and the decoder until its next call.
func (d *Decoder) DecodeMessage(m Message) Row {
	row := Row{Time: cmp.Or(m.EventTime, m.PublishTime)}
	d.decodeInto(&row, &m, m.PublishTime)
	return row
}

// decodeInto completes a row that has the time which a type with no `@time` is to take.
func (d *Decoder) decodeInto(row *Row, m *Message, received int64) {
	row.Raw = borrow(m.Payload)
	row.Problem = d.decodeMessage(m, row, received)
	if row.Problem != nil {
		row.Kind, row.Fields = Bad, nil
	}
}

func (d *Decoder) decodeMessage(m *Message, row *Row, received int64) *Problem {
	if len(row.Raw) > maxRow {
		return &Problem{Cause: tooLong, Value: excerpt(row.Raw)}
	}
	h, problem := d.readProperties(m)
	if problem != nil {
		return problem
	}
	if d.schema.text != nil {
		row.Raw = strings.TrimSuffix(strings.TrimSuffix(row.Raw, "\n"), "\r")
	}
	isRow := true
	if h != nil || d.schema.text != nil || !d.scanShaped(m.Payload) {
		isRow, problem = d.scan(row, h, row.Raw)
	}
	switch {
	case problem != nil:
		return problem
	case !isRow || d.schema.text != nil && strings.TrimSpace(row.Raw) == "":
		row.Kind = Other
		return nil
	}
	d.fillMetadata(m, received)
	return d.build(row, h)
}

// scanShaped reads a payload by the graph of shapes, and reports false if it must go to scanRow.
// It reads a copy with padding, unless the payload is so long that a copy should not hold its memory for good.
func (d *Decoder) scanShaped(payload []byte) bool {
	text := payload
	if len(payload) <= chunkSize {
		d.padded = append(append(d.padded[:0], payload...), make([]byte, padding)...)
		text = d.padded
	}
	d.beginRow()
	end, here := d.walkUsual(text, 0, d.shapes.start)
	return d.finishWalk(text, end, here, &span{end: int32(len(payload))}) != extent{}
}

// readProperties sets the rule for years, and returns the header if the message is CSV.
func (d *Decoder) readProperties(m *Message) (*header, *Problem) {
	d.years.rule = (yearRule{})
	if m.PublishTime != 0 {
		d.years.rule = yearRule{kind: nearestYear, time: m.PublishTime}
	}
	if len(m.Properties) == 0 {
		return nil, nil
	}
	if text, ok := m.Properties[nearProperty]; ok {
		near, err := timefmt.Parse(text)
		if err != nil {
			return nil, &Problem{Cause: "the property " + nearProperty + " is not a time", Value: quoted(text)}
		}
		d.years.rule = yearRule{kind: nearestYear, time: near}
	}
	return d.headerOf(m.Properties[headerProperty])
}

// spelled returns the separator and then the line, or nothing if there is no header.
func (h *header) spelled() string {
	if h == nil {
		return ""
	}
	return string(h.separator) + h.text
}

// headerOf returns the header that is spelled so, bound to the decoder's schema.
func (d *Decoder) headerOf(text string) (*header, *Problem) {
	if text == "" || d.schema.text != nil {
		return nil, nil
	}
	if h := d.header; h == nil || h.separator != text[0] || h.text != text[1:] {
		candidates := headerCandidates(strings.Clone(text[1:]), text[:1])
		if len(candidates) == 0 {
			return nil, &Problem{Cause: "the property " + headerProperty + " is not a header", Value: quoted(text)}
		}
		d.header = candidates[0]
		d.header.bind(d.schema)
	}
	if err := d.header.ambiguous; err != nil {
		return nil, &Problem{Cause: err.Error()}
	}
	return d.header, nil
}

// fillMetadata fills the cells of what travels beside a row. A file gives these as members, and must decode
// the same once it has been sent, so members win.
func (d *Decoder) fillMetadata(m *Message, received int64) {
	for _, f := range d.schema.metadata {
		if d.cells[f.cell].kind == absent {
			d.cells[f.cell] = d.metadataCell(m, received, f)
		}
	}
}

func (d *Decoder) metadataCell(m *Message, received int64, f *field) cell {
	var text string
	var present bool
	switch from := d.schema.sources[f.cell]; from {
	case "$key":
		text, present = m.Key, m.HasKey
	case "$event_time":
		return d.timeCell(m.EventTime, f)
	case "$publish_time":
		if nanos, err := strconv.ParseInt(m.Properties[publishedProperty], 10, 64); err == nil {
			return d.timeCell(nanos, f)
		}
		return d.timeCell(m.PublishTime, f)
	case receivedName:
		return d.timeCell(received, f)
	default:
		text, present = m.Properties[from[len(propertyPrefix):]]
	}
	if !present {
		return cell{}
	}
	return cell{text, plainText}
}

func (d *Decoder) timeCell(nanos int64, f *field) cell {
	if nanos == 0 {
		return cell{}
	}
	return cell{d.arena.keep(f.format.Append(d.arena.text, nanos)), plainText}
}

func (m *Message) setProperty(name, text string) {
	if m.Properties == nil {
		m.Properties = map[string]string{}
	}
	m.Properties[name] = text
}
