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
	"cep/runtime/internal/cluster/task"
)

// stallTimeout is how long the broker may hold back records that it is known to have.
const stallTimeout = 10 * time.Second

// A lease is the time for which a node holds a seat. All that it opens and starts belongs to it,
// and the first of them to fail ends them all.
type lease struct {
	*manager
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

func (m *manager) newLease(ctx context.Context, lock *broker.Lock) *lease {
	l := &lease{manager: m, lock: lock}
	l.ctx, l.fail = context.WithCancelCause(ctx)
	l.watch(lock)
	return l
}

// start runs a task, whose failure is the lease's.
func (l *lease) start(run func() error) {
	l.tasks.Go(func() {
		if err := run(); err != nil {
			l.fail(err)
		}
	})
}

func (l *lease) watch(r resource) {
	l.start(func() error {
		select {
		case <-r.Done():
			return r.Err()
		case <-l.ctx.Done():
			return nil
		}
	})
}

// cause returns the first failure, of which err may be only an effect.
func (l *lease) cause(err error) error {
	l.fail(err)
	return context.Cause(l.ctx)
}

// close lets go of the lock last, so that the next owner finds the rest free.
func (l *lease) close() {
	l.fail(nil)
	l.tasks.Wait()
	var closing sync.WaitGroup
	for _, r := range l.opened {
		closing.Go(r.Close)
	}
	closing.Wait()
	l.lock.Close()
}

// acquire opens a resource for a lease. It waits while the last owner still has it, or a quota is full,
// and says so if that lasts.
func acquire[R resource](l *lease, open func() (R, error)) (R, error) {
	var delay task.Backoff
	problem := new(int)
	defer l.registry.Resolve(problem)
	for {
		r, err := open()
		if err == nil {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.opened = append(l.opened, r)
			return r, nil
		}
		if !errors.Is(err, broker.ErrBusy) && !errors.Is(err, broker.ErrBlocked) {
			return r, err
		}
		if delay.Lasts() || errors.Is(err, broker.ErrBlocked) {
			l.registry.Trouble(l.ctx, problem, err)
		}
		if !delay.Wait(l.ctx, task.System) {
			return r, context.Cause(l.ctx)
		}
	}
}

// hold acquires a resource that the lease cannot outlive.
func hold[R resource](l *lease, open func() (R, error)) (R, error) {
	r, err := acquire(l, open)
	if err == nil {
		l.watch(r)
	}
	return r, err
}

// claim shuts out earlier owners and reads all that they wrote.
func (l *lease) claim(s *standby) (err error) {
	l.state, err = hold(l, func() (*broker.Producer, error) { return l.client.OpenFence(l.ctx, l.seat.topics.State.Name) })
	if err != nil {
		return err
	}
	at, err := l.state.Append(l.ctx, record.Encode(&record.Claim{Owner: l.name}))
	if err != nil {
		return err
	}
	if err := s.readThrough(l.ctx, at); err != nil {
		return err
	}
	go s.follower.Close()
	return nil
}

// trimBefore lets the broker delete the state that precedes a record.
func (l *lease) trimBefore(p broker.Position) error { return l.lock.AckThrough(l.ctx, before(p)) }

// A seatLog is a seat's log, as its owner reads it.
type seatLog struct {
	*broker.Log
	*stream
	starved atomic.Pointer[broker.Position] // while it waits for the broker, the last position read
}

func (l *lease) openLog(after record.Position) (*seatLog, error) {
	topic, position := l.seat.topics.Log.Name, broker.Position(after)
	open := l.client.OpenLog
	if l.seat.slot == nil {
		open = l.client.OpenSmallLog
	}
	log, err := hold(l, func() (*broker.Log, error) { return open(l.ctx, topic, application.Owner, position) })
	if err != nil {
		return nil, err
	}
	seat := &seatLog{Log: log}
	seat.stream = newStream(l.ctx, func(ctx context.Context) (broker.Message, error) {
		seat.starved.Store(new(position))
		m, err := log.Next(ctx)
		seat.starved.Store(nil)
		position = m.Position
		return m, err
	})
	l.start(func() error { return l.watchdog(seat) })
	return seat, nil
}

// watchdog fails if the log has records and none arrives, as when a subscription has stuck.
func (l *lease) watchdog(seat *seatLog) error {
	var waiting *broker.Position
	behind := false
	for task.Sleep(l.ctx, task.System, stallTimeout) {
		if now := seat.starved.Load(); now == nil || now != waiting {
			waiting, behind = now, false
			continue
		}
		if behind {
			return fmt.Errorf("its log has stopped arriving after %v", *waiting)
		}
		// An outage of the admin API alone is no reason to drop a slot.
		cursor, err := l.client.Cursor(l.ctx, l.seat.topics.Log.Name, application.Owner)
		behind = err == nil && !cursor.CaughtUp() && cursor.Last.Entry >= 0 && cursor.Last.Compare(*waiting) > 0
	}
	return nil
}
