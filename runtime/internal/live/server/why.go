package server

import (
	"context"
	"fmt"
	"slices"

	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live/decode"
	"cep/runtime/internal/live/driver"
	"cep/runtime/internal/live/journal"
)

// A Witness is told what a rule really did, as far back as the journal goes.
type Witness interface {
	// Resume is given the driver of each version in turn, before that runs, and the rule's place in it, or -1.
	// It may have the driver tell what it holds.
	Resume(d *driver.Driver, rule int) error
	Hear(engine.Note)
	// Ran is given the events whose notes it has just heard.
	Ran(engine.Batch)
	Rejected(place string, p decode.Problem)
	Forgot(key string, at int64)
}

// Retell goes through the journal again for a witness, and returns the last instant that the clock has come to.
// Each version starts from the state that its deploy stored, so what was reset or warmed is as it really was.
func (s *Server) Retell(ctx context.Context, rule string, w Witness) (stopped int64, err error) {
	err = s.withPast(ctx, func(past *journal.Snapshot, now moment) error {
		first := past.Checkpoints()[0]
		bases := slices.DeleteFunc(slices.Clone(past.Checkpoints()), func(c journal.Checkpoint) bool {
			return c != first && (c.Kind != journal.Switch || c.Number > now.number)
		})
		places, err := placesOfRule(past, bases, rule)
		if err != nil {
			return err
		}
		for i, base := range bases {
			through := now.number
			if i+1 < len(bases) {
				through = bases[i+1].Number
			}
			if err := s.retellVersion(ctx, past, base, through, places[i], w); err != nil {
				return err
			}
		}
		stopped = now.clock.Time
		if now.clock.Turn == 0 {
			stopped = order.Add(stopped, -1)
		}
		return nil
	})
	return stopped, err
}

func (s *Server) retellVersion(ctx context.Context, past *journal.Snapshot, base journal.Checkpoint, through uint64, rule int, w Witness) error {
	r, err := s.replayFrom(ctx, past, base, driver.Options{Trace: w.Hear, Output: func(_ *driver.Driver, ran engine.Batch, _ *engine.Output) error {
		w.Ran(ran)
		return nil
	}})
	if err != nil {
		return err
	}
	defer r.Close()
	if err := w.Resume(r.Driver, rule); err != nil {
		return err
	}
	return r.run(ctx, past, through, func(e *driver.Entry, receipts []driver.Receipt) {
		for _, receipt := range receipts {
			for _, p := range receipt.Problems {
				if p.Reason != decode.Fault {
					w.Rejected(fmt.Sprintf("%s:%d", receipt.Name, p.Pos.Entry), p)
				}
			}
		}
		if e.Kind == driver.Forget {
			w.Forgot(e.Key, r.Clock().Time)
		}
	})
}
