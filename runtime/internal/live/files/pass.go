package files

import (
	"context"

	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/engine/store"
	"cep/runtime/internal/engine/workers"
	"cep/runtime/internal/live/decode"
)

// A pass is one reading of all the inputs: what it runs on, and all that it prints.
type pass struct {
	job  *job
	ctx  context.Context
	pool *workers.Pool
	disk *store.Store

	printer *printer
	reports *reporter
	summary *Summary
}

// newPass has room for so many tasks to wait for a thread.
func (j *job) newPass(ctx context.Context, tasks int) *pass {
	pool := workers.New(j.Threads, tasks)
	return &pass{
		job: j, ctx: ctx, pool: pool, disk: store.New(j.Folder),
		printer: newPrinter(j, pool), reports: newReporter(j), summary: newSummary(j.program.Net, j.Inputs),
	}
}

func (p *pass) close() {
	p.pool.Close()
	p.reports.close()
	_ = p.disk.Close() // nothing in it is needed any more
}

// trace returns what the engine is to tell of the rules, if anybody wants that.
func (p *pass) trace() func(engine.Note) {
	if p.job.tracer == nil {
		return nil
	}
	return p.job.tracer.Hear
}

// output takes what one run of the engine took and gave.
func (p *pass) output(ran engine.Batch, out *engine.Output) error {
	if p.job.tracer != nil {
		p.job.tracer.Ran(ran.Unpack())
	}
	for i := range out.Faults {
		f := &out.Faults[i]
		p.reportFault(p.job.program.PlaceOf(f), f.Cause)
	}
	return p.printer.print(out.Results)
}

func (p *pass) reportFault(place, cause string) {
	p.summary.faults++
	p.reports.add(place, cause, cause)
}

// report tells of a row.
func (p *pass) report(problem decode.Problem) {
	in := p.job.inputAt(problem.Pos)
	switch problem.Reason {
	case decode.Fault:
		p.reportFault(in.place(problem.Pos), problem.Cause)
		return
	case decode.Late:
		p.summary.late++
	default:
		p.summary.rejected++
	}
	p.reports.reject(in, problem)
	if p.job.tracer != nil {
		p.job.tracer.Rejected(in.place(problem.Pos), problem)
	}
}

// end returns the first instant that the run does not include, given the time of the last event and how far the clock
// and `$clock` rows have come. If that is never, it stops `every` with the input.
func (p *pass) end(last, reached int64, stopEvery func(last int64)) int64 {
	until := p.job.Until
	if p.ctx.Err() != nil {
		until = Until{}
	}
	afterInput := max(order.Add(last, 1), reached)
	if until.Done() {
		stopEvery(afterInput - 1)
	}
	end := max(order.Add(until.Instant(last), 1), afterInput)
	p.summary.last, p.summary.stopped, p.summary.untilPassed = last, end-1, until.isTime && until.time < last
	return end
}
