package server

import (
	"cmp"
	"context"
	"errors"

	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/engine/workers"
	"cep/runtime/internal/live/driver"
	"cep/runtime/internal/live/journal"
)

// The journal is the past, and a second driver can go through it again while the server runs: under the programs that
// really ran, to tell why (why.go), or under another, to try that out (backtest.go) or to warm it up (warm.go).

// A moment is where the loop once stood.
type moment struct {
	number  uint64
	clock   order.Mark
	reached order.Mark // where silence would have let the clock go, had anything been due
	program *engine.Program
}

// present returns where the loop stands, once that is on disk.
func (s *Server) present(ctx context.Context) (now moment, err error) {
	err = s.doDurably(ctx, func() (err error) {
		now, err = s.moment()
		return err
	})
	return now, err
}

// moment is for the loop's goroutine.
func (s *Server) moment() (moment, error) {
	err := s.fatal(s.loop.RunOn())
	return moment{s.recorder.number, s.loop.Driver.Clock(), s.loop.Reached(), s.loop.Driver.Program}, err
}

// withPast calls a function with the journal up to the present. One runs at a time, since each may take as much memory
// as the server itself.
func (s *Server) withPast(ctx context.Context, do func(past *journal.Snapshot, now moment) error) error {
	select {
	case s.replaying <- struct{}{}:
		defer func() { <-s.replaying }()
	case <-ctx.Done():
		return ctx.Err()
	}
	now, err := s.present(ctx)
	if err != nil {
		return err
	}
	return s.withSnapshot(func(past *journal.Snapshot) error { return do(past, now) })
}

func (s *Server) withSnapshot(do func(*journal.Snapshot) error) error {
	past, err := s.journal.Snapshot()
	if err != nil {
		return err
	}
	defer past.Close()
	return do(past)
}

// A replay is a driver that goes through the journal on one thread.
type replay struct {
	*driver.Driver
	number  uint64 // of the last entry or checkpoint that it has had
	skipped int64  // pieces of channels that its program does not read
}

// replayFrom returns a replay that stands at a full checkpoint. The options need only say whom to tell.
func (s *Server) replayFrom(ctx context.Context, past *journal.Snapshot, base journal.Checkpoint, o driver.Options) (*replay, error) {
	o.Pool, o.Disk, o.Memory = workers.New(1, 0), s.disk, s.options.Memory
	d, err := driver.Recover(func(visit func([]byte) error) error {
		return past.Records(base.Number, base.Number, func(record []byte) error { return cmp.Or(ctx.Err(), visit(record)) })
	}, o)
	return &replay{Driver: d, number: base.Number}, err
}

// replayAs returns a replay that stands where the journal starts, with what a program keeps of the state of that time.
// It gets there by way of the program that runs now, which is the one that a `@was` speaks of.
func (s *Server) replayAs(ctx context.Context, past *journal.Snapshot, now moment, next edition, o driver.Options) (*replay, error) {
	r, err := s.replayFrom(ctx, past, past.Checkpoints()[0], o)
	if err == nil && !isSame(r.Program.Net, now.program.Net) {
		err = r.switchTo(edition{program: now.program})
	}
	if err == nil {
		err = r.switchTo(next)
	}
	return r, err
}

// An edition is a program, and what it is to start without.
type edition struct {
	program *engine.Program
	reset   []string
}

// switchTo closes the replay if it fails.
func (r *replay) switchTo(next edition) error {
	old := r.Driver
	defer old.Close()
	edit, err := engine.NewEdit(old.Program, next.program, engine.EditOptions{Reset: next.reset})
	if err == nil {
		r.Driver, err = old.Switch(edit)
	}
	return err
}

// run applies the entries up to a number. If seen is set, it is told of each afterwards.
func (r *replay) run(ctx context.Context, past *journal.Snapshot, through uint64, seen func(*driver.Entry, []driver.Receipt)) error {
	from := r.number + 1
	r.number = through
	return past.Entries(from, through, func(stored journal.Entry) error {
		e, err := driver.DecodeEntry(stored.Data)
		if err != nil {
			return errors.Join(journal.ErrDamaged, err)
		}
		receipts, err := r.Apply(e)
		for i, receipt := range receipts {
			if receipt.Err != nil && len(e.Pieces[i].Rows) > 0 {
				r.skipped++
			}
		}
		if seen != nil {
			seen(e, receipts)
		}
		return cmp.Or(err, ctx.Err())
	})
}

// runTo applies the entries up to a moment, and leaves the clock just where the server's was, whatever its own lateness.
func (r *replay) runTo(ctx context.Context, past *journal.Snapshot, m moment) error {
	r.Ceiling = driver.MarkFor(r.Program.Net, m.clock, m.program.Net)
	if err := r.run(ctx, past, m.number, nil); err != nil {
		return err
	}
	return r.step(r.Ceiling)
}

// runOn steps the clock through all that the replay's own program has due in the silence up to a moment.
func (r *replay) runOn(ctx context.Context, m moment) error {
	r.Ceiling = driver.MarkFor(r.Program.Net, m.reached, m.program.Net)
	for to, isDue := r.NextStep(r.Ceiling); isDue; to, isDue = r.NextStep(r.Ceiling) {
		if err := cmp.Or(r.step(to), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (r *replay) step(to order.Mark) error {
	_, err := r.Apply(&driver.Entry{Kind: driver.Step, To: to})
	return err
}
