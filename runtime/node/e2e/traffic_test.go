package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"cep/internal/codec"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/testing/pulsartest"
)

const (
	shop           = "testdata/shop.cep"
	shopPartitions = 4

	roundInterval  = 20 * time.Millisecond
	ordersPerRound = 4
)

// shopWith returns the shop's program with some of its text replaced, as old, new, and so on.
func shopWith(t testing.TB, replacements ...string) string {
	t.Helper()
	text, err := os.ReadFile(shop)
	if err != nil {
		t.Fatal(err)
	}
	return write(t, "shop.cep", strings.NewReplacer(replacements...).Replace(string(text)))
}

// traffic is live orders and payments for the shop's program, from a producer that batches across keys.
// It keys a message like its session, or otherwise, or not at all, and sends again what may have failed.
type traffic struct {
	cluster   *cluster
	client    *broker.Client
	producers []*broker.Producer
	tail      *process
	random    *rand.Rand

	rows   strings.Builder // all that was sent
	serial int
	time   time.Time // of the last event; no two are equal, so that partitions do not show in the order
	unpaid []int

	stop func()
	done chan struct{}
}

// newShop returns a cluster for the shop's program, with its input topic.
func newShop(t testing.TB, pulsar pulsartest.Pulsar, program string, nodeFlags ...string) *cluster {
	t.Helper()
	c := newCluster(t, pulsar, program, nodeFlags...)
	c.partition("events", shopPartitions)
	c.send("") // subscribes the application, so that nothing is lost before its first node
	return c
}

// startTraffic publishes to a shop until finish is called.
func startTraffic(c *cluster, seed uint64) *traffic {
	c.t.Helper()
	tr := &traffic{cluster: c, client: c.connect(), tail: c.cep("tail"), random: rand.New(rand.NewPCG(seed, 1)), done: make(chan struct{})}
	running, stop := context.WithCancel(c.t.Context())
	tr.stop = stop
	go func() {
		defer close(tr.done)
		for due := time.Now(); running.Err() == nil; time.Sleep(time.Until(due)) {
			var messages []broker.Outgoing
			for ; !due.After(time.Now()); due = due.Add(roundInterval) { // A busy machine must not lower the rate.
				messages = append(messages, tr.round()...)
			}
			tr.publish(messages)
		}
	}()
	c.t.Cleanup(func() { <-tr.done })
	return tr
}

// round returns some orders, and payments for most of those of a moment ago.
func (tr *traffic) round() (messages []broker.Outgoing) {
	event := func(kind string, id int, rest string) {
		tr.serial++
		tr.time = time.UnixMicro(max(time.Now().UnixMicro(), tr.time.UnixMicro()+1))
		row := fmt.Sprintf(`{"type":%q,"id":%d,"at":%d,"serial":%d%s}`, kind, id, tr.time.UnixMicro(), tr.serial, rest)
		tr.rows.WriteString(row + "\n")
		key := []string{strconv.Itoa(id), "other-" + strconv.Itoa(tr.serial), ""}[tr.random.IntN(3)]
		messages = append(messages, broker.Outgoing{Key: key, Payload: []byte(row)})
	}
	for range ordersPerRound {
		id := tr.serial
		event("Order", id, fmt.Sprintf(`,"shop":"shop-%d","amount":%d`, tr.random.IntN(20), tr.random.IntN(100)))
		if tr.random.IntN(5) > 0 {
			tr.unpaid = append(tr.unpaid, id)
		}
	}
	for len(tr.unpaid) > 10*ordersPerRound {
		i := tr.random.IntN(len(tr.unpaid))
		event("Paid", tr.unpaid[i], "")
		tr.unpaid = slices.Delete(tr.unpaid, i, i+1)
	}
	return messages
}

// publish tries until the messages are stored, or the test has ended.
func (tr *traffic) publish(messages []broker.Outgoing) {
	for ctx := tr.cluster.t.Context(); ctx.Err() == nil && tr.try(ctx, messages) != nil; time.Sleep(100 * time.Millisecond) {
		for _, p := range tr.producers {
			p.Close()
		}
		tr.producers = nil
	}
}

func (tr *traffic) try(ctx context.Context, messages []broker.Outgoing) error {
	for i := len(tr.producers); i < shopPartitions; i++ {
		p, err := tr.client.OpenBatcher(ctx, fmt.Sprintf("events-partition-%d", i))
		if err != nil {
			return err
		}
		tr.producers = append(tr.producers, p)
	}
	for i, m := range messages {
		if _, err := tr.producers[i%shopPartitions].Send(ctx, m); err != nil {
			return err
		}
	}
	for _, p := range tr.producers {
		if err := p.Flush(ctx); err != nil {
			return err
		}
	}
	return nil
}

// flows waits until results arrive.
func (tr *traffic) flows() {
	tr.cluster.t.Helper()
	tr.tail.prints(len(tr.tail.out.lines()) + 50)
}

// finish ends the traffic, and checks that the cluster gives exactly the results of a run on a file of it.
func (tr *traffic) finish() {
	t := tr.cluster.t
	t.Helper()
	got, want := tr.end()
	sameResults(t, got, want)
	sameResults(t, tr.tail.prints(len(want)), want)
	t.Logf("%d events gave %d results", tr.serial, len(want))
}

// end ends the traffic and the nodes, and returns their results and those of a run on a file.
func (tr *traffic) end() (got, want []string) {
	c, t := tr.cluster, tr.cluster.t
	t.Helper()
	tr.stop()
	<-tr.done
	end := tr.time.Add(time.Second) // the last absence's deadline
	row := codec.AppendClock(nil, end.UnixNano())
	tr.publish(slices.Repeat([]broker.Outgoing{{Payload: row}}, shopPartitions))
	want = start(t, "run", c.program, write(t, "traffic.jsonl", tr.rows.String()+string(row))).wait(0)

	c.until("the clock to pass the last event", func(s status.Cluster) bool {
		return s.Clock != nil && s.Clock.Time.After(end) && !strings.Contains(s.Clock.Waiting, "to run tick")
	})
	for _, n := range c.alive() {
		n.stop()
	}
	if rejected := c.published("--rejected"); len(rejected) > 0 {
		t.Fatalf("%d messages were rejected, the first: %s", len(rejected), rejected[0])
	}
	return c.published(), want
}
