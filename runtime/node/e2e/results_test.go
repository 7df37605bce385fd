package e2e

import (
	"testing"
	"time"
)

const backlogResults = 1_000_000

// everyPayment gives a result for each event, and keeps no state.
const everyPayment = `
event Payment { id: int  at: time @time  card: string @key  merchant: string  amount: int }
channel payments: Payment from "payments" lateness 0s
rule seen { on p: Payment emit Seen { payment_id: p.id, amount: p.amount } }
`

// BenchmarkResults measures how fast one node with default settings publishes results from a backlog: from its first
// seat until a subscriber has the last.
func BenchmarkResults(b *testing.B) {
	rows := generatePayments(b, sized(backlogResults))
	k := newBank(b, everyPayment, 1)
	k.grow(1) // so that creating the application is not timed
	k.nodes[0].stop()
	results := k.expect(rows)
	k.publish(rows)
	k.closeInput(rows)

	microsEach := 1e6 / float64(len(rows))
	brokerBefore, ownBefore := k.brokerWork(), ownCPU(b)
	n := k.add()
	arrivals := results.wait()
	b.ReportMetric(n.cpu()*microsEach, "node-µs/result")
	b.ReportMetric((ownCPU(b)-ownBefore)*microsEach, "subscriber-µs/result")
	b.ReportMetric((k.brokerWork().cpu-brokerBefore.cpu)*microsEach, "broker-µs/result")
	b.ReportMetric(n.resident(), "node-MiB")
	start, err := time.Parse(time.RFC3339, firstSeat.FindStringSubmatch(n.errors.String())[1])
	k.check(err)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(arrivals))/arrivals[len(arrivals)-1].at.Sub(start).Seconds(), "results/s")

	tail := k.cep("tail", "--no-follow")
	printed := tail.wait(0)
	b.ReportMetric((tail.cmd.ProcessState.UserTime()+tail.cmd.ProcessState.SystemTime()).Seconds()*microsEach, "tail-µs/result")
	sameResults(b, printed, results.want)
}
