package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"cep/internal/codec"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/schema"
	"cep/runtime/internal/cluster/task"
)

// take makes a message the partition's next row, and reports false if it is left out.
func (in *inputTail) take(ctx context.Context, p *inputPartition, m *broker.Message) (bool, error) {
	payload, err := in.translate(ctx, p, m)
	p.next = codec.Transcript{Kind: codec.Bad}
	if _, malformed := errors.AsType[*schema.Malformed](err); err != nil && !malformed {
		return false, err
	} else if err == nil {
		p.next, err = p.transcriber.Transcribe(m.Row(payload))
	}
	if err == nil && p.next.Kind != codec.Clock {
		err = p.fixLayout(p.next.Header)
	}
	if err == nil {
		return true, nil
	}
	count := &in.leftOut
	if p.next.Kind == codec.Event {
		count = &in.lost
	}
	*count++
	if *count <= mostLeftOut {
		in.note("leaving out message %v:%d of %s: %v", m.Position, m.Index, p.reader.partition, err)
	}
	return false, nil
}

// mostLeftOut is how many messages that are left out are named, and again how many events.
const mostLeftOut = 5

// translate returns a message's payload, as JSON if it has a schema. A tail that follows outlasts an outage.
func (in *inputTail) translate(ctx context.Context, p *inputPartition, m *broker.Message) ([]byte, error) {
	for delay := (task.Backoff{}); ; delay.Wait(ctx, task.System) {
		payload, err := p.translator.Read(ctx, m)
		if _, malformed := errors.AsType[*schema.Malformed](err); err == nil || malformed || !in.Follow || ctx.Err() != nil {
			return payload, err
		}
		in.note("%v; trying again", err)
	}
}

// fixLayout lets a channel's first row decide between JSON and CSV with its header, since a file has one layout.
func (c *inputChannel) fixLayout(header string) error {
	if !c.begun {
		c.begun, c.header, c.headerIsDue = true, header, header != ""
	}
	if header != c.header {
		return errors.New("it is laid out otherwise than the first, as JSON or as CSV under another header")
	}
	return nil
}

// print writes a partition's next row. A `$clock` row moves only its own partition, so it waits for one in each of the others.
func (in *inputTail) print(p *inputPartition) error {
	row := &p.next
	if row.Kind == codec.Clock {
		p.mark = max(p.mark, row.Time)
		return in.printClock(slices.MinFunc(in.partitions, byMark))
	}
	if p.headerIsDue {
		p.headerIsDue = false
		fmt.Fprintln(in.out, p.header)
	}
	if row.Kind == codec.Event && row.LacksYear && !p.yearIsSaid {
		p.yearIsSaid = true
		in.note("the times of %s have no year: give `cep run` --year %d", p.Name, time.Unix(0, row.Time).UTC().Year())
	}
	_, _ = in.out.Write(row.Line) // A failure lasts until the next call.
	return in.out.WriteByte('\n')
}

func byMark(a, b *inputPartition) int { return cmp.Compare(a.mark, b.mark) }

// printClock runs the clock as far as a partition's `$clock` rows have.
func (in *inputTail) printClock(p *inputPartition) error {
	if p.mark <= in.clock {
		return nil
	}
	in.clock = p.mark
	if p.header != "" {
		in.note("CSV has no `$clock` rows, so they are left out: give `cep run` --until")
		return nil
	}
	_, err := in.out.Write(append(codec.AppendClock(in.out.AvailableBuffer(), p.mark), '\n'))
	return err
}

func (in *inputTail) conclude() error {
	if in.leftOut > 0 {
		in.note("messages that are no events, and were left out: %d", in.leftOut)
	}
	if in.lost > 0 {
		return fmt.Errorf("a run on these rows will differ from the cluster's, since events were left out: %d", in.lost)
	}
	return nil
}
