package simulation

import (
	"context"
	"fmt"
	"strconv"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/owner"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/slot"
)

// A series is what the broker knows of one producer's name.
type series struct {
	writer  *handle
	highest int64
}

type seriesKey struct {
	from record.SlotID
	owner.Series
}

// A resultWriter batches as package broker does. The broker knows a batch by one number, so that is its last, and a
// writer leaves out what the broker had when it opened. A replay may then cut its batches anywhere.
type resultWriter struct {
	*handle
	*series
	to      record.Partition
	had     int64
	waiting []broker.Outgoing
	flying  bool
}

func (n *node) Outputs(_ context.Context, topics []string) (outputs []record.Output, _ error) {
	for _, topic := range topics {
		outputs = append(outputs, record.Output{Topic: topic, Partitions: n.outputPartitions})
	}
	return outputs, nil
}

func (n *node) OpenResults(ctx context.Context, from record.SlotID, s owner.Series) (owner.Results, error) {
	key := seriesKey{from, s}
	if n.series[key] == nil {
		n.series[key] = new(series)
	}
	h, err := n.open(ctx, &n.series[key].writer)
	w := &resultWriter{handle: h, series: n.series[key], to: s.To}
	if !n.flaw.noDeduplication {
		w.had = w.highest
	}
	return w, err
}

func (r *resultWriter) Send(_ context.Context, m broker.Outgoing) error {
	if m.Number > r.had && r.err == nil {
		r.waiting = append(r.waiting, m)
		r.launch()
	}
	return r.err
}

func (r *resultWriter) launch() {
	if r.flying || len(r.waiting) == 0 {
		return
	}
	w := r.node.world
	size := 1 + w.rng.IntN(len(r.waiting))
	batch, number := r.waiting[:size], r.waiting[size-1].Number
	if w.flaw.firstNumber {
		number = batch[0].Number
	}
	r.waiting, r.flying = r.waiting[size:], true
	r.write(func() {
		if r.writer != r.handle { // The name is another's now.
			r.end(errDropped)
			return
		}
		if number > r.highest || w.flaw.noDeduplication {
			r.highest = number
			for _, m := range batch {
				w.store(r.to, m)
			}
		}
		if r.flying = false; r.err == nil {
			r.launch()
		}
	})
}

func (r *resultWriter) Flush(ctx context.Context) error {
	return r.until(ctx, func() bool { return !r.flying })
}

func (w *world) store(to record.Partition, m broker.Outgoing) {
	p := m.Properties
	if to.Topic != "" {
		w.results = append(w.results, &slot.Result{Partition: to, Key: m.Key, Time: m.EventTime.UnixNano(), Payload: m.Payload, Properties: p})
		return
	}
	r := &slot.Reject{Cause: p["cause"], Partition: record.Partition{Topic: p["topic"]}, Payload: m.Payload, Lost: p["original"] == "lost"}
	for r.Reason.String() != p["reason"] {
		r.Reason++
	}
	r.Partition.Index, _ = strconv.Atoi(p["partition"]) // A rule's fault has neither this nor a position.
	_, _ = fmt.Sscanf(p["message"], "%d:%d:%d", &r.Position.Ledger, &r.Position.Entry, &r.Index)
	w.rejects = append(w.rejects, r)
}
