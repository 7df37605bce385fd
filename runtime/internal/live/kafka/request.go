package kafka

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"cep/runtime/internal/live"
)

const (
	// fetchBytes bounds a broker's answer, and partitionBytes one partition's share. A first batch that is larger comes whole.
	fetchBytes     = 4 << 20
	partitionBytes = 1 << 20

	readCommitted = 1
	unknown       = -1 // Kafka's word for no broker, no epoch and no offset

	// These stand for a time, to ask for the ends of a log.
	logEnd   = -1
	logStart = -2
)

// A topicID tells a topic from an earlier one of its name. Brokers before 2.8 give zeros.
type topicID [16]byte

func (id topicID) String() string { return hex.EncodeToString(id[:]) }

// A topic is what a broker says of one.
type topic struct {
	name    string
	id      topicID
	leaders []leader // by partition
}

type leader struct{ broker, epoch int32 }

// leader has no broker for a partition that has none, or that the broker had not heard of.
func (t *topic) leader(partition int32) leader {
	if int(partition) >= len(t.leaders) {
		return leader{unknown, unknown}
	}
	return t.leaders[partition]
}

// describe asks about a topic, and never creates it.
func describe(ctx context.Context, from kmsg.Requestor, name string) (*topic, error) {
	return askAbout(ctx, from, name, false)
}

// demand is describe as a producer asks, so brokers that create topics on demand do. They take a moment to know of it.
func demand(ctx context.Context, from kmsg.Requestor, name string) (*topic, error) {
	for began := time.Now(); ; {
		t, err := askAbout(ctx, from, name, true)
		_, isMissing := errors.AsType[missingTopic](err)
		if !isMissing && !errors.Is(err, kerr.LeaderNotAvailable) || time.Since(began) > troubleDelay || !live.Sleep(ctx, tick) {
			return t, err
		}
	}
}

func askAbout(ctx context.Context, from kmsg.Requestor, name string, mayCreate bool) (*topic, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics, request.AllowAutoTopicCreation = []kmsg.MetadataRequestTopic{{Topic: &name}}, mayCreate
	response, err := request.RequestWith(ctx, from)
	if err != nil {
		return nil, err
	}
	if len(response.Topics) != 1 {
		return nil, missingTopic(name)
	}
	described := &response.Topics[0]
	if err := kerr.ErrorForCode(described.ErrorCode); err != nil {
		return nil, aboutTopic(name, err)
	}
	t := &topic{name: name, id: described.TopicID, leaders: slices.Repeat([]leader{{unknown, unknown}}, len(described.Partitions))}
	for _, p := range described.Partitions {
		if p.Partition >= 0 && int(p.Partition) < len(t.leaders) {
			t.leaders[p.Partition] = leader{p.Leader, p.LeaderEpoch}
		}
	}
	return t, nil
}

func (t *topic) partitions() []int32 {
	numbers := make([]int32, len(t.leaders))
	for i := range numbers {
		numbers[i] = int32(i)
	}
	return numbers
}

// A position is where to go on in a partition.
type position struct {
	offset int64
	epoch  int32 // of the leader that wrote the record before. A broker tells by it whether its log is still that one
}

// fetchRequest asks for the committed records of some partitions of one leader, which it serves in that order.
func (t *topic) fetchRequest(partitions []int32, from map[int32]position, wait time.Duration) *kmsg.FetchRequest {
	asked := kmsg.FetchRequestTopic{Topic: t.name, TopicID: t.id}
	for _, number := range partitions {
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.PartitionMaxBytes, p.CurrentLeaderEpoch = number, partitionBytes, t.leader(number).epoch
		p.FetchOffset, p.LastFetchedEpoch = from[number].offset, from[number].epoch
		asked.Partitions = append(asked.Partitions, p)
	}
	request := kmsg.NewPtrFetchRequest()
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = int32(wait.Milliseconds()), 1, fetchBytes
	request.IsolationLevel, request.SessionEpoch, request.Topics = readCommitted, unknown, []kmsg.FetchRequestTopic{asked}
	return request
}

// fetch returns what a broker has for each partition. One that holds the client to a quota returns none.
func fetch(ctx context.Context, from kmsg.Requestor, request *kmsg.FetchRequest) ([]kmsg.FetchResponseTopicPartition, error) {
	response, err := request.RequestWith(ctx, from)
	if err != nil {
		return nil, err
	}
	if len(response.Topics) == 0 {
		return nil, kerr.ErrorForCode(response.ErrorCode)
	}
	return response.Topics[0].Partitions, nil
}

// offsetsAt returns for some partitions the first offset whose time, in milliseconds, is at least that given, or else unknown.
func offsetsAt(ctx context.Context, from kmsg.Requestor, name string, millis int64, partitions ...int32) (map[int32]int64, error) {
	asked := kmsg.ListOffsetsRequestTopic{Topic: name}
	for _, number := range partitions {
		p := kmsg.NewListOffsetsRequestTopicPartition()
		p.Partition, p.Timestamp = number, millis
		asked.Partitions = append(asked.Partitions, p)
	}
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel, request.Topics = readCommitted, []kmsg.ListOffsetsRequestTopic{asked}
	response, err := request.RequestWith(ctx, from)
	if err != nil {
		return nil, aboutTopic(name, err)
	}
	offsets := map[int32]int64{}
	for _, t := range response.Topics {
		for _, p := range t.Partitions {
			if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
				return nil, aboutTopic(name, err)
			}
			offsets[p.Partition] = p.Offset
		}
	}
	if !slices.Equal(slices.Sorted(maps.Keys(offsets)), partitions) {
		return nil, fmt.Errorf("Kafka does not tell the offsets of every partition of %s", name)
	}
	return offsets, nil
}
