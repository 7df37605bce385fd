package files

import (
	"cmp"
	"context"

	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/engine/stages"
)

// A runner takes a feed through the engine, and prints the results.
type runner struct {
	*feed
	engine  *stages.Group
	repeats *order.Repeats

	begun bool
	clock int64 // everything before it has happened

	round engine.Batch // the events that wait to be run
	until int64        // how far the clock is to run with them
	err   error
}

// run reads the inputs once.
func (j job) run(ctx context.Context) (*Summary, error) {
	if j.hasLiveInput() {
		return j.runLive(ctx, nil)
	}
	f, err := j.openFeed(ctx)
	if err != nil {
		return nil, err
	}
	defer f.close()
	r := &runner{feed: f, clock: j.start, until: j.start, repeats: order.NewRepeats(j.program.Net.Program)}
	f.beforeReport = r.runRound
	r.engine = stages.New(j.program, f.pool, func(int) engine.Options {
		return engine.Options{Store: f.disk.NewSpace(), Memory: j.Memory / int64(j.Threads), Trace: f.trace()}
	})
	if err = r.restore(); err == nil {
		err = r.run()
	}
	if flushErr := r.printer.flush(); err == nil {
		err = flushErr
	}
	if err != nil {
		return nil, err
	}
	r.summary.counts.Add(r.engine.Counts())
	r.summary.usage = r.engine.Usage()
	return r.summary, nil
}

func (r *runner) run() error {
	for {
		batch, err := r.next()
		if err != nil || batch.Events.Len() > 0 && batch.Events.At(0).IsLate() {
			r.runRound() // what came before a failure still counts, and a late event must find the clock where it was
		}
		if err := cmp.Or(r.err, err); err != nil {
			return err
		}
		if due, waiting, reached := r.cutAtOpenEnd(batch); reached {
			r.take(due)
			return r.runAndSave(due.Until, waiting)
		}
		r.take(batch)
		if batch.Until == order.End {
			_, last := r.span()
			return r.runAndSave(r.end(last, max(r.clock, r.marked()), r.engine.StopEvery), order.Batch{Until: order.End})
		}
		if r.hasLentEnough() {
			r.runRound()
			if r.err != nil {
				return r.err
			}
			r.release()
		}
	}
}

// take adds a batch to the round.
func (r *runner) take(batch order.Batch) {
	r.begin(batch.Until)
	r.summary.repeats += r.repeats.Drop(batch.Events)
	if r.job.Save != nil {
		r.repeats.Remember(batch.Events)
	}
	r.round, r.until = r.round.With(batch.Events), max(r.until, batch.Until)
}

// runRound runs the events that wait, and leaves any failure in r.err.
func (r *runner) runRound() {
	if r.err == nil {
		r.err, r.round = r.advance(r.round, r.until), nil
	}
}

// begin tells the engine the time of the first event, once no earlier one can come.
func (r *runner) begin(until int64) {
	if r.begun || until == order.Start {
		return
	}
	if first, last := r.span(); first <= min(last, until) {
		r.engine.Begin(first)
		r.begun = true
	}
}

// marked returns the time just past the latest `$clock` row.
func (r *runner) marked() int64 {
	marked := order.Start
	for _, s := range r.sources {
		marked = max(marked, s.sorter.Marked())
	}
	return marked
}

// advance runs the events, and the clock up to until.
func (r *runner) advance(events engine.Batch, until int64) error {
	return r.engine.Advance(events, r.clock, until, func(ran engine.Batch, clock int64, out *engine.Output) error {
		r.clock = clock
		return cmp.Or(r.output(ran, out), r.interruption())
	})
}

func (r *runner) interruption() error {
	if r.ctx.Err() != nil {
		return errInterrupted
	}
	return nil
}
