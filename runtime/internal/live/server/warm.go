package server

import (
	"context"
	"errors"

	"cep/runtime/internal/engine"
	"cep/runtime/internal/live/driver"
	"cep/runtime/internal/live/journal"
)

// The next program goes through the journal while the old one still runs. It catches up in ever shorter laps,
// and only the last holds the loop.
const (
	shortLap = 100 // entries
	maxLaps  = 20
)

var errOvertaken = errors.New("the journal was trimmed faster than --warm could read it; raise --keep-size, or deploy when there is less input")

// A warmer fills the parts that an edit leaves empty, in the driver that is about to take over. It is for the loop's goroutine.
type warmer func(*engine.Edit, *driver.Driver) error

// warmUp has a program go through the journal, and then calls a function that may switch to it.
func (s *Server) warmUp(ctx context.Context, program *engine.Program, reset []string, deploy func(warmer) error) error {
	return s.withPast(ctx, func(past *journal.Snapshot, now moment) error {
		r, err := s.replayAs(ctx, past, program, reset, driver.Options{Output: func(*driver.Driver, engine.Batch, *engine.Output) error { return nil }})
		if err != nil {
			return err
		}
		defer r.Close()
		if err := r.runTo(ctx, past, now); err != nil {
			return err
		}
		for lap := 0; lap < maxLaps; lap++ {
			if now, err = s.present(ctx); err != nil {
				return err
			}
			if now.number-r.number <= shortLap {
				break
			}
			if err := s.catchUp(ctx, r, now); err != nil {
				return err
			}
		}
		return deploy(func(edit *engine.Edit, next *driver.Driver) error { return s.warm(ctx, r, edit, next) })
	})
}

func (s *Server) catchUp(ctx context.Context, r *replay, to moment) error {
	return s.withSnapshot(func(past *journal.Snapshot) error {
		checkpoints, err := past.Checkpoints()
		if err != nil {
			return err
		}
		if checkpoints[0].Number > r.number+1 {
			return errOvertaken
		}
		return r.runTo(ctx, past, to)
	})
}

func (s *Server) warm(ctx context.Context, r *replay, edit *engine.Edit, next *driver.Driver) error {
	now, err := s.settle()
	if err != nil {
		return err
	}
	if err := s.catchUp(ctx, r, now); err != nil {
		return err
	}
	if err := r.stopAt(now); err != nil {
		return err
	}
	return next.Warm(edit, r.Driver)
}
