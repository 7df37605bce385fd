package cluster

import (
	"context"

	"cep/runtime/internal/cluster/broker"
)

// A stream is the messages of a reader as a channel, for a goroutine that waits for other things too.
type stream struct {
	messages chan broker.Message // closed after the reader has failed
	err      error               // why, once it is closed
}

func newStream(ctx context.Context, next func(context.Context) (broker.Message, error)) *stream {
	s := &stream{messages: make(chan broker.Message)}
	go func() {
		defer close(s.messages)
		for s.err == nil {
			var m broker.Message
			if m, s.err = next(ctx); s.err == nil {
				select {
				case s.messages <- m:
				case <-ctx.Done():
					s.err = context.Cause(ctx)
				}
			}
		}
	}()
	return s
}
