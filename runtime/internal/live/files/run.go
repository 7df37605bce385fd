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
	ctx     context.Context
	engine  *stages.Group
	repeats *order.Repeats
	printer *printer

	begun bool
	clock int64 // everything before it has happened

	round engine.Batch // the events that wait to be run
	until int64        // how far the clock is to run with them
	err   error
}

// run reads the inputs once.
func (j job) run(ctx context.Context) (*Summary, error) {
	f, err := j.openFeed(ctx)
	if err != nil {
		return nil, err
	}
	defer f.close()
	r := &runner{
		feed: f, ctx: ctx, clock: j.start, until: j.start,
		repeats: order.NewRepeats(j.program.Net.Program), printer: newPrinter(j, f.pool),
	}
	f.beforeReport = r.runRound
	r.engine = stages.New(j.program, f.pool, func(int) engine.Options {
		o := engine.Options{Store: f.disk.NewSpace(), Memory: j.Memory / int64(j.Threads)}
		if j.tracer != nil {
			o.Trace = j.tracer.Hear
		}
		return o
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
		if r.take(batch); batch.Until == order.End {
			return r.runAndSave(r.end(), order.Batch{Until: order.End})
		}
		if r.hasLentEnough() {
			if err := r.finish(); err != nil {
				return err
			}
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

// finish runs the round, and gives back its memory.
func (r *runner) finish() error {
	if r.runRound(); r.err != nil {
		return r.err
	}
	if r.release(); r.live {
		return r.printer.flush()
	}
	return nil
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

// end returns the first instant that the run does not include. If that is never, it stops `every` with the input.
func (r *runner) end() int64 {
	_, last := r.span()
	until := r.job.Until
	if r.ctx.Err() != nil {
		until = Until{}
	}
	if until.isTime && until.time < last {
		r.summary.untilPassed = true
	}
	afterInput := max(order.Add(last, 1), r.clock)
	for _, s := range r.sources {
		afterInput = max(afterInput, s.sorter.Marked())
	}
	if until.Done() {
		r.engine.StopEvery(afterInput - 1)
	}
	end := max(order.Add(until.Instant(last), 1), afterInput)
	r.summary.last, r.summary.stopped = last, end-1
	return end
}

// advance runs the events, and the clock up to until.
func (r *runner) advance(events engine.Batch, until int64) error {
	return r.engine.Advance(events, r.clock, until, func(ran engine.Batch, clock int64, out *engine.Output) error {
		if r.clock = clock; r.job.tracer != nil {
			r.job.tracer.Ran(unpack(ran))
		}
		for i := range out.Faults {
			r.reportFault(&out.Faults[i])
		}
		return cmp.Or(r.printer.print(out.Results), r.interruption())
	})
}

// interruption returns an error once the context has ended, unless the input is live: that only ends with it.
func (r *runner) interruption() error {
	if !r.live && r.ctx.Err() != nil {
		return errInterrupted
	}
	return nil
}

func (r *runner) reportFault(f *engine.Fault) {
	r.summary.faults++
	r.reports.add(r.job.program.PlaceOf(f), f.Cause, f.Cause)
}
