// Package schema turns messages that carry a Pulsar schema into JSON, so that one
// decoder checks and types the fields of every kind of input.
//
// Each message names the version of the topic's schema that it was written with. A
// version is fetched when it is first met, compared with the fields that the program
// declares, and kept. Avro and Protobuf are then decoded to a tree of plain Go values,
// which is written out as JSON. A JSON schema's messages are JSON already.
package schema

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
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
}

// A Decoder reads the messages of one inbound channel. It is safe for concurrent use.
type Decoder struct {
	client   *broker.Client
	topic    string
	log      *slog.Logger
	declared declared

	fetching sync.Mutex
	versions sync.Map // int64 to *format
}

// NewDecoder returns the decoder for a channel of a program. It warns in the log, once
// for each version of the schema, of each declared field that the version lacks.
func NewDecoder(client *broker.Client, p *network.Program, channel int, log *slog.Logger) *Decoder {
	c := p.Channels[channel]
	return &Decoder{client: client, topic: client.Qualify(c.From), log: log, declared: declare(p, c)}
}

// JSON returns a message's payload as JSON. That is the payload itself, at no cost, if
// it has no schema.
func (d *Decoder) JSON(ctx context.Context, version int64, payload []byte) ([]byte, error) {
	if version == broker.NoSchema {
		return payload, nil
	}
	f, err := d.format(ctx, version)
	if err != nil {
		return nil, err
	}
	text, err := f.json(payload, d.declared.spellings)
	if err != nil {
		return nil, &Malformed{fmt.Sprintf("schema version %d: %v", version, err)}
	}
	return text, nil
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

func (d *Decoder) format(ctx context.Context, version int64) (*format, error) {
	if f, ok := d.versions.Load(version); ok {
		return f.(*format), nil
	}
	d.fetching.Lock()
	defer d.fetching.Unlock()
	if f, ok := d.versions.Load(version); ok {
		return f.(*format), nil
	}

	var f *format
	switch kind, definition, err := d.client.Schema(ctx, d.topic, version); {
	case errors.Is(err, broker.ErrNotFound):
		f = unreadable(errors.New("the broker no longer has it"))
	case err != nil:
		return nil, err
	default:
		f = compile(kind, definition)
	}
	for _, gap := range d.declared.gaps(f.root) {
		d.log.Warn(gap, "topic", d.topic, "schema_version", version)
	}
	d.versions.Store(version, f)
	return f, nil
}

// compile reads a schema as the admin API gives it.
func compile(kind string, definition []byte) *format {
	var f *format
	var err error
	switch kind {
	case "NONE", "BYTES", "STRING":
		return &format{}
	case "JSON":
		// It is described in Avro's terms, but need not be valid Avro to be read.
		if f, err = compileAvro(definition); err != nil {
			return &format{}
		}
		return &format{root: f.root}
	case "AVRO":
		f, err = compileAvro(definition)
	case "PROTOBUF_NATIVE":
		f, err = compileProtobuf(definition)
	default:
		return unreadable(fmt.Errorf("it is of the kind %s; publish with JSON, AVRO or PROTOBUF_NATIVE", kind))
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
