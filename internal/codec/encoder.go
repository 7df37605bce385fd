package codec

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"cep/compiler/network"
	"cep/lang/value"
)

// A Result is an event that a rule has emitted to an outbound channel.
type Result struct {
	Time   int64
	Rule   int           // in Program.Rules
	Type   int           // in Program.Types
	Key    []value.Value // of the rule
	Fields []value.Value
	ID     string // hexadecimal digits; a line leaves it out if it is empty
}

// An Encoder writes the results of one program. It is immutable, and shared by goroutines.
type Encoder struct {
	program *network.Program
	rules   []string // for each rule, its member of a line
	endings []string // for each rule, what follows the data in a line
	types   []resultType
	tags    map[string]string // by a type's name, the member that starts its payloads, if they need one
}

// A resultType has the parts of a result's text that are the same each time.
type resultType struct {
	member string
	names  []string // for each field, its name and a colon; empty if it is hidden
}

// NewEncoder returns the encoder for a program.
func NewEncoder(p *network.Program) *Encoder {
	e := &Encoder{program: p, tags: map[string]string{}}
	for _, rule := range p.Rules {
		e.rules = append(e.rules, member("rule", rule.Name))
		e.endings = append(e.endings, ending(rule.Meta))
	}
	for _, t := range p.Types {
		names := make([]string, len(t.Record.Fields))
		for i, f := range t.Record.Fields {
			if !f.Hidden {
				names[i] = string(appendString(nil, f.Name)) + ":"
			}
		}
		e.types = append(e.types, resultType{member("type", t.Name), names})
	}
	for _, c := range p.Channels {
		for _, index := range c.Types {
			t := p.Types[index]
			// A field of the tag's name keeps its place: the property `type` still tells the type.
			if own := t.Record.FieldIndex(c.TagField); c.To != "" && c.TagField != "" && (own < 0 || t.Record.Fields[own].Hidden) {
				e.tags[t.Name] = member(c.TagField, t.Tag)
			}
		}
	}
	return e
}

func member(name, text string) string {
	return string(appendString(append(appendString(nil, name), ':'), text))
}

// ending returns the end of a line, after its data.
func ending(meta string) string {
	if meta == "" {
		return "}\n"
	}
	return `,"meta":` + meta + "}\n"
}

func appendString(dst []byte, text string) []byte {
	return value.AppendJSON(dst, value.OfString(text), nil)
}

// appendComma appends a comma, unless an object has only just been opened.
func appendComma(dst []byte) []byte {
	if dst[len(dst)-1] == '{' {
		return dst
	}
	return append(dst, ',')
}

func appendName(dst []byte, name string) []byte {
	return append(appendString(appendComma(dst), name), ':')
}

// AppendLine appends a result as a file run prints it, with its line break.
func (e *Encoder) AppendLine(dst []byte, r *Result) []byte {
	dst = value.AppendJSON(append(dst, `{"time":`...), value.OfTime(r.Time), nil)
	dst = append(append(dst, ','), e.rules[r.Rule]...)
	dst = append(append(dst, ','), e.types[r.Type].member...)
	dst = appendKey(append(dst, `,"key":`...), r.Key)
	if r.ID != "" {
		dst = append(append(append(dst, `,"id":"`...), r.ID...), '"')
	}
	dst = append(e.appendFields(append(dst, `,"data":{`...), r), '}')
	return append(dst, e.endings[r.Rule]...)
}

func appendKey(dst []byte, key []value.Value) []byte {
	switch len(key) {
	case 0:
		return append(dst, "null"...)
	case 1:
		return value.AppendJSON(dst, key[0], nil)
	}
	return value.AppendJSON(dst, value.OfList(key), &value.Type{Kind: value.List})
}

func (e *Encoder) appendFields(dst []byte, r *Result) []byte {
	fields := e.program.Types[r.Type].Record.Fields
	for i, name := range e.types[r.Type].names {
		if name != "" {
			dst = value.AppendJSON(append(appendComma(dst), name...), r.Fields[i], fields[i].Type)
		}
	}
	return dst
}

// Tag returns the member that starts the payloads of a type, if its channel has a tag.
func (e *Encoder) Tag(typ int) string { return e.tags[e.program.Types[typ].Name] }

// AppendPayload appends a result's data as it is published: with the tag, if its channel has one.
func (e *Encoder) AppendPayload(dst []byte, r *Result) []byte {
	dst = append(append(dst, '{'), e.Tag(r.Type)...)
	return append(e.appendFields(dst, r), '}')
}

// Properties returns the properties with which a result is published. Its time and key are among them,
// because a message's own event time is in milliseconds, and its own key has no type.
func (e *Encoder) Properties(r *Result) map[string]string {
	// The time and the key share one string, which saves allocations.
	text := value.AppendText(make([]byte, 0, 128), value.OfTime(r.Time), nil)
	timeEnd := len(text)
	both := string(appendKey(text, r.Key))
	properties := map[string]string{
		"id":   r.ID,
		"rule": e.program.Rules[r.Rule].Name,
		"type": e.program.Types[r.Type].Name,
		"time": both[:timeEnd],
		"key":  both[timeEnd:],
	}
	if meta := e.program.Rules[r.Rule].Meta; meta != "" {
		properties["meta"] = meta
	}
	return properties
}

var errNotResult = errors.New("the message is not a result: it needs a JSON object, and the properties id, rule, type, time and key")

// AppendPublished appends the line of a result that was published. Its meta is that of the rule as it then was.
func (e *Encoder) AppendPublished(dst, payload []byte, properties map[string]string) ([]byte, error) {
	key, data := jsontext.Value(properties["key"]), jsontext.Value(bytes.Clone(payload))
	if properties["id"] == "" || properties["time"] == "" || key.Compact() != nil || data.Compact() != nil || data.Kind() != '{' {
		return dst, errNotResult
	}
	meta := jsontext.Value(properties["meta"])
	if len(meta) > 0 && meta.Compact() != nil {
		return dst, errNotResult
	}
	dst = append(dst, '{')
	for _, name := range []string{"time", "rule", "type"} {
		dst = appendString(appendName(dst, name), properties[name])
	}
	dst = append(appendName(dst, "key"), key...)
	dst = appendString(appendName(dst, "id"), properties["id"])
	fields := bytes.TrimPrefix(data[1:], []byte(e.tags[properties["type"]]))
	dst = append(append(dst, `,"data":{`...), bytes.TrimPrefix(fields, []byte(","))...)
	return append(dst, ending(string(meta))...), nil
}
