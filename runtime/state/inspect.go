package state

import (
	"context"
	"io"

	"cep/runtime/internal/engine/inspect"
	"cep/runtime/internal/engine/statefile"
)

// A Question says what is to be inspected.
type Question struct {
	// Key is a key's text, as results print it. Without one, Rule must name something that has no key.
	Key *string
	// Rule narrows the answer to one state, one table, or one rule with the states and tables that it uses.
	Rule string
	JSON bool
	// Limit is how many of a rule's attempts, an attempt's events or a window's rows are shown.
	// With 0, that is 10 as text, and all as JSON.
	Limit int
}

// Inspect prints what a state file keeps for a key: its attempts, windows, states and table rows, with their deadlines.
// If the question is to blame, and not the file, the error is a [UsageError].
func Inspect(ctx context.Context, file io.ReadSeeker, question Question, out io.Writer) error {
	q := inspect.Question(question)
	if err := q.Check(); err != nil {
		return UsageError{err}
	}
	f, err := statefile.Open(file)
	if err != nil {
		return err
	}
	return q.Answer(out, func(q inspect.Question) (*inspect.Report, error) { return look(ctx, f, q) })
}

func look(ctx context.Context, f *statefile.File, q inspect.Question) (*inspect.Report, error) {
	inspection, err := f.Old.NewInspection(q)
	if err != nil {
		return nil, UsageError{err}
	}
	err = f.Read(statefile.Visitor{
		Sessions: func(record []byte) error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return inspection.Add(record, f.Clock)
		},
		Event: func(e statefile.Event) error {
			if !e.Ran {
				inspection.AddWaiting(&e.Event)
			}
			return nil
		},
	})
	if err != nil {
		return nil, err
	}
	return inspection.Report(f.Clock)
}
