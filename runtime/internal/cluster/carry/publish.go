package carry

import (
	"context"
	"errors"

	"cep/internal/codec"
	"cep/runtime/internal/cluster/broker"
)

// A publisher writes to the inputs under one producer's name.
type publisher struct {
	lease    *lease
	producer string
	writers  map[string]*broker.Results // by partition
}

func (l *lease) newPublisher(producer string) *publisher {
	return &publisher{lease: l, producer: producer, writers: map[string]*broker.Results{}}
}

func (p *publisher) close() {
	for _, w := range p.writers {
		w.Close()
	}
}

// publish returns once the messages are stored. They must be in the order of their numbers.
func (p *publisher) publish(ctx context.Context, partitions map[string][]string, messages []*message) error {
	for _, m := range messages {
		if !m.isClock {
			own := partitions[m.source.input]
			if err := p.send(ctx, own[broker.PartitionOf(m.Key, len(own))], m); err != nil {
				return err
			}
			continue
		}
		// A `$clock` row goes to every partition, since it moves only the one that it is in.
		for _, all := range partitions {
			for _, partition := range all {
				if err := p.send(ctx, partition, m); err != nil {
					return err
				}
			}
		}
	}
	for _, w := range p.writers {
		if err := w.Flush(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *publisher) send(ctx context.Context, partition string, m *message) (err error) {
	w := p.writers[partition]
	if w == nil {
		if w, err = p.lease.client.OpenResults(ctx, partition, p.producer); err != nil {
			return err
		}
		p.writers[partition] = w
	}
	if err = w.Send(ctx, m.Outgoing); errors.Is(err, broker.ErrTooLarge) && w.Err() == nil {
		name := p.lease.merger.nameOf(m.source, m.part)
		p.lease.reports.reject(codec.Rejection{Reason: tooLarge, Cause: err.Error(), File: name, Line: uint64(m.line), Payload: m.Payload})
		return nil
	}
	return err
}
