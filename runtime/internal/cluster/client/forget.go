package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/record"
)

// catchUpPatience is how long an erasure waits for the events that have been published to take effect.
const catchUpPatience = 5 * time.Second

// Forget erases all that an application keeps for some keys, and returns once their bytes have left its logs and state topics.
// If the target has no name, the application is that of the program named, or else the only one in the namespace.
func Forget(ctx context.Context, program string, t Target, keys []string, notes io.Writer) error {
	if slices.ContainsFunc(keys, func(key string) bool { return len(key) > record.MaxKey }) {
		return Usagef("--key takes up to %d bytes", record.MaxKey)
	}
	client, app, err := t.open(ctx, program)
	if err != nil {
		return err
	}
	defer client.Close()
	w, err := watchClock(ctx, client, app.Name, notes)
	if err != nil {
		return err
	}
	defer w.close()
	if err := w.erase(ctx, app, keys); errors.Is(err, errStopped) {
		return fmt.Errorf("%w: erase the key in its successor and in the state file, and `cep remove` this one", err)
	} else if err != nil {
		return err
	}
	fmt.Fprintf(notes, "cep: erased from the state of %s\n", app.Name)
	if err := w.purge(ctx, app); err != nil {
		return fmt.Errorf("the state is erased, but its old bytes may still be stored, so run this again: %w", err)
	}
	fmt.Fprintln(notes, "cep: erased from its logs and checkpoints")
	if rejected := app.Name.Rejected().Name; !client.IsEmpty(ctx, rejected) {
		fmt.Fprintf(notes, "cep: its dead letters are left as they are until their retention ends; `pulsar-admin topics truncate %s` deletes them all\n",
			client.Qualify(rejected))
	}
	return nil
}

func (w *clockWatch) erase(ctx context.Context, app *application.Application, keys []string) error {
	if err := w.awaitNodes(ctx, app); err != nil {
		return err
	}
	through, err := w.catchUp(ctx, app)
	if err != nil {
		return err
	}
	w.warnOfUnknown(ctx, app, keys)
	for _, key := range keys {
		if err := w.carryOut(ctx, record.Order{Kind: record.Forget, Key: key, Through: through}); err != nil {
			return err
		}
	}
	return nil
}

// warnOfUnknown names the keys that have no session, since they may be mistyped. They are erased all the same, as their
// bytes may still be stored, and so it does not matter if the slots cannot be asked.
func (w *clockWatch) warnOfUnknown(ctx context.Context, app *application.Application, keys []string) {
	line, err := w.client.OpenLine(ctx, w.name.Answers(), w.name.Questions())
	if err != nil {
		return
	}
	defer line.Close()
	for _, key := range keys {
		found, err := ask(ctx, line, app, record.Question{Kind: record.SessionsOfKey, Key: key}, w.notes)
		if err != nil || found.missing() != nil {
			return
		}
		if !slices.ContainsFunc(found.answers, func(a *record.Answer) bool { return len(a.Sessions) > 0 }) {
			fmt.Fprintf(w.notes, "cep: warning: no rule, state or table holds anything for the key %.200q; check that it is spelt as results print it\n", key)
		}
	}
}

// catchUp gives the events that have been published a moment to take effect, since they would give a key state again.
// It returns the latest of their times. If the clock is slow to get there, the key's events up to it are dropped instead.
func (w *clockWatch) catchUp(ctx context.Context, app *application.Application) (through int64, err error) {
	ends, err := w.inputEnds(ctx, app)
	if err != nil {
		return 0, err
	}
	deadline := time.Now().Add(catchUpPatience)
	covered := func() bool {
		return !slices.ContainsFunc(ends, func(end record.Covered) bool { return end.Through.After(w.state.Step.Tick.CoveredOf(end.Partition)) })
	}
	if err := w.await(ctx, "the input to be taken in", func() bool { return covered() || time.Now().After(deadline) }); err != nil {
		return 0, err
	}
	if !covered() {
		fmt.Fprintln(w.notes, "cep: the input has a backlog, and the key's events in it will give it state again; run this again once `cep status` shows none")
	}
	through, newest := record.LongAgo, record.LongAgo
	for _, in := range w.state.Inputs {
		through, newest = max(through, in.Seen.Furthest), max(newest, in.Seen.Newest)
	}
	passed := func() bool { return newest == record.LongAgo || w.state.Watermark > newest }
	return through, w.await(ctx, "the events that wait to take effect", func() bool { return passed() || time.Now().After(deadline) })
}

// inputEnds returns the last entry of each partition that the running version reads, but for those that are empty.
func (w *clockWatch) inputEnds(ctx context.Context, app *application.Application) (ends []record.Covered, err error) {
	inputs, err := w.inputs(ctx, app)
	if err != nil {
		return nil, err
	}
	for _, in := range inputs {
		end, err := w.client.End(ctx, in.name)
		if err != nil {
			return nil, err
		}
		if end.Entry >= 0 {
			ends = append(ends, record.Covered{Partition: in.Partition, Through: end})
		}
	}
	return ends, nil
}
