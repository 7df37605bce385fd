// Package relay stands between the clock and all the slots of a node, so that a round costs the broker as much for
// many as for one. [Steps] follows the clock's commits, and a [Notifier] sends back how far the slots have come.
package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/link"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/task"
)

// A Broker has the clock's state topic.
type Broker interface {
	StateCursor(context.Context, link.Seat) (broker.Cursor, error)
	FollowState(ctx context.Context, s link.Seat, after record.Position) (link.Reader, error)
}

// Steps has every step that some slot of the application may still need, since this node may take that slot over.
// Slots save their work every few seconds, and the clock stops soon after one does, so they are some hundreds.
type Steps struct {
	node    *link.Node
	broker  Broker
	onState func(*record.ClockState)
	last    atomic.Pointer[record.Step]

	mu       sync.Mutex
	kept     []commit
	position record.Position // of the last commit
	waiting  []task.Wakeup
}

// A commit is the first that has a step.
type commit struct {
	step     *record.Step
	position record.Position
}

// NewSteps returns a follower that has read nothing. It will pass each commit to onState.
func NewSteps(n *link.Node, b Broker, onState func(*record.ClockState)) *Steps {
	return &Steps{node: n, broker: b, onState: onState, position: record.Origin}
}

// Run follows the clock until the context ends.
func (s *Steps) Run(ctx context.Context) {
	var delay task.Backoff
	for delay.Wait(ctx, s.node) {
		if err := s.follow(ctx); delay.Lasts() || !errors.Is(err, broker.ErrDisconnected) {
			s.node.Health.Trouble(ctx, s, fmt.Errorf("cannot follow the clock: %w", err))
		}
	}
}

func (s *Steps) follow(ctx context.Context) error {
	after := s.position // which only this task changes
	if after == record.Origin {
		cursor, err := s.broker.StateCursor(ctx, link.Clock)
		if err != nil {
			return err
		}
		after = cursor.Acked
	}
	reader, err := s.broker.FollowState(ctx, link.Clock, after)
	if err != nil {
		return err
	}
	defer reader.Close()
	s.node.Health.Resolve(s)
	for {
		m, err := reader.Next(ctx)
		if err != nil {
			return err
		}
		r, err := record.Decode(m.Payload)
		if err != nil {
			return fmt.Errorf("entry %v of its state: %w", m.Position, err)
		}
		// A state of format 1 has no step.
		if state, ok := r.(*record.ClockState); ok && state.Step.Number > 0 {
			s.take(state, m.Position)
			s.onState(state)
		}
	}
}

func (s *Steps) take(state *record.ClockState, at record.Position) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.position = at
	if last := s.last.Load(); last == nil || state.Step.Number > last.Number {
		step := state.Step // a copy, so as not to keep the rest of the state
		s.kept = append(s.kept, commit{&step, at})
		s.last.Store(&step)
		for _, w := range s.waiting {
			w.Signal()
		}
	}
	s.kept = slices.Delete(s.kept, 0, s.indexAfter(state.Saved))
}

func (s *Steps) indexAfter(number uint64) int {
	i, _ := slices.BinarySearchFunc(s.kept, number+1, func(c commit, n uint64) int { return cmp.Compare(c.step.Number, n) })
	return i
}

// Last returns the newest step, or nil. No step is ever changed.
func (s *Steps) Last() *record.Step { return s.last.Load() }

// After returns the step that follows the one with a number, or nil if there is none yet.
// It is a later one if the clock no longer keeps that.
func (s *Steps) After(number uint64) *record.Step {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := s.indexAfter(number); i < len(s.kept) {
		return s.kept[i].step
	}
	if last := s.last.Load(); last != nil && last.Number > number {
		return last
	}
	return nil
}

// Needed returns the position of the first commit that anyone may still need, or Origin.
func (s *Steps) Needed() record.Position {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.kept) > 0 {
		return s.kept[0].position
	}
	return s.position
}

// Watch signals a wakeup at each new step, until stop is called.
func (s *Steps) Watch(w task.Wakeup) (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = append(s.waiting, w)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.waiting = slices.DeleteFunc(s.waiting, func(other task.Wakeup) bool { return other == w })
	}
}
