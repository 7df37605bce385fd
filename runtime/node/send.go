package node

import (
	"cmp"
	"context"

	"math"
	"time"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/runtime/internal/application"
	"cep/runtime/internal/broker"
	"cep/runtime/replay"
)

// Send publishes files to a program's input topics, in the order in which a run would take them.
// It subscribes the application first, so that what is sent waits for its first node.
func Send(ctx context.Context, net *network.Network, t Target, o replay.Options) (*replay.Summary, error) {
	if o.Until.Done() {
		return nil, usagef("--until done is for files, since a topic has no end: give a time or a duration")
	}
	client, name, err := t.connect(ctx, net.Name, nil)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	s := &sender{net: net, producers: map[string][]*broker.Producer{}, newest: math.MinInt64}
	if err := s.open(ctx, client, name); err != nil {
		return nil, err
	}
	summary, err := replay.Rows(ctx, net, o, func(row replay.Row) error { return s.send(ctx, row) })

	// An interrupt ends the input, and what has been read is still sent.
	ctx = context.WithoutCancel(ctx)
	if err == nil && o.Until.Given() {
		err = s.sendUntil(ctx, o.Until)
	}
	return summary, cmp.Or(err, s.each(func(p *broker.Producer) error { return p.Flush(ctx) }))
}

type sender struct {
	net       *network.Network
	producers map[string][]*broker.Producer // by topic, one for each partition
	newest    int64                         // the time of the newest event
}

func (s *sender) open(ctx context.Context, client *broker.Client, name application.Name) error {
	for _, topic := range name.Inputs(s.net.Program) {
		partitions, err := client.Ensure(ctx, topic)
		if err != nil {
			return err
		}
		for _, partition := range partitions {
			producer, err := client.OpenBatcher(ctx, partition)
			if err != nil {
				return err
			}
			s.producers[topic.Name] = append(s.producers[topic.Name], producer)
		}
	}
	return nil
}

func (s *sender) send(ctx context.Context, row replay.Row) error {
	if row.Clock {
		return s.broadcast(ctx, row.Payload)
	}
	s.newest = max(s.newest, row.Time)
	producers := s.producers[s.net.Channels[row.Channel].From]
	_, err := producers[broker.PartitionOf(row.Key, len(producers))].Send(ctx, broker.Outgoing{
		Key: row.Key, Payload: row.Payload, EventTime: time.Unix(0, row.Time),
	})
	return err
}

// sendUntil runs the clock on. A duration counts from the last event, so with none there is nothing to send.
func (s *sender) sendUntil(ctx context.Context, until replay.Until) error {
	if relative := until.Instant(0) != until.Instant(1); relative && s.newest == math.MinInt64 {
		return usagef("--until with a duration counts from the last event, and there was none: give a time")
	}
	return s.broadcast(ctx, codec.AppendClock(nil, until.Instant(s.newest)))
}

// broadcast sends a `$clock` row, which moves only the partition that it is in.
func (s *sender) broadcast(ctx context.Context, row []byte) error {
	return s.each(func(p *broker.Producer) error {
		_, err := p.Send(ctx, broker.Outgoing{Payload: row})
		return err
	})
}

func (s *sender) each(do func(*broker.Producer) error) error {
	for _, producers := range s.producers {
		for _, producer := range producers {
			if err := do(producer); err != nil {
				return err
			}
		}
	}
	return nil
}
