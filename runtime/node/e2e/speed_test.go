package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/apache/pulsar-client-go/pulsar"

	"cep/runtime/internal/status"
)

const (
	backlogEvents = 3_000_000
	liveTime      = 20 * time.Second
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
// at half that rate, without and with a million further sessions in its checkpoints.
func BenchmarkNode(b *testing.B) {
	rows := generatePayments(b, sized(backlogEvents))
	for _, name := range []string{"sequence", "window"} {
		program := workload(b, name)
		var rate float64
		b.Run(name+"/drain", func(b *testing.B) { rate = drainBacklog(b, program, rows) })
		for _, sessions := range []int{0, sized(manySessions)} {
			b.Run(fmt.Sprintf("%s/live-%d", name, sessions), func(b *testing.B) {
				if rate == 0 {
					b.Skip("it takes its rate from drain")
				}
				runLive(b, program, rows, rate/2, sessions)
			})
		}
	}
}

// drainBacklog returns the events a second from a node's start to its last result.
func drainBacklog(b *testing.B, program string, rows payments) float64 {
	b.Helper()
	k := newBank(b, program, 1)
	k.grow(1) // so that creating the application is not timed
	k.nodes[0].stop()
	results := k.expect(rows)
	k.publish(rows)
	k.flush()
	bare := k.bareRate(len(rows))
	k.closeInput(rows)

	before := k.brokerWork()
	n := k.add()
	start := time.Now()
	arrivals := results()
	rate := float64(len(rows)) / arrivals[len(arrivals)-1].at.Sub(start).Seconds()

	microsEach := 1e6 / float64(len(rows))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(rate, "events/s")
	b.ReportMetric(bare, "bare-events/s")
	b.ReportMetric(100*rate/bare, "%-of-bare")
	b.ReportMetric(n.cpu()*microsEach, "node-µs/event")
	b.ReportMetric((k.brokerWork().cpu-before.cpu)*microsEach, "broker-µs/event")
	topics := k.topics()
	b.ReportMetric(topics.sum("payments*").BytesInCounter/float64(len(rows)), "input-B/event")
	b.ReportMetric(topics.sum("cep.*.log").BytesInCounter/float64(len(rows)), "log-B/event")
	return rate
}

// bareRate returns the messages a second of a Key_Shared consumer that only acknowledges.
func (k *bank) bareRate(messages int) float64 {
	consumer, err := k.client.Subscribe(pulsar.ConsumerOptions{
		Topic: k.input(), SubscriptionName: "bare", Type: pulsar.KeyShared,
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
	rows = rows[:min(len(rows), int(rate*sized(liveTime).Seconds()))]
	k := newBank(b, program+dormant, 1)
	k.grow(1)
	results := k.expect(rows)
	k.issueCards(sessions)

	before := k.topics().sum("cep.*.slot.*.state")
	s := k.play(rows, rate)
	written := k.topics().sum("cep.*.slot.*.state").BytesInCounter - before.BytesInCounter
	b.ReportMetric(written/mebibyte/time.Since(s.start).Seconds(), "checkpoint-MiB/s")
	b.ReportMetric(before.BacklogSize/mebibyte, "state-MiB")
	b.ReportMetric(k.nodes[0].resident(), "node-MiB")
	b.ReportMetric(rate, "events/s")
	k.closeInput(rows)
	s.reportLatency(b, results())
}

// issueCards gives the rule dormant its sessions, a day before the first generated payment.
// It returns when they are in checkpoints, and the other rule has forgotten them.
func (k *bank) issueCards(n int) {
	const layout = `{"id":0,"at":"2026-02-28T09:00:00Z","card":"d-%08d","merchant":"issued","amount":100}`
	for card := range n {
		k.publish(payments{fmt.Appendf(nil, layout, card)})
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
