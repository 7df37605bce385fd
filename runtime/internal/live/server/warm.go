package server

import (
	"context"
	"errors"
	"time"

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

var errTrimmed = errors.New("the journal was trimmed faster than --warm could read it; raise --keep-size, or deploy when there is less input")

// warmUp has a program go through the journal, and then calls a function that may switch to it. It returns what there
// is to say of that.
func (s *Server) warmUp(ctx context.Context, next edition, deploy func(*replay) error) (notes []string, err error) {
	err = s.withPast(ctx, func(past *journal.Snapshot, now moment) error {
		from := time.Unix(0, past.Checkpoints()[0].At).UTC().Format(time.RFC3339)
		notes = []string{"what would have started empty is filled from the input since " + from}
		discard := func(*driver.Driver, engine.Batch, *engine.Output) error { return nil }
		r, err := s.replayAs(ctx, past, now, next, driver.Options{Output: discard, Took: dropProblems})
		if err != nil {
			return err
		}
		defer r.Close()
		if err := r.runTo(ctx, past, now); err != nil {
			return err
		}
		for range maxLaps {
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
		return deploy(r)
	})
	return notes, err
}

func (s *Server) catchUp(ctx context.Context, r *replay, to moment) error {
	return s.withSnapshot(func(past *journal.Snapshot) error {
		if past.Checkpoints()[0].Number > r.number+1 {
			return errTrimmed
		}
		return r.runTo(ctx, past, to)
	})
}

// lastLap brings a replay and the server to one clock. If the replay's program has something due in the silence so far,
// that is of the past too, and so the server's clock goes there. It is for the loop's goroutine.
func (s *Server) lastLap(ctx context.Context, r *replay) error {
	now, err := s.moment()
	if err != nil {
		return err
	}
	stored := s.recorder.whenStored()
	if err := s.recorder.flush(); err != nil { // the turn's end would, but that comes only after the switch
		return err
	}
	if err := s.awaitStored(stored); err != nil {
		return err
	}
	if err := s.catchUp(ctx, r, now); err != nil {
		return err
	}
	before := r.Clock()
	if err := r.runOn(ctx, now); err != nil || r.Clock() == before {
		return err
	}
	return s.fatal(s.loop.Apply(&driver.Entry{Kind: driver.Step, To: driver.MarkFor(now.program.Net, r.Clock(), r.Program.Net)}))
}
