package kafka

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// recent is the age up to which a record needs no anchor, and an anchor need not be renewed.
const recent = time.Minute

// anchor keeps retention from taking results of the past before they can be read.
//
// Kafka deletes a partition's segments from the front, each once the newest time in it is too old. The marker that ends
// a transaction has the time of writing, and so keeps the records before it. But if old records come first in a segment,
// the marker starts the next, and they are gone within minutes. So an empty transaction goes ahead of them: it leaves
// a marker in each partition, which no reader sees.
func (w *writer) anchor(ctx context.Context, records []*kgo.Record) error {
	isOld := func(r *kgo.Record) bool { return time.Since(r.Timestamp) > recent }
	if time.Since(w.anchored) < recent || !slices.ContainsFunc(records, isOld) {
		return nil
	}
	t, err := describe(ctx, w.client, w.topic)
	if err != nil {
		return err
	}
	if err := w.asAnchor(ctx, func(a anchorer) error { return a.commitNothing(ctx, t) }); err != nil {
		return aboutTopic(t.name, err)
	}
	w.anchored = time.Now()
	return w.asAnchor(ctx, func(anchorer) error { return nil }) // which waits until the markers have been written
}

// An anchorer has a transactional id of its own, since the writer's client cannot send an empty transaction.
type anchorer struct {
	client   *kgo.Client
	id       string
	producer int64
	epoch    int16
}

// asAnchor takes over that id, once any earlier transaction of it has ended, and calls a function.
func (w *writer) asAnchor(ctx context.Context, do func(anchorer) error) (err error) {
	a := anchorer{id: w.id + "-anchor"}
	if a.client, err = kgo.NewClient(append(slices.Clip(w.options), kgo.TransactionalID(a.id), kgo.TransactionTimeout(transactionTimeout))...); err != nil {
		return err
	}
	defer a.client.Close()
	if a.producer, a.epoch, err = a.client.ProducerID(ctx); err != nil {
		return err
	}
	return do(a)
}

func (a anchorer) commitNothing(ctx context.Context, t *topic) error {
	add := &kmsg.AddPartitionsToTxnRequest{
		TransactionalID: a.id, ProducerID: a.producer, ProducerEpoch: a.epoch,
		Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: t.name, Partitions: t.partitions()}},
	}
	added, err := add.RequestWith(ctx, a.client)
	if err != nil {
		return err
	}
	for _, topic := range added.Topics {
		for _, p := range topic.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil && !errors.Is(err, kerr.OperationNotAttempted) {
				return err
			}
		}
	}
	end := &kmsg.EndTxnRequest{TransactionalID: a.id, ProducerID: a.producer, ProducerEpoch: a.epoch, Commit: true}
	ended, err := end.RequestWith(ctx, a.client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(ended.ErrorCode)
}
