package e2e

import (
	"slices"
	"testing"
	"time"

	"cep/runtime/internal/testing/pulsartest"
)

// BenchmarkPause reports the longest silence of a steady stream of results, on three nodes with default settings,
// when the leader is harmed or a node joins. The results must still be those of the file.
func BenchmarkPause(b *testing.B) {
	for _, fault := range []struct {
		name   string
		trials int
		harm   func(*cluster, *node)
	}{
		{"none", 1, func(*cluster, *node) {}},
		{"kill", 10, func(_ *cluster, n *node) { n.kill() }},
		{"freeze", 3, func(_ *cluster, n *node) { n.freeze(); time.Sleep(freezeTime); n.kill() }},
		{"leave", 3, func(_ *cluster, n *node) { n.stop() }},
		{"join", 3, func(c *cluster, n *node) { c.add(); c.settle(); n.stop() }},
	} {
		b.Run(fault.name, func(b *testing.B) {
			c := newShop(b, pulsartest.New(b), shopWith(b, " lateness 5s", ""))
			c.grow(3)
			traffic := startTraffic(c, 1)
			var pauses []time.Duration
			for range fault.trials {
				c.grow(3)
				leader := c.leader()
				traffic.flows()
				start := time.Now()
				fault.harm(c, leader)
				c.settle()
				traffic.flows()
				pauses = append(pauses, traffic.tail.out.longestSilence(start))
			}
			traffic.finish()
			b.Log(pauses)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(slices.Min(pauses).Seconds(), "s-shortest")
			b.ReportMetric(slices.Max(pauses).Seconds(), "s-longest")
		})
	}
}
