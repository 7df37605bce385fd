package client

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/slot"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/order"
	"cep/runtime/internal/engine/statefile"
)

// writeFile writes the slots, whose copies end with the tick of a commit.
func (x *export) writeFile(ctx context.Context, cut *record.ClockState, slots []record.SlotID, out io.Writer) (Exported, error) {
	tick, version := &cut.Step.Tick, cut.Versions[0].Number
	o := slot.Options{
		Slots: x.app.Slots, Programs: x.app.Programs(ctx), Resets: x.app.Resets, Memory: x.Memory,
		NewStore: func() slot.Store { return x.disk.NewSpace() },
		NewSpool: func() slot.Spool { return x.disk.NewSpool() },
	}
	program, err := o.Programs(version)
	if err != nil {
		return Exported{}, err
	}
	file := &countedFile{ctx: ctx, out: out, progress: x.clock.progress}
	reached := places(cut, program, x.client.Qualify)
	if tick.Asks(record.Stop) {
		for i := range reached {
			reached[i].Hold = x.app.Name.Hold()
		}
	}
	all, err := slot.NewExport(o, version, statefile.NewWriter(file, program.Net, tick.Until, reached))
	if err != nil {
		return Exported{}, err
	}
	defer all.Close()
	for _, o.ID = range slots {
		s, err := x.copies[o.ID].rebuild(ctx, o)
		if err == nil {
			err = errors.Join(all.Add(s), s.Close())
		}
		if err != nil {
			return Exported{}, err
		}
	}
	if err := all.Finish(); err != nil {
		return Exported{}, err
	}
	done := Exported{
		Application: string(x.app.Name), Version: version, Stopped: tick.Asks(record.Stop),
		Sessions: all.Sessions, Events: all.Events, Bytes: file.bytes,
	}
	if tick.Until != record.LongAgo {
		done.Clock = time.Unix(0, tick.Until).UTC()
	}
	return done, nil
}

// places returns how far a commit's tick covers the partitions that a program reads. What it covers of others is
// not in the file, even if a version that is only announced holds it.
func places(cut *record.ClockState, program *engine.Program, fullName func(topic string) string) (all []statefile.Place) {
	for _, covered := range cut.Step.Tick.Covered {
		if p := covered.Partition; record.Reads(program, p.Topic) {
			all = append(all, statefile.Place{
				Source: fullName(p.Topic), Partition: p.Index, Position: covered.Through.String(), Newest: newestOf(cut, covered, program),
			})
		}
	}
	return all
}

// newestOf returns the time that a partition had come to. A `$clock` row counts as an event that is newer by the lateness.
func newestOf(cut *record.ClockState, covered record.Covered, program *engine.Program) int64 {
	i := slices.IndexFunc(cut.Inputs, func(in record.Input) bool { return in.Seen.Partition == covered.Partition })
	if i < 0 || cut.Inputs[i].Covered != covered.Through { // reports have come since the stop, so its times are beyond the place
		return record.LongAgo
	}
	in := &cut.Inputs[i]
	if in.Mark == record.LongAgo || in.Mark > cut.Polled {
		return in.Newest
	}
	var lateness int64
	for _, c := range program.Net.Channels {
		if c.From == covered.Partition.Topic {
			lateness = max(lateness, record.Lateness(c, cut.Step.Tick.Lateness))
		}
	}
	return max(in.Newest, order.Add(in.Mark, lateness))
}

// A countedFile tells how much has been written, and fails once the context has ended.
type countedFile struct {
	ctx      context.Context
	out      io.Writer
	progress *progress
	bytes    int64
}

func (f *countedFile) Write(data []byte) (int, error) {
	if err := context.Cause(f.ctx); err != nil {
		return 0, err
	}
	n, err := f.out.Write(data)
	f.bytes += int64(n)
	f.progress.note("wrote %s so far", humanize.IBytes(uint64(f.bytes)))
	return n, err
}
