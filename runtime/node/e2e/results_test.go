package e2e

import (
	"bytes"
	"runtime"
	"testing"
	"time"

	"github.com/apache/pulsar-client-go/pulsar"
)

const backlogResults = 2_000_000

// everyPayment gives a result for each event, and keeps no state.
const everyPayment = `
event Payment { id: int  at: time @time  card: string @key  merchant: string  amount: int }
channel payments: Payment from "payments" lateness 0s
rule seen { on p: Payment emit Seen { payment_id: p.id, amount: p.amount } }
`

// BenchmarkResults measures how fast one node with default settings publishes results from a backlog: from its first
// seat until a subscriber, which acknowledges each, has the last.
func BenchmarkResults(b *testing.B) {
	rows := generatePayments(b, sized(backlogResults))
	k := newBank(b, everyPayment, 1)
	k.grow(1) // so that creating the application is not timed
	k.nodes[0].stop()
	k.publish(rows)
	k.closeInput(rows)
	subscriber, err := k.client.Subscribe(pulsar.ConsumerOptions{
		Topic: "persistent://" + k.pulsar.Namespace + "/results", SubscriptionName: "subscriber", ReceiverQueueSize: 10_000,
	})
	k.check(err)
	defer subscriber.Close()
	runtime.GC() // so that the subscriber does not pay for the producer

	microsEach := 1e6 / float64(len(rows))
	brokerBefore, ownBefore := k.brokerWork(), ownCPU(b)
	n := k.add()
	timeout := time.After(patience)
	for i := range rows {
		select {
		case m := <-subscriber.Chan():
			if err := subscriber.Ack(m); err != nil {
				b.Fatal(err)
			}
		case <-timeout:
			b.Fatalf("only %d results came", i)
		}
	}
	end := time.Now()
	b.ReportMetric(n.cpu()*microsEach, "node-µs/result")
	b.ReportMetric((ownCPU(b)-ownBefore)*microsEach, "subscriber-µs/result")
	b.ReportMetric((k.brokerWork().cpu-brokerBefore.cpu)*microsEach, "broker-µs/result")
	b.ReportMetric(n.resident(), "node-MiB")
	start, err := time.Parse(time.RFC3339, firstSeat.FindStringSubmatch(n.errors.String())[1])
	k.check(err)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(rows))/end.Sub(start).Seconds(), "results/s")

	tail := k.cep("tail", "--no-follow")
	printed := tail.wait(0)
	b.ReportMetric((tail.cmd.ProcessState.UserTime()+tail.cmd.ProcessState.SystemTime()).Seconds()*microsEach, "tail-µs/result")
	sameResults(b, printed, k.onFile(string(bytes.Join(rows, nil))))
}
