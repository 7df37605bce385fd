package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/record"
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
	serve(*tenure) error
	close()
}

// A role is what the supervisor asks of a keeper.
type role struct {
	follow bool // keep a replica warm
	take   bool // and take the lock as soon as it is free
	yield  bool // if the seat is held, let go: its next owner is waiting
	last   bool // the whole application is stopping
	free   bool // no node says that it holds the seat
}

// A keeper plays a node's role in one seat.
type keeper struct {
	*node
	seat     seat
	assigned wakeup

	mu          sync.Mutex
	role        role
	warm, holds bool
}

func newKeeper(n *node, s seat) *keeper { return &keeper{node: n, seat: s, assigned: newWakeup()} }

func (k *keeper) assign(r role) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if r != k.role {
		k.role = r
		k.assigned.signal()
		k.changed.signal() // It may now want the seat.
	}
}

func (k *keeper) currentRole() role {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.role
}

// standing reports whether it holds the seat, and whether it only waits for the lock.
func (k *keeper) standing() (holds, wants bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.holds, k.warm && k.role.take
}

func (k *keeper) stand(warm, holds bool) {
	k.mu.Lock()
	k.warm, k.holds = warm, holds
	k.mu.Unlock()
	k.board.setPart(k.seat, warm, holds)
	k.changed.signal()
	k.reports.signal()
}

func (k *keeper) run(ctx context.Context) {
	var delay backoff
	for ctx.Err() == nil {
		if !k.currentRole().follow {
			k.board.resolve(k.seat.name)
			select {
			case <-k.assigned:
			case <-ctx.Done():
			}
			continue
		}
		err := k.keep(ctx)
		k.stand(false, false)
		if err == nil {
			continue
		}
		k.board.trouble(ctx, k.seat.name, fmt.Errorf("%s starts afresh: %w", k.seat.name, err))
		if errors.Is(err, store.ErrDisk) {
			k.restDisk(err)
		}
		delay.wait(ctx)
	}
}

func (k *keeper) restDisk(cause error) {
	k.board.setNotReady(unreadyDisk, cause.Error())
	k.changed.signal()
	time.AfterFunc(diskRest, func() {
		k.board.setNotReady(unreadyDisk, "")
		k.changed.signal()
	})
}

// keep takes one replica through its life: a standby, perhaps an owner, and then dropped.
func (k *keeper) keep(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r := k.seat.newReplica(ctx)
	defer r.close()
	s, err := k.follow(ctx, r)
	if err != nil {
		return err
	}
	defer s.follower.Close()
	lock, err := k.standBy(ctx, s)
	if lock == nil {
		return err
	}

	t := k.newTenure(ctx, lock)
	defer t.close()
	k.stand(false, true)
	if err := t.claim(s); err != nil {
		return t.cause(err)
	}
	k.log.Info("acquired", "seat", k.seat.name)
	if err := r.serve(t); err != nil {
		return t.cause(err)
	}
	k.log.Info("handed over", "seat", k.seat.name)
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

func (k *keeper) follow(ctx context.Context, r replica) (*standby, error) {
	topic := k.seat.topics.State.Name
	cursor, err := k.client.Cursor(ctx, topic, application.Owner)
	if err != nil {
		return nil, err
	}
	follower, err := k.client.Follow(ctx, topic, cursor.Acked)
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
		case m, ok := <-s.stream.messages:
			if err := s.take(m, ok); err != nil {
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
func (k *keeper) standBy(ctx context.Context, s *standby) (*broker.Lock, error) {
	if err := s.readThrough(ctx, s.end); err != nil {
		return nil, err
	}
	k.stand(true, false)
	var delay backoff
	var try <-chan time.Time
	for {
		role := k.currentRole()
		switch {
		case !role.follow:
			return nil, nil
		case !role.take:
			k.board.resolve(k.seat.name)
			try = nil
		case try == nil:
			try = time.After(delay.next())
		}
		select {
		case m, ok := <-s.stream.messages:
			if err := s.take(m, ok); err != nil {
				return nil, err
			}
		case <-k.assigned:
			delay, try = backoff{}, nil
		case <-try:
			lock, err := k.client.Lock(ctx, k.seat.topics.State.Name, application.Owner)
			if !errors.Is(err, broker.ErrBusy) {
				return lock, err
			}
			if try = nil; role.free && delay.delay == slowestRetry {
				k.board.trouble(ctx, k.seat.name, errHeldByStranger)
			}
		}
	}
}

var errHeldByStranger = errors.New("a node that gossip does not reach holds seats meant for this one; " +
	"results are unaffected, but check --join and the network")
