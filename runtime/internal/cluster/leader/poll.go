package leader

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/clock"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/task"
)

const (
	// pollRetry follows a poll that failed, and is the longest rest after one that did not.
	pollRetry = int64(250 * time.Millisecond)
	// An admin API that has not answered within adminTimeout is done without for adminRest.
	adminTimeout = 2 * time.Second
	adminRest    = int64(10 * time.Second)
)

var errAdminSlow = fmt.Errorf("%w: its admin API did not answer within %v", broker.ErrUnreachable, adminTimeout)

// poll tells the clock how the topics stand, whenever it wants to know. What the broker does not say, it waits for.
func (l *leader) poll() error {
	ctx := l.lease.Ctx
	defer l.filler.Close()
	defer l.Node.Health.Resolve(l.pollSooner)
	for rested := record.LongAgo; ; {
		var next int64
		l.withClock(func(c *clock.Clock) { l.nextPoll = c.NextPoll(); next = max(l.nextPoll, rested) })
		if next > l.Node.Now() {
			if err := l.Node.Wait(ctx, l.pollSooner, next); err != nil {
				return err
			}
			continue
		}
		p, err := l.ask()
		// Slow polls would else follow each other without a break, and leave the broker no rest.
		now := l.Node.Now()
		rested = now + min(now-p.Time, pollRetry)
		if err != nil {
			rested = now + pollRetry
			l.Node.Health.Trouble(ctx, l.pollSooner, fmt.Errorf("the clock may stand still: %w", err))
		} else {
			l.Node.Health.Resolve(l.pollSooner)
		}
		if p.Partitions != nil {
			if err := l.tell(p); err != nil {
				return err
			}
		}
	}
}

// ask returns a poll with all the answers that it could get. Without its partitions, it is none.
func (l *leader) ask() (p clock.Poll, err error) {
	ctx := l.lease.Ctx
	p.Time = l.Node.Now()
	var inputs, outputs []string
	l.withClock(func(c *clock.Clock) { inputs, outputs = c.Topics() })
	if p.Outputs, err = l.Broker.Outputs(ctx, outputs); err != nil {
		return p, err
	}
	partitions, err := l.Broker.Partitions(ctx, inputs)
	if err != nil {
		return p, err
	}
	p.Partitions = append([]record.Partition{}, partitions...)
	var questions []clock.Question
	var tick record.Tick
	l.withClock(func(c *clock.Clock) { questions, tick = c.Ask(partitions, p.Time) })

	answers := make([]answer, len(questions))
	err = task.Each(l.Node, len(questions), func(i int) error { return l.answer(&questions[i], &answers[i]) })
	if slices.ContainsFunc(answers, func(a answer) bool { return a.adminDown }) {
		l.adminRests = l.Node.Now() + adminRest
	}
	err = errors.Join(err, l.fillSome(questions, &tick, answers))
	for _, a := range answers {
		if a.given {
			p.Cursors = append(p.Cursors, a.Cursor)
		}
	}
	return p, err
}

// An answer is what the broker has said of a partition.
type answer struct {
	clock.Cursor
	copyEnd   record.Position
	given     bool
	adminDown bool
}

// answer does without the admin API if it must, but for a partition of which nothing is covered: only the
// mark-delete position says where the application's input begins.
func (l *leader) answer(q *clock.Question, a *answer) (err error) {
	a.Cursor, a.copyEnd = clock.Cursor{Partition: q.Partition, Acked: record.Origin}, record.Origin
	if q.Covered == record.Origin {
		return l.askAdmin(l.lease.Ctx, q, a)
	}
	if q.Acked {
		if err := l.tryAdmin(q, a); err != nil || a.given {
			return err
		}
	}
	if a.Last, err = l.Broker.End(l.lease.Ctx, q.Partition); err != nil {
		return err
	}
	if a.Last.Entry < 0 {
		// A broker also says that of a topic which it is unloading, and a backlog must not pass for silence.
		a.Last = record.Origin
		if confirmed, _ := l.caughtUp.Load(q.Partition); confirmed != q.Covered && !q.Acked {
			err = l.tryAdmin(q, a)
		}
	}
	a.given = err == nil
	return err
}

// tryAdmin takes an admin API that is down or slow for no error.
func (l *leader) tryAdmin(q *clock.Question, a *answer) error {
	if l.Node.Now() < l.adminRests {
		return nil
	}
	ctx, cancel := l.Node.WithTimeout(l.lease.Ctx, adminTimeout, errAdminSlow)
	defer cancel()
	if err := l.askAdmin(ctx, q, a); !a.adminDown {
		return err
	}
	return nil
}

func (l *leader) askAdmin(ctx context.Context, q *clock.Question, a *answer) error {
	cursor, err := l.Broker.Cursor(ctx, q.Partition)
	if err != nil {
		a.adminDown = errors.Is(err, broker.ErrUnreachable)
		return err
	}
	if covered := q.Covered.Max(cursor.Acked); !cursor.Last.After(covered) {
		l.caughtUp.Store(q.Partition, covered)
	}
	a.Acked, a.Last, a.copyEnd, a.given = cursor.Acked, cursor.Last, copyEnd(cursor), true
	return nil
}

// tell gives the clock a poll, and writes its barrier if it needs one.
func (l *leader) tell(p clock.Poll) (err error) {
	var slots []record.SlotID
	l.withClock(func(c *clock.Clock) { slots, err = c.Poll(p) })
	l.lease.Wake.Signal()
	if slots == nil {
		return err
	}
	ctx, barrier, shipment := l.lease.Ctx, record.Barrier{Poll: p.Time}, l.Node.Logs.NewShipment()
	data := record.Encode(&barrier)
	if err := l.Node.Logs.Open(ctx, slots); err != nil {
		return err
	}
	for _, id := range slots {
		if err := shipment.Send(ctx, id, data); err != nil {
			return err
		}
	}
	if barrier.Logs, err = shipment.Wait(ctx); err != nil {
		return err
	}
	_, err = l.Node.Logs.Tell(ctx, &barrier)
	return err
}
