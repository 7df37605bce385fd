package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/engine/statefile"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/decode"
	"cep/runtime/internal/live/driver"
	"cep/runtime/internal/live/watermark"
)

// A liveRun takes inputs of which some are live through the driver, which a server has too. It is the loop's recorder.
type liveRun struct {
	*pass
	driver *driver.Driver
	loop   *driver.Loop
	pipes  map[driver.SourceID]*pipe
	open   int   // how many have not ended
	told   int64 // the end of the last stall that the terminal was told of
}

// errEnded stops the loop before it can take the end of all input for silence.
var errEnded = errors.New("the input has ended")

// runLive reads the inputs once. With a relay, that gets their events in place of the engine.
func (j *job) runLive(ctx context.Context, relay func(engine.Batch, int64) error) (*Summary, error) {
	r := &liveRun{pass: j.newPass(ctx, 0), pipes: map[driver.SourceID]*pipe{}, open: len(j.Inputs)}
	defer r.close()
	var err error
	r.driver, err = driver.New(j.program, driver.Options{
		Pool: r.pool, Disk: r.disk, Memory: j.Memory, Trace: r.trace(),
		Output:  func(_ *driver.Driver, ran engine.Batch, out *engine.Output) error { return r.output(ran, out) },
		Command: &driver.Command{Decoding: j.decoding(j.Rejected != nil), Adjust: r.adjust, Took: r.took, Relay: relay},
	})
	if err != nil {
		return nil, err
	}
	defer r.driver.Close()
	if err = r.restore(); err == nil {
		err = r.follow()
	}
	if errors.Is(err, errEnded) {
		err = r.finish()
	}
	if err := cmp.Or(err, r.flush()); err != nil {
		return nil, err
	}
	counts := r.driver.Counts()
	r.summary.counts, r.summary.repeats, r.summary.usage = counts.Engine, counts.Repeats, r.driver.Usage()
	r.summary.passiveLate = counts.Late - r.summary.late
	return r.summary, nil
}

func (r *liveRun) restore() error {
	file := r.job.restored
	if file == nil {
		return nil
	}
	file.Places = statefile.Unplaced(file.Newest()) // those of a server's sources are no longer true after this input
	return r.restoreWith(func() error { return r.driver.Restore(file, now()) })
}

// follow runs the loop until all inputs have ended, or something fails.
func (r *liveRun) follow() error {
	j, turns := r.job, make(chan struct{}, manyInputs)
	settings := driver.Settings{Lateness: -1, MaxAhead: int64(j.MaxAhead)}
	for i, in := range j.Inputs {
		id := driver.SourceID{Channel: j.program.Net.Channels[in.channel].Name, Name: strconv.Itoa(i)}
		settings.Sources, r.pipes[id] = append(settings.Sources, id), j.newPipe(in, turns)
		if i == 0 || in.channel != j.Inputs[i-1].channel {
			j.narrow(r.driver.Schema(id.Channel))
		}
	}
	r.loop = driver.NewLoop(r.driver, r, watermark.Silence{Idle: int64(j.Idle), Stalls: j.Stalls}, now)
	if err := r.loop.Apply(&driver.Entry{Kind: driver.Start, Settings: settings}); err != nil {
		return err
	}
	reading, stop := context.WithCancel(r.ctx)
	defer stop()
	for id, p := range r.pipes {
		go r.followPipe(reading, id, p)
	}
	return r.loop.Run(context.WithoutCancel(r.ctx))
}

// followPipe has a failure end the run, after all that came before it.
func (r *liveRun) followPipe(ctx context.Context, id driver.SourceID, p *pipe) {
	to, err := r.loop.Intake(context.WithoutCancel(ctx), id, func(error) {})
	if err == nil {
		err = p.Follow(ctx, to)
	}
	if err != nil {
		_ = r.loop.Do(context.WithoutCancel(ctx), func() error { // it fails only if the run has ended already
			r.loop.Fail(err)
			return nil
		})
	}
}

func (r *liveRun) adjust(id driver.SourceID, s *watermark.Source) {
	in, open := r.pipes[id].input, r.job.open
	s.Lateness, s.Recorded, s.Yields = r.job.lateness(in), in.regular, open != nil && in.channel != open.runs
	s.Passive = s.Passive && !in.regular
}

func (r *liveRun) took(piece *driver.Piece, c *decode.Chunk) {
	if p := r.pipes[piece.Source]; piece.Text != nil {
		r.summary.count(p.input, c)
		p.free <- piece.Text
	} else if piece.State == live.Ended {
		r.open--
	}
}

// Applying implements driver.Recorder.
func (*liveRun) Applying(*driver.Entry) error { return nil }

// Applied implements driver.Recorder.
func (r *liveRun) Applied(_ *driver.Entry, receipts []driver.Receipt) error {
	for _, receipt := range receipts {
		for _, problem := range receipt.Problems {
			r.report(problem)
		}
	}
	if r.open == 0 {
		return errEnded
	}
	return nil
}

// Rest implements driver.Recorder.
func (r *liveRun) Rest() error {
	err := r.flush()
	if id, until := r.loop.Stall(); until > r.told && r.job.Progress != nil {
		r.told = until
		fmt.Fprintf(r.job.Progress, "cep: %s was steady and has stopped, so the clock waits for it for up to %s; --idle sets the wait\n",
			r.pipes[id].input.name, time.Duration(until-now()).Round(time.Second))
	}
	return err
}

func (r *liveRun) flush() error { return cmp.Or(r.printer.flush(), r.reports.flush()) }

// finish runs the clock to the end of the run, and writes the state file if one is wanted.
func (r *liveRun) finish() error {
	if err := r.flush(); err != nil {
		return err
	}
	d := r.driver
	reach, clock := d.Reach(), d.Clock().Time
	var to order.Mark
	if open := r.job.open; open == nil {
		to.Time = r.end(reach.Last, max(clock, reach.Marked), d.StopEvery)
	} else {
		to = order.Mark{Time: max(clock, order.Add(reach.Newest, -open.lateness), reach.Marked), Turn: order.TurnOf(uint16(open.runs+1), 0)}
	}
	if _, err := d.Apply(&driver.Entry{Kind: driver.Step, To: to}); err != nil {
		return err
	}
	r.summary.savedEvents = int64(d.Waiting())
	return r.saveWith(to.Time, func() error {
		_, err := d.Save(r.job.Save)
		return err
	})
}

func now() int64 { return time.Now().UnixNano() }
