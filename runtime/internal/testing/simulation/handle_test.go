package simulation

import (
	"context"
	"fmt"
	"slices"

	"cep/runtime/internal/cluster/broker"
)

// A handle is something that a node has open. The broker may have let go of it before the node knows.
type handle struct {
	node     *node
	released bool  // by the broker
	err      error // as far as the node knows
	ended    []func(error)
	lastDue  int64 // of its writes, which keep their order
	failed   bool  // one of them was not stored, so no later one is
}

var errDropped = fmt.Errorf("the schedule has dropped it: %w", broker.ErrDisconnected)

// call stands for the time that a request takes.
func (n *node) call(ctx context.Context) error {
	if err := n.Wait(ctx, nil, n.now+n.latency()); err != nil || !n.dead {
		return err
	}
	return errDropped
}

// latency is mostly short, and now and then longer than a round.
func (w *world) latency() int64 {
	if w.stormy() && w.chance(30) {
		return w.upTo(60 * ms)
	}
	return w.upTo(2 * ms)
}

// open takes a place that only one may have, unless it is nil.
func (n *node) open(ctx context.Context, holder **handle) (*handle, error) {
	if err := n.call(ctx); err != nil {
		return nil, err
	}
	h := &handle{node: n}
	if holder != nil {
		if *holder != nil && !(*holder).released {
			return nil, broker.ErrBusy
		}
		*holder = h
	}
	n.handles = append(n.handles, h)
	return h, nil
}

func (h *handle) Err() error { return h.err }
func (h *handle) Close()     { h.end(broker.ErrClosed) }

func (h *handle) OnEnd(ended func(error)) {
	if h.err != nil {
		ended(h.err)
	}
	h.ended = append(h.ended, ended)
}

func (h *handle) end(err error) {
	if h.err != nil {
		return
	}
	h.released, h.err = true, err
	h.node.handles = slices.DeleteFunc(h.node.handles, func(other *handle) bool { return other == h })
	for _, ended := range h.ended {
		ended(err)
	}
}

// write has something stored a moment later. What is on its way when the handle ends may be stored or not.
func (h *handle) write(store func()) {
	w := h.node.world
	h.lastDue = max(h.lastDue, w.now+w.latency())
	w.at(h.lastDue, func() {
		if h.failed = h.failed || h.err != nil && w.chance(2); !h.failed {
			store()
		}
	})
}

// until waits for something, or for the handle's end.
func (h *handle) until(ctx context.Context, holds func() bool) error {
	if err := h.node.await(ctx, func() bool { return h.err != nil || holds() }); err != nil {
		return err
	}
	return h.err
}
