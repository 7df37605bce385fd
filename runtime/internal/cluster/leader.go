package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/clock"
	"cep/runtime/internal/cluster/health"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/task"
)

const (
	// choreInterval is how often the leader trims its topics, looks for a deploy and updates its status.
	choreInterval = 500 * time.Millisecond
	// pollRetry follows a poll that failed, and is the longest rest after one that did not.
	pollRetry = 250 * time.Millisecond
	// pollAtOnce is how many partitions are asked about at the same time.
	pollAtOnce = 16
	// stuckAfter is how long a tick may take before that is a problem to report.
	stuckAfter = 5 * time.Second
)

// A clockReplica is the clock's last committed state.
type clockReplica struct{ committed []byte }

func (*node) newClockReplica(context.Context) replica { return new(clockReplica) }

func (r *clockReplica) read(data []byte) error {
	if clock.IsState(data) {
		r.committed = data
	}
	return nil
}

func (*clockReplica) close() {}

func (r *clockReplica) serve(held *lease) (err error) {
	o := clock.Options{Slots: held.app.Slots, Programs: held.app.Programs(held.ctx), Version: 1, Idle: record.Never, MaxHeld: held.options.heldBytes()}
	if held.options.Idle > 0 {
		o.Idle = int64(held.options.Idle)
	}
	l := &leader{lease: held, requested: 1, progressed: time.Now()}
	if l.clock, err = clock.New(o, r.committed); err != nil {
		return err
	}
	if l.records, err = held.openLog(l.clock.Log()); err != nil {
		return err
	}
	held.registry.Resolve(held.seat.name)
	defer held.registry.Resolve(problemPoll, problemStuck)
	held.start(l.trim)
	return l.run()
}

// The keys of the leader's problems.
const (
	problemPoll  = "poll"
	problemStuck = "stuck"
)

// A leader runs the clock.
type leader struct {
	*lease
	clock   *clock.Clock
	records *seatLog

	nextTry    int64 // no poll before this time
	requested  int   // the highest version that it has asked the clock for
	committed  atomic.Pointer[commit]
	shown      clock.Status
	progressed time.Time // when no tick was last seen waiting
}

// A commit is where the clock's state was stored, and how much of the log it includes.
type commit struct{ state, log broker.Position }

func (l *leader) run() error {
	chores := time.NewTicker(choreInterval)
	defer chores.Stop()
	poll := time.NewTimer(0)
	for {
		var err error
		select {
		case m, ok := <-l.records.messages:
			err = l.read(m, ok)
		case <-poll.C:
			err = l.poll()
		case <-chores.C:
			l.show()
			err = l.requestDeploy()
		case <-l.assigned:
			if role := l.currentRole(); role.yield && role.last {
				return l.finishTick()
			} else if role.yield {
				return nil
			}
		}
		if err == nil {
			err = l.work()
		}
		if err != nil {
			return err
		}
		now := time.Now().UnixNano()
		poll.Reset(time.Duration(max(l.clock.NextPoll(), l.nextTry, now) - now))
	}
}

func (l *leader) read(m broker.Message, ok bool) error {
	if !ok {
		return l.records.err
	}
	return l.clock.Read(m.Payload, record.Position(m.Position), time.Now().UnixNano())
}

// finishTick releases the remaining stages of the tick that is under way, and starts no other.
func (l *leader) finishTick() error {
	ticking := func() bool { return len(l.clock.Status(time.Now().UnixNano()).Slots) > 0 }
	for deadline := time.After(stuckAfter); ticking(); {
		if err := l.work(); err != nil {
			return err
		}
		select {
		case m, ok := <-l.records.messages:
			if err := l.read(m, ok); err != nil {
				return err
			}
		case <-deadline:
			return nil
		}
	}
	return nil
}

// work does all that the clock asks for.
func (l *leader) work() error {
	for w := l.clock.Work(); w != nil; w = l.clock.Work() {
		if w.Commit != nil {
			at, err := l.state.Append(l.ctx, w.Commit)
			if err != nil {
				return err
			}
			l.committed.Store(&commit{at, broker.Position(w.Log)})
		}
		if w.Barrier != nil {
			if err := l.logs.store(l.ctx, l.seat.topics.Log, w.Barrier); err != nil {
				return err
			}
		}
		if err := l.broadcast(w.Send, w.To); err != nil {
			return err
		}
	}
	return nil
}

func (l *leader) broadcast(records [][]byte, to []record.SlotID) error {
	s := shipment{logs: l.logs}
	for _, data := range records {
		for _, id := range to {
			if err := s.send(l.ctx, l.app.Name.Slot(id).Log, data); err != nil {
				return err
			}
		}
		// A writer that is replaced between two records could else store the second without the first.
		if err := s.wait(l.ctx); err != nil {
			return err
		}
	}
	return nil
}

// poll tells the clock how the topics stand. If the broker does not say, the clock waits.
func (l *leader) poll() error {
	p, err := l.ask()
	if err != nil {
		l.nextTry = time.Now().Add(pollRetry).UnixNano()
		l.registry.Trouble(l.ctx, problemPoll, fmt.Errorf("the clock stands still: %w", err))
		return nil
	}
	l.registry.Resolve(problemPoll)
	// Slow polls would else follow each other without a break, and leave the log unread and the broker no rest.
	now := time.Now().UnixNano()
	l.nextTry = now + min(now-p.Time, int64(pollRetry))
	return l.clock.Poll(p)
}

func (l *leader) ask() (clock.Poll, error) {
	p := clock.Poll{Time: time.Now().UnixNano()}
	inputs, outputs := l.clock.Topics()
	for _, topic := range outputs {
		partitions, err := l.topics.Partitions(l.ctx, application.Output(topic))
		if err != nil {
			return p, err
		}
		p.Outputs = append(p.Outputs, record.Output{Topic: topic, Partitions: len(partitions)})
	}
	partitions, err := l.inputPartitions(l.ctx, inputs)
	if err != nil {
		return p, err
	}
	p.Cursors = make([]clock.Cursor, len(partitions))
	var group errgroup.Group
	group.SetLimit(pollAtOnce)
	for i, in := range partitions {
		group.Go(func() error {
			cursor, err := l.client.Cursor(l.ctx, in.name, l.app.Name.Subscription())
			if errors.Is(err, broker.ErrNotFound) {
				l.topics.Forget(l.app.Name.Input(in.Topic))
			}
			p.Cursors[i] = clock.Cursor{Partition: in.Partition, Acked: record.Position(cursor.Acked), Last: record.Position(cursor.Last)}
			return err
		})
	}
	return p, group.Wait()
}

// requestDeploy passes the newest version to the clock, through its log like all that it acts on.
func (l *leader) requestDeploy() error {
	latest := l.app.Latest()
	if latest <= l.requested {
		return nil
	}
	l.requested = latest
	return l.logs.store(l.ctx, l.seat.topics.Log, record.Encode(&record.Deploy{Version: latest}))
}

// trim lets the broker delete what the last commit has replaced.
func (l *leader) trim() error {
	var trimmed *commit
	for task.Sleep(l.ctx, task.System, checkpointInterval) {
		if c := l.committed.Load(); c != trimmed {
			trimmed = c
			if err := errors.Join(l.trimBefore(c.state), l.records.AckThrough(l.ctx, c.log)); err != nil {
				return err
			}
		}
	}
	return nil
}

// show updates the status, and logs what an operator should know of.
func (l *leader) show() {
	was, now := l.shown, l.clock.Status(time.Now().UnixNano())
	l.shown = now
	inputs, _ := l.clock.Topics()
	l.registry.SetClock(&health.ClockView{Status: now, Slots: l.clock.Slots(), Inputs: inputs})

	if len(now.Slots) == 0 || now.Tick != was.Tick {
		l.progressed = time.Now()
		l.registry.Resolve(problemStuck)
	} else if time.Since(l.progressed) > stuckAfter {
		l.registry.Trouble(l.ctx, problemStuck, errors.New("the clock waits for "+now.Waiting))
	}
	if len(now.Paused) > 0 && len(was.Paused) == 0 {
		l.log.Info("pausing the intake of partitions that are ahead", "partitions", len(now.Paused), "waiting", now.Waiting)
	}
	if now.Deployed != was.Deployed || len(was.Versions) == 0 {
		l.reports.Signal()
	}
	if len(was.Versions) > 0 && now.Versions[0].Number != was.Versions[0].Number {
		l.log.Info("switched to a new program", "version", now.Versions[0].Number)
	}
}
