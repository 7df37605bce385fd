package schema

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"cep/runtime/internal/cluster/broker"
)

// A pair is a KeyValue schema. Its definition is its two parts' definitions, joined as an INLINE payload is:
//
//	INLINE      the payload is [size][key][size][value], each size in four bytes, and -1 for null
//	SEPARATED   the payload is the value, and the message's key is the key, in Base64 if it is marked so
type pair struct {
	key, value *format
	separated  bool
}

func compilePair(s broker.Schema) (*format, error) {
	key, value, err := cutPair(s.Definition)
	if err != nil {
		return nil, err
	}
	p := &pair{key: compileKey(partOf(s, "key", key)), separated: s.Properties["kv.encoding.type"] == "SEPARATED"}
	p.value = compile(partOf(s, "value", value))
	if p.key.pair != nil || p.value.pair != nil {
		return nil, errors.New("it has one KeyValue schema inside another")
	}
	return &format{pair: p, root: func() map[string]outline { return map[string]outline{"key": p.key.root, "value": p.value.root} }}, nil
}

func partOf(s broker.Schema, name string, definition []byte) broker.Schema {
	part := broker.Schema{Kind: cmp.Or(s.Properties[name+".schema.type"], "BYTES"), Definition: definition}
	_ = json.Unmarshal([]byte(s.Properties[name+".schema.properties"]), &part.Properties) // It may have none.
	return part
}

// compileKey also takes the kinds that only make sense as a key.
func compileKey(s broker.Schema) *format {
	switch s.Kind {
	case "STRING":
		return objectOr(func(key []byte) any { return string(key) })
	case "NONE", "BYTES":
		return objectOr(func(key []byte) any { return key })
	case "INT8", "INT16", "INT32", "INT64":
		return &format{decode: decodeInteger, root: scalar}
	default:
		return compile(s)
	}
}

// objectOr reads a key as a JSON object if it is one.
func objectOr(otherwise func([]byte) any) *format {
	return &format{decode: func(key []byte) (any, error) {
		if v := jsontext.Value(key); v.Kind() == '{' && v.IsValid() {
			return v, nil
		}
		return otherwise(key), nil
	}}
}

func decodeInteger(b []byte) (any, error) {
	if len(b) == 0 || len(b) > 8 {
		return nil, fmt.Errorf("an integer cannot have %d bytes", len(b))
	}
	n := int64(int8(b[0]))
	for _, next := range b[1:] {
		n = n<<8 | int64(next)
	}
	return n, nil
}

func (p *pair) json(m *broker.Message, s *spellings) ([]byte, error) {
	key, value, err := p.split(m)
	if err != nil {
		return nil, err
	}
	if key, err = p.key.partJSON(key, s.field("key")); err != nil {
		return nil, fmt.Errorf("in its key, %w", err)
	}
	if value, err = p.value.partJSON(value, s.field("value")); err != nil {
		return nil, fmt.Errorf("in its value, %w", err)
	}
	return fmt.Appendf(nil, `{"key":%s,"value":%s}`, key, value), nil
}

// split returns nil for a part that is null.
func (p *pair) split(m *broker.Message) (key, value []byte, err error) {
	switch {
	case !p.separated && m.Null:
		return nil, nil, errors.New("it is null as a whole, and so has neither key nor value")
	case !p.separated:
		return cutPair(m.Payload)
	case m.BinaryKey:
		if key, err = base64.StdEncoding.DecodeString(m.Key); err != nil {
			return nil, nil, errors.New("its key is marked as Base64, and is not")
		}
	case m.Key != "":
		key = []byte(m.Key)
	}
	if m.Null || len(m.Payload) == 0 { // Compaction takes either for a tombstone.
		return key, nil, nil
	}
	return key, m.Payload, nil
}

func cutPair(b []byte) (key, value []byte, err error) {
	var parts [2][]byte
	for i := range parts {
		if len(b) < 4 {
			return nil, nil, errNoPair
		}
		size := int(int32(binary.BigEndian.Uint32(b)))
		if b = b[4:]; size < -1 || size > len(b) {
			return nil, nil, errNoPair
		}
		if size >= 0 {
			parts[i], b = b[:size], b[size:]
		}
	}
	return parts[0], parts[1], nil
}

var errNoPair = errors.New("it is not a key and a value, each after its size")

func (f *format) partJSON(part []byte, s *spellings) ([]byte, error) {
	if part == nil {
		return []byte("null"), nil
	}
	text, err := f.json(part, s)
	if err != nil {
		return nil, err
	}
	if f.decode == nil && !jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)) {
		return nil, errors.New("the text is not JSON")
	}
	return withoutEnvelope(text), nil
}

// withoutEnvelope returns the payload of {"schema": …, "payload": …}, as Kafka Connect's JSON converter writes it.
func withoutEnvelope(text []byte) []byte {
	var members map[string]json.RawMessage
	if !bytes.HasPrefix(text, []byte(`{"schema":`)) || json.Unmarshal(text, &members) != nil || len(members) != 2 {
		return text
	}
	// A row may itself have two columns of those names.
	if kind := jsontext.Value(members["schema"]).Kind(); members["payload"] == nil || kind != '{' && kind != 'n' {
		return text
	}
	return members["payload"]
}
