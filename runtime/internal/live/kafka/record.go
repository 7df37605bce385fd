package kafka

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"cep/internal/codec"
	"cep/runtime/internal/live"
)

const (
	// defaultLimit is taken for the max.message.bytes of a topic that does not tell: the least that Kafka has had as its default.
	defaultLimit = 1_000_012
	leastLimit   = 512 // that the client works with
	// envelopeBytes is room for the head of a batch, and for the lengths and times in its one record.
	envelopeBytes = 160
)

// record shapes a result as on Pulsar. A key that is empty still picks one partition, and so keeps the order.
func (w *writer) record(r live.Result) (*kgo.Record, error) {
	payload, properties, err := codec.SplitLine(r.Line, r.Tag)
	if err != nil {
		return nil, err
	}
	record := &kgo.Record{Topic: w.topic, Key: append([]byte{}, r.Key...), Value: payload, Headers: make([]kgo.RecordHeader, len(properties))}
	size := envelopeBytes + len(r.Key) + len(payload)
	for i, p := range properties {
		record.Headers[i] = kgo.RecordHeader{Key: p.Name, Value: p.Text}
		size += len(p.Name) + len(p.Text)
		if p.Name == "time" {
			record.Timestamp = timestamp(string(p.Text))
		}
	}
	if limit := int(w.limit.Load()); size > limit {
		return nil, fmt.Errorf("its record takes %d bytes, and the topic's max.message.bytes is %d; raise that, or emit less", size, limit)
	}
	return record, nil
}

// timestamp returns a result's time, if that is from 1970 to now, and else now. Brokers refuse others.
func timestamp(text string) time.Time {
	now := time.Now()
	if at, err := time.Parse(time.RFC3339Nano, text); err == nil && at.Unix() >= 0 && at.Before(now) {
		return at
	}
	return now
}

// batchLimit returns a topic's max.message.bytes.
func batchLimit(ctx context.Context, from kmsg.Requestor, name string) int32 {
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name, ConfigNames: []string{"max.message.bytes"}}}
	response, err := request.RequestWith(ctx, from)
	if err != nil || len(response.Resources) == 0 {
		return defaultLimit
	}
	for _, config := range response.Resources[0].Configs {
		if config.Name != "max.message.bytes" || config.Value == nil {
			continue
		}
		if limit, err := strconv.Atoi(*config.Value); err == nil {
			return int32(min(max(limit, leastLimit), maxBatchBytes))
		}
	}
	return defaultLimit
}
