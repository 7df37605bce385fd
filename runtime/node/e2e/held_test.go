package e2e

import (
	"context"
	"fmt"
	"strconv"
	"syscall"
	"testing"
	"time"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/testing/pulsartest"
)

const (
	eventsAhead = 500_000
	aheadLimit  = 512 // MiB
)

const ahead = `
event Order { id: int @key  at: time @time @format("unix_ms")  note: string }
channel orders: Order from "events" lateness 0s
rule echo { on o: Order emit Echo { id, bytes: len(o.note) } }
`

// BenchmarkEventsAhead gives two nodes far more events from the future than fit in their memory, all of one instant.
// An event of the present must go on meanwhile. One node is then killed, and the other must run each event once, at its time.
func BenchmarkEventsAhead(b *testing.B) {
	c := newCluster(b, pulsartest.New(b), write(b, "ahead.cep", ahead), "--memory", "128MiB")
	c.grow(2)
	count, client, ctx := sized(eventsAhead), c.connect(), b.Context()
	check := func(err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	start := time.Now()
	due := start.Add(30*time.Second + time.Duration(count)*600*time.Microsecond).Truncate(time.Millisecond)
	producer, err := client.OpenBatcher(ctx, "events")
	check(err)
	defer producer.Close()
	for id := range count + 1 {
		at := due
		if id == count {
			at = time.Now().Add(time.Second)
		}
		row := fmt.Appendf(nil, `{"id":%d,"at":%d,"note":"%s%.200s"}`, id, at.UnixMilli(), noteOf(id), noteOf(id+1))
		_, err := producer.Send(ctx, broker.Outgoing{Key: strconv.Itoa(id), Payload: row})
		check(err)
	}
	check(producer.Flush(ctx))

	results, err := client.Follow(ctx, "results", broker.Earliest)
	check(err)
	ctx, cancel := context.WithTimeout(ctx, longPatience)
	defer cancel()
	seen := make([]bool, count+1)
	for received := range count + 1 {
		m, err := results.Next(ctx)
		check(err)
		id, _ := strconv.Atoi(m.Key)
		if seen[id] || (id == count) != (received == 0) || id < count && time.Now().Before(due) || string(m.Payload) != fmt.Sprintf(`{"id":%d,"bytes":1000}`, id) {
			b.Fatalf("result %d is repeated, early or wrong: %s", received, m.Payload)
		}
		switch seen[id] = true; received {
		case 0:
			b.ReportMetric(time.Since(start).Seconds(), "s-to-take")
			c.leader().kill()
		case 1:
			b.ReportMetric(time.Since(due).Seconds(), "s-to-first")
		}
	}
	b.ReportMetric(time.Since(due).Seconds(), "s-to-last")
	b.ReportMetric(0, "ns/op")
	c.alive()[0].stop()
	for i, n := range c.nodes {
		peak := float64(n.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
		if b.ReportMetric(peak, fmt.Sprintf("node%d-peak-MiB", i+1)); peak >= aheadLimit {
			b.Errorf("node %d peaked at %.0f MiB", i+1, peak)
		}
	}
}
