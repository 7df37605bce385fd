package leader

import (
	"errors"
	"fmt"
	"time"

	"cep/runtime/internal/cluster/clock"
	"cep/runtime/internal/cluster/health"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/task"
)

const (
	// choreInterval is how often the leader looks for a deploy and updates its status.
	choreInterval = 500 * time.Millisecond
	// trimEvery is after how many of those it trims its topics.
	trimEvery = 4
)

// chores is what the leader remembers of them.
type chores struct {
	*leader
	requested int // the highest version that it has asked the clock for
	shown     clock.Status
	trimmed   *record.Position
}

func (l *leader) doChores() error {
	c := &chores{leader: l, requested: 1}
	defer l.Node.Health.Resolve(c)
	for round := 1; task.Sleep(l.lease.Ctx, l.Node, choreInterval); round++ {
		l.Node.Health.Resolve(l.lease.Seat)
		c.show()
		if err := c.requestDeploy(); err != nil {
			return err
		}
		if round%trimEvery == 0 {
			if err := c.trim(); err != nil {
				return err
			}
		}
	}
	return nil
}

// requestDeploy passes the newest version to the clock, through its log like all that it acts on.
func (c *chores) requestDeploy() error {
	latest := c.Latest()
	if latest <= c.requested {
		return nil
	}
	c.requested = latest
	_, err := c.Node.Logs.Tell(c.lease.Ctx, &record.Deploy{Version: latest})
	return err
}

// trim lets the broker delete the log that a commit includes, and the commits that no slot needs.
func (c *chores) trim() error {
	included := c.included.Load()
	if included == c.trimmed {
		return nil
	}
	c.trimmed = included
	return errors.Join(c.lease.TrimBefore(c.Steps.Needed()), c.log.AckThrough(c.lease.Ctx, *included))
}

// show updates the status, and logs what an operator should know of.
func (c *chores) show() {
	var view health.ClockView
	c.withClock(func(k *clock.Clock) {
		view.Status, view.Slots = k.Status(c.Node.Now()), k.Slots()
		c.Node.Health.AddTally(k.TakeDisorder())
	})
	c.Node.Health.SetClock(&view)
	was, now := c.shown, view.Status
	c.shown = now

	// A stall's words may count down, and each new wording is logged.
	if stall := now.Stall; stall == nil {
		c.Node.Health.Resolve(c)
	} else if was.Stall == nil || was.Stall.Kind != stall.Kind || was.Stall.For/clock.StallAfter != stall.For/clock.StallAfter {
		c.Node.Health.Trouble(c.lease.Ctx, c, fmt.Errorf("the clock waits for %s; %s", stall.Cause, stall.Cure))
	}
	if len(now.Paused) > 0 && len(was.Paused) == 0 {
		c.Log.Info("pausing the intake of partitions that are ahead", "partitions", len(now.Paused), "waiting", now.Waiting)
	}
	if now.Stopped && !was.Stopped {
		c.Log.Warn("an export has stopped the application for good, so it takes no more input")
	}
	if now.Stopped != was.Stopped || now.Deployed != was.Deployed || len(was.Versions) == 0 {
		c.Changed()
	}
	if len(was.Versions) > 0 && now.Versions[0].Number != was.Versions[0].Number {
		c.Log.Info("switched to a new program", "version", now.Versions[0].Number)
	}
}
