package client

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"cep/compiler/network"
	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/task"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/deliver"
	"cep/runtime/internal/live/journal"
)

const (
	// courierBytes bounds a destination's journal. The rest of a backlog stays in Pulsar.
	courierBytes = 128 << 20
	// courierKeeps is how long results stay there once they are delivered.
	courierKeeps = 10 * time.Second
	// commitBytes is about the most results that are stored at once.
	commitBytes = 1 << 20
	// courierPace is how often a courier looks whether its destination has come further.
	courierPace = 20 * time.Millisecond
	// courierLimit is how long one that does not follow waits for a destination that takes nothing.
	courierLimit = 30 * time.Second
	// rejectedName is the file in the folder for results that a destination will never take, since no route shows a courier's journal.
	rejectedName = "rejected.jsonl"
)

// DeliverOptions say where [Deliver] takes results.
type DeliverOptions struct {
	Routes []deliver.Route
	Folder string    // holds how far each has come; by default it is named after the application
	Follow bool      // go on until the context ends, and not only to what has been published by now
	Since  time.Time // a destination that is new passes over the results that were published before
	Notes  io.Writer
}

// Deliver takes an application's results to some destinations, from the earliest on or from where it last stood.
//
// A destination needs results to have the same numbers after a crash, and those of several partitions have no one order.
// So they pass through a journal, in one commit with their places in Pulsar, and leave it as a server's do.
// Each destination has a journal and readers of its own. One that is down then delays no other, however long that lasts.
func Deliver(ctx context.Context, net *network.Network, target Target, o DeliverOptions) error {
	client, name, err := target.Connect(ctx, net.Name, nil)
	if err != nil {
		return err
	}
	defer client.Close()
	o.Folder = cmp.Or(o.Folder, string(name)+".tail")
	var couriers []*courier
	for _, route := range o.Routes {
		c, err := openCourier(client, name, net.Program, route, o)
		if err != nil {
			return err
		}
		defer c.journal.Close()
		couriers = append(couriers, c)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	failures := make([]error, len(couriers))
	var running sync.WaitGroup
	for i, c := range couriers {
		running.Go(func() {
			// Only a disk or a wrong folder ends one that follows, and whoever runs it must learn of that.
			if failures[i] = c.run(ctx); o.Follow {
				stop()
			}
		})
	}
	running.Wait()
	return errors.Join(failures...)
}

// A courier serves one destination.
type courier struct {
	*tail
	program *network.Program
	types   map[string]live.Result // by name, with the channel and the tag
	route   deliver.Route
	folder  string
	journal *journal.Journal
	outbox  *deliver.Outbox

	since   time.Time // results that were published before are passed over
	looked  time.Time // when an earlier run had last read all there was
	hadGaps atomic.Bool
}

func openCourier(client *broker.Client, name application.Name, p *network.Program, route deliver.Route, o DeliverOptions) (c *courier, err error) {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q", client.Qualify(name.Subscription()), route))
	c = &courier{
		tail: newTail(client, name, p, TailOptions{Follow: o.Follow, Notes: o.Notes}), program: p, types: map[string]live.Result{},
		route: route, folder: filepath.Join(o.Folder, fmt.Sprintf("%x", digest[:8])),
	}
	c.prepare = c.resume
	for _, channel := range p.Channels {
		for _, typ := range channel.Types {
			if channel.To != "" {
				c.types[p.Types[typ].Name] = live.Result{Channel: channel.Name, Tag: c.encoder.Tag(typ)}
			}
		}
	}
	log := slog.New(slog.NewTextHandler(o.Notes, nil))
	if c.journal, err = journal.Open(c.folder, journal.Options{Keep: courierKeeps, KeepSize: courierBytes, Log: log}); err != nil {
		return nil, err
	}
	if c.outbox, err = deliver.Open(c.journal, route, log); err == nil {
		c.outbox.KeepRejected = func(line []byte) error {
			path := filepath.Join(o.Folder, rejectedName)
			log.Warn("a result cannot be delivered", "to", route.String(), "kept_in", path)
			return appendSynced(path, line)
		}
		err = c.readTimes(o.Since)
	}
	if err != nil {
		return nil, errors.Join(err, c.journal.Close())
	}
	return c, nil
}

func appendSynced(path string, line []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(line)
	return errors.Join(err, file.Sync(), file.Close())
}

func (c *courier) run(ctx context.Context) error {
	working, stop := context.WithCancelCause(ctx)
	var tasks sync.WaitGroup
	defer tasks.Wait()
	defer stop(nil)
	tasks.Go(func() { c.outbox.Run(working) })
	tasks.Go(func() { stop(c.journal.KeepTrimmed(working, c.delivered)) })
	tasks.Go(func() { stop(c.keepLooking(working)) })
	err := c.carry(working)
	switch {
	case ctx.Err() != nil:
		return nil
	case working.Err() != nil:
		return context.Cause(working)
	case err == nil && c.hadGaps.Load():
		return fmt.Errorf("%s has all the results that Pulsar still keeps, but may lack some that it has deleted", c.route)
	}
	return err
}

// carry returns nil once all is delivered, which it never is for one that follows.
func (c *courier) carry(ctx context.Context) error {
	own := &network.Program{Channels: slices.DeleteFunc(slices.Clone(c.program.Channels), func(channel *network.Channel) bool {
		return c.route.Channel != "" && channel.Name != c.route.Channel
	})}
	ended, err := c.start(ctx, own)
	if err != nil {
		return err
	}
	for first := range c.messages {
		if err := c.await(ctx, c.journal.IsFull); err != nil {
			return err
		}
		if err := c.journal.Commit(c.gather(first)); err != nil {
			return err
		}
	}
	if err := cmp.Or(<-ended, ctx.Err()); err != nil {
		return err
	}
	ends, _ := c.journal.Ends()
	return cmp.Or(c.noteTimes(), c.await(ctx, func(delivered uint64) bool { return delivered < ends.Result }))
}

// gather makes a batch of a message and those that wait behind it.
func (c *courier) gather(m tailed) *journal.Batch {
	ends, _ := c.journal.Ends()
	batch, places := &journal.Batch{Notes: map[string][]byte{}}, map[string]place{}
	for size := 0; ; m = <-c.messages {
		if line := c.appendLine(nil, &m.Message); len(line) > 0 && !m.PublishTime.Before(c.since) {
			r, known := c.types[m.Properties["type"]]
			if !known {
				r.Channel = c.channelOf(m.partition)
			}
			r.Seq, r.Rule, r.Key, r.Line = ends.Result+uint64(len(batch.Results))+1, m.Properties["rule"], m.Key, line
			batch.Results, size = append(batch.Results, r), size+len(line)
		}
		if places[m.partition] = placeAfter(&m.Message); size >= commitBytes || len(c.messages) == 0 {
			break
		}
	}
	for partition, p := range places {
		batch.Notes[placeNote+partition] = p.encode()
	}
	return batch
}

// channelOf is for a type that a deploy has added, which is known by its topic alone.
func (c *courier) channelOf(partition string) string {
	for _, channel := range c.program.Channels {
		if c.route.Channel == "" && channel.To != "" && c.client.Qualify(channel.To) == broker.TopicOf(partition) {
			return channel.Name
		}
	}
	return c.route.Channel
}

func (c *courier) delivered() uint64 {
	seq, _ := c.outbox.Progress()
	return seq
}

// await waits while the destination's progress is too little.
func (c *courier) await(ctx context.Context, isBehind func(delivered uint64) bool) error {
	last, moved := uint64(0), time.Now()
	for {
		switch delivered := c.delivered(); {
		case !isBehind(delivered):
			return nil
		case delivered != last:
			last, moved = delivered, time.Now()
		case time.Since(moved) < courierLimit:
		case c.Follow:
			c.note("%s is so far behind that further results wait in Pulsar, for as long as the output's retention keeps them", c.route)
		default:
			return fmt.Errorf("%s has taken nothing for %v (%s); the same command goes on from there",
				c.route, courierLimit, cmp.Or(c.outbox.Problem(), "it does not answer"))
		}
		if !task.Sleep(ctx, task.System, courierPace) {
			return ctx.Err()
		}
	}
}
