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

// shortCause is as much of its cause as a dead letter keeps when the broker refuses it whole.
const shortCause = 300

// A sink carries a slot's output to the broker.
type sink struct {
	*lease
	writers map[writerKey]*broker.Results
	derived shipment
	notice  shipment  // the last
	noFetch time.Time // no late event is looked for until then
	refused int64     // results that became dead letters
}

// A writerKey names one run of numbered messages.
type writerKey struct {
	topic broker.Topic
	index int              // of its partition
	of    record.Partition // for the dead letters of refused results, the output that refused them
}

func newSink(l *lease) *sink {
	return &sink{lease: l, writers: map[writerKey]*broker.Results{}, derived: shipment{logs: l.logs}}
}

// Result publishes a result, or a dead letter in its place if the output has a lower limit than the slot keeps to.
func (s *sink) Result(r *slot.Result) error {
	err := s.publish(writerKey{topic: application.Output(r.Partition.Topic), index: r.Partition.Index}, broker.Outgoing{
		Number: r.Number, Key: r.Key, EventTime: time.Unix(0, r.Time), Payload: r.Payload, Properties: r.Properties,
	})
	if !errors.Is(err, broker.ErrTooLarge) {
		return err
	}
	s.refused++
	// A replay may find another limit, so this cannot take a number among the slot's dead letters. It keeps the result's.
	key := writerKey{topic: s.app.Name.Rejected(), of: r.Partition}
	if err := s.publishDeadLetter(key, &slot.Reject{
		Number: r.Number, Reason: record.TooLarge, Key: r.Key, Payload: r.Payload,
		Cause: fmt.Sprintf("rule %s, at %s: its result %s was refused, since %v; raise that, or emit less",
			r.Properties["rule"], r.Properties["time"], r.Properties["id"], err),
	}); err != nil {
		return err
	}
	return s.writers[key].Flush(s.ctx) // Once a later result is stored, a replay may skip this one.
}

// Reject publishes a dead letter.
func (s *sink) Reject(r *slot.Reject) error {
	if r.Lost {
		s.fetchOriginal(r)
	}
	return s.publishDeadLetter(writerKey{topic: s.app.Name.Rejected()}, r)
}

// publishDeadLetter leaves out the original's bytes if the broker refuses them.
func (s *sink) publishDeadLetter(key writerKey, r *slot.Reject) error {
	s.registry.Rejected(r.Properties())
	err := s.publish(key, broker.Outgoing{Number: r.Number, Key: r.Key, Payload: r.Payload, Properties: r.Properties()})
	if errors.Is(err, broker.ErrTooLarge) {
		r.Lost, r.Cause = true, r.Cause[:min(len(r.Cause), shortCause)]
		err = s.publish(key, broker.Outgoing{Number: r.Number, Payload: []byte{}, Properties: r.Properties()})
	}
	return err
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
	for _, writer := range s.writers {
		if err := writer.Flush(s.ctx); err != nil {
			return err
		}
	}
	// The clock has had every earlier notice, or it would not have gone on.
	return errors.Join(s.derived.wait(s.ctx), s.notice.wait(s.ctx))
}

func (s *sink) publish(key writerKey, m broker.Outgoing) error {
	if s.writers[key] == nil {
		writer, err := s.openWriter(key)
		if err != nil {
			return err
		}
		s.writers[key] = writer
	}
	return s.writers[key].Send(s.ctx, m)
}

// openWriter uses the name that every owner of the slot does, by which the broker drops the numbers that it has seen.
func (s *sink) openWriter(key writerKey) (*broker.Results, error) {
	partition, err := s.topics.Partition(s.ctx, key.topic, key.index)
	if err != nil {
		return nil, err
	}
	name := s.app.Producer(*s.seat.slot)
	if key.of.Topic != "" {
		name += fmt.Sprintf(".refused.%x.%d", key.of.Topic, key.of.Index)
	}
	return hold(s.lease, func() (*broker.Results, error) { return s.client.OpenResults(s.ctx, partition, name) })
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
	partition, err := s.topics.Partition(ctx, s.app.Name.Input(p.Topic), p.Index)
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
