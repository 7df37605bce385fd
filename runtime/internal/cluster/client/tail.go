package client

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/runtime/internal/cluster/application"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/task"
)

// TailOptions say what [Tail] prints, and where.
type TailOptions struct {
	Rejected bool // print dead letters, and not results
	Follow   bool // go on until the context ends, and not only to what has been published by now

	Out, Notes io.Writer
}

// Tail prints an application's results from the earliest on, as a run on files would. If it follows, it outlasts outages.
func Tail(ctx context.Context, net *network.Network, target Target, o TailOptions) error {
	client, name, err := target.Connect(ctx, net.Name, nil)
	if err != nil {
		return err
	}
	defer client.Close()
	t := &tail{
		TailOptions: o, client: client, name: name, topics: application.NewCatalog(client), encoder: codec.NewEncoder(net.Program),
		messages: make(chan broker.Message, 256), reading: map[string]bool{},
	}
	sources := application.Outputs(net.Program)
	if o.Rejected {
		sources = []broker.Topic{name.Rejected()}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if err := t.discover(ctx, sources); err != nil {
		return err
	}
	failed := make(chan error, 1)
	go func() {
		for o.Follow && task.Sleep(ctx, task.System, application.RecountInterval) {
			_ = t.discover(ctx, sources) // The readers tell of an outage.
		}
		failed <- t.readers.Wait()
		close(t.messages)
	}()
	if err := t.print(); err != nil {
		return err
	}
	return <-failed
}

type tail struct {
	TailOptions
	client  *broker.Client
	name    application.Name
	topics  *application.Catalog
	encoder *codec.Encoder

	reading  map[string]bool // by partition
	readers  errgroup.Group
	messages chan broker.Message
	noted    sync.Map // of the notes that have been written
}

// note writes a text once.
func (t *tail) note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if _, repeat := t.noted.LoadOrStore(text, true); !repeat {
		fmt.Fprintln(t.Notes, "cep:", text)
	}
}

// discover starts a reader for each partition that has none.
func (t *tail) discover(ctx context.Context, sources []broker.Topic) error {
	for _, topic := range sources {
		partitions, err := t.topics.Partitions(ctx, topic)
		if err != nil {
			return err
		}
		for _, partition := range partitions {
			if t.reading[partition] {
				continue
			}
			r := newTailReader(t, partition)
			if err := r.open(ctx); err != nil {
				return err
			}
			t.reading[partition] = true
			t.readers.Go(func() error { return r.run(ctx) })
		}
	}
	return nil
}

func (t *tail) print() error {
	out := bufio.NewWriter(t.Out)
	for m := range t.messages {
		if _, err := out.Write(t.appendLine(out.AvailableBuffer(), &m)); err != nil {
			return err
		}
		if len(t.messages) > 0 {
			continue
		}
		if err := out.Flush(); err != nil {
			return err
		}
	}
	return out.Flush()
}

// appendLine appends nothing for a message of another publisher, since applications may share a topic.
func (t *tail) appendLine(dst []byte, m *broker.Message) []byte {
	if other, ok := application.Publisher(m.Producer); !ok {
		t.note("passing over messages that no node published")
		return dst
	} else if other != t.name {
		t.note("warning: the application %s publishes to the same output, and its results may have the same ids; "+
			"passing over them, which --name %[1]s shows", other)
		return dst
	}
	if t.Rejected {
		return appendDeadLetter(dst, m)
	}
	line, err := t.encoder.AppendPublished(dst, m.Payload, m.Properties)
	if err != nil {
		t.note("passing over a message: %v", err)
		return dst
	}
	return line
}

func appendDeadLetter(dst []byte, m *broker.Message) []byte {
	p := m.Properties
	letter := codec.Rejection{
		Rejected: m.PublishTime.UTC(), Reason: p["reason"], Cause: p["cause"], Topic: p["topic"],
		Message: p["message"], Key: m.Key, Original: p["original"], Payload: m.Payload,
	}
	if partition, err := strconv.Atoi(p["partition"]); err == nil {
		letter.Partition = &partition
	}
	return letter.AppendLine(dst)
}
