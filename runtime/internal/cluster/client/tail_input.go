package client

import (
	"bufio"
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/schema"
	"cep/stdlib"
)

// An inputTail prints input topics as one stream of rows.
//
// What has been published by its start is merged by time. Each partition keeps its order, so an event is no further
// behind in the stream than it was in its partition. What comes later is printed as it comes.
type inputTail struct {
	*tail
	out        *bufio.Writer
	channels   []*inputChannel
	partitions []*inputPartition // by channel and then by index, which is the order of equal times
	arrivals   chan arrival

	clock         int64 // that of the last `$clock` row printed
	leftOut, lost int   // messages that no row stands for, and the events among them
}

type inputChannel struct {
	*network.Channel
	fillsTable  bool
	translator  *schema.Decoder
	transcriber *codec.Transcriber

	begun       bool
	header      string // of its rows, if they are CSV
	headerIsDue bool
	yearIsSaid  bool
}

// An arrival is a message that was published after the start.
type arrival struct {
	from *inputPartition
	broker.Message
}

// inputQueue is the bytes that each partition reads ahead.
const inputQueue = 1 << 20

func (t *tail) printInput(ctx context.Context, net *network.Network) error {
	t.client.LimitQueues(inputQueue)
	in := &inputTail{tail: t, out: bufio.NewWriter(t.Out), arrivals: make(chan arrival, tailQueue), clock: record.LongAgo}
	if err := in.pickChannels(net); err != nil {
		return err
	}
	for _, c := range in.channels {
		found, err := in.discover(ctx, c)
		if err != nil {
			return err
		}
		in.partitions = append(in.partitions, found...)
		if k, err := t.client.Keeping(ctx, c.From); err == nil && k.For == 0 {
			t.note("%s has no retention, so the broker may have deleted what has been read; to keep a week, run `%s`", c.From, k.CureRetention(7*24*time.Hour))
		}
	}
	err := in.merge(ctx)
	if err == nil && t.Follow {
		err = in.follow(ctx)
	}
	if ctx.Err() != nil {
		err = nil
	}
	return cmp.Or(err, in.out.Flush(), in.conclude())
}

func (in *inputTail) pickChannels(net *network.Network) error {
	var names []string
	for i, c := range net.Channels {
		if c.From == "" {
			continue
		}
		names = append(names, c.Name)
		if in.Channel != "" && in.Channel != c.Name {
			continue
		}
		rows, err := codec.ForChannel(net.Program, i, stdlib.Standard())
		if err != nil {
			return err
		}
		transcriber, err := rows.NewTranscriber()
		if err != nil {
			return Usagef("--input: %w", err)
		}
		in.channels = append(in.channels, &inputChannel{
			Channel: c, transcriber: transcriber, translator: schema.NewDecoder(in.client, net.Program, i, slog.New(slog.DiscardHandler)),
			fillsTable: record.FillsTable(net.Program, c.From),
		})
	}
	switch {
	case len(names) == 0:
		return Usagef("--input: the program reads no events")
	case len(in.channels) == 0:
		return Usagef("--channel %s: the program reads %s", in.Channel, strings.Join(names, ", "))
	case len(in.channels) > 1:
		in.note("the rows of %s are mixed here; for `cep run`, write each channel to a file of its own, with --channel NAME", strings.Join(names, ", "))
	}
	return nil
}

// discover returns those of a channel's partitions that are new.
func (in *inputTail) discover(ctx context.Context, c *inputChannel) (found []*inputPartition, err error) {
	names, err := in.topics.Partitions(ctx, broker.Topic{Name: c.From})
	for _, name := range names {
		if key := c.Name + " " + name; !in.reading[key] {
			in.reading[key] = true
			found = append(found, &inputPartition{inputChannel: c, reader: newTailReader(in.tail, name), mark: record.LongAgo})
		}
	}
	return found, err
}

// merge prints what has been published by now.
func (in *inputTail) merge(ctx context.Context) error {
	for _, p := range in.partitions {
		if err := p.startBacklog(ctx); err != nil {
			return err
		}
	}
	var waiting []*inputPartition
	for _, p := range in.partitions {
		if more, err := in.advance(ctx, p); err != nil {
			return err
		} else if more {
			waiting = append(waiting, p)
		}
	}
	for len(waiting) > 0 {
		p := slices.MinFunc(waiting, func(a, b *inputPartition) int { return cmp.Compare(a.turn(), b.turn()) })
		if err := in.print(p); err != nil {
			return err
		}
		if more, err := in.advance(ctx, p); err != nil {
			return err
		} else if !more {
			waiting = slices.DeleteFunc(waiting, func(other *inputPartition) bool { return other == p })
		}
	}
	if in.Follow {
		return nil
	}
	// No more is to come, so a partition that has had no `$clock` row holds nothing back.
	return in.printClock(slices.MaxFunc(in.partitions, byMark))
}

// advance gives a partition its next row from the backlog, and reports whether there was one.
func (in *inputTail) advance(ctx context.Context, p *inputPartition) (bool, error) {
	for m := range p.backlog {
		if taken, err := in.take(ctx, p, &m); taken || err != nil {
			return taken, err
		}
	}
	return false, cmp.Or(p.failure, context.Cause(ctx))
}

// follow prints what comes, until the context ends.
func (in *inputTail) follow(ctx context.Context) error {
	for _, p := range in.partitions {
		go p.follow(ctx, in.arrivals)
	}
	recount := time.NewTicker(application.RecountInterval)
	defer recount.Stop()
	for {
		if len(in.arrivals) == 0 {
			if err := in.out.Flush(); err != nil {
				return err
			}
		}
		select {
		case a := <-in.arrivals:
			taken, err := in.take(ctx, a.from, &a.Message)
			if taken {
				err = in.print(a.from)
			}
			if err != nil {
				return err
			}
		case <-recount.C:
			in.followNew(ctx)
		case <-ctx.Done():
			return nil
		}
	}
}

func (in *inputTail) followNew(ctx context.Context) {
	for _, c := range in.channels {
		found, _ := in.discover(ctx, c) // The readers tell of an outage.
		for _, p := range found {
			in.partitions = append(in.partitions, p)
			go p.follow(ctx, in.arrivals)
		}
	}
}
