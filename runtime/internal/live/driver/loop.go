package driver

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"cep/internal/codec"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/live/watermark"
)

const (
	// tick is how often the clock of silent input is looked at.
	tick = 50 * time.Millisecond
	// outage is a wait so far beyond a tick that the process was stopped or held up. That is no silence of the input's.
	outage = 500 * time.Millisecond
	// queueLength is how many offers may wait, and entryBytes how much of them is gathered into one entry.
	queueLength = 64
	entryBytes  = 4 << 20
)

// ErrStopped is returned for what is asked of a loop that has ended.
var ErrStopped = errors.New("the server is stopping")

// A Recorder is told what a loop does, on the loop's goroutine. An error ends the loop.
type Recorder interface {
	// Applying is called before the driver sees an entry.
	Applying(e *Entry) error
	// Applied is called after that.
	Applied(e *Entry, receipts []Receipt) error
	// Rest is called at the end of each turn, when all that is due has been done.
	Rest() error
}

// An Offer is some pieces that go into one entry.
type Offer struct {
	Pieces []Piece
	// Taking, if set, is told the number of the first, on the loop's goroutine and just before the entry is kept.
	Taking func(first uint64)
	// Taken, if set, is told what became of them, on the loop's goroutine and before the turn ends.
	Taken func([]Receipt)

	do     func() // if it is set, the offer is a call of Do, and has no pieces
	queued time.Time
}

// A Loop feeds a driver in real time.
type Loop struct {
	// Driver is for the loop's goroutine alone, which may replace it.
	Driver *Driver

	recorder   Recorder
	silence    watermark.Silence
	clock      func() int64
	now        int64 // the last real time that has been used
	limit      watermark.Limit
	lastQueued time.Time // of the offers that have been taken
	halted     error     // why it takes no more input
	failed     error     // why it must end

	queue   chan Offer
	ahead   atomic.Pointer[map[partID]bool]
	inbound atomic.Pointer[[]Inbound]
	ended   chan struct{}
}

// An Inbound is a channel that the program reads.
type Inbound struct {
	Name   string
	Schema *codec.Schema
}

// NewLoop returns a loop that has yet to run. The clock tells the real time, in nanoseconds since 1970.
func NewLoop(d *Driver, r Recorder, silence watermark.Silence, clock func() int64) *Loop {
	l := &Loop{Driver: d, recorder: r, silence: silence, clock: clock, queue: make(chan Offer, queueLength), ended: make(chan struct{})}
	l.ahead.Store(new(map[partID]bool))
	l.noteInbound()
	return l
}

// Inbound returns the channels of the program that had the last start. It serves any goroutine, and never waits.
func (l *Loop) Inbound() []Inbound { return *l.inbound.Load() }

func (l *Loop) noteInbound() {
	var all []Inbound
	for i, schema := range l.Driver.schemas {
		if schema != nil {
			all = append(all, Inbound{l.Driver.Program.Net.Channels[i].Name, schema})
		}
	}
	l.inbound.Store(&all)
}

// Fail ends the loop as soon as the function that Do is calling returns. It is for the loop's goroutine.
func (l *Loop) Fail(err error) { l.failed = err }

// Halt stops the clock, and has all further pieces refused. It is for the loop's goroutine, or for before Run.
func (l *Loop) Halt(why error) { l.halted = why }

// Reached returns a place before which nothing is left to happen. The clock may be short of it, as it only goes to what
// is due. It is for [Recorder.Rest], or for after [Loop.RunOn].
func (l *Loop) Reached() order.Mark {
	if clock := l.Driver.clock; l.halted != nil || l.limit.Before(clock) {
		return clock
	}
	return l.limit.Mark
}

// Offer queues some pieces. It waits while the queue is full.
func (l *Loop) Offer(ctx context.Context, o Offer) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	o.queued = time.Now()
	select {
	case l.queue <- o:
		return nil
	case <-l.ended:
		return ErrStopped
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Do calls a function on the loop's goroutine, after all that was offered before, and returns its error.
// Once it is queued it is waited for, whatever becomes of the context.
func (l *Loop) Do(ctx context.Context, do func() error) error {
	done := make(chan error, 1)
	if err := l.Offer(ctx, Offer{do: func() { done <- do() }}); err != nil {
		return err
	}
	select {
	case err := <-done:
		return err
	case <-l.ended:
		if len(done) > 0 {
			return <-done
		}
		return ErrStopped
	}
}

// Ended is closed once the loop has ended. What is still queued then is never taken.
func (l *Loop) Ended() <-chan struct{} { return l.ended }

// Run takes turns until the context ends, or one fails.
func (l *Loop) Run(ctx context.Context) error {
	defer close(l.ended)
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	l.Wake()
	for {
		var first Offer
		rested := time.Now()
		select {
		case <-ctx.Done():
			return nil
		case first = <-l.queue:
		case <-ticker.C:
		}
		l.wakeIfSlow(rested)
		if err := l.turn(first); err != nil {
			return err
		}
	}
}

// turn takes an offer, and as many as wait behind it, and then does what is due.
func (l *Loop) turn(first Offer) error {
	began := time.Now()
	offers, do := l.gather(first)
	if err := l.take(offers); err != nil {
		return err
	}
	if do != nil {
		do()
	}
	if l.failed != nil {
		return l.failed
	}
	l.wakeIfSlow(began)
	if err := l.RunOn(); err != nil {
		return err
	}
	l.noteAhead()
	if err := l.recorder.Rest(); err != nil {
		return err
	}
	l.wakeIfSlow(began)
	return nil
}

// Wake starts silence afresh, for sources that are kept waiting. It is for the loop's goroutine.
func (l *Loop) Wake() { l.silence.Awake = l.Now() }

// wakeIfSlow starts silence afresh if the loop has not listened for long, since its sources were then kept waiting.
func (l *Loop) wakeIfSlow(since time.Time) {
	if time.Since(since) > outage {
		l.Wake()
	}
}

// gather returns the offers for one entry, and the function that came after them, if any did.
func (l *Loop) gather(o Offer) (offers []Offer, do func()) {
	for size := 0; ; o = <-l.queue {
		if !o.queued.IsZero() {
			l.lastQueued = o.queued
		}
		if len(o.Pieces) > 0 {
			offers = append(offers, o)
		}
		for _, p := range o.Pieces {
			size += p.Size()
		}
		if o.do != nil || len(l.queue) == 0 || size >= entryBytes || len(offers) >= queueLength {
			return offers, o.do
		}
	}
}

func (l *Loop) take(offers []Offer) error {
	if len(offers) == 0 {
		return nil
	}
	receipts, err := l.enter(offers)
	if err != nil {
		return err
	}
	for _, o := range offers {
		if o.Taken != nil {
			o.Taken(receipts[:len(o.Pieces)])
		}
		receipts = receipts[len(o.Pieces):]
	}
	return nil
}

// enter makes one entry of some offers, and returns a receipt for each of their pieces.
func (l *Loop) enter(offers []Offer) ([]Receipt, error) {
	e := &Entry{Kind: Input}
	for _, o := range offers {
		if o.Taking != nil && l.halted == nil {
			o.Taking(l.Driver.pieces + uint64(len(e.Pieces)) + 1)
		}
		e.Pieces = append(e.Pieces, o.Pieces...)
	}
	if l.halted != nil {
		return slices.Repeat([]Receipt{{Err: l.halted}}, len(e.Pieces)), nil
	}
	return l.apply(e)
}

// RunOn steps the clock through all that is due, as far as silence allows. It is for the loop's goroutine.
func (l *Loop) RunOn() error {
	if l.halted != nil {
		return nil
	}
	l.silence.Lag = 0
	if len(l.queue) > 0 { // input that waits in the queue is no silence
		l.silence.Lag = int64(time.Since(l.lastQueued))
	}
	l.limit = l.Driver.inputs.Limit(l.Now(), l.silence)
	l.Driver.limit = l.limit.Time
	for {
		to, isDue := l.Driver.NextStep(l.limit.Mark)
		if !isDue {
			return nil
		}
		if err := l.Apply(&Entry{Kind: Step, To: to}); err != nil {
			return err
		}
	}
}

// Now returns the real time, but always later than before. It is for the loop's goroutine.
func (l *Loop) Now() int64 {
	l.now = max(l.clock(), l.now+1, l.Driver.at+1)
	return l.now
}

// Apply gives an entry its time, and has it kept and carried out. It is for the loop's goroutine, or for before Run.
func (l *Loop) Apply(e *Entry) error {
	_, err := l.apply(e)
	return err
}

func (l *Loop) apply(e *Entry) ([]Receipt, error) {
	e.At = l.Now()
	if err := l.recorder.Applying(e); err != nil {
		return nil, err
	}
	receipts, err := l.Driver.Apply(e)
	if err != nil {
		return nil, err
	}
	if e.Kind == Start {
		l.noteInbound()
	}
	return receipts, l.recorder.Applied(e, receipts)
}
