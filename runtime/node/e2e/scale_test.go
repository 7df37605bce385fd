package e2e

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"cep/runtime/internal/cluster/status"
)

const (
	scaleRate = 1000 // events a second: few enough that the cost of the cluster's shape is what shows
	scaleTime = 10 * time.Second
)

// BenchmarkScale reports the broker's work and the clock's round at one rate of input, as nodes, slots and
// partitions grow one at a time. Nothing else may use the broker meanwhile.
func BenchmarkScale(b *testing.B) {
	rows := generatePayments(b, int(scaleRate*sized(scaleTime).Seconds()))
	for _, shape := range []struct{ nodes, slots, partitions int }{
		{1, 16, 1},
		{3, 16, 1}, {8, 16, 1},
		{1, 64, 1}, {1, 256, 1},
		{1, 16, 8}, {1, 16, 64},
	} {
		b.Run(fmt.Sprintf("nodes=%d,slots=%d,partitions=%d", shape.nodes, shape.slots, shape.partitions), func(b *testing.B) {
			k := newBank(b, oneInTen(b), shape.partitions, "--slots", strconv.Itoa(shape.slots))
			k.grow(shape.nodes)
			k.measureLive(b, rows, scaleRate)
		})
	}
}

// oneInTen is a program in which every event goes to a slot, and one in ten gives a result.
func oneInTen(b *testing.B) string {
	b.Helper()
	return replace(b, workload(b, "window"), "sum(recent.amount) > 600000", "p.id % 10 == 0")
}

// measureLive reports the latency of a steady input, and the work that it takes.
func (k *bank) measureLive(b *testing.B, rows payments, rate float64) {
	b.Helper()
	k.send("", "--until", "2026-03-01T00:00:00Z")
	k.until("every partition to be read", func(s status.Cluster) bool { return s.Clock != nil && !s.Clock.Time.IsZero() })
	results := k.expect(rows)

	tick, messages := k.status().Clock.Tick, k.topics().sum("cep.*").MsgInCounter
	before, nodesBefore := k.brokerWork(), k.cpu()
	s := k.play(rows, rate)
	seconds, nodesAfter, after := time.Since(s.start).Seconds(), k.cpu(), k.brokerWork()
	k.closeInput(rows)
	s.reportLatency(b, results.wait())
	results.check()
	k.drain()

	b.ReportMetric(1000*seconds/float64(k.status().Clock.Tick-tick), "ms/round")
	b.ReportMetric((k.topics().sum("cep.*").MsgInCounter-messages)/seconds, "messages/s")
	b.ReportMetric((after.adminCalls-before.adminCalls)/seconds, "admin-calls/s")
	b.ReportMetric((after.cpu-before.cpu)/seconds, "broker-cores")
	b.ReportMetric((nodesAfter-nodesBefore)/seconds, "node-cores")
}
