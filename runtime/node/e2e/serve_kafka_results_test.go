package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"cep/runtime/internal/testing/kafkatest"
)

// kafkaLines returns the lines of results whose rules have no meta.
func kafkaLines(records []*kgo.Record) (lines []string) {
	for _, r := range records {
		h := map[string][]byte{}
		for _, header := range r.Headers {
			h[header.Key] = header.Value
		}
		data := strings.Replace(strings.Replace(string(r.Value), fmt.Sprintf(`{"type":%q`, h["type"]), "{", 1), "{,", "{", 1)
		lines = append(lines, fmt.Sprintf(`{"time":%q,"rule":%q,"type":%q,"key":%s,"id":%q,"data":%s}`, h["time"], h["rule"], h["type"], h["key"], h["id"], data))
	}
	return lines
}

func TestKafkaResultsAreShapedAsOnPulsar(t *testing.T) {
	t.Parallel()
	k := kafkatest.New(t)
	topic, at := k.Topic(7, "max.message.bytes=1500"), time.Date(2020, 3, 1, 9, 0, 0, 0, time.UTC)
	s := serve(t, write(t, "shape.cep", `
event Note { user: string @key  at: time @time  text: string }
event Echo { user: string @key  at: time @time  text: string }
event Other { at: time @time }
channel notes: Note from "notes" lateness 0s
channel echoes: Echo | Other to "echoes"
rule echo { on n: Note  emit Echo { text: n.text } }
`), "--to", "echoes="+k.URL(topic))
	note := func(user, text string) string {
		return fmt.Sprintf(`{"user":%q,"at":"2020-03-01T09:00:00Z","text":%q}`+"\n", user, text)
	}
	s.ask("POST", "/v1/events", note("foobar", "a")+note("large", strings.Repeat("x", 2000))+note("21", "b"))
	s.showsAt("/v1/rejected", "the topic's max.message.bytes is 1500")
	k.Read(topic, 2)
	kafkaAwaitRetention(t, k, at)
	records := k.Read(topic, 2)
	// These hashes are among the cases of Java's client.
	partitions := map[string]int32{"21": -973932308 & 0x7fffffff % 7, "foobar": -790332482 & 0x7fffffff % 7}
	for _, r := range records {
		start := fmt.Sprintf(`{"type":"Echo","user":%q,"at":"2020-03-01T09:00:00Z","text":`, r.Key)
		if len(records) != 2 || r.Partition != partitions[string(r.Key)] || !strings.HasPrefix(string(r.Value), start) || !r.Timestamp.Equal(at) {
			t.Errorf("of %d records, one in partition %d has the key %s, the time %v and the value %s", len(records), r.Partition, r.Key, r.Timestamp, r.Value)
		}
	}
	sameResults(t, kafkaLines(records), slices.Delete(s.results(3), 1, 2))
}

// kafkaAwaitRetention waits until the broker has deleted a record of an old time, unless it is another's, which may take minutes.
func kafkaAwaitRetention(t *testing.T, k *kafkatest.Kafka, old time.Time) {
	if os.Getenv("CEP_TEST_KAFKA") != "" {
		return
	}
	topic := k.Topic(1)
	k.Produce(&kgo.Record{Topic: topic, Timestamp: old, Value: []byte("{}")})
	await(t, "retention to delete a record", func() bool {
		starts, err := k.Admin.ListStartOffsets(k.Context(), topic)
		return err == nil && starts[topic][0].Offset == 1
	})
}

func TestKafkaCreatesADestinationOnDemand(t *testing.T) {
	t.Parallel()
	k := kafkatest.Own(t)
	topic := kafkatest.Name()
	s := serve(t, write(t, "echo.cep", kafkaEcho), "--to", k.URL(topic))
	s.ask("POST", "/v1/events", kafkaNotes(1)[0])
	await(t, "the topic", func() bool {
		ends, err := k.Admin.ListEndOffsets(k.Context(), topic)
		return err == nil && ends[topic][0].Offset > 0
	})
	sameResults(t, kafkaLines(k.Read(topic, 1)), s.results(1))
}

// CEP_TEST_KAFKA_KILLS raises the number of kills.
func TestKafkaToKafkaAcrossKills(t *testing.T) {
	t.Parallel()
	const partitions, rowsPerKill, slicesPerKill = 4, 2000, 20
	kills, err := strconv.Atoi(os.Getenv("CEP_TEST_KAFKA_KILLS"))
	if err != nil {
		kills = 8
	}
	k := kafkatest.New(t)
	in, out := k.Topic(partitions), k.Topic(3)
	program := write(t, "cards.cep", `
event Payment { card: int @key  at: time @time  amount: int }
channel payments: Payment from "payments" lateness 0s
rule spree { on Payment  with recent: Payment over sliding(1m)  where sum(recent.amount) > 300  emit Spree { total: sum(recent.amount) } }
rule quiet { on Payment  then no Payment  within 30s  emit Quiet {} }
`)
	random, at := rand.New(rand.NewPCG(1, 2)), time.Now().Add(-1000*time.Hour).UTC()
	var rows []string
	send := func(n int) {
		var records []*kgo.Record
		for range n {
			at = at.Add(time.Duration(1+random.IntN(200)) * time.Millisecond)
			row := fmt.Sprintf(`{"card":%d,"at":%q,"amount":%d}`, random.IntN(150), at.Format(time.RFC3339Nano), random.IntN(100))
			rows, records = append(rows, row), append(records, kafkatest.Records(in, random.IntN(partitions), row)...)
		}
		k.Produce(records...)
	}

	s := serve(t, program, k.URL(in), "--to", k.URL(out), "--idle", "never")
	send(rowsPerKill)
	k.Read(out, 1) // so that the kills do not all fall in the time that a new broker takes for its first transaction
	for range kills {
		killed := make(chan struct{})
		time.AfterFunc(time.Duration(rand.IntN(400))*time.Millisecond, func() { s.kill(); close(killed) })
		for range slicesPerKill {
			send(rowsPerKill / slicesPerKill)
			time.Sleep(15 * time.Millisecond)
		}
		<-killed
		s.restart()
	}
	end := fmt.Sprintf(`{"$clock":%q}`, at.Add(time.Hour).Format(time.RFC3339))
	for partition := range partitions {
		k.Send(in, partition, end)
	}

	want := start(t, "run", program, write(t, "payments.jsonl", strings.Join(append(rows, end), "\n"))).wait(0)
	if len(want) < len(rows)/10 {
		t.Fatalf("%d rows give only %d results", len(rows), len(want))
	}
	sameResults(t, s.results(len(want)), want)
	k.Read(out, len(want))
	s.stop()
	sameResults(t, kafkaLines(k.Read(out, len(want))), want)
}
