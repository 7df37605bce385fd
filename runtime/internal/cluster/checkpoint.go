package cluster

import (
	"context"
	"time"

	"cep/runtime/internal/cluster/broker"
)

// checkpointInterval is about how much of its log a slot must replay after a crash.
const checkpointInterval = 2 * time.Second

// nextCheckpoint returns when one is due. Slots take turns, so a tick waits for one checkpoint and not for all.
func (o *owner) nextCheckpoint() time.Time {
	now := time.Now()
	turn := checkpointInterval * time.Duration(o.seat.slot.Index) / time.Duration(o.app.Slots)
	wait := checkpointInterval - (time.Duration(now.UnixNano())-turn)%checkpointInterval
	if wait < checkpointInterval/2 { // a slow one must not be followed at once by the next
		wait += checkpointInterval
	}
	return now.Add(wait)
}

// A checkpoint is one that is on its way to the state topic.
type checkpoint struct {
	first, last *broker.Receipt
	full        bool
	log         broker.Position // the last record that it includes
	ready       []byte          // for the clock, if it is what a deploy waits for
}

// checkpoint writes one, and leaves the waiting to confirmCheckpoints so that the slot can go on.
func (o *owner) checkpoint() error {
	o.working.Add(1)
	defer o.working.Add(-1)
	c, err := o.writeCheckpoint()
	if err != nil {
		return err
	}
	select {
	case o.checkpoints <- c:
		return nil
	case <-o.ctx.Done():
		return context.Cause(o.ctx)
	}
}

func (o *owner) writeCheckpoint() (c checkpoint, err error) {
	// No replay will start before this checkpoint, so whatever is not stored now never will be.
	if err := o.sink.flush(); err != nil {
		return c, err
	}
	c.full, err = o.slot.Checkpoint(o.position, func(data []byte) (err error) {
		c.last, err = o.state.Send(o.ctx, broker.Outgoing{Payload: data})
		if c.first == nil {
			c.first = c.last
		}
		return err
	})
	c.log, c.ready = broker.Position(o.position), o.slot.Ready()
	return c, err
}

// lastCheckpoint spares the next owner a replay. In the middle of a tick, a replay is quicker than to wait.
func (o *owner) lastCheckpoint() error {
	o.show()
	if !o.slot.CanCheckpoint() {
		return nil
	}
	if _, err := o.writeCheckpoint(); err != nil {
		return err
	}
	return o.state.Flush(o.ctx)
}

// confirmCheckpoints waits for each checkpoint to be stored, and then lets the broker delete what it replaces.
func (o *owner) confirmCheckpoints() error {
	for {
		select {
		case c := <-o.checkpoints:
			if err := o.confirm(c); err != nil {
				return err
			}
		case <-o.ctx.Done():
			return nil
		}
	}
}

func (o *owner) confirm(c checkpoint) error {
	if _, err := c.last.Wait(o.ctx); err != nil {
		return err
	}
	o.feeds.announce(c.ready)
	if err := o.records.AckThrough(o.ctx, c.log); err != nil || !c.full {
		return err
	}
	start, err := c.first.Wait(o.ctx)
	if err != nil {
		return err
	}
	return o.trimBefore(start)
}
