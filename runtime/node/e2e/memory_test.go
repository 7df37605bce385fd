package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"syscall"
	"testing"
	"time"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/testing/pulsartest"
)

const (
	waitingOrders = 1_000_000
	noteBytes     = 800
	residentLimit = 512 // MiB
	longPatience  = 30 * time.Minute
)

const notes = `
event Order { id: int @key  at: time @time @format("unix_ms")  note: string }
event Paid  { id: int @key  at: time @time @format("unix_ms") }
rule settled { on o: Order then Paid within 1d emit Settled { id, note: o.note } }
`

// noteOf returns an order's random text.
func noteOf(id int) string {
	var random [noteBytes * 3 / 4]byte
	_, _ = rand.NewChaCha8([32]byte{byte(id), byte(id >> 8), byte(id >> 16)}).Read(random[:])
	return base64.StdEncoding.EncodeToString(random[:])
}

// BenchmarkLargeState gives a node far more waiting orders than fit in its memory. It hands them all to a second
// node, which gets their payments in another order. Each result must hold its order's note.
func BenchmarkLargeState(b *testing.B) {
	orders := sized(waitingOrders)
	c := newCluster(b, pulsartest.New(b), write(b, "notes.cep", notes), "--memory", "128MiB", "--idle", "never")
	c.send("")
	client := c.connect()
	producer, err := client.OpenBatcher(b.Context(), "events")
	if err != nil {
		b.Fatal(err)
	}
	at := noon
	publish := func(ids []int, kind string, rest func(id int) string) {
		for _, id := range ids {
			at = at.Add(time.Millisecond)
			row := fmt.Appendf(nil, `{"type":%q,"id":%d,"at":%d%s}`, kind, id, at.UnixMilli(), rest(id))
			if _, err := producer.Send(b.Context(), broker.Outgoing{Key: strconv.Itoa(id), Payload: row}); err != nil {
				b.Fatal(err)
			}
		}
		if err := producer.Flush(b.Context()); err != nil {
			b.Fatal(err)
		}
		c.send("", "--until", at.Format(time.RFC3339Nano))
	}
	publish(rand.Perm(orders), "Order", func(id int) string { return `,"note":"` + noteOf(id) + `"` })

	start, brokerBefore := time.Now(), c.brokerWork()
	pages := []string{freeAddress(b), freeAddress(b)}
	first := c.add("--http", pages[0])
	awaitSessions(b, pages[0], orders)
	b.ReportMetric(time.Since(start).Seconds(), "s-to-orders")
	second := c.add("--http", pages[1])
	first.stop()
	awaitSessions(b, pages[1], orders)
	b.ReportMetric(time.Since(start).Seconds(), "s-to-handoff")
	publish(rand.Perm(orders), "Paid", func(int) string { return "" })
	checkNotes(b, client, orders)
	b.ReportMetric(time.Since(start).Seconds(), "s-to-results")

	counts := awaitSessions(b, pages[1], 0).Counts
	second.stop()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*float64(counts.CacheHits)/float64(max(1, counts.CacheHits+counts.CacheMisses)), "%-cache-hits")
	b.ReportMetric(c.brokerWork().cpu-brokerBefore.cpu, "broker-cpu-s")
	for i, n := range c.nodes {
		state := n.cmd.ProcessState
		peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
		b.ReportMetric(peak, fmt.Sprintf("node%d-peak-MiB", i+1))
		b.ReportMetric((state.UserTime() + state.SystemTime()).Seconds(), fmt.Sprintf("node%d-cpu-s", i+1))
		if peak >= residentLimit {
			b.Errorf("node %d peaked at %.0f MiB", i+1, peak)
		}
	}
}

// awaitSessions waits until a node's status page shows it alone with so many.
func awaitSessions(b *testing.B, address string, want int) status.Node {
	b.Helper()
	for deadline := time.Now().Add(longPatience); time.Now().Before(deadline); time.Sleep(250 * time.Millisecond) {
		response, err := http.Get("http://" + address + "/status.json")
		if err != nil {
			continue
		}
		var s status.Cluster
		err = json.NewDecoder(response.Body).Decode(&s)
		response.Body.Close()
		if err == nil && len(s.Nodes) == 1 && len(s.Rules) > 0 && s.Rules[0].Sessions == int64(want) {
			return s.Nodes[0]
		}
	}
	b.Fatalf("waited %v for %d sessions", longPatience, want)
	return status.Node{}
}

// checkNotes reads one result for each order.
func checkNotes(b *testing.B, client *broker.Client, orders int) {
	b.Helper()
	results, err := client.FollowSmall(b.Context(), "results", broker.Earliest)
	if err != nil {
		b.Fatal(err)
	}
	defer results.Close()
	stalled := time.AfterFunc(patience, results.Close)
	defer stalled.Stop()
	seen := make([]bool, orders)
	for range orders {
		m, err := results.Next(b.Context())
		if err != nil {
			b.Fatal(err)
		}
		stalled.Reset(patience)
		id, _ := strconv.Atoi(m.Key)
		if seen[id] || string(m.Payload) != fmt.Sprintf(`{"id":%d,"note":"%s"}`, id, noteOf(id)) {
			b.Fatalf("a repeated or wrong result: %s", m.Payload)
		}
		seen[id] = true
	}
}
