package powercut

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"

	"cep/internal/codec"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/journal"
)

// A world is all that has been seen of a server from outside, which no crash takes back. It is also its destination.
type world struct {
	mu        sync.Mutex
	seen      map[uint64]string // by any reader
	delivered uint64            // without a gap
	done      uint64            // as the journal has acknowledged to the destination
	ends      journal.Ends
	wrong     error
}

func (w *world) failf(format string, args ...any) {
	if w.wrong == nil {
		w.wrong = fmt.Errorf(format, args...)
	}
}

func (w *world) err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.wrong
}

func (w *world) see(results []live.Result) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, r := range results {
		if before, ok := w.seen[r.Seq]; ok && before != string(r.Line) {
			w.failf("result %d was\n%sand is now\n%s", r.Seq, before, r.Line)
		}
		w.seen[r.Seq] = string(r.Line)
	}
}

// look checks that a journal has all that it ever said it had.
func (w *world) look(j *journal.Journal) {
	w.mu.Lock()
	defer w.mu.Unlock()
	ends, _ := j.Ends()
	if ends.Number < w.ends.Number || ends.Result < w.ends.Result || ends.Rejected < w.ends.Rejected {
		w.failf("the journal had come to %+v, and is back at %+v", w.ends, ends)
	}
	w.ends = ends
}

// watch reads all results that are kept, and each new one as soon as it can.
func (w *world) watch(ctx context.Context, j *journal.Journal) {
	for after := uint64(0); ; {
		results, err := j.AwaitResults(ctx, after)
		if err != nil {
			return
		}
		w.see(results)
		w.look(j)
		after = results[len(results)-1].Seq
	}
}

// Deliver implements live.Destination.
func (w *world) Deliver(ctx context.Context, from live.Outbox) error {
	seq, note := from.Progress()
	for {
		results, through, err := from.Read(ctx, seq)
		if err != nil {
			return err
		}
		w.see(results)
		w.take(seq, note, results)
		seq, note = through, strconv.FormatUint(through, 10)
		if err := from.Done(seq, note); err != nil {
			return err
		}
		w.mu.Lock()
		w.done = seq
		w.mu.Unlock()
	}
}

func (w *world) take(after uint64, note string, results []live.Result) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if after < w.done || after > w.delivered || after > 0 && note != strconv.FormatUint(after, 10) {
		w.failf("the destination had %d results and was done with %d, but goes on after %d with the note %q", w.delivered, w.done, after, note)
	}
	for _, r := range results {
		if after++; r.Seq != after {
			w.failf("the destination is given result %d in place of %d", r.Seq, after)
		}
	}
	w.delivered = max(w.delivered, after)
}

// A source lends its intake to the story.
type source struct {
	follows chan *follow
	current *follow
}

// A follow is one call of Follow.
type follow struct {
	ctx    context.Context
	intake live.Intake
	next   int // the step from which it goes on
	isNew  bool
}

// Follow implements live.Source.
func (s *source) Follow(ctx context.Context, to live.Intake) error {
	next, _ := strconv.Atoi(to.Places()[live.Whole]) // 0 at first
	select {
	case s.follows <- &follow{ctx, to, next, true}:
	case <-ctx.Done():
	}
	<-ctx.Done()
	return nil
}

// catchUp puts the followed rows of some steps that the server does not have.
func (s *source) catchUp(ctx context.Context, steps []step) error {
	if s.current == nil || s.current.ctx.Err() != nil {
		select {
		case s.current = <-s.follows:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	f := s.current
	var pieces []live.Piece
	for ; f.next < len(steps); f.next++ {
		if step := steps[f.next]; step.channel == followed {
			rows, err := split(step.rows, f.intake.Schema())
			if err != nil {
				return err
			}
			for _, some := range rows {
				pieces = append(pieces, live.Piece{Part: live.Whole, Rows: some, Place: strconv.Itoa(f.next + 1), State: live.Behind})
			}
		}
	}
	if len(pieces) == 0 && !f.isNew {
		return nil
	}
	f.isNew = false
	return f.intake.Put(ctx, append(pieces, live.Piece{Part: live.Whole, State: live.CaughtUp})...)
}

func split(text string, schema *codec.Schema) (rows []codec.Rows, err error) {
	splitter, err := codec.NewSplitter(bytes.NewBufferString(text), schema, codec.Source{Name: "side", Live: true, Pipe: true, Now: func() int64 { return 0 }})
	if err != nil {
		return nil, err
	}
	defer splitter.Close()
	var chunk codec.Chunk
	for err = splitter.Next(&chunk); err == nil; err = splitter.Next(&chunk) {
		rows = append(rows, chunk.Rows())
	}
	if errors.Is(err, io.EOF) {
		return rows, nil
	}
	return nil, err
}
