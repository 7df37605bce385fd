package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/slot"
)

// fetchTimeout bounds the search for a late event's bytes, which the broker may have deleted.
const fetchTimeout = 500 * time.Millisecond

// A sink carries a slot's output to the broker.
type sink struct {
	*lease
	producers map[record.Partition]*broker.Producer
	derived   shipment
	notice    shipment  // the last
	noFetch   time.Time // no late event is looked for until then
}

func newSink(l *lease) *sink {
	return &sink{lease: l, producers: map[record.Partition]*broker.Producer{}, derived: shipment{logs: l.logs}}
}

// Result publishes a result.
func (s *sink) Result(r *slot.Result) error {
	return s.publish(application.Output(r.Partition.Topic), r.Partition.Index, broker.Outgoing{
		Number: r.Number, Key: r.Key, EventTime: time.Unix(0, r.Time), Payload: r.Payload, Properties: r.Properties,
	})
}

// Reject publishes a dead letter.
func (s *sink) Reject(r *slot.Reject) error {
	if r.Lost {
		s.fetchOriginal(r)
	}
	properties := r.Properties()
	s.registry.rejected(properties)
	return s.publish(s.app.Name.Rejected(), 0, broker.Outgoing{Number: r.Number, Key: r.Key, Payload: r.Payload, Properties: properties})
}

// Derive sends derived events to another slot.
func (s *sink) Derive(to record.SlotID, data []byte) error {
	return s.derived.send(s.ctx, s.app.Name.Slot(to).Log, data)
}

// Notify tells the clock that a stage is done, once what it derived is stored.
// It does not wait for the notice itself, since a replay sends a hundred in a row.
func (s *sink) Notify(data []byte) error {
	if err := s.derived.wait(s.ctx); err != nil {
		return err
	}
	notice := shipment{logs: s.logs}
	if err := notice.send(s.ctx, s.app.Name.Clock().Log, data); err != nil {
		return err
	}
	s.notice = notice
	s.start(func() error { return notice.wait(s.ctx) })
	return nil
}

// flush waits until all output is stored.
func (s *sink) flush() error {
	for _, producer := range s.producers {
		if err := producer.Flush(s.ctx); err != nil {
			return err
		}
	}
	// The clock has had every earlier notice, or it would not have gone on.
	return errors.Join(s.derived.wait(s.ctx), s.notice.wait(s.ctx))
}

func (s *sink) publish(topic broker.Topic, index int, m broker.Outgoing) error {
	producer, err := s.producer(topic, index)
	if err != nil {
		return err
	}
	// The slot keeps to the default limit on a message. A broker with a lower one must not stop it for ever.
	if _, err = producer.Send(s.ctx, m); errors.Is(err, broker.ErrTooLarge) {
		s.log.Error("dropped a message that the broker refuses", "cause", err, "properties", fmt.Sprintf("%.200s", m.Properties))
		return nil
	}
	return err
}

// producer returns the slot's writer of a partition. Every owner of the slot writes under the same name,
// by which the broker drops the numbers that it has seen.
func (s *sink) producer(topic broker.Topic, index int) (*broker.Producer, error) {
	key := record.Partition{Topic: topic.Name, Index: index}
	if producer := s.producers[key]; producer != nil {
		return producer, nil
	}
	partition, err := s.topics.partition(s.ctx, topic, index)
	if err != nil {
		return nil, err
	}
	name := s.app.Producer(*s.seat.slot)
	producer, err := hold(s.lease, func() (*broker.Producer, error) { return s.client.OpenResults(s.ctx, partition, name) })
	if err == nil {
		s.producers[key] = producer
	}
	return producer, err
}

// fetchOriginal gives a dead letter the bytes that its intake did not keep, if the input topic still has them.
func (s *sink) fetchOriginal(r *slot.Reject) {
	if time.Now().Before(s.noFetch) {
		return
	}
	ctx, cancel := context.WithTimeout(s.ctx, fetchTimeout)
	defer cancel()
	m, err := s.fetch(ctx, r.Partition, broker.Position(r.Position), r.Index)
	if err != nil || len(m.Key)+len(m.Payload) > record.MaxItem {
		s.noFetch = time.Now().Add(10 * fetchTimeout) // Those that came with it are gone too.
		return
	}
	r.Key, r.Payload, r.Lost = m.Key, m.Payload, false
}

func (s *sink) fetch(ctx context.Context, p record.Partition, at broker.Position, index int) (broker.Message, error) {
	partition, err := s.topics.partition(ctx, s.app.Name.Input(p.Topic), p.Index)
	if err != nil {
		return broker.Message{}, err
	}
	follower, err := s.client.Follow(ctx, partition, before(at))
	if err != nil {
		return broker.Message{}, err
	}
	defer follower.Close()
	for {
		switch m, err := follower.Next(ctx); {
		case err != nil, m.Position == at && m.Index == index:
			return m, err
		case m.Position != at:
			return m, broker.ErrNotFound
		}
	}
}

// before returns the position just before an entry.
func before(p broker.Position) broker.Position {
	return broker.Position{Ledger: p.Ledger, Entry: p.Entry - 1}
}
