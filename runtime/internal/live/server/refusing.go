package server

import (
	"context"
	"fmt"
	"math"
	"time"

	"cep/runtime/internal/live"
)

// resumeEvery is how often a paused source looks whether it may go on.
const resumeEvery = 50 * time.Millisecond

// Refusing returns why nothing is taken in just now, or nil.
func (s *Server) Refusing() error {
	if err := s.journal.NoRoom(); err != nil {
		return fmt.Errorf("intake is stopped, since %w", err)
	}
	for _, outbox := range s.outboxes {
		if seq, _ := outbox.Progress(); s.journal.IsFull(seq) {
			return fmt.Errorf("intake is stopped, since the results that %s has not taken fill --keep-size; mend that destination, or start without it or with a larger size",
				outbox.Name)
		}
	}
	return nil
}

// noteRefusing reports whether intake is stopped, and logs that if it is news.
func (s *Server) noteRefusing() bool {
	why := s.Refusing()
	s.intake.Report(why)
	return why != nil
}

// taken returns the number up to which every destination has taken the results.
func (s *Server) taken() uint64 {
	least := uint64(math.MaxUint64)
	for _, outbox := range s.outboxes {
		seq, _ := outbox.Progress()
		least = min(least, seq)
	}
	return least
}

// A pausedSource waits while intake is stopped.
type pausedSource struct {
	live.Source
	server *Server
}

func (p pausedSource) Follow(ctx context.Context, to live.Intake) error {
	return p.Source.Follow(ctx, pausedIntake{to, p.server})
}

type pausedIntake struct {
	live.Intake
	server *Server
}

func (p pausedIntake) Put(ctx context.Context, pieces ...live.Piece) error {
	for p.server.Refusing() != nil {
		if !live.Sleep(ctx, resumeEvery) {
			return ctx.Err()
		}
	}
	return p.Intake.Put(ctx, pieces...)
}
