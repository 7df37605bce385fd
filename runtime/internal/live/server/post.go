package server

import (
	"context"
	"errors"
	"fmt"
	"time"

	"cep/internal/phrase"
	"cep/runtime/internal/live/driver"
)

const (
	// queuePatience is how long a post may wait for room in the loop's queue. Shippers give up after 30 s or so.
	queuePatience = 5 * time.Second
	// maxWaiting is how many posts may wait for the clock at once.
	maxWaiting = 10_000
)

// ErrKeyReused is returned for a post that has the key of another.
var ErrKeyReused = errors.New("this Idempotency-Key came before with another body, channel or ?wait; give each request a key of its own")

// A BusyError says that a post was not taken, and may be if it is sent again.
type BusyError string

func (e BusyError) Error() string { return string(e) }

// A Post is some rows that are taken together or not at all.
type Post struct {
	Channel string        // may be empty if the program reads only one, or the rows name their types
	Body    []byte        // in any layout, and not compressed
	Key     string        // if it is set, a repeat is not taken, and has the same outcome
	Wait    time.Duration // how long to wait for its results; 0 if they are not wanted
}

// Post returns once some rows are on disk, and then perhaps waits for them to take effect.
// After an error that does not blame the post, they may have been taken all the same.
func (s *Server) Post(ctx context.Context, request Post) (Outcome, error) {
	posts := &s.recorder.posts
	p, isNew, err := posts.claim(s.journal, request)
	if err != nil {
		return Outcome{}, err
	}
	if isNew {
		if err := s.offer(ctx, p, request); err != nil {
			posts.refuse(p, err)
		}
	}
	if p.key == "" {
		defer p.isAbandoned.Store(true)
	}
	return s.await(ctx, p, request.Wait)
}

func (s *Server) offer(ctx context.Context, p *post, request Post) error {
	posts := &s.recorder.posts
	if err := s.Refusing(); err != nil {
		return err
	}
	if p.waits && posts.waiting.Load() >= maxWaiting {
		return BusyError(fmt.Sprintf("%d posts wait for the clock, which is the most that may; try again shortly", maxWaiting))
	}
	body, err := s.readPost(ctx, request)
	if err != nil {
		return err
	}
	p.pieces, p.brokenOff = uint64(len(body.pieces)), body.brokenOff
	offer := driver.Offer{
		Pieces: append(body.pieces, body.copies...),
		Taking: func(first uint64) { s.recorder.taking(p, first) },
		Taken: func(receipts []driver.Receipt) {
			if !p.isTaken { // the loop has halted
				posts.refuse(p, receipts[0].Err)
			}
		},
	}
	return queue(ctx, func(ctx context.Context) error { return s.loop.Offer(ctx, offer) })
}

// queue calls a function that waits for room in the loop's queue, and gives up on that in time.
func queue(ctx context.Context, enter func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, queuePatience)
	defer cancel()
	err := enter(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return BusyError("the server has more input than it can take; try again shortly")
	}
	return err
}

// await returns a post's outcome once that is complete, or else as much as is on disk when patience or the server ends.
func (s *Server) await(ctx context.Context, p *post, patience time.Duration) (Outcome, error) {
	var impatient <-chan time.Time
	if p.waits {
		impatient = time.After(patience)
	}
	select {
	case <-p.stored:
	case <-s.committer.ended:
	case <-ctx.Done():
	}
	select {
	case <-p.finished:
	case <-impatient:
	case <-s.committer.ended:
	case <-ctx.Done():
	}
	switch shown := p.shown.Load(); {
	case shown == nil:
		return Outcome{}, driver.ErrStopped
	case shown.err == nil && p.waits && !shown.isFinished:
		outcome := shown.outcome
		outcome.Waiting = s.explainWait(shown.last.Time)
		return outcome, nil
	default:
		return shown.outcome, shown.err
	}
}

func (s *Server) explainWait(last int64) string {
	text := "the events are stored, and wait for the clock to pass " + phrase.Time(last)
	select {
	case <-s.loop.Ended():
		return text + "; the server is stopping, and will go on with them when it starts"
	default:
	}
	switch stopped := s.Refusing(); {
	case stopped != nil:
		return text + "; " + stopped.Error()
	case last > s.options.Now().UnixNano():
		return text + ", which is ahead of the real time; mend the sender's clock, or leave out @time"
	case s.options.Silence.Idle == 0:
		return text + "; with --idle never it is moved only by later events or a $clock row, on every channel that is not passive"
	}
	return text + "; it is held by the lateness, or by an input that is behind or is not yet idle, which `cep status` names"
}
