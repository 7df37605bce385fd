package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/feed"
	"cep/runtime/internal/cluster/link"
	"cep/runtime/internal/cluster/owner"
	"cep/runtime/internal/cluster/record"
)

// hashes is the number of key hashes that the slots share.
const hashes = 1 << 16

// pulsar is a worker's broker: it knows which of an application's topics each request is about.
type pulsar struct {
	client  *broker.Client
	app     *application.Application
	topics  *application.Catalog
	log     *slog.Logger
	starts  sync.Map // of link.Seat to the position after which its state last began
	schemas sync.Map // of schemaKey to *schema.Decoder
}

func (p *pulsar) pair(s link.Seat) application.Pair {
	if s.IsClock {
		return p.app.Name.Clock()
	}
	return p.app.Name.Slot(s.Slot)
}

// StateCursor does without the admin API for a seat that the node has followed before. To begin too early is only slower.
func (p *pulsar) StateCursor(ctx context.Context, s link.Seat) (broker.Cursor, error) {
	cursor, err := p.app.StateCursor(ctx, p.pair(s).State)
	if err == nil {
		p.starts.Store(s, cursor.Acked)
	} else if start, known := p.starts.Load(s); known && errors.Is(err, broker.ErrUnreachable) {
		cursor.Acked = start.(record.Position)
		cursor.Last, err = p.client.End(ctx, p.pair(s).State.Name)
	}
	return cursor, err
}

func (p *pulsar) FollowState(ctx context.Context, s link.Seat, after record.Position) (link.Reader, error) {
	topic := p.pair(s).State.Name
	follower, err := p.client.Follow(ctx, topic, after)
	if !s.IsClock {
		return follower, err
	}
	return watch(p.client, topic, follower, after), err
}

func (p *pulsar) Lock(ctx context.Context, s link.Seat) (link.Lock, error) {
	return p.client.Lock(ctx, p.pair(s).State.Name, application.Owner)
}

func (p *pulsar) OpenFence(ctx context.Context, s link.Seat) (link.Writer, error) {
	producer, err := p.client.OpenFence(ctx, p.pair(s).State.Name)
	return writer{producer}, err
}

func (p *pulsar) OpenLogWriter(ctx context.Context, s link.Seat) (link.Writer, error) {
	producer, err := p.client.OpenAppender(ctx, p.pair(s).Log.Name)
	return writer{producer}, err
}

type writer struct{ *broker.Producer }

func (w writer) Send(ctx context.Context, data []byte) (link.Receipt, error) {
	return w.Producer.Send(ctx, broker.Outgoing{Payload: data})
}

func (p *pulsar) OpenLog(ctx context.Context, s link.Seat, after record.Position) (link.Log, error) {
	if err := p.app.CheckLog(ctx, p.pair(s).Log, after); err != nil {
		return nil, err
	}
	topic := p.pair(s).Log.Name
	if !s.IsClock {
		return p.client.OpenLog(ctx, topic, application.Owner, after)
	}
	log, err := p.client.OpenSmallLog(ctx, topic, application.Owner, after)
	return watchedLog{watch(p.client, topic, log, after), log}, err
}

func (p *pulsar) Partitions(ctx context.Context, topics []string) ([]record.Partition, error) {
	var all []record.Partition
	for _, topic := range topics {
		names, err := p.topics.Partitions(ctx, p.app.Name.Input(topic))
		if err != nil {
			return nil, err
		}
		for i := range names {
			all = append(all, record.Partition{Topic: topic, Index: i})
		}
	}
	return all, nil
}

func (p *pulsar) Outputs(ctx context.Context, topics []string) ([]record.Output, error) {
	var all []record.Output
	for _, topic := range topics {
		names, err := p.topics.Partitions(ctx, application.Output(topic))
		if err != nil {
			return nil, err
		}
		all = append(all, record.Output{Topic: topic, Partitions: len(names)})
	}
	return all, nil
}

// onInput calls the client with the full name of a partition. If that has been deleted, it is set up again next time.
func onInput[T any](ctx context.Context, p *pulsar, in record.Partition, call func(name string) (T, error)) (result T, err error) {
	topic := p.app.Name.Input(in.Topic)
	name, err := p.topics.Partition(ctx, topic, in.Index)
	if err == nil {
		result, err = call(name)
	}
	if errors.Is(err, broker.ErrNotFound) {
		p.topics.Forget(topic)
	}
	return result, err
}

func (p *pulsar) Cursor(ctx context.Context, in record.Partition) (broker.Cursor, error) {
	return onInput(ctx, p, in, func(name string) (broker.Cursor, error) { return p.client.Cursor(ctx, name, p.app.Name.Subscription()) })
}

func (p *pulsar) End(ctx context.Context, in record.Partition) (record.Position, error) {
	return onInput(ctx, p, in, func(name string) (record.Position, error) { return p.client.End(ctx, name) })
}

func (p *pulsar) FollowInput(ctx context.Context, in record.Partition, after record.Position) (link.Reader, error) {
	return onInput(ctx, p, in, func(name string) (link.Reader, error) { return p.client.Follow(ctx, name, after) })
}

func (p *pulsar) ReadCompacted(ctx context.Context, in record.Partition, after, through record.Position, bytes int) (messages []broker.Message, reached record.Position, err error) {
	messages, err = onInput(ctx, p, in, func(name string) (piece []broker.Message, err error) {
		piece, reached, err = p.client.ReadCompacted(ctx, name, after, through, bytes)
		return piece, err
	})
	return messages, reached, err
}

func (p *pulsar) OpenRange(ctx context.Context, in record.Partition, slot, partitions int) (feed.Range, error) {
	return onInput(ctx, p, in, func(name string) (feed.Range, error) {
		return p.client.OpenIntake(ctx, name, p.app.Name.Subscription(), rangeOf(slot, p.app.Slots), partitions)
	})
}

// rangeOf returns the hashes that the engine's ShardOf gives to a slot.
func rangeOf(slot, slots int) broker.Range {
	first := func(slot int) int { return (slot*hashes + slots - 1) / slots }
	return broker.Range{First: first(slot), Last: first(slot+1) - 1}
}

func (p *pulsar) Fetch(ctx context.Context, in record.Partition, at record.Position, index int) (broker.Message, error) {
	reader, err := p.FollowInput(ctx, in, at.Before())
	if err != nil {
		return broker.Message{}, err
	}
	defer reader.Close()
	for {
		switch m, err := reader.Next(ctx); {
		case err != nil, m.Position == at && m.Index == index:
			return m, err
		case m.Position != at:
			return m, broker.ErrNotFound
		}
	}
}

func (p *pulsar) OpenResults(ctx context.Context, from record.SlotID, s owner.Series) (owner.Results, error) {
	topic, name := application.Output(s.To.Topic), p.app.Producer(from)
	if s.To.Topic == "" {
		topic = p.app.Name.Rejected()
	}
	if s.Refused.Topic != "" {
		name += fmt.Sprintf(".refused.%x.%d", s.Refused.Topic, s.Refused.Index)
	}
	partition, err := p.topics.Partition(ctx, topic, s.To.Index)
	if err != nil {
		return nil, err
	}
	return p.client.OpenResults(ctx, partition, name)
}
