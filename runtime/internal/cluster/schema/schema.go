// Package schema turns messages that carry a Pulsar schema into JSON, so that one
// decoder checks and types the fields of every kind of input.
//
// Each message names the version of the topic's schema that it was written with. A
// version is fetched when it is first met, compared with the fields that the program
// declares, and kept. Avro and Protobuf are then decoded to a tree of plain Go values,
// which is written out as JSON. A JSON schema's messages are JSON already. A KeyValue
// schema has two of these, and its messages become {"key": …, "value": …}.
package schema

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync"

	"cep/compiler/network"
	"cep/runtime/internal/cluster/broker"
)

// A Malformed message can never be read, and is to be rejected. Any other error of a
// [Decoder] is the broker's, and says nothing about the message.
type Malformed struct{ cause string }

func (m *Malformed) Error() string { return m.cause }

// A format is one version of a schema, ready for use.
type format struct {
	// decode returns a payload as a tree that [appendJSON] takes. It is nil if the
	// payload is JSON as it stands.
	decode func(payload []byte) (any, error)
	root   outline
	pair   *pair // in place of decode, for a KeyValue schema
}

// A Decoder reads the messages of one inbound channel. It is safe for concurrent use.
type Decoder struct {
	client   *broker.Client
	topic    string
	log      *slog.Logger
	declared declared

	mu       sync.Mutex
	versions map[int64]*version
}

// NewDecoder returns the decoder for a channel of a program. It warns in the log, once
// for each version of the schema, of each declared field that the version lacks.
func NewDecoder(client *broker.Client, p *network.Program, channel int, log *slog.Logger) *Decoder {
	c := p.Channels[channel]
	return &Decoder{client: client, topic: client.Qualify(c.From), log: log, declared: declare(p, c), versions: map[int64]*version{}}
}

// IsPlain reports whether a message's payload is JSON as it stands, so that it needs no [Decoder].
func IsPlain(m *broker.Message) bool {
	return m.SchemaVersion == broker.NoSchema && !m.Null && m.Unreadable == ""
}

// Read returns a message as JSON.
func (d *Decoder) Read(ctx context.Context, m *broker.Message) ([]byte, error) {
	switch {
	case IsPlain(m):
		return m.Payload, nil
	case m.Unreadable != "":
		return nil, &Malformed{m.Unreadable}
	case m.SchemaVersion == broker.NoSchema:
		return nil, &Malformed{errNull.Error()}
	}
	f, err := d.format(ctx, m)
	if err != nil {
		return nil, err
	}
	text, err := f.read(m, d.declared.spellings)
	if err != nil {
		return nil, &Malformed{fmt.Sprintf("schema version %d: %v", m.SchemaVersion, err)}
	}
	return text, nil
}

var errNull = errors.New("it is a tombstone, with a null value; only those of a KeyValue schema are read")

func (f *format) read(m *broker.Message, s *spellings) ([]byte, error) {
	switch {
	case f.pair != nil:
		return f.pair.json(m, s)
	case m.Null:
		return nil, errNull
	default:
		return f.json(m.Payload, s)
	}
}

func (f *format) json(payload []byte, s *spellings) ([]byte, error) {
	if f.decode == nil {
		return payload, nil
	}
	tree, err := f.decode(payload)
	if err != nil {
		return nil, err
	}
	return appendJSON(make([]byte, 0, 64+2*len(payload)), tree, s)
}

func compile(s broker.Schema) *format {
	var f *format
	var err error
	switch s.Kind {
	case "NONE", "BYTES", "STRING":
		return &format{}
	case "JSON":
		// It is described in Avro's terms, but need not be valid Avro to be read.
		if f, err = compileAvro(s.Definition, 0); err != nil {
			return &format{}
		}
		return &format{root: f.root}
	case "AVRO":
		skip, _ := strconv.ParseUint(s.Properties[avroOffset], 10, 16)
		f, err = compileAvro(s.Definition, int(skip))
	case "PROTOBUF_NATIVE":
		f, err = compileProtobuf(s.Definition)
	case "KEY_VALUE":
		f, err = compilePair(s)
	default:
		return unreadable(fmt.Errorf("it is of the kind %s; publish with JSON, AVRO or PROTOBUF_NATIVE", s.Kind))
	}
	if err != nil {
		return unreadable(fmt.Errorf("it is not valid: %w", err))
	}
	return f
}

// unreadable returns a format that refuses every message.
func unreadable(cause error) *format {
	return &format{decode: func([]byte) (any, error) { return nil, cause }}
}
