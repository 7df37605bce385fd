// Package output writes results as lines: to a file, each once across crashes, or to a stream, each at least once.
package output

import (
	"context"
	"io"
	"os"
	"slices"
	"time"

	"cep/runtime/internal/live"
)

// pace is the least time between two stores of the progress. Each is a sync, which input would have to queue behind.
const pace = 20 * time.Millisecond

// Lines is a file or a stream. It implements [live.Destination].
// All channels that go there share one, so that their lines are in order and none is written into another.
type Lines struct {
	Path     string    // of a file, a pipe or a device
	Stream   io.Writer // in place of that
	Channels []string  // whose results it takes; the empty name stands for all
}

// Deliver implements live.Destination.
func (l *Lines) Deliver(ctx context.Context, from live.Outbox) error {
	if l.Stream != nil {
		return l.toStream(ctx, from, l.Stream)
	}
	if info, err := os.Stat(l.Path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return l.toDevice(ctx, from)
	}
	return l.toFile(ctx, from)
}

// each hands over the lines of one batch of results after another, with the number that they go up to.
func (l *Lines) each(ctx context.Context, from live.Outbox, deliver func(lines [][]byte, through uint64) error) error {
	const backlog = 256 << 10
	for seq, _ := from.Progress(); ; {
		results, through, err := from.Read(ctx, seq)
		if err != nil {
			return err
		}
		var lines [][]byte
		size := 0
		for _, r := range results {
			size += len(r.Line)
			if slices.Contains(l.Channels, "") || slices.Contains(l.Channels, r.Channel) {
				lines = append(lines, r.Line)
			}
		}
		if err := deliver(lines, through); err != nil {
			return err
		}
		from.Report(nil)
		seq = through
		if size < backlog && !live.Sleep(ctx, pace) {
			return ctx.Err()
		}
	}
}
