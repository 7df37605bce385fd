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
	// forwarderBytes bounds a destination's journal. The rest of a backlog stays in Pulsar.
	forwarderBytes = 128 << 20
	// forwarderKeeps is how long results stay there once they are delivered.
	forwarderKeeps = 10 * time.Second
	// commitBytes is about the most results that are stored at once.
	commitBytes = 1 << 20
	// forwarderPace is how often a forwarder looks whether its destination has come further.
	forwarderPace = 20 * time.Millisecond
	// forwarderLimit is how long one that does not follow waits for a destination that takes nothing.
	forwarderLimit = 30 * time.Second
	// rejectedName is the file in the folder for results that a destination will never take, since no route shows a forwarder's journal.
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
	var forwarders []*forwarder
	for _, route := range o.Routes {
		f, err := openForwarder(client, name, net.Program, route, o)
		if err != nil {
			return err
		}
		defer f.journal.Close()
		forwarders = append(forwarders, f)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	failures := make([]error, len(forwarders))
	var running sync.WaitGroup
	for i, f := range forwarders {
		running.Go(func() {
			// Only a disk or a wrong folder ends one that follows, and whoever runs it must learn of that.
			failures[i] = f.run(ctx)
			if o.Follow {
				stop()
			}
		})
	}
	running.Wait()
	return errors.Join(failures...)
}

// A forwarder serves one destination.
type forwarder struct {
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

func openForwarder(client *broker.Client, name application.Name, p *network.Program, route deliver.Route, o DeliverOptions) (f *forwarder, err error) {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q", client.Qualify(name.Subscription()), route))
	f = &forwarder{
		tail: newTail(client, name, p, TailOptions{Follow: o.Follow, Notes: o.Notes}), program: p, types: map[string]live.Result{},
		route: route, folder: filepath.Join(o.Folder, fmt.Sprintf("%x", digest[:8])),
	}
	f.prepare = f.resume
	for _, channel := range p.Channels {
		for _, typ := range channel.Types {
			if channel.To != "" {
				f.types[p.Types[typ].Name] = live.Result{Channel: channel.Name, Tag: f.encoder.Tag(typ)}
			}
		}
	}
	log := slog.New(slog.NewTextHandler(o.Notes, nil))
	if f.journal, err = journal.Open(f.folder, journal.Options{Keep: forwarderKeeps, KeepSize: forwarderBytes, Log: log}); err != nil {
		return nil, err
	}
	if f.outbox, err = deliver.Open(f.journal, route, log); err == nil {
		f.outbox.KeepRejected = func(line []byte) error {
			path := filepath.Join(o.Folder, rejectedName)
			log.Warn("a result cannot be delivered", "to", route.String(), "kept_in", path)
			return appendSynced(path, line)
		}
		err = f.readTimes(o.Since)
	}
	if err != nil {
		return nil, errors.Join(err, f.journal.Close())
	}
	return f, nil
}

func appendSynced(path string, line []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(line)
	return errors.Join(err, file.Sync(), file.Close())
}

func (f *forwarder) run(ctx context.Context) error {
	working, stop := context.WithCancelCause(ctx)
	var tasks sync.WaitGroup
	defer tasks.Wait()
	defer stop(nil)
	tasks.Go(func() { f.outbox.Run(working) })
	tasks.Go(func() { stop(f.journal.KeepTrimmed(working, f.delivered)) })
	tasks.Go(func() { stop(f.keepLooking(working)) })
	err := f.carry(working)
	switch {
	case ctx.Err() != nil:
		return nil
	case working.Err() != nil:
		return context.Cause(working)
	case err == nil && f.hadGaps.Load():
		return fmt.Errorf("%s has all the results that Pulsar still keeps, but may lack some that it has deleted", f.route)
	}
	return err
}

// carry returns nil once all is delivered, which it never is for one that follows.
func (f *forwarder) carry(ctx context.Context) error {
	own := &network.Program{Channels: slices.DeleteFunc(slices.Clone(f.program.Channels), func(channel *network.Channel) bool {
		return f.route.Channel != "" && channel.Name != f.route.Channel
	})}
	ended, err := f.start(ctx, own)
	if err != nil {
		return err
	}
	for first := range f.messages {
		if err := f.await(ctx, f.journal.IsFull); err != nil {
			return err
		}
		if err := f.journal.Commit(f.gather(first)); err != nil {
			return err
		}
	}
	if err := cmp.Or(<-ended, ctx.Err()); err != nil {
		return err
	}
	ends, _ := f.journal.Ends()
	return cmp.Or(f.noteTimes(), f.await(ctx, func(delivered uint64) bool { return delivered < ends.Result }))
}

// gather makes a batch of a message and those that wait behind it.
func (f *forwarder) gather(m tailed) *journal.Batch {
	ends, _ := f.journal.Ends()
	batch, places := &journal.Batch{Notes: map[string][]byte{}}, map[string]place{}
	for size := 0; ; m = <-f.messages {
		if line := f.appendLine(nil, &m.Message); len(line) > 0 && !m.PublishTime.Before(f.since) {
			r, known := f.types[m.Properties["type"]]
			if !known {
				r.Channel = f.channelOf(m.partition)
			}
			r.Seq, r.Rule, r.Key, r.Line = ends.Result+uint64(len(batch.Results))+1, m.Properties["rule"], m.Key, line
			batch.Results, size = append(batch.Results, r), size+len(line)
		}
		places[m.partition] = placeAfter(&m.Message)
		if size >= commitBytes || len(f.messages) == 0 {
			break
		}
	}
	for partition, p := range places {
		batch.Notes[placeNote+partition] = p.encode()
	}
	return batch
}

// channelOf is for a type that a deploy has added, which is known by its topic alone.
func (f *forwarder) channelOf(partition string) string {
	for _, channel := range f.program.Channels {
		if f.route.Channel == "" && channel.To != "" && f.client.Qualify(channel.To) == broker.TopicOf(partition) {
			return channel.Name
		}
	}
	return f.route.Channel
}

func (f *forwarder) delivered() uint64 {
	seq, _ := f.outbox.Progress()
	return seq
}

// await waits while the destination's progress is too little.
func (f *forwarder) await(ctx context.Context, isBehind func(delivered uint64) bool) error {
	last, moved := uint64(0), time.Now()
	for {
		switch delivered := f.delivered(); {
		case !isBehind(delivered):
			return nil
		case delivered != last:
			last, moved = delivered, time.Now()
		case time.Since(moved) < forwarderLimit:
		case f.Follow:
			f.note("%s is so far behind that further results wait in Pulsar, for as long as the output's retention keeps them", f.route)
		default:
			return fmt.Errorf("%s has taken nothing for %v (%s); the same command goes on from there",
				f.route, forwarderLimit, cmp.Or(f.outbox.Problem(), "it does not answer"))
		}
		if !task.Sleep(ctx, task.System, forwarderPace) {
			return ctx.Err()
		}
	}
}
