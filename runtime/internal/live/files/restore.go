package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"cep/internal/phrase"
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
	r.last = file.Newest()
	err := r.restoreWith(func() error { return file.Read(statefile.Visitor{Sessions: r.engine.Adopt, Event: r.restoreEvent}) })
	r.begun = r.engine.HasBegun()
	if r.begun {
		r.engine.Begin(file.Clock) // for the rules that are new
	}
	return err
}

func (r *runner) restoreEvent(e statefile.Event) error {
	r.last = max(r.last, e.Time)
	if e.Ran {
		r.repeats.Restore(&e.Event)
		return nil
	}
	r.first = min(r.first, e.Time)
	return r.backlog.Add(e.Event)
}

// restoreWith has the state file read, and reports the waiting events that an edited filter cannot test.
// Under the same program those were reported when they first came.
func (p *pass) restoreWith(read func() error) error {
	file := p.job.restored
	p.summary.restored = true
	err := read()
	if err == nil && file.IsEdited && file.Waiting > 0 {
		router := p.job.program.NewRouter()
		err = file.Read(statefile.Visitor{Event: func(e statefile.Event) error {
			router.Match(&e.Event)
			if cause := router.Fault(); cause != "" && !e.Ran {
				p.reportFault("the saved event of "+phrase.Time(e.Time), strings.Clone(cause))
			}
			return nil
		}})
	}
	if err != nil {
		return p.job.restoreError(err)
	}
	return nil
}
