package codec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"cep/internal/phrase"
	"cep/lang/value"
)

// A Transcriber turns a channel's messages into the rows of a file that gives the same events. It is the way back from
// [Decoder.AsMessage]. What fields read from beside a payload becomes members, which win over the message. Whatever may
// read otherwise in a file is decoded again and compared. It serves one goroutine.
type Transcriber struct {
	message *Decoder
	row     *Decoder // without shapes, so that it leaves each row in its cells
}

// A Transcript is a message as a row.
type Transcript struct {
	Kind      Kind
	Time      int64  // of an event or a clock
	Line      []byte // with no line break at its end; a clock has none
	Header    string // that it needs above it, if it is CSV
	LacksYear bool
}

// NewTranscriber fails if no file could give the schema's events.
func (s *Schema) NewTranscriber() (*Transcriber, error) {
	for _, t := range s.types {
		if t.Untimed {
			return nil, fmt.Errorf("%s has no @time, so its time is its message's, which a row cannot carry; "+
				"if its messages are JSON, declare that time, as in `at: time @time @from(\"$publish_time\")`", t.Name)
		}
	}
	return &Transcriber{s.NewDecoder(), s.NewDecoder().withoutShapes()}, nil
}

var (
	errNoRow       = errors.New("it is malformed, and would not stay so as a row")
	errNoObject    = errors.New("it is not a JSON object")
	errSeveralRows = errors.New("it has several lines")
)

// Transcribe fails if a message cannot be written as a row. It then still says of which kind the message is.
func (t *Transcriber) Transcribe(m Message) (Transcript, error) {
	row := t.message.DecodeMessage(m)
	out := Transcript{Kind: row.Kind, Time: row.Time, Line: bytes.TrimRight(m.Payload, "\r\n"), LacksYear: t.message.LackedYear()}
	bare := Message{Properties: map[string]string{}}
	if out.LacksYear {
		bare.setProperty(nearProperty, phrase.Time(t.message.years.anchor))
	}
	switch header := m.Properties[headerProperty]; {
	case row.Kind == Clock:
		return Transcript{Kind: Clock, Time: row.Time}, nil
	case t.message.schema.text != nil:
		if bytes.IndexByte(out.Line, '\n') >= 0 {
			return out, errSeveralRows
		}
	case header != "":
		if row.Kind == Bad { // An open quote would take the next rows with it.
			return out, errNoRow
		}
		out.Header = header[1:]
		bare.setProperty(headerProperty, header)
	default:
		out.Line = bytes.TrimSpace(out.Line)
		if row.Kind == Bad && (!bytes.HasPrefix(out.Line, []byte("{")) || !json.Valid(out.Line)) {
			return out, errNoObject
		}
		out.Line = t.withMetadata(onOneLine(out.Line), &m, &row)
	}
	if t.message.schema.metadata == nil && bytes.Equal(out.Line, m.Payload) {
		return out, nil
	}
	bare.Payload = out.Line
	return out, t.compare(&row, t.row.DecodeMessage(bare))
}

// onOneLine is for valid JSON, in which a line break can only stand for a space.
func onOneLine(object []byte) []byte {
	if !bytes.ContainsAny(object, "\r\n") {
		return object
	}
	object = slices.Clone(object)
	for i, b := range object {
		if b == '\r' || b == '\n' {
			object[i] = ' '
		}
	}
	return object
}

// withMetadata adds a member for each thing that a field reads from beside the payload, unless the object has one.
func (t *Transcriber) withMetadata(object []byte, m *Message, row *Row) []byte {
	d, s := t.row, t.row.schema
	if s.metadata == nil {
		return object
	}
	d.DecodeMessage(Message{Payload: object}) // for its cells
	object = slices.Clone(bytes.TrimSpace(object[:len(object)-1]))
	for _, f := range s.metadata {
		c := d.metadataCell(m, m.PublishTime, f)
		if c.kind == absent || d.cells[f.cell].kind != absent || row.Kind == Event && f.owner.index != row.Type {
			continue
		}
		d.cells[f.cell] = c
		switch v, problem := d.convert(c, f.typ, f); {
		case problem != nil: // It is as wrong in a string, or the comparison tells.
			object = appendString(appendName(object, s.sources[f.cell]), c.text)
		case v.IsMissing():
		case f.typ.Kind == value.JSON:
			object = value.AppendJSON(appendName(object, s.sources[f.cell]), v, f.typ)
		default:
			object = appendCell(appendName(object, s.sources[f.cell]), c.text, v, f)
		}
	}
	return append(object, '}')
}

// compare fails if a message and its row do not give the same event, or none.
func (t *Transcriber) compare(message *Row, row Row) error {
	switch {
	case message.Kind != Event && row.Kind == Event:
		return errNoRow
	case message.Kind != Event:
		return nil
	case row.Kind == Bad && row.Problem.Field != "":
		return lostField(row.Problem.Field)
	case row.Kind != Event || row.Type != message.Type:
		return errors.New("its row would be read as something else")
	}
	types := t.row.schema.types
	typ := types[slices.IndexFunc(types, func(typ *rowType) bool { return typ.index == row.Type })]
	for i, f := range typ.Record.Fields {
		if !bytes.Equal(value.AppendJSON(nil, message.Fields[i], f.Type), value.AppendJSON(nil, row.Fields[i], f.Type)) {
			return lostField(f.Name)
		}
	}
	return nil
}

func lostField(name string) error {
	return fmt.Errorf("its field `%s` would differ in a row: only JSON can carry a message's key, properties and times, and `$row` then shows them", name)
}
