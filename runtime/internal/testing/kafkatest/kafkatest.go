// Package kafkatest gives tests a real Kafka broker.
//
// [New] uses the one at the HOST:PORT in CEP_TEST_KAFKA, or else that of [Own], which is started once for all tests of
// a process and ends with it. So the tests that need Kafka stand in one package. Without Java and Maven a test is
// skipped, except under CI=true, where it fails.
package kafkatest

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// patience bounds every wait. It is generous, since a test says nothing about speed.
const patience = 2 * time.Minute

// A Kafka is a test's way to a broker.
type Kafka struct {
	Address string // HOST:PORT
	Admin   *kadm.Client

	t      testing.TB
	client *kgo.Client
}

// New connects to the shared broker.
func New(t testing.TB) *Kafka {
	t.Helper()
	if address := os.Getenv("CEP_TEST_KAFKA"); address != "" {
		return connect(t, address)
	}
	return Own(t).Kafka
}

func connect(t testing.TB, address string) *Kafka {
	t.Helper()
	k := &Kafka{Address: address, t: t}
	k.client = k.Client()
	k.Admin = kadm.NewClient(k.client)
	return k
}

// Client returns one that lasts as long as the test. It writes a record to the partition that the record names.
func (k *Kafka) Client(options ...kgo.Opt) *kgo.Client {
	k.t.Helper()
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(k.Address), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(50 * time.Millisecond),
		kgo.ProducerLinger(0), kgo.UnknownTopicRetries(-1), kgo.FetchMaxWait(100 * time.Millisecond),
	}, options...)...)
	k.Check(err)
	k.t.Cleanup(client.Close)
	return client
}

// Check ends the test if there is an error.
func (k *Kafka) Check(err error) {
	k.t.Helper()
	if err != nil {
		k.t.Fatal(err)
	}
}

// Context ends with the test, or when that has waited too long.
func (k *Kafka) Context() context.Context {
	ctx, cancel := context.WithTimeout(k.t.Context(), patience)
	k.t.Cleanup(cancel)
	return ctx
}

// Name returns one that no topic has.
func Name() string { return "test-" + strings.ToLower(rand.Text()[:10]) }

// URL returns a topic's address for cep.
func (k *Kafka) URL(topic string) string { return "kafka://" + k.Address + "/" + topic }

// Topic creates one, and returns its name. A setting is such as "cleanup.policy=compact".
func (k *Kafka) Topic(partitions int, settings ...string) string {
	k.t.Helper()
	name := Name()
	k.Create(name, partitions, settings...)
	return name
}

// Create creates a topic with a name, and waits until it can be used.
func (k *Kafka) Create(name string, partitions int, settings ...string) {
	k.t.Helper()
	configs := map[string]*string{}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		configs[key] = &value
	}
	ctx := k.Context()
	_, err := k.Admin.CreateTopic(ctx, int32(partitions), 1, configs, name)
	k.Check(err)
	k.awaitPartitions(name, partitions)
}

// Grow raises the number of a topic's partitions.
func (k *Kafka) Grow(topic string, partitions int) {
	k.t.Helper()
	grown, err := k.Admin.UpdatePartitions(k.Context(), partitions, topic)
	k.Check(cmp.Or(err, grown.Error()))
	k.awaitPartitions(topic, partitions)
}

func (k *Kafka) awaitPartitions(topic string, n int) {
	k.t.Helper()
	for ctx := k.Context(); ; time.Sleep(20 * time.Millisecond) {
		k.client.PurgeTopicsFromClient(topic) // what it knows of an earlier shape
		if ends, err := k.Admin.ListEndOffsets(ctx, topic); cmp.Or(err, ends.Error()) == nil && len(ends[topic]) == n {
			return
		}
		k.Check(ctx.Err())
	}
}

// Send writes each line as a record to a partition.
func (k *Kafka) Send(topic string, partition int, lines ...string) {
	k.t.Helper()
	k.Produce(Records(topic, partition, lines...)...)
}

// Records returns a record for each line.
func Records(topic string, partition int, lines ...string) (records []*kgo.Record) {
	for _, line := range lines {
		records = append(records, &kgo.Record{Topic: topic, Partition: int32(partition), Value: []byte(line)})
	}
	return records
}

// Produce writes some records.
func (k *Kafka) Produce(records ...*kgo.Record) {
	k.t.Helper()
	k.Check(k.client.ProduceSync(k.Context(), records...).FirstErr())
}

// Read waits until a topic has at least n committed records and no open transaction, and returns all, partition by partition.
func (k *Kafka) Read(topic string, n int) (records []*kgo.Record) {
	k.t.Helper()
	ctx, client := k.Context(), k.Client(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	defer client.Close()
	next := map[int32]int64{}
	for len(records) < n || !k.isAtEnd(ctx, topic, next) {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			k.t.Fatalf("%s has %d records, want %d: %v", topic, len(records), n, err)
		}
		for r := range fetches.RecordsAll() {
			next[r.Partition] = r.Offset + 1
			if !r.Attrs.IsControl() {
				records = append(records, r)
			}
		}
	}
	slices.SortStableFunc(records, func(a, b *kgo.Record) int { return cmp.Compare(a.Partition, b.Partition) })
	return records
}

func (k *Kafka) isAtEnd(ctx context.Context, topic string, next map[int32]int64) bool {
	k.t.Helper()
	ends, err := k.Admin.ListEndOffsets(ctx, topic)
	k.Check(cmp.Or(err, ends.Error()))
	for partition, end := range ends[topic] {
		if next[partition] < end.Offset {
			return false
		}
	}
	return true
}
