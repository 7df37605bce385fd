package cluster

import (
	"context"
	"errors"
	"slices"

	"cep/compiler/network"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/intake"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/schema"
)

type schemaKey struct {
	version int
	topic   string
}

// Translate turns a message that has a schema into JSON, or says why it cannot be read.
func (p *pulsar) Translate(ctx context.Context, tick *record.Tick, from *broker.Message, to *intake.Message) error {
	if schema.IsPlain(from) {
		return nil
	}
	decoder, err := p.decoderFor(ctx, tick, to.Partition.Topic)
	if decoder == nil {
		return err
	}
	to.Original = to.Payload
	to.Payload, err = decoder.Read(ctx, from)
	if malformed, ok := errors.AsType[*schema.Malformed](err); ok {
		to.Unreadable, err = malformed.Error(), nil
	}
	return err
}

// decoderFor returns the decoder of the newest program that reads a topic, or nil if none does.
func (p *pulsar) decoderFor(ctx context.Context, tick *record.Tick, topic string) (*schema.Decoder, error) {
	for _, v := range slices.Backward(tick.Versions) {
		key := schemaKey{v.Number, topic}
		if decoder, ok := p.schemas.Load(key); ok {
			return decoder.(*schema.Decoder), nil
		}
		version, err := p.app.Version(ctx, v.Number)
		if err != nil {
			return nil, err
		}
		program := version.Program.Net.Program
		if channel := slices.IndexFunc(program.Channels, func(c *network.Channel) bool { return c.From == topic }); channel >= 0 {
			decoder, _ := p.schemas.LoadOrStore(key, schema.NewDecoder(p.client, program, channel, p.log))
			return decoder.(*schema.Decoder), nil
		}
	}
	return nil, nil
}
