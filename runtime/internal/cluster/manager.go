package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/health"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/task"
	"cep/runtime/internal/engine/store"
)

// diskRest is how long a node whose disk has failed leaves its seats to others before it tries the disk again.
const diskRest = 30 * time.Second

// A seat is what a node can own: a slot, or the clock.
type seat struct {
	name       string
	slot       *record.SlotID // nil for the clock
	topics     application.Pair
	newReplica func(context.Context) replica
}

// A replica is a seat's state in the making.
type replica interface {
	// read takes the next record of the state topic.
	read(data []byte) error
	// serve does the seat's work, from the state that has been read. It returns nil once it is asked to yield.
	serve(*lease) error
	close()
}

// A role is what the supervisor asks of a manager.
type role struct {
	follow bool // keep a replica warm
	take   bool // and take the lock as soon as it is free
	yield  bool // if the seat is held, let go: its next owner is waiting
	last   bool // the whole application is stopping
	free   bool // no node says that it holds the seat
}

// A manager plays a node's role in one seat: it keeps a replica of the seat, and takes the lease when told to.
type manager struct {
	*node
	seat     seat
	assigned task.Wakeup

	mu          sync.Mutex
	role        role
	warm, holds bool
}

func newManager(n *node, s seat) *manager {
	return &manager{node: n, seat: s, assigned: task.NewWakeup()}
}

func (m *manager) assign(r role) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r != m.role {
		m.role = r
		m.assigned.Signal()
		m.changed.Signal() // It may now want the seat.
	}
}

func (m *manager) currentRole() role {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.role
}

// standing reports whether it holds the seat, and whether it only waits for the lock.
func (m *manager) standing() (holds, wants bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.holds, m.warm && m.role.take
}

func (m *manager) stand(warm, holds bool) {
	m.mu.Lock()
	m.warm, m.holds = warm, holds
	m.mu.Unlock()
	m.registry.SetPart(m.seat.slot, warm, holds)
	m.changed.Signal()
	m.reports.Signal()
}

func (m *manager) run(ctx context.Context) {
	var delay task.Backoff
	for ctx.Err() == nil {
		if !m.currentRole().follow {
			m.registry.Resolve(m.seat.name)
			select {
			case <-m.assigned:
			case <-ctx.Done():
			}
			continue
		}
		err := m.keep(ctx)
		m.stand(false, false)
		if err == nil {
			continue
		}
		m.registry.Trouble(ctx, m.seat.name, fmt.Errorf("%s starts afresh: %w", m.seat.name, err))
		if errors.Is(err, store.ErrDisk) {
			m.restDisk(err)
		}
		delay.Wait(ctx, task.System)
	}
}

func (m *manager) restDisk(cause error) {
	m.registry.SetNotReady(health.Disk, cause.Error())
	m.changed.Signal()
	time.AfterFunc(diskRest, func() {
		m.registry.SetNotReady(health.Disk, "")
		m.changed.Signal()
	})
}

// keep takes one replica through its life: a standby, perhaps an owner, and then dropped.
func (m *manager) keep(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r := m.seat.newReplica(ctx)
	defer r.close()
	s, err := m.follow(ctx, r)
	if err != nil {
		return err
	}
	defer s.follower.Close()
	lock, err := m.standBy(ctx, s)
	if lock == nil {
		return err
	}

	t := m.newLease(ctx, lock)
	defer t.close()
	m.stand(false, true)
	if err := t.claim(s); err != nil {
		return t.cause(err)
	}
	m.log.Info("acquired", "seat", m.seat.name)
	if err := r.serve(t); err != nil {
		return t.cause(err)
	}
	m.log.Info("handed over", "seat", m.seat.name)
	return nil
}

// A standby feeds a replica from the state topic.
type standby struct {
	replica  replica
	follower *broker.Follower
	stream   *stream
	position broker.Position // of the last record read
	end      broker.Position // of the topic when it began
}

func (m *manager) follow(ctx context.Context, r replica) (*standby, error) {
	topic := m.seat.topics.State.Name
	cursor, err := m.client.Cursor(ctx, topic, application.Owner)
	if err != nil {
		return nil, err
	}
	follower, err := m.client.Follow(ctx, topic, cursor.Acked)
	if err != nil {
		return nil, err
	}
	return &standby{r, follower, newStream(ctx, follower.Next), cursor.Acked, cursor.Last}, nil
}

func (s *standby) take(m broker.Message, ok bool) error {
	if !ok {
		return s.stream.err
	}
	s.position = m.Position
	return s.replica.read(m.Payload)
}

// readThrough reads up to a position that the topic is known to have.
func (s *standby) readThrough(ctx context.Context, p broker.Position) error {
	for p.Entry >= 0 && s.position.Compare(p) < 0 {
		select {
		case message, ok := <-s.stream.messages:
			if err := s.take(message, ok); err != nil {
				return err
			}
		case <-time.After(stallTimeout):
			return fmt.Errorf("its state has stopped arriving at %v, short of %v", s.position, p)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// standBy keeps the replica warm until it has the seat's lock. It returns none if the role ends first.
func (m *manager) standBy(ctx context.Context, s *standby) (*broker.Lock, error) {
	if err := s.readThrough(ctx, s.end); err != nil {
		return nil, err
	}
	m.stand(true, false)
	var delay task.Backoff
	var try <-chan time.Time
	for {
		role := m.currentRole()
		switch {
		case !role.follow:
			return nil, nil
		case !role.take:
			m.registry.Resolve(m.seat.name)
			try = nil
		case try == nil:
			try = time.After(time.Until(time.Unix(0, delay.Next(task.System.Now()))))
		}
		select {
		case message, ok := <-s.stream.messages:
			if err := s.take(message, ok); err != nil {
				return nil, err
			}
		case <-m.assigned:
			delay, try = task.Backoff{}, nil
		case <-try:
			lock, err := m.client.Lock(ctx, m.seat.topics.State.Name, application.Owner)
			if !errors.Is(err, broker.ErrBusy) {
				return lock, err
			}
			if try = nil; role.free && delay.Lasts() {
				m.registry.Trouble(ctx, m.seat.name, errHeldByStranger)
			}
		}
	}
}

var errHeldByStranger = errors.New("a node that gossip does not reach holds seats meant for this one; " +
	"results are unaffected, but check --join and the network")
