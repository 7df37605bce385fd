package files

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"cep/compiler/network"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/engine/statefile"
	"cep/runtime/internal/live/decode"
)

// An openEnd is how a run stops whose input another run is to go on with, as if there had been no cut.
//
// The next input may have stragglers, so the clock stops short of the newest event by the lateness. It may also have
// more events of the clock's own instant, which go by channel and `@order`. So of that instant only the events of the
// first channel run, and only if it has no `@order`. All later ones wait in the state file.
//
// Any channel may bring the straggler, so all inputs are given the largest lateness. The clock then cannot pass the
// place where it is to stop before all of them have ended, which is when that place is known.
type openEnd struct {
	lateness int64
	first    int // of the inbound channels
	runs     int // the channel whose events of the last instant run, or -1
}

// prepareSave makes the job keep all that a state file needs, if it is to write one.
func (j *job) prepareSave() {
	if j.Save == nil {
		return
	}
	// An edited program may want any event that waits, any of its fields, and any member of a json that is stored.
	j.keep = decode.AllFields
	if j.Until.Given() {
		return
	}
	net := j.program.Net
	j.open = &openEnd{first: slices.IndexFunc(net.Channels, func(c *network.Channel) bool { return c.From != "" }), runs: -1}
	if j.open.first >= 0 && !net.IsOrdered(j.open.first) {
		j.open.runs = j.open.first
	}
	for _, channel := range net.Channels {
		j.open.lateness = max(j.open.lateness, channel.Lateness)
	}
	for _, in := range j.Inputs {
		if j.isLive(in) {
			j.open.lateness = j.lateness(in)
		}
	}
}

// cutAtOpenEnd reports whether a batch reaches the open end, and if so returns what is to run and what is to wait.
func (r *runner) cutAtOpenEnd(batch order.Batch) (due, waiting order.Batch, reached bool) {
	open := r.job.open
	if open == nil || slices.ContainsFunc(r.sources, func(s *source) bool { return !s.sorter.HasReadAll() }) {
		return due, waiting, false
	}
	due.Until, waiting.Until = max(r.until, r.marked()), batch.Until
	for _, s := range r.sources {
		due.Until = max(due.Until, order.Add(s.sorter.Last, -open.lateness))
	}
	due.Events, waiting.Events = batch.Events.Cut(sort.Search(batch.Events.Len(), func(i int) bool {
		e := batch.Events.At(i)
		return e.Time() > due.Until || e.Time() == due.Until && int(e.Channel()) != open.runs
	}))
	return due, waiting, waiting.Events.Len() > 0 || batch.Until > due.Until || batch.Until == order.End
}

// runAndSave runs the last round, and writes the state file if one is wanted.
// The events that wait in that are those of a batch, and all that follow.
func (r *runner) runAndSave(clock int64, waiting order.Batch) error {
	if err := r.advance(r.round, clock); err != nil {
		return err
	}
	return r.saveWith(clock, func() error { return r.save(waiting) })
}

// saveWith has the state file written, if one is wanted.
func (p *pass) saveWith(clock int64, write func() error) error {
	if p.job.Save == nil {
		return nil
	}
	// No state may get ahead of the results, which the next run would not give again.
	if err := p.printer.flush(); err != nil {
		return err
	}
	p.summary.saved, p.summary.stopped = true, order.Add(clock, -1)
	if err := write(); err != nil {
		return fmt.Errorf("saving the state: %w", err)
	}
	return nil
}

func (r *runner) save(waiting order.Batch) error {
	_, last := r.span()
	w := statefile.NewWriter(r.job.Save, r.job.program.Net, r.clock, statefile.Unplaced(last))
	err := r.engine.Save(func(record []byte) error { return cmp.Or(r.interruption(), w.Sessions(record)) })
	if err == nil {
		err = writeEvents(w, r.repeats.Remembered(r.clock), true)
	}
	for err == nil {
		r.summary.savedEvents += int64(waiting.Events.Len())
		if err := cmp.Or(r.interruption(), writeEvents(w, waiting.Events, false)); err != nil {
			return err
		}
		if waiting.Until == order.End {
			return w.Close()
		}
		r.release()
		waiting, err = r.next()
	}
	return err
}

// writeEvents meets no `$clock` row, since the clock has run past all those.
func writeEvents(w *statefile.Writer, events engine.Range, ran bool) error {
	e := statefile.Event{Ran: ran}
	for i := range events.Len() {
		events.At(i).Unpack(&e.Event)
		if err := w.Event(e); err != nil {
			return err
		}
	}
	return nil
}
