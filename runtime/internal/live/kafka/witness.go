package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"cep/runtime/internal/live"
)

const (
	defaultProgress = "cep-progress"
	// progressSegmentBytes is small, since compaction leaves the newest segment alone.
	progressSegmentBytes = 16 << 20
	// witnessLayout is that of an outbox's note, which is stored.
	witnessLayout = "%d if %s %d %d"
)

var errNoWitness = errors.New("the witness has been deleted")

// A witness is where the record lies that was committed if and only if some results were.
type witness struct {
	through   uint64
	topicID   string
	partition int32
	offset    int64
}

func (s witness) String() string {
	return fmt.Sprintf(witnessLayout, s.through, s.topicID, s.partition, s.offset)
}

func (w *writer) witnessRecord(through uint64) *kgo.Record {
	return &kgo.Record{Topic: w.progress, Key: []byte(w.id), Value: fmt.Appendf(nil, `{"topic":%q,"through":%d}`, w.topic, through)}
}

// openProgress describes the topic of witnesses, which it creates if need be.
func (w *writer) openProgress(ctx context.Context) (*topic, error) {
	for isCreated := false; ; isCreated = true {
		t, err := describe(ctx, w.client, w.progress)
		if _, isMissing := errors.AsType[missingTopic](err); !isMissing {
			return t, err
		}
		if isCreated {
			if !live.Sleep(ctx, shortWait) { // until the brokers have heard
				return nil, err
			}
		} else if err := w.createProgress(ctx); err != nil {
			return nil, fmt.Errorf("the topic %s cannot be created (%w); create it with cleanup.policy=compact, or name another with --kafka-progress", w.progress, err)
		}
	}
}

func (w *writer) createProgress(ctx context.Context) error {
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: w.progress, NumPartitions: 1, ReplicationFactor: unknown, Configs: []kmsg.CreateTopicsRequestTopicConfig{
		{Name: "cleanup.policy", Value: new("compact")}, {Name: "segment.bytes", Value: new(strconv.Itoa(progressSegmentBytes))},
	}}}
	response, err := request.RequestWith(ctx, w.client)
	if err != nil || len(response.Topics) == 0 || response.Topics[0].ErrorCode == kerr.TopicAlreadyExists.Code {
		return err
	}
	return kerr.ErrorForCode(response.Topics[0].ErrorCode)
}

// resolve finds out whether the transaction in the outbox's note was committed. That must have been ended.
func (w *writer) resolve(ctx context.Context, progress *topic) error {
	after, note := w.from.Progress()
	if note == "" {
		return w.checkReadable(ctx, progress)
	}
	var s witness
	if _, err := fmt.Sscanf(note, witnessLayout, &s.through, &s.topicID, &s.partition, &s.offset); err != nil {
		return fmt.Errorf("%q is not a note of a Kafka transaction", note)
	}
	isCommitted, err := w.readWitness(ctx, progress, s)
	switch {
	case errors.Is(err, errNoWitness):
		w.from.Report(fmt.Errorf("results %d to %d are sent again, and may be repeats: the topic %s has lost the record of their transaction", after+1, s.through, w.progress))
	case err != nil:
		return err
	case isCommitted:
		after = s.through
	}
	return w.from.Done(after, "")
}

// checkReadable tells of a lack of rights now, and not only after a crash.
func (w *writer) checkReadable(ctx context.Context, progress *topic) error {
	if _, err := w.fetchProgress(ctx, progress, 0, 1<<62); err != nil && !kerr.IsRetriable(err) && !errors.Is(err, kerr.OffsetOutOfRange) {
		return aboutTopic(w.progress, err)
	}
	return nil
}

// readWitness reports whether it was committed. It waits for any earlier transaction in its partition to end.
func (w *writer) readWitness(ctx context.Context, progress *topic, s witness) (bool, error) {
	if s.topicID != progress.id.String() {
		return false, errNoWitness
	}
	for {
		fetched, err := w.fetchProgress(ctx, progress, s.partition, s.offset)
		switch {
		case errors.Is(err, kerr.OffsetOutOfRange):
			return false, errNoWitness
		case err != nil:
			return false, aboutTopic(w.progress, err)
		}
		read, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{Offset: s.offset, IsolationLevel: kgo.ReadCommitted()}, fetched, kgo.DefaultDecompressor(), nil)
		if next > s.offset || read.Err != nil {
			return len(read.Records) > 0 && read.Records[0].Offset == s.offset && string(read.Records[0].Key) == w.id, read.Err
		}
	}
}

func (w *writer) fetchProgress(ctx context.Context, progress *topic, partition int32, offset int64) (*kmsg.FetchResponseTopicPartition, error) {
	broker := progress.leader(partition).broker
	if broker == unknown {
		return nil, kerr.LeaderNotAvailable
	}
	request := progress.fetchRequest([]int32{partition}, map[int32]position{partition: {offset, unknown}}, longWait)
	fetched, err := fetch(ctx, w.client.Broker(int(broker)), request)
	if err != nil || len(fetched) == 0 {
		return new(kmsg.FetchResponseTopicPartition), err
	}
	return &fetched[0], kerr.ErrorForCode(fetched[0].ErrorCode)
}
