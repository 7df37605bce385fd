// Package seat takes a node through its part in one seat: it follows the seat's state as a standby (standby.go), takes
// the lock when it is told to (manager.go), and then holds a lease, in which the seat's work is done (lease.go).
//
// Nothing is repaired in place. Whatever fails is started afresh from what the broker holds, which is also how a
// node starts and how it takes over from another, so the path of recovery is the one that always runs.
package seat

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/link"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/task"
)

// A Broker has the topics of the seats. What another holds fails to open with [broker.ErrBusy].
type Broker interface {
	// StateCursor returns where the state that is still needed begins and ends.
	StateCursor(context.Context, link.Seat) (broker.Cursor, error)
	FollowState(ctx context.Context, s link.Seat, after record.Position) (link.Reader, error)
	Lock(context.Context, link.Seat) (link.Lock, error)
	// OpenFence opens the only writer of the state. No record of an earlier one is stored after its first.
	OpenFence(context.Context, link.Seat) (link.Writer, error)
	OpenLog(ctx context.Context, s link.Seat, after record.Position) (link.Log, error)
}

// A Replica is a seat's state in the making.
type Replica interface {
	// Read takes the next record of the state topic.
	Read(data []byte) error
	// Serve does the seat's work, from the state that has been read. It returns nil once it is asked to yield.
	Serve(*Lease) error
	Close()
}

// A Role is what a node is to do in a seat.
type Role struct {
	Follow bool // keep a replica warm
	Take   bool // and take the lock as soon as it is free
	Yield  bool // if the seat is held, let go: its next owner is waiting
	Last   bool // the whole application is stopping
	Free   bool // no node says that it holds the seat
}

// Options say which seat a manager has, and whom it tells.
type Options struct {
	Seat       link.Seat
	Broker     Broker
	NewReplica func(context.Context) Replica
	Name       string // of the node
	Log        *slog.Logger
	Changed    func()      // its standing may have
	Failed     func(error) // a replica has been dropped for this
}

// A Manager plays a node's role in one seat.
type Manager struct {
	node    *link.Node
	options Options
	wake    task.Wakeup

	mu          sync.Mutex
	role        Role
	warm, holds bool
}

// NewManager returns one that has no role yet.
func NewManager(n *link.Node, o Options) *Manager {
	return &Manager{node: n, options: o, wake: task.NewWakeup()}
}

// Assign changes its role.
func (m *Manager) Assign(r Role) {
	m.mu.Lock()
	changed := r != m.role
	m.role = r
	m.mu.Unlock()
	if changed {
		m.wake.Signal()
		m.options.Changed() // It may now want the seat.
	}
}

func (m *Manager) currentRole() Role {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.role
}

// Standing reports whether it holds the seat, and whether it only waits for the lock.
func (m *Manager) Standing() (holds, wants bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.holds, m.warm && m.role.Take
}

func (m *Manager) setStanding(warm, holds bool) {
	m.mu.Lock()
	m.warm, m.holds = warm, holds
	m.mu.Unlock()
	if seat := m.options.Seat; seat.IsClock {
		m.node.Health.SetPart(nil, warm, holds)
	} else {
		m.node.Health.SetPart(&seat.Slot, warm, holds)
	}
	m.options.Changed()
}

// Run plays its roles until the context ends.
func (m *Manager) Run(ctx context.Context) {
	seat := m.options.Seat
	var delay task.Backoff
	for ctx.Err() == nil {
		if !m.currentRole().Follow {
			m.node.Health.Resolve(seat)
			_ = m.node.Wait(ctx, m.wake, task.Forever)
			continue
		}
		err := m.runReplica(ctx)
		m.setStanding(false, false)
		if err == nil {
			continue
		}
		if errors.Is(err, broker.ErrDisconnected) && !delay.Lasts() && ctx.Err() == nil {
			m.options.Log.Info("reconnecting; nothing is lost", "seat", seat.String(), "cause", err.Error())
		} else {
			m.node.Health.Trouble(ctx, seat, fmt.Errorf("%v starts again from its last checkpoint: %w", seat, err))
		}
		m.options.Failed(err)
		delay.Wait(ctx, m.node)
	}
}

// runReplica takes one replica through its life: a standby, perhaps an owner, and then dropped.
func (m *Manager) runReplica(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	replica := m.options.NewReplica(ctx)
	defer replica.Close()
	s, err := m.warmUp(ctx, replica)
	if err != nil {
		return err
	}
	defer s.reader.Close()
	m.setStanding(true, false)
	lock, err := m.standBy(ctx, s)
	if lock == nil {
		return err
	}

	l := m.newLease(ctx, lock)
	defer l.close()
	if err != nil {
		return err
	}
	m.setStanding(false, true)
	if err := l.claim(s); err != nil {
		return l.cause(err)
	}
	m.options.Log.Info("acquired", "seat", l.Seat.String())
	if err := replica.Serve(l); err != nil {
		return l.cause(err)
	}
	m.options.Log.Info("handed over", "seat", l.Seat.String())
	return nil
}

// awaitLock returns the seat's lock once it is free, or none if the role ends first.
func (m *Manager) awaitLock(ctx context.Context) (link.Lock, error) {
	seat := m.options.Seat
	var delay task.Backoff
	for role := m.currentRole(); role.Follow; {
		next := task.Forever
		if role.Take {
			lock, err := m.options.Broker.Lock(ctx, seat)
			if err == nil {
				return lock, nil
			} else if !errors.Is(err, broker.ErrBusy) {
				return nil, err
			}
			next = delay.Next(m.node.Now())
			if role.Free && delay.Lasts() {
				m.node.Health.Trouble(ctx, seat, errHeldByStranger)
			}
		} else {
			m.node.Health.Resolve(seat)
		}
		if err := m.node.Wait(ctx, m.wake, next); err != nil {
			return nil, err
		}
		if now := m.currentRole(); now != role {
			role, delay = now, task.Backoff{}
		}
	}
	return nil, nil
}

var errHeldByStranger = errors.New("a node that gossip does not reach holds seats meant for this one; " +
	"results are unaffected, but check --join and the network")
