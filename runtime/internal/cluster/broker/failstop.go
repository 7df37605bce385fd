package broker

import (
	"context"
	"sync"
	"time"

	"github.com/apache/pulsar-client-go/pulsar/backoff"
)

// A handle is an open reader or producer, which is good until its first failure.
type handle struct {
	client  *Client
	topic   string
	alive   context.Context
	end     context.CancelCauseFunc
	release func()
}

func (c *Client) newHandle(topic string) handle {
	alive, end := context.WithCancelCause(context.Background())
	return handle{client: c, topic: c.Qualify(topic), alive: alive, end: end}
}

// Done is closed once it has failed or been closed.
func (h *handle) Done() <-chan struct{} { return h.alive.Done() }

// Err is nil until Done is closed, and then says why.
func (h *handle) Err() error { return context.Cause(h.alive) }

// OnEnd has a function called with the cause, once it has failed or been closed.
func (h *handle) OnEnd(ended func(error)) { context.AfterFunc(h.alive, func() { ended(h.Err()) }) }

// noReconnects is the client's MaxReconnectToBroker.
var noReconnects uint

// disconnected is the client's BackOffPolicyFunc. It asks for a policy whenever it
// has lost the topic, and gives no other sign of that.
func (h *handle) disconnected() backoff.Policy {
	h.end(failf(ErrDisconnected, "lost the connection to %s", h.topic))
	return backoff.NewDefaultBackoff()
}

// bind returns a context that also ends when the handle does, with the same cause.
func (h *handle) bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	unbind := context.AfterFunc(h.alive, func() { cancel(h.Err()) })
	return ctx, func() { unbind(); cancel(nil) }
}

// request makes a call of the client. If that fails or is given up, its effect is
// unknown, so the handle ends.
func (h *handle) request(ctx context.Context, verb string, call func() error) error {
	if err := h.Err(); err != nil {
		return err
	}
	ctx, cancel := h.bind(ctx)
	defer cancel()
	if err := await(ctx, call); err != nil {
		h.end(h.client.explain(verb+" "+h.topic, err))
	}
	return h.Err()
}

// Close lets go of the topic. It must be called after a failure too, and may be
// called more than once.
func (h *handle) Close() {
	h.end(failf(ErrClosed, "%s is closed", h.topic))
	finish(h.release)
}

// open creates the client's consumer, reader or producer for a handle.
func open[T interface{ Close() }](ctx context.Context, h *handle, verb string, create func() (T, error)) (T, error) {
	var opened T
	var err error
	created := make(chan struct{})
	h.release = sync.OnceFunc(func() {
		<-created
		if err == nil {
			opened.Close()
		}
	})
	if err := h.request(ctx, verb, func() error {
		defer close(created)
		if err = h.checkSingle(); err == nil {
			opened, err = create()
		}
		return err
	}); err != nil {
		// One that arrives after the caller has given up would hold its lock for ever.
		go h.release()
		var none T
		return none, err
	}
	return opened, nil
}

// checkSingle refuses a topic of several partitions, over which the client would spread
// messages in no order.
func (h *handle) checkSingle() error {
	partitions, err := h.client.pulsar.TopicPartitions(h.topic)
	if len(partitions) > 1 {
		return failf(errPartitioned, "%s has %d partitions, and must have none: delete it, and create it as a plain topic", h.topic, len(partitions))
	}
	return err
}

// await waits for a call that takes no context. Some of the client's calls never
// return if they meet a disconnect, so there is a timeout too.
func await(ctx context.Context, call func() error) error {
	done := make(chan error, 1)
	go func() { done <- call() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(requestTimeout + dialTimeout):
		return failf(ErrUnreachable, "Pulsar did not answer within %v", requestTimeout)
	}
}

// closeTimeout is how long Close waits for the broker. The closing then goes on in
// the background, so that a frozen broker does not hold up a shutdown.
const closeTimeout = 2 * time.Second

func finish(release func()) {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = await(ctx, func() error { release(); return nil })
}
