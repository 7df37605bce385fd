package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/engine/statefile"
)

// openState checks the file of Options.Restore, if there is one, and has what the program loses of it approved.
func (j *job) openState(ctx context.Context) error {
	if j.Restore == nil {
		return nil
	}
	file, err := statefile.Open(interruptibleFile{ctx, j.Restore})
	if err != nil {
		return j.restoreError(err)
	}
	j.restored, err = file.For(j.program, j.Edits)
	if errors.As(err, new(statefile.NameError)) {
		return UsageError(err.Error())
	} else if err != nil {
		return err
	}
	j.start = file.Clock
	if j.Accepted != nil {
		return j.Accepted()
	}
	return nil
}

// restoreError names the state file, if it has a name.
func (j *job) restoreError(err error) error {
	if file, ok := j.Restore.(*os.File); ok {
		return fmt.Errorf("restoring %s: %w", file.Name(), err)
	}
	return err
}

type interruptibleFile struct {
	ctx context.Context
	io.ReadSeeker
}

func (f interruptibleFile) Read(into []byte) (int, error) {
	if f.ctx.Err() != nil {
		return 0, errInterrupted
	}
	return f.ReadSeeker.Read(into)
}

func (j *job) hasBacklog() bool { return j.restored != nil && j.restored.Waiting > 0 }

// lastRestored returns the time of the newest event before the state file was written, or nil.
func (j *job) lastRestored() *int64 {
	if j.restored == nil || j.restored.Newest() == order.Start {
		return nil
	}
	return new(j.restored.Newest())
}

// restore gives the engine the sessions of the state file, and the backlog its events.
func (r *runner) restore() error {
	file := r.job.restored
	if file == nil {
		return nil
	}
	r.summary.restored, r.last = true, file.Newest()
	if err := file.Read(statefile.Visitor{Sessions: r.engine.Adopt, Event: r.restoreEvent}); err != nil {
		return r.job.restoreError(err)
	}
	if r.begun = r.engine.HasBegun(); r.begun {
		r.engine.Begin(file.Clock) // for the rules that are new
	}
	// The clock of a silent pipe runs on from here, but the time that all this took was no silence.
	r.pulse.raise(min(max(r.last, file.Clock), now()))
	for _, s := range r.sources {
		if s.pulse != nil {
			s.hear()
		}
	}
	return nil
}

func (r *runner) restoreEvent(e statefile.Event) error {
	if r.last = max(r.last, e.Time); e.Ran {
		r.repeats.Restore(&e.Event)
		return nil
	}
	r.first = min(r.first, e.Time)
	fault, err := r.backlog.Add(e.Event)
	if fault != "" && r.job.restored.IsEdited { // else it was reported when the event first came
		r.summary.faults++
		r.reports.add("the saved event of "+timeText(e.Time), fault, fault)
	}
	return err
}

// explainRestored returns why an event is late that is behind the clock of the state file.
func (j *job) explainRestored() string {
	if j.start == order.End {
		return "is behind the clock of the restored state, which `--until done` ran to the end of time"
	}
	return "is behind the clock of the restored state, which takes events from " + timeText(j.start) + " on; give only the input that follows it"
}
