package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/live/files"
)

// sendPatience is how long a sender waits for the broker before it says so.
const sendPatience = 5 * time.Second

// A Sender publishes rows to a program's input topics.
type Sender struct {
	client    *broker.Client
	net       *network.Network
	notes     io.Writer
	producers map[string][]partitionProducer // by topic
	newest    int64                          // the time of the newest event
	failure   error                          // of the first producer that ended
}

type partitionProducer struct {
	*broker.Producer
	partition string
}

// NewSender subscribes the application to its inputs, so that what is sent waits for its first node.
func NewSender(ctx context.Context, net *network.Network, t Target, notes io.Writer) (*Sender, error) {
	client, name, err := t.Connect(ctx, net.Name, nil)
	if err != nil {
		return nil, err
	}
	s := &Sender{client: client, net: net, notes: notes, producers: map[string][]partitionProducer{}, newest: math.MinInt64}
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
			s.producers[topic.Name] = append(s.producers[topic.Name], partitionProducer{producer, partition})
		}
	}
	return nil
}

// Send starts a row on its way.
func (s *Sender) Send(ctx context.Context, row files.Row) error {
	if row.Clock {
		return s.sendClock(ctx, row.Payload)
	}
	s.newest = max(s.newest, row.Time)
	producers := s.producers[s.net.Channels[row.Channel].From]
	return s.send(ctx, producers[broker.PartitionOf(row.Key, len(producers))], broker.Outgoing{
		Key: row.Key, Payload: row.Payload, Properties: row.Properties, EventTime: time.Unix(0, row.Time),
	})
}

// SendUntil runs the clock on. A duration counts from the last event, so with none there is nothing to send.
func (s *Sender) SendUntil(ctx context.Context, until files.Until) error {
	if relative := until.Instant(0) != until.Instant(1); relative && s.newest == math.MinInt64 {
		return Usagef("--until with a duration counts from the last event, and there was none: give a time")
	}
	return s.sendClock(ctx, codec.AppendClock(nil, until.Instant(s.newest)))
}

// Flush waits until all that was sent is stored.
func (s *Sender) Flush(ctx context.Context) error {
	return s.each(func(p partitionProducer) error { return s.await(ctx, p, p.Flush) })
}

// sendClock sends a `$clock` row to every partition, since it moves only the one that it is in.
func (s *Sender) sendClock(ctx context.Context, row []byte) error {
	return s.each(func(p partitionProducer) error { return s.send(ctx, p, broker.Outgoing{Payload: row}) })
}

func (s *Sender) each(do func(partitionProducer) error) error {
	for _, producers := range s.producers {
		for _, producer := range producers {
			if err := do(producer); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Sender) send(ctx context.Context, p partitionProducer, m broker.Outgoing) error {
	return s.await(ctx, p, func(ctx context.Context) error {
		_, err := p.Send(ctx, m)
		return err
	})
}

// await makes a call that may wait for the broker, and can be made again if it is cut short.
// The producer's own timeout ends it at last.
func (s *Sender) await(ctx context.Context, p partitionProducer, call func(context.Context) error) error {
	if s.failure != nil {
		return s.failure
	}
	brief, cancel := context.WithTimeout(ctx, sendPatience)
	defer cancel()
	err := call(brief)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		fmt.Fprintf(s.notes, "cep: Pulsar has taken over %v to store rows in %s; still waiting\n", sendPatience, p.partition)
		err = call(ctx)
	}
	if err != nil && p.Err() != nil {
		s.failure = fmt.Errorf("%w (some of the rows may have been stored)", s.causeOf(ctx, p))
		return s.failure
	}
	return err
}

// causeOf tells why a producer has ended. A broker does not say why it drops one, but does when it refuses the next.
func (s *Sender) causeOf(ctx context.Context, p partitionProducer) error {
	ctx, cancel := context.WithTimeout(ctx, sendPatience)
	defer cancel()
	next, err := s.client.OpenBatcher(ctx, p.partition)
	switch {
	case err == nil:
		next.Close()
		return p.Err()
	case ctx.Err() != nil:
		return fmt.Errorf("%w, and no new connection could be made: check that the broker is running", p.Err())
	}
	return err
}
