package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/record"
)

// stallTimeout is how long the broker may hold back records that it is known to have.
const stallTimeout = 10 * time.Second

// A tenure is the time for which a node holds a seat. All that it opens and starts belongs to it,
// and the first of them to fail ends them all.
type tenure struct {
	*keeper
	ctx  context.Context
	fail context.CancelCauseFunc

	lock  *broker.Lock
	state *broker.Producer // the fence

	tasks  sync.WaitGroup
	mu     sync.Mutex
	opened []resource
}

// A resource is something of the broker's that fails for good.
type resource interface {
	Done() <-chan struct{}
	Err() error
	Close()
}

func (k *keeper) newTenure(ctx context.Context, lock *broker.Lock) *tenure {
	t := &tenure{keeper: k, lock: lock}
	t.ctx, t.fail = context.WithCancelCause(ctx)
	t.watch(lock)
	return t
}

// start runs a task, whose failure is the tenure's.
func (t *tenure) start(task func() error) {
	t.tasks.Go(func() {
		if err := task(); err != nil {
			t.fail(err)
		}
	})
}

func (t *tenure) watch(r resource) {
	t.start(func() error {
		select {
		case <-r.Done():
			return r.Err()
		case <-t.ctx.Done():
			return nil
		}
	})
}

// cause returns the first failure, of which err may be only an effect.
func (t *tenure) cause(err error) error {
	t.fail(err)
	return context.Cause(t.ctx)
}

// close lets go of the lock last, so that the next owner finds the rest free.
func (t *tenure) close() {
	t.fail(nil)
	t.tasks.Wait()
	var closing sync.WaitGroup
	for _, r := range t.opened {
		closing.Go(r.Close)
	}
	closing.Wait()
	t.lock.Close()
}

// acquire opens a resource for a tenure. It waits while the last owner still has it, or a quota is full,
// and says so if that lasts.
func acquire[R resource](t *tenure, open func() (R, error)) (R, error) {
	var delay backoff
	problem := new(int)
	defer t.board.resolve(problem)
	for {
		r, err := open()
		if err == nil {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.opened = append(t.opened, r)
			return r, nil
		}
		if !errors.Is(err, broker.ErrBusy) && !errors.Is(err, broker.ErrBlocked) {
			return r, err
		}
		if delay.delay == slowestRetry || errors.Is(err, broker.ErrBlocked) {
			t.board.trouble(t.ctx, problem, err)
		}
		if !delay.wait(t.ctx) {
			return r, context.Cause(t.ctx)
		}
	}
}

// hold acquires a resource that the tenure cannot outlive.
func hold[R resource](t *tenure, open func() (R, error)) (R, error) {
	r, err := acquire(t, open)
	if err == nil {
		t.watch(r)
	}
	return r, err
}

// claim shuts out earlier owners and reads all that they wrote.
func (t *tenure) claim(s *standby) (err error) {
	t.state, err = hold(t, func() (*broker.Producer, error) { return t.client.OpenFence(t.ctx, t.seat.topics.State.Name) })
	if err != nil {
		return err
	}
	at, err := t.state.Append(t.ctx, record.Encode(&record.Claim{Owner: t.name}))
	if err != nil {
		return err
	}
	if err := s.readThrough(t.ctx, at); err != nil {
		return err
	}
	go s.follower.Close()
	return nil
}

// trimBefore lets the broker delete the state that precedes a record.
func (t *tenure) trimBefore(p broker.Position) error { return t.lock.AckThrough(t.ctx, before(p)) }

// A seatLog is a seat's log, as its owner reads it.
type seatLog struct {
	*broker.Log
	*stream
	starved atomic.Pointer[broker.Position] // while it waits for the broker, the last position read
}

func (t *tenure) openLog(after record.Position) (*seatLog, error) {
	topic, position := t.seat.topics.Log.Name, broker.Position(after)
	open := t.client.OpenLog
	if t.seat.slot == nil {
		open = t.client.OpenSmallLog
	}
	log, err := hold(t, func() (*broker.Log, error) { return open(t.ctx, topic, application.Owner, position) })
	if err != nil {
		return nil, err
	}
	l := &seatLog{Log: log}
	l.stream = newStream(t.ctx, func(ctx context.Context) (broker.Message, error) {
		l.starved.Store(new(position))
		m, err := log.Next(ctx)
		l.starved.Store(nil)
		position = m.Position
		return m, err
	})
	t.start(func() error { return t.watchdog(l) })
	return l, nil
}

// watchdog fails if the log has records and none arrives, as when a subscription has stuck.
func (t *tenure) watchdog(l *seatLog) error {
	var waiting *broker.Position
	behind := false
	for sleep(t.ctx, stallTimeout) {
		if now := l.starved.Load(); now == nil || now != waiting {
			waiting, behind = now, false
			continue
		}
		if behind {
			return fmt.Errorf("its log has stopped arriving after %v", *waiting)
		}
		// An outage of the admin API alone is no reason to drop a slot.
		cursor, err := t.client.Cursor(t.ctx, t.seat.topics.Log.Name, application.Owner)
		behind = err == nil && !cursor.CaughtUp() && cursor.Last.Entry >= 0 && cursor.Last.Compare(*waiting) > 0
	}
	return nil
}
