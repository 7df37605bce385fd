package e2e

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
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
	residentLimit = 400 // MiB
	workOffLimit  = 5 * time.Minute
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

// BenchmarkLargeState gives a node far more waiting orders than fit in its memory. A second node, on an empty disk,
// gets the payments, in another order. Each order must give one result, which holds its note.
func BenchmarkLargeState(b *testing.B) {
	// The first node is killed when it has seen every order, and has begun on their payments.
	b.Run("kill", func(b *testing.B) {
		w := newWarehouse(b)
		w.order()
		w.pay()
		start := time.Now()
		first := w.add()
		w.receive(w.orders / 100)
		b.ReportMetric(time.Since(start).Seconds(), "s-to-kill")
		first.kill()
		second := w.add()
		w.receive(w.orders / 2)
		b.ReportMetric(time.Since(start).Seconds(), "s-to-half")
		w.receive(w.orders)
		took := time.Since(start)
		b.ReportMetric(took.Seconds(), "s-to-results")
		w.finish(second)
		if took > workOffLimit {
			b.Errorf("the orders took %v", took.Round(time.Second))
		}
	})
	b.Run("handover", func(b *testing.B) {
		w := newWarehouse(b)
		w.order()
		start := time.Now()
		pages := []string{freeAddress(b), freeAddress(b)}
		first := w.add("--http", pages[0])
		awaitSessions(b, pages[0], w.orders)
		b.ReportMetric(time.Since(start).Seconds(), "s-to-orders")
		second := w.add("--http", pages[1])
		first.stop()
		awaitSessions(b, pages[1], w.orders)
		b.ReportMetric(time.Since(start).Seconds(), "s-to-handover")
		w.pay()
		w.receive(w.orders)
		b.ReportMetric(time.Since(start).Seconds(), "s-to-results")
		w.finish(second)
	})
}

// A warehouse is a cluster that keeps orders until they are paid.
type warehouse struct {
	*cluster
	b      *testing.B
	client *broker.Client
	orders int
	at     time.Time  // of the last event
	before brokerWork // when the orders had been published

	results  *broker.Follower
	settled  []bool // by id
	received int
}

func newWarehouse(b *testing.B) *warehouse {
	c := newCluster(b, pulsartest.New(b), write(b, "notes.cep", notes), "--memory", "128MiB", "--idle", "never")
	c.send("")
	w := &warehouse{cluster: c, b: b, client: c.connect(), orders: sized(waitingOrders), at: noon}
	w.settled = make([]bool, w.orders)
	return w
}

func (w *warehouse) check(err error) {
	w.b.Helper()
	if err != nil {
		w.b.Fatal(err)
	}
}

func (w *warehouse) order() {
	w.publish("Order", func(id int) string { return `,"note":"` + noteOf(id) + `"` })
	w.before = w.brokerWork()
}

func (w *warehouse) pay() { w.publish("Paid", func(int) string { return "" }) }

// publish sends an event for each order, in a random order, and moves the clock past them.
func (w *warehouse) publish(kind string, rest func(id int) string) {
	ctx := w.b.Context()
	producer, err := w.client.OpenBatcher(ctx, "events")
	w.check(err)
	defer producer.Close()
	for _, id := range rand.Perm(w.orders) {
		w.at = w.at.Add(time.Millisecond)
		row := fmt.Appendf(nil, `{"type":%q,"id":%d,"at":%d%s}`, kind, id, w.at.UnixMilli(), rest(id))
		if _, err := producer.Send(ctx, broker.Outgoing{Key: strconv.Itoa(id), Payload: row}); err != nil {
			w.b.Fatal(err)
		}
	}
	w.check(producer.Flush(ctx))
	w.send("", "--until", w.at.Format(time.RFC3339Nano))
}

// receive reads and checks results until it has so many in all.
func (w *warehouse) receive(total int) {
	ctx, cancel := context.WithTimeout(w.b.Context(), longPatience)
	defer cancel()
	if w.results == nil {
		var err error
		w.results, err = w.client.Follow(w.b.Context(), "results", broker.Earliest)
		w.check(err)
	}
	for ; w.received < total; w.received++ {
		m, err := w.results.Next(ctx)
		if err != nil {
			w.b.Fatalf("after %d results: %v", w.received, err)
		}
		id, _ := strconv.Atoi(m.Key)
		if w.settled[id] || string(m.Payload) != fmt.Sprintf(`{"id":%d,"note":"%s"}`, id, noteOf(id)) {
			w.b.Fatalf("a repeated or wrong result: %s", m.Payload)
		}
		w.settled[id] = true
	}
}

// finish stops the last node, sees that no result follows those received, and reports what the nodes have used.
func (w *warehouse) finish(last *node) {
	b := w.b
	last.stop()
	ctx, cancel := context.WithTimeout(b.Context(), time.Second)
	defer cancel()
	if m, err := w.results.Next(ctx); !errors.Is(err, context.DeadlineExceeded) {
		b.Errorf("after the last result came %q, %v", m.Payload, err)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(w.brokerWork().cpu-w.before.cpu, "broker-cpu-s")
	for i, n := range w.nodes {
		state := n.cmd.ProcessState
		peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
		b.ReportMetric(peak, fmt.Sprintf("node%d-peak-MiB", i+1))
		b.ReportMetric((state.UserTime() + state.SystemTime()).Seconds(), fmt.Sprintf("node%d-cpu-s", i+1))
		if peak >= residentLimit {
			b.Errorf("node %d peaked at %.0f MiB", i+1, peak)
		}
	}
}

// awaitSessions waits until a node's console shows it alone with so many.
func awaitSessions(b *testing.B, address string, want int) {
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
			return
		}
	}
	b.Fatalf("waited %v for %d sessions", longPatience, want)
}
