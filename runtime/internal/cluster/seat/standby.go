package seat

import (
	"context"
	"errors"
	"fmt"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/link"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/task"
)

// A standby feeds a replica from the state topic.
type standby struct {
	runner   task.Runner
	replica  Replica
	reader   link.Reader
	position record.Position // of the last record read
}

// warmUp reads the state that there is.
func (m *Manager) warmUp(ctx context.Context, replica Replica) (*standby, error) {
	cursor, err := m.options.Broker.StateCursor(ctx, m.options.Seat)
	if err != nil {
		return nil, err
	}
	reader, err := m.options.Broker.FollowState(ctx, m.options.Seat, cursor.Acked)
	if err != nil {
		return nil, err
	}
	s := &standby{m.node, replica, reader, cursor.Acked}
	if err := s.readThrough(ctx, cursor.Last); err != nil {
		reader.Close()
		return nil, err
	}
	return s, nil
}

// standBy keeps the replica warm while it waits for the lock. If it returns both a lock and an error, the replica failed.
func (m *Manager) standBy(ctx context.Context, s *standby) (link.Lock, error) {
	ctx, stop := context.WithCancelCause(ctx)
	var failure error
	following := task.NewGroup(m.node)
	following.Go(func() {
		for failure == nil {
			failure = s.take(s.reader.Next(ctx))
		}
		stop(failure)
	})
	lock, err := m.awaitLock(ctx)
	stop(errStoodBy)
	following.Wait()
	if err == nil && !errors.Is(failure, errStoodBy) {
		err = failure
	}
	return lock, err
}

var errStoodBy = errors.New("it has stood by for long enough")

func (s *standby) take(m broker.Message, err error) error {
	if err != nil {
		return err
	}
	s.position = m.Position
	return s.replica.Read(m.Payload)
}

// readThrough reads up to a position that the topic is known to have.
func (s *standby) readThrough(ctx context.Context, p record.Position) error {
	for p.Entry >= 0 && p.After(s.position) {
		if err := s.take(NextKnown(ctx, s.runner, s.reader)); err != nil {
			return fmt.Errorf("reading its state after %v: %w", s.position, err)
		}
	}
	return nil
}

var errStalled = errors.New("a record that the broker has stored does not arrive")

// NextKnown returns a record that is known to be stored, so it fails if none comes, as when a subscription has stuck.
func NextKnown(ctx context.Context, r task.Runner, from link.Reader) (broker.Message, error) {
	ctx, cancel := r.WithTimeout(ctx, link.StallTimeout, errStalled)
	defer cancel()
	return from.Next(ctx)
}
