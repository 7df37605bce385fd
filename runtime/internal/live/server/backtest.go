package server

import (
	"context"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/driver"
	"cep/runtime/internal/live/journal"
	"cep/stdlib"
)

// A Trial is what a backtest has to say of one program, beside its results.
type Trial struct {
	Rows      int64 `json:"rows"`
	Malformed int64 `json:"malformed"`
	Late      int64 `json:"late"`
	Faults    int64 `json:"faults"`
	Unread    int64 `json:"unread"` // pieces of input on channels that the program does not read
}

// Backtest runs the journal's input through the program that runs now, and then through another. Both start from what
// they keep of the state with which the journal starts, so they differ only by the edit. Nothing is published.
func (s *Server) Backtest(ctx context.Context, net *network.Network, result func(isNew bool, line []byte) error) (old, next Trial, err error) {
	program, err := engine.Load(net, stdlib.Standard())
	if err != nil {
		return old, next, live.UsageError(err.Error())
	}
	err = s.withPast(ctx, func(past *journal.Snapshot, now moment) error {
		if old, err = s.try(ctx, past, now, now.program, func(line []byte) error { return result(false, line) }); err != nil {
			return err
		}
		next, err = s.try(ctx, past, now, program, func(line []byte) error { return result(true, line) })
		return err
	})
	return old, next, err
}

func (s *Server) try(ctx context.Context, past *journal.Snapshot, now moment, program *engine.Program, result func(line []byte) error) (Trial, error) {
	encoder := codec.NewEncoder(program.Net.Program)
	var line []byte
	output := func(_ *driver.Driver, _ engine.Batch, out *engine.Output) error {
		for _, r := range out.Results {
			line = encoder.AppendLine(line[:0], r.ForEncoder())
			if err := result(line); err != nil {
				return err
			}
		}
		return nil
	}
	r, err := s.replayAs(ctx, past, now, edition{program: program}, driver.Options{Output: output, Took: dropProblems})
	if err != nil {
		return Trial{}, err
	}
	defer r.Close()
	before := r.Counts()
	if err := r.runTo(ctx, past, now); err != nil {
		return Trial{}, err
	}
	err = r.runOn(ctx, now)
	after := r.Counts()
	return Trial{after.Rows - before.Rows, after.Malformed - before.Malformed, after.Late - before.Late, after.Faults - before.Faults, r.skipped}, err
}

// dropProblems is for a replay, whose rejected rows were stored the first time.
func dropProblems(*driver.Receipt) error { return nil }
