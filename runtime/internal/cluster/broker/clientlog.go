package broker

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
)

// clientLog reads the Pulsar client's log, which is the only place where it says
// why a connection failed, that it dropped a message, or that a topic refused one. The rest is noise.
type clientLog struct {
	refusals chan string
	tooLarge *broadcast // a topic has refused a message for its size; the client does not say which
	out      *slog.Logger
	searched *sync.Map // of the partitions that have been searched for another application's results
	attrs    []slog.Attr
}

func newClientLog(out *slog.Logger) *clientLog {
	if out == nil {
		out = slog.New(slog.DiscardHandler)
	}
	return &clientLog{refusals: make(chan string, 1), tooLarge: new(broadcast), out: out, searched: new(sync.Map)}
}

func (l *clientLog) logger() *slog.Logger { return slog.New(l) }

func (l *clientLog) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func (l *clientLog) WithGroup(string) slog.Handler { return l }

func (l *clientLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	with := *l
	with.attrs = slices.Concat(l.attrs, attrs)
	return &with
}

func (l *clientLog) Handle(ctx context.Context, r slog.Record) error {
	switch {
	case containsAny(r.Message, "Discarding corrupted message"):
		l.out.LogAttrs(ctx, slog.LevelError, "discarded a message that Pulsar delivered corrupt", l.attrs...)
	case strings.HasPrefix(r.Message, "server error") && strings.Contains(r.Message, "Exceed maximum message size"):
		l.tooLarge.signal()
	case containsAny(r.Message, "Failed to connect to broker", "Failed to perform initial handshake", "Failed to establish connection"):
		reason := r.Message
		for _, attr := range l.attrs {
			if attr.Key == "error" {
				reason = attr.Value.String()
			}
		}
		select {
		case l.refusals <- oneLine(reason):
		default:
		}
	}
	return nil
}

// A broadcast wakes all who wait for it, each time that it is signalled.
type broadcast struct {
	mu   sync.Mutex
	next chan struct{}
}

// wait returns a channel that the next signal closes.
func (b *broadcast) wait() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next == nil {
		b.next = make(chan struct{})
	}
	return b.next
}

func (b *broadcast) signal() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.next != nil {
		close(b.next)
		b.next = nil
	}
}
