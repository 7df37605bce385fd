package client

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/slot"
	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/cluster/task"
	"cep/runtime/internal/engine/store"
)

const (
	// copyAhead is how many bytes of each topic that is being read may be under way.
	copyAhead = 2 << 20
	// copyPatience is how long a record that is known to be stored may take to come, over all tries.
	copyPatience = 30 * time.Second
)

var (
	errTrimmed = errors.New("its checkpoint was replaced by a later one before it could be read: run the export again")
	errSilent  = fmt.Errorf("%w: a checkpoint that the broker has stored does not arrive; check the broker", broker.ErrUnreachable)
)

// A topicCopy is a slot's state topic on local disk, from its last full checkpoint on.
type topicCopy struct {
	topic    broker.Topic
	position broker.Position // of the last record
	tick     uint64          // of the last commit
	spool    *store.Spool
	records  []int // their numbers in the spool
}

func (c *topicCopy) add(m broker.Message) error {
	r, err := record.Decode(m.Payload)
	if err != nil {
		return fmt.Errorf("entry %v: %w", m.Position, err)
	}
	number, err := c.spool.Put(m.Payload)
	if err != nil {
		return err
	}
	c.position, c.records = m.Position, append(c.records, number)
	commit, isCommit := r.(*record.Commit)
	if !isCommit {
		return nil
	}
	c.tick = commit.Tick.Number
	if !commit.Full {
		return nil
	}
	replaced := max(0, len(c.records)-1-commit.Parts)
	for _, number := range c.records[:replaced] {
		err = errors.Join(err, c.spool.Free(number))
	}
	c.records = c.records[replaced:]
	return err
}

// rebuild returns the slot of the last commit, and frees the copy.
func (c *topicCopy) rebuild(ctx context.Context, o slot.Options) (*slot.Slot, error) {
	follower := slot.NewFollower(o)
	defer follower.Close()
	for _, number := range c.records {
		data, err := c.spool.Get(number)
		if err == nil {
			err = errors.Join(follower.Read(data), context.Cause(ctx))
		}
		if err != nil {
			return nil, err
		}
	}
	if err := c.spool.Drop(); err != nil {
		return nil, err
	}
	s, err := follower.Slot()
	if errors.Is(err, slot.ErrLost) {
		err = fmt.Errorf("%v: %w", o.ID, errTrimmed)
	}
	return s, err
}

func (x *export) dropCopies() {
	for _, c := range x.copies {
		_ = c.spool.Drop() // nothing more can be done about it
	}
}

// copyPresent copies all that the slots' state topics have now.
func (x *export) copyPresent(ctx context.Context, slots []record.SlotID) error {
	for _, id := range slots {
		if x.copies[id] == nil {
			x.copies[id] = &topicCopy{topic: x.app.Name.Slot(id).State, position: broker.Earliest, spool: x.disk.NewSpool()}
		}
	}
	return application.EachAtOnce(ctx, len(slots), func(ctx context.Context, i int) error {
		c := x.copies[slots[i]]
		cursor, err := x.app.StateCursor(ctx, c.topic)
		if err != nil {
			return err
		}
		c.position = c.position.Max(cursor.Acked)
		return x.copyUntil(ctx, c, func() bool { return cursor.Last.Entry < 0 || !cursor.Last.After(c.position) })
	})
}

// copyThrough copies on, through the checkpoints that follow a step's tick.
func (x *export) copyThrough(ctx context.Context, slots []record.SlotID, step *record.Step) error {
	tick := step.Tick.Number
	// A stopped application may have lost its nodes before its clock heard of the last checkpoints.
	if slices.ContainsFunc(slots, func(id record.SlotID) bool { return x.copies[id].tick < tick }) {
		if err := x.clock.awaitSaved(ctx, step.Number); err != nil {
			return err
		}
	}
	return application.EachAtOnce(ctx, len(slots), func(ctx context.Context, i int) error {
		c := x.copies[slots[i]]
		if err := x.copyUntil(ctx, c, func() bool { return c.tick >= tick }); err != nil || c.tick == tick {
			return err
		}
		return fmt.Errorf("%v: %w", slots[i], errTrimmed)
	})
}

// copyUntil reads records that the topic is known to have. It outlasts a lost connection, or a reader that has stuck.
func (x *export) copyUntil(ctx context.Context, c *topicCopy, enough func() bool) error {
	for moved := time.Now(); !enough(); {
		before := c.position
		err := x.copySome(ctx, c, enough)
		if c.position != before {
			moved = time.Now()
		}
		if isOutage(err) && time.Since(moved) < copyPatience {
			x.clock.note("waiting for the broker: %v", err)
			task.Sleep(ctx, task.System, status.ReportGap)
		} else if err != nil {
			return fmt.Errorf("cannot copy %s: %w", c.topic.Name, err)
		}
	}
	return nil
}

func (x *export) copySome(ctx context.Context, c *topicCopy, enough func() bool) error {
	follower, err := x.client.Follow(ctx, c.topic.Name, c.position)
	if err != nil {
		return err
	}
	defer follower.Close()
	for !enough() {
		waiting, stop := context.WithTimeoutCause(ctx, copyPatience/3, errSilent)
		m, err := follower.Next(waiting)
		stop()
		if err != nil {
			return err
		}
		if err := c.add(m); err != nil {
			return err
		}
		x.clock.note("read %s of checkpoints so far", humanize.IBytes(x.copied.Add(uint64(len(m.Payload)))))
	}
	return nil
}
