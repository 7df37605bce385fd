package client

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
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

	Input   bool   // print the input, as rows that a run on files reads, and not results
	Channel string // of the input, only that of this channel
}

// tailQueue is how many messages may wait between a reader and the printing.
const tailQueue = 256

// Tail prints an application's results from the earliest on, as a run on files would. If it follows, it outlasts outages.
func Tail(ctx context.Context, net *network.Network, target Target, o TailOptions) error {
	client, name, err := target.Connect(ctx, net.Name, nil)
	if err != nil {
		return err
	}
	defer client.Close()
	t := newTail(client, name, net.Program, o)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if o.Input {
		return t.printInput(ctx, net)
	}
	ended, err := t.start(ctx, net.Program)
	if err != nil {
		return err
	}
	if err := t.print(); err != nil {
		return err
	}
	return <-ended
}

type tail struct {
	TailOptions
	client  *broker.Client
	name    application.Name
	topics  *application.Catalog
	encoder *codec.Encoder
	outputs []broker.Topic // once the application has said where its results go

	reading  map[string]bool // by partition
	readers  errgroup.Group
	messages chan tailed
	noted    sync.Map // of the notes that have been written

	prepare func(*tailReader) error // if set, it sees each reader before that opens
}

// tailed is a message, and where it is from.
type tailed struct {
	broker.Message
	partition string
}

func newTail(client *broker.Client, name application.Name, program *network.Program, o TailOptions) *tail {
	return &tail{
		TailOptions: o, client: client, name: name, topics: application.NewCatalog(client), encoder: codec.NewEncoder(program),
		messages: make(chan tailed, tailQueue), reading: map[string]bool{},
	}
}

// start reads a program's outputs into the messages. Once it has closed those, the channel tells why.
func (t *tail) start(ctx context.Context, program *network.Program) (<-chan error, error) {
	if err := t.discover(ctx, program); err != nil {
		return nil, err
	}
	ended := make(chan error, 1)
	go func() {
		for t.Follow && task.Sleep(ctx, task.System, application.RecountInterval) {
			_ = t.discover(ctx, program) // The readers tell of an outage.
		}
		ended <- t.readers.Wait()
		close(t.messages)
	}()
	return ended, nil
}

// note writes a text once.
func (t *tail) note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if _, repeat := t.noted.LoadOrStore(text, true); !repeat {
		fmt.Fprintln(t.Notes, "cep:", text)
	}
}

// sources returns the topics to read. Only the application knows whether `--to` has redirected its outputs.
// Until it exists, those of the program that are missing are not made, since it may never use them.
func (t *tail) sources(ctx context.Context, program *network.Program) []broker.Topic {
	if t.Rejected {
		return []broker.Topic{t.name.Rejected()}
	}
	if t.outputs != nil {
		return t.outputs
	}
	switch app, err := application.Open(ctx, t.client, t.name); {
	case err == nil:
		t.outputs = app.Outputs(program)
		return t.outputs
	case !errors.Is(err, application.ErrNotFound) && !errors.Is(err, application.ErrUnfinished) && ctx.Err() == nil:
		t.note("reading the outputs that the program names, since the application cannot be read: %v", err)
		t.outputs = application.Outputs(program)
		return t.outputs
	}
	return slices.DeleteFunc(application.Outputs(program), func(output broker.Topic) bool {
		_, err := t.client.Partitions(ctx, output.Name)
		return errors.Is(err, broker.ErrNotFound)
	})
}

// discover starts a reader for each partition that has none.
func (t *tail) discover(ctx context.Context, program *network.Program) error {
	for _, topic := range t.sources(ctx, program) {
		partitions, err := t.topics.Partitions(ctx, topic)
		if err != nil {
			return err
		}
		for _, partition := range partitions {
			if t.reading[partition] {
				continue
			}
			r := newTailReader(t, partition)
			r.endless, r.deliver = t.Follow, func(ctx context.Context, m broker.Message) error { return put(ctx, t.messages, tailed{m, partition}) }
			if t.prepare != nil {
				if err := t.prepare(r); err != nil {
					return err
				}
			}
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
		if _, err := out.Write(t.appendLine(out.AvailableBuffer(), &m.Message)); err != nil {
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
	if other := application.Name(broker.ApplicationOf(m.Producer)); other == "" {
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
