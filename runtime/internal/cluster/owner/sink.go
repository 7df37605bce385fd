package owner

import (
	"errors"
	"fmt"
	"time"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/link"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/seat"
	"cep/runtime/internal/cluster/slot"
)

// fetchTimeout bounds the search for a late event's bytes, which the broker may have deleted.
const fetchTimeout = 500 * time.Millisecond

// shortCause is as much of its cause as a dead letter keeps when the broker refuses it whole.
const shortCause = 300

// A sink carries a slot's output to the broker.
type sink struct {
	Parts
	lease   *seat.Lease
	series  map[Series]Results
	writers []Results // the same, in the order of their opening
	derived *link.Shipment
	noFetch int64 // no late event is looked for until then
	refused int64 // results that became dead letters
}

func newSink(p Parts, l *seat.Lease) *sink {
	return &sink{Parts: p, lease: l, series: map[Series]Results{}, derived: p.Node.Logs.NewShipment()}
}

// Result publishes a result, or a dead letter in its place if the output has a lower limit than the slot keeps to.
func (s *sink) Result(r *slot.Result) error {
	err := s.publish(Series{To: r.Partition}, broker.Outgoing{
		Number: r.Number, Key: r.Key, EventTime: time.Unix(0, r.Time), Payload: r.Payload, Properties: r.Properties,
	})
	if !errors.Is(err, broker.ErrTooLarge) {
		return err
	}
	s.refused++
	// A replay may find another limit, so this cannot take a number among the slot's dead letters. It keeps the result's.
	key := Series{Refused: r.Partition}
	if err := s.publishDeadLetter(key, &slot.Reject{
		Number: r.Number, Reason: record.TooLarge, Key: r.Key, Payload: r.Payload,
		Cause: fmt.Sprintf("rule %s, at %s: its result %s was refused, since %v; raise that, or emit less",
			r.Properties["rule"], r.Properties["time"], r.Properties["id"], err),
	}); err != nil {
		return err
	}
	return s.series[key].Flush(s.lease.Ctx) // Once a later result is stored, a replay may skip this one.
}

// Reject publishes a dead letter.
func (s *sink) Reject(r *slot.Reject) error {
	if r.Lost {
		s.fetchOriginal(r)
	}
	return s.publishDeadLetter(Series{}, r)
}

// publishDeadLetter leaves out the original's bytes if the broker refuses them.
func (s *sink) publishDeadLetter(key Series, r *slot.Reject) error {
	s.Node.Health.Rejected(r.Properties())
	err := s.publish(key, broker.Outgoing{Number: r.Number, Key: r.Key, Payload: r.Payload, Properties: r.Properties()})
	if errors.Is(err, broker.ErrTooLarge) {
		r.Lost, r.Cause = true, r.Cause[:min(len(r.Cause), shortCause)]
		err = s.publish(key, broker.Outgoing{Number: r.Number, Payload: []byte{}, Properties: r.Properties()})
	}
	return err
}

// Derive sends derived events to another slot.
func (s *sink) Derive(to record.SlotID, data []byte) error {
	return s.derived.Send(s.lease.Ctx, to, data)
}

// flush waits until all results and dead letters are stored.
func (s *sink) flush() error {
	for _, writer := range s.writers {
		if err := writer.Flush(s.lease.Ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *sink) publish(key Series, m broker.Outgoing) (err error) {
	l, writer := s.lease, s.series[key]
	if writer == nil {
		if writer, err = seat.Hold(l, func() (Results, error) { return s.Broker.OpenResults(l.Ctx, l.Seat.Slot, key) }); err != nil {
			return err
		}
		s.series[key], s.writers = writer, append(s.writers, writer)
	}
	return writer.Send(l.Ctx, m)
}

// fetchOriginal gives a dead letter the bytes that its intake did not keep, if the input topic still has them.
func (s *sink) fetchOriginal(r *slot.Reject) {
	if s.Node.Now() < s.noFetch {
		return
	}
	ctx, cancel := s.Node.WithTimeout(s.lease.Ctx, fetchTimeout, broker.ErrNotFound)
	defer cancel()
	m, err := s.Broker.Fetch(ctx, r.Partition, r.Position, r.Index)
	if err != nil || len(m.Key)+len(m.Payload) > record.MaxItem {
		s.noFetch = s.Node.Now() + int64(10*fetchTimeout) // Those that came with it are gone too.
		return
	}
	r.Key, r.Payload, r.Lost = m.Key, m.Payload, false
}
