package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"cep/runtime/internal/testing/kafkatest"
)

// BenchmarkKafka drains a backlog through `cep serve`, from its start to its last result, and compares that with
// a consumer which only counts the records. It then measures the server at rest. The records are keyed by card,
// and batched and compressed as franz-go does by default.
func BenchmarkKafka(b *testing.B) {
	k, rows := kafkatest.New(b), generatePayments(b, sized(backlogEvents))
	program := write(b, "window.cep", workload(b, "window"))
	want := start(b, "run", program, write(b, "payments.jsonl", string(bytes.Join(rows, nil)))).wait(0)
	const end = `{"$clock":"2026-06-01T00:00:00Z"}`
	for _, partitions := range []int{1, 4} {
		b.Run(fmt.Sprintf("partitions-%d", partitions), func(b *testing.B) {
			topic, producer := k.Topic(partitions), k.Client(kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)), kgo.ProducerLinger(10*time.Millisecond))
			defer func() { _, _ = k.Admin.DeleteTopic(k.Context(), topic) }()
			for _, row := range rows {
				producer.Produce(b.Context(), &kgo.Record{Topic: topic, Key: []byte(member(row, "card")), Value: bytes.TrimSpace(row)}, nil)
			}
			k.Check(producer.Flush(b.Context()))
			for partition := range partitions {
				k.Send(topic, partition, end)
			}
			consumeBare(k, topic, len(rows)) // which warms the broker
			runtime.GC()
			bareCPU := ownCPU(b)
			bare := consumeBare(k, topic, len(rows))
			bareCPU = ownCPU(b) - bareCPU

			began, address := time.Now(), freeAddress(b)
			s := &server{url: "http://" + address, process: start(b, "serve", program, k.URL(topic), "--state", filepath.Join(b.TempDir(), "state"), "--http", address)}
			awaitKafkaResult(s, len(want))
			took, cpu := time.Since(began), cpuOf(b, s.cmd.Process.Pid)
			sameResults(b, s.results(len(want)), want)

			time.Sleep(sized(idleTime)) // for the journal to settle
			rested := cpuOf(b, s.cmd.Process.Pid)
			time.Sleep(idleTime)
			b.ReportMetric(100*(cpuOf(b, s.cmd.Process.Pid)-rested)/idleTime.Seconds(), "idle-%core")
			b.ReportMetric(float64(len(rows))/took.Seconds(), "events/s")
			b.ReportMetric(float64(len(rows))/bare.Seconds(), "bare-events/s")
			b.ReportMetric(100*bare.Seconds()/took.Seconds(), "%of-bare")
			b.ReportMetric(cpu*1e9/float64(len(rows)), "cpu-ns/event")
			b.ReportMetric(bareCPU*1e9/float64(len(rows)), "bare-cpu-ns/event")
		})
	}
}

func consumeBare(k *kafkatest.Kafka, topic string, n int) time.Duration {
	began, ctx := time.Now(), k.Context()
	client := k.Client(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	defer client.Close()
	for n > 0 {
		fetches := client.PollFetches(ctx)
		k.Check(fetches.Err())
		n -= fetches.NumRecords()
	}
	return time.Since(began)
}

// awaitKafkaResult waits for the result with a number, in one request that costs the server nothing meanwhile.
func awaitKafkaResult(s *server, seq int) {
	await(s.t, "the last result", func() bool {
		response, err := (&http.Client{Timeout: patience}).Get(fmt.Sprintf("%s/v1/results?follow&after=%d", s.url, seq-1))
		if err != nil {
			return false
		}
		defer response.Body.Close()
		_, err = io.ReadFull(response.Body, make([]byte, 1))
		return err == nil && response.StatusCode == http.StatusOK
	})
}
