package e2e

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/apache/pulsar-client-go/pulsar"

	"cep/runtime/internal/cluster/status"
)

const (
	backlogEvents = 3_000_000
	fewestEvents  = 100_000 // that give both workloads some results
	liveTime      = 10 * time.Second
	idleTime      = 15 * time.Second
	manySessions  = 1_000_000
)

// dormant keeps a session for each card that is issued. No generated payment concerns it.
const dormant = `
rule dormant {
  on Payment(merchant == "issued")
  then Payment(merchant == "cancelled")
  within 30d
  emit Cancelled { card }
}
`

// BenchmarkNode measures one node with default settings: how fast it drains a backlog, and how soon results come
// at a share of that rate, without and with a million further sessions in its checkpoints.
func BenchmarkNode(b *testing.B) {
	rows := generatePayments(b, sized(backlogEvents))
	for _, name := range []string{"sequence", "window"} {
		program := workload(b, name)
		var rate float64
		b.Run(name+"/drain", func(b *testing.B) { rate = newBank(b, program, 1).drainBacklog(b, rows) })
		b.Run(name+"/hot", func(b *testing.B) {
			k := newBank(b, program, 1)
			k.key = func([]byte) string { return strconv.Itoa(max(0, rand.IntN(1000)-400)) } // two in five have one key
			k.drainBacklog(b, rows)
		})
		for _, percent := range []float64{50, 25} {
			for _, sessions := range []int{0, sized(manySessions)} {
				b.Run(fmt.Sprintf("%s/live-%.0f%%-%d", name, percent, sessions), func(b *testing.B) {
					if rate == 0 {
						b.Skip("it takes its rate from drain")
					}
					runLive(b, program, rows, rate*percent/100, sessions)
				})
			}
		}
	}
}

var firstSeat = regexp.MustCompile(`time=(\S+) .*msg=acquired`)

// drainBacklog returns the events a second from when a new node has its first seat to its last result.
func (k *bank) drainBacklog(b *testing.B, rows payments) float64 {
	b.Helper()
	k.grow(1) // so that creating the application is not timed
	k.nodes[0].stop()
	results := k.expect(rows)
	k.publish(rows)
	k.flush()
	microsEach := 1e6 / float64(len(rows))
	bare := k.bareRate("first", len(rows)) // which also warms the broker
	before, ownBefore := k.brokerWork(), ownCPU(b)
	bare = max(bare, k.bareRate("second", len(rows)))
	b.ReportMetric((ownCPU(b)-ownBefore)*microsEach, "bare-µs/event")
	b.ReportMetric((k.brokerWork().cpu-before.cpu)*microsEach, "bare-broker-µs/event")
	k.closeInput(rows)

	before = k.brokerWork()
	n := k.add()
	arrivals := results.wait()
	b.ReportMetric(n.cpu()*microsEach, "node-µs/event")
	b.ReportMetric((k.brokerWork().cpu-before.cpu)*microsEach, "broker-µs/event")
	b.ReportMetric(n.resident(), "node-MiB")
	results.check()
	start, err := time.Parse(time.RFC3339, firstSeat.FindStringSubmatch(n.errors.String())[1])
	k.check(err)
	rate := float64(len(rows)) / arrivals[len(arrivals)-1].at.Sub(start).Seconds()

	b.ReportMetric(0, "ns/op")
	b.ReportMetric(rate, "events/s")
	b.ReportMetric(bare, "bare-events/s")
	b.ReportMetric(100*rate/bare, "%-of-bare")
	topics := k.topics()
	b.ReportMetric(topics.sum("payments*").BytesInCounter/float64(len(rows)), "input-B/event")
	b.ReportMetric(topics.sum("cep.*.log").BytesInCounter/float64(len(rows)), "log-B/event")
	return rate
}

// bareRate returns the messages a second of a Key_Shared consumer that only acknowledges.
func (k *bank) bareRate(subscription string, messages int) float64 {
	consumer, err := k.client.Subscribe(pulsar.ConsumerOptions{
		Topic: k.input(), SubscriptionName: subscription, Type: pulsar.KeyShared,
		SubscriptionInitialPosition: pulsar.SubscriptionPositionEarliest,
	})
	k.check(err)
	defer consumer.Close()
	start := time.Now()
	for range messages {
		if err := consumer.Ack(<-consumer.Chan()); err != nil {
			k.t.Fatal(err)
		}
	}
	return float64(messages) / time.Since(start).Seconds()
}

func runLive(b *testing.B, program string, rows payments, rate float64, sessions int) {
	b.Helper()
	rows = rows[:min(len(rows), max(fewestEvents, int(rate*sized(liveTime).Seconds())))]
	k := newBank(b, program+dormant, 1)
	k.grow(1)
	results := k.expect(rows)
	k.issueCards(sessions)

	before := k.topics().sum("cep.*.slot.*.state")
	brokerBefore, nodeBefore, ownBefore := k.brokerWork(), k.cpu(), ownCPU(b)
	s := k.play(rows, rate)
	seconds := time.Since(s.start).Seconds()
	b.ReportMetric((ownCPU(b)-ownBefore)/seconds, "producer-cores")
	b.ReportMetric((k.cpu()-nodeBefore)/seconds, "node-cores")
	b.ReportMetric((k.brokerWork().cpu-brokerBefore.cpu)/seconds, "broker-cores")
	b.ReportMetric((k.topics().sum("cep.*.slot.*.state").BytesInCounter-before.BytesInCounter)/mebibyte/seconds, "checkpoint-MiB/s")
	b.ReportMetric(before.BacklogSize/mebibyte, "state-MiB")
	b.ReportMetric(k.nodes[0].resident(), "node-MiB")
	b.ReportMetric(rate, "events/s")
	k.closeInput(rows)
	s.reportLatency(b, results.wait())
	results.check()
}

// issueCards gives the rule dormant its sessions, a day before the first generated payment.
// It returns when they are in checkpoints, and the other rule has forgotten them.
func (k *bank) issueCards(n int) {
	const layout = `{"id":0,"at":"2026-02-28T09:00:00.%[1]sZ","card":"d-%[1]s","merchant":"issued","amount":100}`
	for card := range n {
		k.publish(payments{fmt.Appendf(nil, layout, fmt.Sprintf("%09d", card))})
	}
	k.flush()
	k.send("", "--until", "2026-02-28T10:00:00Z")
	k.until("the sessions", func(s status.Cluster) bool {
		var sessions int64
		for _, rule := range s.Rules {
			sessions += rule.Sessions
		}
		return sessions == int64(n)
	})
	time.Sleep(3 * time.Second) // more than the time between checkpoints
}

// BenchmarkIdle reports the CPU of a node with default settings that has timers waiting and gets no input.
func BenchmarkIdle(b *testing.B) {
	k := newBank(b, workload(b, "sequence"), 1)
	k.flags = nil // The clock runs on.
	k.grow(1)
	k.send(fmt.Sprintf(`{"id":1,"at":%q,"card":"c","merchant":"m","amount":1}`, time.Now().Format(time.RFC3339Nano)))
	time.Sleep(5 * time.Second) // until the input counts as idle

	n, length := k.nodes[0], sized(idleTime)
	before := n.cpu()
	time.Sleep(length)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*(n.cpu()-before)/length.Seconds(), "%-of-a-core")
}
