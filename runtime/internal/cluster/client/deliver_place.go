package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"cep/internal/wire"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/task"
	"cep/runtime/internal/live/journal"
)

// The notes of a forwarder's journal, beside that of its outbox. Package wire writes them.
const (
	placeNote = "at "   // and a partition: the ledger, the entry and the count of a place
	timesNote = "times" // its since, and when it last had read all there was, in milliseconds since 1970
)

// leastRetention is the shortest time for which a broker can be told to keep messages.
const leastRetention = time.Minute

// A place is how far a partition has been read.
type place struct {
	broker.Position
	read int // how many messages of that entry, or 0 for all
}

func placeAfter(m *broker.Message) place {
	if m.EndsEntry() {
		return place{Position: m.Position}
	}
	return place{m.Position, m.Index + 1}
}

func (p place) encode() []byte {
	var w wire.Writer
	w.Int(p.Ledger)
	w.Int(p.Entry)
	w.Int(int64(p.read))
	return w.Buf
}

// resume has a reader go on from its partition's place, and look out for results that have been deleted before it came to them.
// A subscription would keep them, but for ever if nobody comes back for it, and then a quota would stop the application.
func (f *forwarder) resume(r *tailReader) error {
	r.checkGap = (&gapWatch{forwarder: f, reader: r}).check
	stored, err := f.journal.Note(placeNote + r.partition)
	if stored == nil {
		return err
	}
	in := wire.NewReader(stored)
	p := place{broker.Position{Ledger: in.Int(), Entry: in.Int()}, int(in.Int())}
	r.whole = p.Position
	if p.read > 0 {
		r.whole, r.batch, r.batchRead = p.Before(), p.Position, p.read
	}
	return in.Err()
}

// readTimes takes the since of a forwarder that is new.
func (f *forwarder) readTimes(since time.Time) error {
	stored, err := f.journal.Note(timesNote)
	if err != nil {
		return err
	}
	if stored == nil {
		f.since = since.Truncate(time.Millisecond)
		return f.noteTimes()
	}
	r := wire.NewReader(stored)
	f.since, f.looked = time.UnixMilli(r.Int()), time.UnixMilli(r.Int())
	return r.Err()
}

func (f *forwarder) noteTimes() error {
	var w wire.Writer
	w.Int(f.since.UnixMilli())
	w.Int(time.Now().UnixMilli())
	return f.journal.Commit(&journal.Batch{Notes: map[string][]byte{timesNote: w.Buf}})
}

// keepLooking notes now and then that nothing waits, until the context ends.
func (f *forwarder) keepLooking(ctx context.Context) (err error) {
	for err == nil && task.Sleep(ctx, task.System, leastRetention) {
		if len(f.messages) == 0 {
			err = f.noteTimes()
		}
	}
	return err
}

// A gapWatch tells when one partition may have lost results that its reader has not had.
type gapWatch struct {
	forwarder *forwarder
	reader    *tailReader
	atEnd     time.Time // when there last was nothing more to read
	begun     bool
}

func (w *gapWatch) check(ctx context.Context) error {
	f, r := w.forwarder, w.reader
	brief, cancel := context.WithTimeout(ctx, tailPatience)
	defer cancel()
	isGap, err := w.isGap(brief)
	w.begun = true
	switch {
	case errors.Is(err, broker.ErrOtherTopic):
		return fmt.Errorf("%s was read as far as %v for %s, but %w; delete %s to start from its earliest result", r.partition, r.whole, f.route, err, f.folder)
	case err != nil && ctx.Err() == nil: // Results go on without the admin API.
		f.note("cannot tell whether Pulsar has deleted results of %s that %s has not had: %v", r.partition, f.route, err)
	case isGap:
		f.hadGaps.Store(true)
		f.note("warning: results may be lost to %s: Pulsar has deleted part of %s after %v, which is as far as it had been read; "+
			"going on with what is left. Give that topic a longer retention", f.route, r.partition, r.whole)
	}
	return nil
}

func (w *gapWatch) isGap(ctx context.Context) (bool, error) {
	r, looked := w.reader, w.forwarder.looked
	if r.whole == broker.Earliest { // With no place to miss, only the time since an earlier run tells.
		if w.begun || looked.IsZero() || time.Since(looked) < leastRetention {
			return false, nil
		}
		keeping, err := r.client.Keeping(ctx, r.partition)
		return err == nil && keeping.For != broker.Forever && time.Since(looked) > keeping.For, err
	}
	stored, err := r.client.Stored(ctx, r.partition)
	if err != nil {
		return false, err
	}
	if !stored.HasAfter(r.whole) && (stored.Last == r.whole || w.isCurrent() || stored.Follows(r.whole) == nil) {
		w.atEnd = time.Now()
	}
	// The last ledger of a quiet topic goes in the end, and then it cannot be seen that nothing followed in it.
	if err = stored.Follows(r.whole); errors.Is(err, broker.ErrTrimmed) {
		return !w.isCurrent(), nil
	}
	return false, err
}

// isCurrent reports whether the reader was at the end so lately that retention can have taken nothing since.
func (w *gapWatch) isCurrent() bool { return time.Since(w.atEnd) < leastRetention }
