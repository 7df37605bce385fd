package client

import (
	"context"
	"math"
	"time"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/live/files"
)

// A Sender publishes rows to a program's input topics.
type Sender struct {
	client    *broker.Client
	net       *network.Network
	producers map[string][]*broker.Producer // by topic, one for each partition
	newest    int64                         // the time of the newest event
}

// NewSender subscribes the application to its inputs, so that what is sent waits for its first node.
func NewSender(ctx context.Context, net *network.Network, t Target) (*Sender, error) {
	client, name, err := t.Connect(ctx, net.Name, nil)
	if err != nil {
		return nil, err
	}
	s := &Sender{client: client, net: net, producers: map[string][]*broker.Producer{}, newest: math.MinInt64}
	if err := s.open(ctx, name); err != nil {
		client.Close()
		return nil, err
	}
	return s, nil
}

// Close does not wait for the rows that are under way.
func (s *Sender) Close() { s.client.Close() }

func (s *Sender) open(ctx context.Context, name application.Name) error {
	for _, topic := range name.Inputs(s.net.Program) {
		partitions, err := s.client.Ensure(ctx, topic)
		if err != nil {
			return err
		}
		for _, partition := range partitions {
			producer, err := s.client.OpenBatcher(ctx, partition)
			if err != nil {
				return err
			}
			s.producers[topic.Name] = append(s.producers[topic.Name], producer)
		}
	}
	return nil
}

// Send starts a row on its way.
func (s *Sender) Send(ctx context.Context, row files.Row) error {
	if row.Clock {
		return s.broadcast(ctx, row.Payload)
	}
	s.newest = max(s.newest, row.Time)
	producers := s.producers[s.net.Channels[row.Channel].From]
	_, err := producers[broker.PartitionOf(row.Key, len(producers))].Send(ctx, broker.Outgoing{
		Key: row.Key, Payload: row.Payload, Properties: row.Properties, EventTime: time.Unix(0, row.Time),
	})
	return err
}

// SendUntil runs the clock on. A duration counts from the last event, so with none there is nothing to send.
func (s *Sender) SendUntil(ctx context.Context, until files.Until) error {
	if relative := until.Instant(0) != until.Instant(1); relative && s.newest == math.MinInt64 {
		return Usagef("--until with a duration counts from the last event, and there was none: give a time")
	}
	return s.broadcast(ctx, codec.AppendClock(nil, until.Instant(s.newest)))
}

// Flush waits until all that was sent is stored.
func (s *Sender) Flush(ctx context.Context) error {
	return s.each(func(p *broker.Producer) error { return p.Flush(ctx) })
}

// broadcast sends a `$clock` row, which moves only the partition that it is in.
func (s *Sender) broadcast(ctx context.Context, row []byte) error {
	return s.each(func(p *broker.Producer) error {
		_, err := p.Send(ctx, broker.Outgoing{Payload: row})
		return err
	})
}

func (s *Sender) each(do func(*broker.Producer) error) error {
	for _, producers := range s.producers {
		for _, producer := range producers {
			if err := do(producer); err != nil {
				return err
			}
		}
	}
	return nil
}
