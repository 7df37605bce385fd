package play

import (
	"context"
	"sync"
)

// runs keeps the latest run, and sees to it that only one more is under way.
type runs struct {
	mu     sync.Mutex
	latest *run
	cancel context.CancelCauseFunc // the one that began last
}

// begin cancels the run that is under way, and returns the context of the next.
func (rs *runs) begin(ctx context.Context) (context.Context, context.CancelFunc) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.cancel != nil {
		rs.cancel(errReplaced)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	rs.cancel = cancel
	return ctx, func() { cancel(nil) }
}

// adopt makes a run the latest, unless it has been cancelled. It is compared with the one whose place it takes,
// or with what that was compared with, if that is to be kept. Results of another sample are no measure of an edit.
func (rs *runs) adopt(ctx context.Context, next *run, keep bool) error {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	old := rs.latest
	rs.latest = next
	switch {
	case old == nil:
		return nil
	case old.document != next.document || old.sample != next.sample:
	case keep && old.before != nil:
		next.before = old.before
	default:
		next.before = old.outcome
	}
	old.close(next.before)
	return nil
}

// latestOf returns the latest run if it is of a document, and else nil.
func (rs *runs) latestOf(d *document) *run {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.latest == nil || rs.latest.document != d {
		return nil
	}
	return rs.latest
}

// named returns the run that a request is about, so that a page never shows parts of two.
func (rs *runs) named(r request) (*run, error) {
	if latest := rs.latestOf(r.document); latest != nil && latest.ID == r.query.Get("run") {
		return latest, nil
	}
	return nil, errReplaced
}

func (rs *runs) close() {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.latest != nil {
		rs.latest.close(nil)
	}
}
