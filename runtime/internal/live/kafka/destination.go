package kafka

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"cep/runtime/internal/live"
)

const (
	// transactionTimeout is for how long a transaction that a crash left open can hold up readers, if no restart ends it.
	transactionTimeout = 30 * time.Second
	// grace lets a transaction end when the process is told to stop.
	grace = 2 * time.Second
)

// A Destination writes results to a topic, each once for a reader of committed records. It implements [live.Destination].
//
// Results go in transactions, under an id that is the outbox's own. Only the commit can be in doubt after a crash,
// so each transaction also has a witness, which is a record in a compacted topic:
//
//  1. Write the results and the witness.
//  2. Note in the outbox where the witness is, and the last result that it stands for.
//  3. Commit.
//  4. Tell the outbox that the results are done, and drop the note.
//
// A start first takes over the id, which ends any transaction of it for good. If there is a note, it then reads the
// witness: the results were committed if and only if that was. It is the newest record of its key, so compaction keeps
// it however long the process is down.
type Destination struct {
	topic, progress string
	options         []kgo.Opt
}

// NewDestination checks the means of access and the name of the topic for witnesses, which may be empty. It opens nothing.
func NewDestination(at Address, access Access, progress string) (*Destination, error) {
	progress = cmp.Or(progress, defaultProgress)
	if !topicName.MatchString(progress) || progress == at.Topic {
		return nil, errors.New("--kafka-progress must name a topic that takes no results, in letters, digits, dots, dashes and underscores")
	}
	options, err := access.options(at.Brokers)
	return &Destination{topic: at.Topic, progress: progress, options: options}, err
}

// A writer is one call of Deliver. After any failure a new one starts as after a crash.
type writer struct {
	*Destination
	from   live.Outbox
	client *kgo.Client
	id     string // of its transactions

	limit      atomic.Int32 // of a batch in the topic
	progressID topicID
	anchored   time.Time
}

// Deliver implements live.Destination.
func (d *Destination) Deliver(ctx context.Context, from live.Outbox) (err error) {
	w := &writer{Destination: d, from: from, id: fmt.Sprintf("%s-%.16x", d.progress, sha256.Sum256([]byte(from.Identity())))}
	w.limit.Store(defaultLimit)
	w.client, err = kgo.NewClient(append(slices.Clip(d.options),
		kgo.TransactionalID(w.id), kgo.TransactionTimeout(transactionTimeout), kgo.ProducerLinger(0), kgo.MetadataMinAge(retryPause),
		kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)), // murmur2 of the key, as in Java's client
		kgo.ProducerBatchMaxBytesFn(func(string) int32 { return w.limit.Load() }),
	)...)
	if err != nil {
		return err
	}
	defer w.client.Close()
	for err = w.attempt(ctx, w.open); err == nil; {
		err = w.deliverSome(ctx)
	}
	if errors.Is(err, kerr.TransactionalIDAuthorizationFailed) {
		return fmt.Errorf("Kafka refuses the transactional id; grant Write on those with the prefix %s-", d.progress)
	}
	return explain(err)
}

// attempt calls a function that waits for Kafka. It says if that is slow, and gives up when the broker would.
func (w *writer) attempt(ctx context.Context, do func(context.Context) error) error {
	limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), transactionTimeout)
	defer cancel()
	done, slow, stopping := make(chan error, 1), time.After(patience), ctx.Done()
	go func() { done <- do(limited) }()
	for {
		select {
		case err := <-done:
			return err
		case <-slow:
			w.from.Report(errNoAnswer)
		case <-stopping:
			stopping = nil
			time.AfterFunc(grace, cancel)
		case <-limited.Done():
			w.client.Close() // nothing else ends the wait for records that have been sent
			<-done
			return errNoAnswer
		}
	}
}

func (w *writer) open(ctx context.Context) error {
	if _, err := demand(ctx, w.client, w.topic); err != nil {
		return err
	}
	w.limit.Store(batchLimit(ctx, w.client, w.topic))
	progress, err := w.openProgress(ctx)
	if err != nil {
		return err
	}
	w.progressID = progress.id
	if _, _, err := w.client.ProducerID(ctx); err != nil {
		return err
	}
	return w.resolve(ctx, progress)
}

// deliverSome waits for results, and delivers them up to one that is too large, or else rejects that.
func (w *writer) deliverSome(ctx context.Context) error {
	after, _ := w.from.Progress()
	// A problem has passed once a commit succeeds, or there is nothing to deliver. Opening alone proves too little.
	idle := time.AfterFunc(tick, func() { w.from.Report(nil) })
	results, through, err := w.from.Read(ctx, after)
	idle.Stop()
	if err != nil {
		return err
	}
	var records []*kgo.Record
	for _, result := range results {
		record, err := w.record(result)
		if err == nil {
			records = append(records, record)
			continue
		}
		through = result.Seq - 1
		if len(records) == 0 {
			if err := w.from.Reject(result, err.Error()); err != nil {
				return err
			}
			through++
		}
		break
	}
	if len(records) > 0 {
		if err := w.attempt(ctx, func(ctx context.Context) error { return w.commit(ctx, records, after, through) }); err != nil {
			return err
		}
	}
	w.from.Report(nil)
	return w.from.Done(through, "")
}

func (w *writer) commit(ctx context.Context, records []*kgo.Record, after, through uint64) error {
	if err := w.anchor(ctx, records); err != nil {
		return err
	}
	if err := w.client.BeginTransaction(); err != nil {
		return err
	}
	seen := w.witnessRecord(through)
	for _, produced := range w.client.ProduceSync(ctx, append(records, seen)...) {
		if produced.Err != nil {
			_ = w.client.EndTransaction(ctx, kgo.TryAbort) // for the readers' sake. If it fails, the next start does it
			return w.refusal(produced)
		}
	}
	if err := w.from.Done(after, witness{through, w.progressID.String(), seen.Partition, seen.Offset}.String()); err != nil {
		return err
	}
	return w.client.EndTransaction(ctx, kgo.TryCommit)
}

func (w *writer) refusal(produced kgo.ProduceResult) error {
	if errors.Is(produced.Err, kerr.MessageTooLarge) {
		return fmt.Errorf("the topic %s takes less than %d bytes at a time; grant DescribeConfigs on it, so that its limit can be read", produced.Record.Topic, w.limit.Load())
	}
	if errors.Is(produced.Err, kerr.InvalidTimestamp) {
		return fmt.Errorf("the topic %s refuses the time of a result; set its message.timestamp.type to LogAppendTime, or allow older times", produced.Record.Topic)
	}
	return aboutTopic(produced.Record.Topic, produced.Err)
}
