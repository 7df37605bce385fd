// Package deliver takes the results in a journal to their destinations. Each has its own progress, so none delays another.
package deliver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"cep/internal/codec"
	"cep/internal/wire"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/journal"
)

// A Route is a destination, and the results that go there.
type Route struct {
	Channel string // empty for all
	Name    string // of the destination. It holds no secret, and is what its progress is kept under
	live.Destination
	Picked []string // the channels that the destination itself picks from all, as a file of several does
}

func (r Route) String() string {
	if r.Channel == "" {
		return r.Name
	}
	return r.Channel + "=" + r.Name
}

// An Outbox is a route's share of a journal. It implements [live.Outbox].
type Outbox struct {
	live.Condition
	// KeepRejected takes the line of a rejected result in the journal's place, if it is set before Run.
	KeepRejected func(line []byte) error

	route   Route
	journal *journal.Journal

	mu   sync.Mutex
	seq  uint64
	note string

	rejecting     sync.Mutex // so that counts are stored in their order
	undeliverable atomic.Int64
}

// Open finds how far a route has come. One that is new gets the results from now on.
func Open(j *journal.Journal, route Route, log *slog.Logger) (*Outbox, error) {
	ends, _ := j.Ends()
	return OpenAt(j, route, ends.Result, log)
}

// OpenAt is Open, but a route that is new gets the results after a number.
func OpenAt(j *journal.Journal, route Route, after uint64, log *slog.Logger) (*Outbox, error) {
	o := &Outbox{Condition: live.Condition{Name: route.String(), Log: log}, route: route, journal: j}
	stored, errProgress := j.Note(o.noteName())
	counted, errCount := j.Note(o.countName())
	if err := cmp.Or(errProgress, errCount); err != nil {
		return nil, err
	}
	undeliverable, _ := binary.Varint(counted) // 0 if there is no note
	o.undeliverable.Store(undeliverable)
	if stored == nil {
		return o, o.Done(after, "")
	}
	r := wire.NewReader(stored)
	o.seq, o.note = r.Uint(), r.Text()
	if r.Err() != nil {
		return nil, j.Damaged(r.Err())
	}
	if gone := j.Trimmed().Result; o.seq < gone {
		log.Warn("some results were trimmed while this destination was not named, and it goes on after them", "of", o.Name, "from", o.seq+1, "through", gone)
		return o, o.Done(gone, o.note)
	}
	return o, nil
}

func (o *Outbox) noteName() string  { return "to " + o.Name }
func (o *Outbox) countName() string { return "undeliverable " + o.Name }

// Run delivers until the context ends.
func (o *Outbox) Run(ctx context.Context) {
	live.Persist(ctx, o.Report, func() error { return o.route.Deliver(ctx, o) })
}

// Identity implements live.Outbox.
func (o *Outbox) Identity() string { return o.journal.Identity() + " " + o.Name }

// Progress implements live.Outbox.
func (o *Outbox) Progress() (seq uint64, note string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.seq, o.note
}

// Read implements live.Outbox.
func (o *Outbox) Read(ctx context.Context, after uint64) (results []live.Result, through uint64, err error) {
	if results, err = o.journal.AwaitResults(ctx, after); err != nil {
		return nil, after, err
	}
	through = results[len(results)-1].Seq
	return slices.DeleteFunc(results, func(r live.Result) bool { return o.route.Channel != "" && r.Channel != o.route.Channel }), through, nil
}

// Done implements live.Outbox.
func (o *Outbox) Done(seq uint64, note string) error {
	var w wire.Writer
	w.Uint(seq)
	w.Text(note)
	if err := o.journal.Commit(&journal.Batch{Notes: map[string][]byte{o.noteName(): w.Buf}}); err != nil {
		return err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.seq, o.note = seq, note
	return nil
}

// Reject implements live.Outbox.
func (o *Outbox) Reject(r live.Result, cause string) error {
	rejection := codec.Rejection{
		Rejected: time.Now().UTC().Truncate(time.Millisecond), Reason: "undeliverable", Cause: o.Name + ": " + cause,
		Key: r.Key, Payload: bytes.TrimSuffix(r.Line, []byte("\n")),
	}
	if o.KeepRejected != nil {
		return o.KeepRejected(rejection.AppendLine(nil))
	}
	o.rejecting.Lock()
	defer o.rejecting.Unlock()
	count := map[string][]byte{o.countName(): binary.AppendVarint(nil, o.undeliverable.Load()+1)}
	if err := o.journal.Commit(&journal.Batch{Rejected: [][]byte{rejection.AppendLine(nil)}, Notes: count}); err != nil {
		return err
	}
	o.undeliverable.Add(1)
	return nil
}

// Undeliverable returns how many results Reject has ever kept in the journal.
func (o *Outbox) Undeliverable() int64 { return o.undeliverable.Load() }
