package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/cluster/task"
)

// A clockWatch follows the clock's commits, and listens to the nodes meanwhile. It serves one goroutine.
type clockWatch struct {
	*progress
	// state is the last commit that has been read. It is nil while the clock has made none.
	state *record.ClockState

	client   *broker.Client
	name     application.Name
	follower *broker.Follower
	read     broker.Position

	hearing     sync.WaitGroup
	stopHearing context.CancelFunc
	heard       atomic.Pointer[status.Cluster] // as of the last report
}

// watchClock reads the clock's commits up to the present. It needs no node.
func watchClock(ctx context.Context, client *broker.Client, name application.Name, notes io.Writer) (*clockWatch, error) {
	cursor, err := client.Cursor(ctx, name.Clock().State.Name, application.Owner)
	if err != nil {
		return nil, err
	}
	w := &clockWatch{progress: newProgress(notes), client: client, name: name, read: cursor.Acked}
	w.heard.Store(new(status.Cluster))
	hearing, stop := context.WithCancel(ctx)
	w.stopHearing = stop
	w.hearing.Go(func() { w.hear(hearing) })
	if err := w.await(ctx, "the clock's state", func() bool { return cursor.Last.Entry < 0 || !cursor.Last.After(w.read) }); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *clockWatch) close() {
	w.stopHearing()
	w.hearing.Wait()
	if w.follower != nil {
		w.follower.Close()
	}
}

// hear listens to the nodes, through any outage.
func (w *clockWatch) hear(ctx context.Context) {
	for reports := (Reports{}); ctx.Err() == nil; task.Sleep(ctx, task.System, status.ReportGap) {
		_ = Hear(ctx, w.client, w.name, func(r status.Report) bool {
			reports.Add(r)
			merged := reports.Merge(w.name)
			w.heard.Store(&merged)
			return true
		})
	}
}

// stopped reports whether the application has been stopped for good.
func (w *clockWatch) stopped() bool { return w.state != nil && w.state.Step.Tick.Asks(record.Stop) }

// running returns the number of the version that runs.
func (w *clockWatch) running() int {
	if w.state == nil {
		return 1
	}
	return w.state.Versions[0].Number
}

// await reads commits until done is true. It says what it waits for, and gives up if no node leads.
func (w *clockWatch) await(ctx context.Context, what string, done func() bool) error {
	for start, led := time.Now(), (time.Time{}); !done(); {
		if err := w.readCommit(ctx); isOutage(err) && ctx.Err() == nil {
			task.Sleep(ctx, task.System, status.ReportGap) // if it lasts, no leader is heard either
		} else if err != nil {
			return err
		}
		heard := w.heard.Load()
		if heard.Clock != nil {
			led = heard.Time
		}
		switch {
		case min(time.Since(start), time.Since(led)) > leaderTimeout:
			return cmp.Or(checkAnswers(ctx, w.client, w.name), errNoLeader)
		case heard.Clock != nil && heard.Clock.Waiting != "":
			w.note("waiting for %s; the clock waits for %s", what, heard.Clock.Waiting)
		default:
			w.note("waiting for %s", what)
		}
	}
	return nil
}

// isOutage reports whether an error is one that passes, as when a topic is unloaded or its broker restarts.
func isOutage(err error) bool {
	return errors.Is(err, broker.ErrDisconnected) || errors.Is(err, broker.ErrUnreachable)
}

// readCommit reads the next record, if it comes within a moment.
func (w *clockWatch) readCommit(ctx context.Context) (err error) {
	if w.follower == nil {
		if w.follower, err = w.client.Follow(ctx, w.name.Clock().State.Name, w.read); err != nil {
			return err
		}
	}
	moment, cancel := context.WithTimeout(ctx, status.ReportGap)
	defer cancel()
	m, err := w.follower.Next(moment)
	if isOutage(err) {
		w.follower.Close()
		w.follower = nil
	}
	switch {
	case err != nil && moment.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return err
	}
	r, err := record.Decode(m.Payload)
	if state, ok := r.(*record.ClockState); ok {
		w.state = state
	}
	w.read = m.Position
	return err
}
