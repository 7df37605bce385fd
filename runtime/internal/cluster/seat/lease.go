package seat

import (
	"context"
	"errors"
	"sync"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/link"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/task"
)

// A Lease is the time for which a node holds a seat. All that it opens and starts belongs to it,
// and the first of them to fail ends them all.
type Lease struct {
	Seat  link.Seat
	Ctx   context.Context // ends with it
	State link.Writer     // the fence
	Wake  task.Wakeup     // for the task that serves it; it is signalled when the role changes

	manager *Manager
	fail    context.CancelCauseFunc
	lock    link.Lock
	tasks   *task.Group

	mu     sync.Mutex
	opened []link.Handle
}

func (m *Manager) newLease(ctx context.Context, lock link.Lock) *Lease {
	l := &Lease{Seat: m.options.Seat, Wake: m.wake, manager: m, lock: lock, tasks: task.NewGroup(m.node)}
	l.Ctx, l.fail = context.WithCancelCause(ctx)
	lock.OnEnd(l.fail)
	return l
}

// Role returns what the node is now to do in the seat.
func (l *Lease) Role() Role { return l.manager.currentRole() }

// Start runs a task, whose failure is the lease's.
func (l *Lease) Start(run func() error) {
	l.tasks.Go(func() {
		if err := run(); err != nil {
			l.fail(err)
		}
	})
}

// cause returns the first failure, of which err may be only an effect.
func (l *Lease) cause(err error) error {
	l.fail(err)
	return context.Cause(l.Ctx)
}

// close lets go of the lock last, so that the next owner finds the rest free.
func (l *Lease) close() {
	l.fail(nil)
	l.tasks.Wait()
	for _, h := range l.opened {
		l.tasks.Go(h.Close)
	}
	l.tasks.Wait()
	l.lock.Close()
}

// Acquire opens something that is closed with the lease. It waits while the last owner still has it, or a quota is
// full, and says so if that lasts.
func Acquire[H link.Handle](l *Lease, open func() (H, error)) (H, error) {
	node := l.manager.node
	var delay task.Backoff
	defer node.Health.Resolve(&delay)
	for {
		h, err := open()
		if err == nil {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.opened = append(l.opened, h)
			return h, nil
		}
		if !errors.Is(err, broker.ErrBusy) && !errors.Is(err, broker.ErrBlocked) {
			return h, err
		}
		if delay.Lasts() || errors.Is(err, broker.ErrBlocked) {
			node.Health.Trouble(l.Ctx, &delay, err)
		}
		if !delay.Wait(l.Ctx, node) {
			return h, context.Cause(l.Ctx)
		}
	}
}

// Hold acquires something that the lease cannot outlive.
func Hold[H link.Handle](l *Lease, open func() (H, error)) (H, error) {
	h, err := Acquire(l, open)
	if err == nil {
		h.OnEnd(l.fail)
	}
	return h, err
}

// claim shuts out earlier owners and reads all that they wrote.
func (l *Lease) claim(s *standby) (err error) {
	o := &l.manager.options
	if l.State, err = Hold(l, func() (link.Writer, error) { return o.Broker.OpenFence(l.Ctx, l.Seat) }); err != nil {
		return err
	}
	at, err := link.Append(l.Ctx, l.State, record.Encode(&record.Claim{Owner: o.Name}))
	if err != nil {
		return err
	}
	if err := s.readThrough(l.Ctx, at); err != nil {
		return err
	}
	l.tasks.Go(s.reader.Close)
	return nil
}

// OpenLog opens the seat's log, to read what lies after a position.
func (l *Lease) OpenLog(after record.Position) (link.Log, error) {
	return Hold(l, func() (link.Log, error) { return l.manager.options.Broker.OpenLog(l.Ctx, l.Seat, after) })
}

// TrimBefore lets the broker delete the state that precedes a record.
func (l *Lease) TrimBefore(p record.Position) error { return l.lock.AckThrough(l.Ctx, p.Before()) }
