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
	topic, began := kafkatest.Name(), time.Now().Truncate(time.Millisecond)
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
	s.says("the topic " + topic + " does not exist")
	k.Create(topic, 7, "max.message.bytes=1500")
	s.showsAt("/v1/rejected", "the topic's max.message.bytes is 1500")
	records := k.Read(topic, 2)
	// These hashes are among the cases of Java's client.
	partitions := map[string]int32{"21": -973932308 & 0x7fffffff % 7, "foobar": -790332482 & 0x7fffffff % 7}
	for _, r := range records {
		start := fmt.Sprintf(`{"type":"Echo","user":%q,"at":"2020-03-01T09:00:00Z","text":`, r.Key)
		if len(records) != 2 || r.Partition != partitions[string(r.Key)] || !strings.HasPrefix(string(r.Value), start) || r.Timestamp.Before(began) {
			t.Errorf("of %d records, one in partition %d has the key %s, the time %v and the value %s", len(records), r.Partition, r.Key, r.Timestamp, r.Value)
		}
	}
	sameResults(t, kafkaLines(records), slices.Delete(s.results(3), 1, 2))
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
