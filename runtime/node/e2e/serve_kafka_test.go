package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"cep/runtime/internal/testing/kafkatest"
)

// kafkaEcho gives a result for each row as it arrives.
const kafkaEcho = `
event Note { id: int @key  text: string? }
channel notes: Note from "notes"
rule echo { on n: Note  emit Echo { text: n.text } }
`

// kafkaBeats tells of a device that has been silent for a second.
const kafkaBeats = `
event Beat { id: int @key  at: time @time }
channel beats: Beat from "beats" lateness 0s
rule silent { on Beat  then no Beat  within 1s  emit Silent {} }
`

func kafkaNotes(ids ...int) (rows []string) {
	for _, id := range ids {
		rows = append(rows, fmt.Sprintf(`{"id":%d}`, id))
	}
	return rows
}

func kafkaBeat(id int, at time.Time) string {
	return fmt.Sprintf(`{"id":%d,"at":%q}`, id, at.UTC().Format(time.RFC3339Nano))
}

// hasKeys waits for as many results as there are keys, and checks that they are for those, in any order.
func (s *server) hasKeys(want ...int) {
	s.t.Helper()
	var got []int
	for _, line := range s.results(len(want)) {
		got = append(got, decode[struct{ Key int }](s.t, line).Key)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		s.t.Fatalf("the results are for %v, want %v\n%s", got, want, &s.errors)
	}
}

// showsAt waits until a route's answer has a text.
func (s *server) showsAt(path, text string) {
	s.t.Helper()
	await(s.t, fmt.Sprintf("%s to have %q", path, text), func() bool { return strings.Contains(s.ask(http.MethodGet, path, ""), text) })
}

func (s *server) reportsLoss(text string) {
	s.t.Helper()
	s.says(text)
	s.showsAt("/v1/rejected", text)
}

// kafkaTransaction writes some records in one, and returns a function that ends it.
func kafkaTransaction(k *kafkatest.Kafka, records []*kgo.Record) (end func(kgo.TransactionEndTry)) {
	client := k.Client(kgo.TransactionalID(kafkatest.Name()), kgo.TransactionTimeout(patience))
	k.Check(client.BeginTransaction())
	k.Check(client.ProduceSync(k.Context(), records...).FirstErr())
	return func(how kgo.TransactionEndTry) { k.Check(client.EndTransaction(k.Context(), how)) }
}

func TestKafkaRecordsBecomeRows(t *testing.T) {
	t.Parallel()
	k := kafkatest.New(t)
	notes, lines := k.Topic(1), k.Topic(1)
	at := time.Now().Add(-time.Minute).Truncate(time.Second).UTC()
	k.Produce(
		&kgo.Record{Topic: notes, Key: []byte("gone")},
		&kgo.Record{Topic: notes, Value: []byte("\x00\x00\x00\x00\x07\x02a")},
		&kgo.Record{Topic: notes, Value: []byte("\x08\x96\x01\x12\x01a")},
		&kgo.Record{Topic: notes, Key: []byte("ann"), Value: []byte(`{}`), Timestamp: at, Headers: []kgo.RecordHeader{{Key: "via", Value: []byte("web")}}},
	)
	s := serve(t, write(t, "rows.cep", `
event Note {
  user:    string  @key @from("$key")
  via:     string? @from("$properties.via")
  made:    time    @from("$event_time")
  written: time    @from("$publish_time")
}
event Slow @pattern(`+"`took (?<ms>\\d+) ms`"+`) { ms: int }
channel notes: Note from "notes"
channel lines: Slow from "lines" format "lines"
rule note { on n: Note  emit Noted { via: n.via, made: n.made, written: n.written } }
rule slow { on s: Slow  emit Slowed { ms: s.ms } }
`), "notes="+k.URL(notes), "lines="+k.URL(lines))
	s.results(1)
	k.Send(lines, 0, "query took 120 ms\n")
	results, stamp := s.results(2), at.Format(time.RFC3339)
	for i, want := range []string{`"data":{"via":"web","made":"` + stamp + `","written":"` + stamp + `"}`, `"data":{"ms":120}`} {
		if len(results) != 2 || !strings.Contains(results[0], `"key":"ann"`) || !strings.Contains(results[i], want) {
			t.Errorf("the results are %q, want %s", results, want)
		}
	}
	rejected := strings.Split(strings.TrimSpace(s.ask(http.MethodGet, "/v1/rejected", "")), "\n")
	if len(rejected) != 2 || !strings.Contains(rejected[0], "Confluent") || !strings.Contains(rejected[1], "is binary") {
		t.Errorf("the rejected are %q", rejected)
	}
}

// Each partition ends in something that gives no row. A timer fires only if all are taken to have caught up.
func TestKafkaPartitionsCatchUp(t *testing.T) {
	t.Parallel()
	k := kafkatest.New(t)
	topic, at := k.Topic(5), time.Now().Add(-time.Minute)
	kafkaTransaction(k, kafkatest.Records(topic, 0, kafkaBeat(1, at)))(kgo.TryCommit)
	kafkaTransaction(k, kafkatest.Records(topic, 1, kafkaBeat(2, at)))(kgo.TryAbort)
	end := kafkaTransaction(k, kafkatest.Records(topic, 2, kafkaBeat(3, at.Add(59*time.Second))))
	k.Produce(&kgo.Record{Topic: topic, Partition: 3, Key: []byte("gone")})
	s := serve(t, write(t, "beats.cep", kafkaBeats), k.URL(topic), "--idle", "200ms")
	s.hasKeys(1)
	end(kgo.TryCommit)
	s.hasKeys(1, 3)
}

func TestKafkaCompactionLeavesNoGap(t *testing.T) {
	t.Parallel()
	k := kafkatest.New(t)
	topic := k.Topic(1, "cleanup.policy=compact", "segment.ms=1", "min.cleanable.dirty.ratio=0", "delete.retention.ms=0")
	put := func(key string, value []byte) { k.Produce(&kgo.Record{Topic: topic, Key: []byte(key), Value: value}) }
	put("a", []byte(kafkaBeat(1, time.Now())))
	put("a", []byte(kafkaBeat(2, time.Now())))
	await(t, "the topic to be compacted", func() bool {
		put("b", nil)
		return k.Read(topic, 1)[0].Offset == 1
	})
	s := serve(t, write(t, "beats.cep", kafkaBeats), k.URL(topic), "--idle", "200ms")
	if s.hasKeys(2); s.ask(http.MethodGet, "/v1/rejected", "") != "" {
		t.Errorf("something was rejected:\n%s", &s.errors)
	}
}

// With no lateness, the event of a new partition is late unless that is known before a later one of the old is taken.
func TestKafkaNewPartitionIsNotLate(t *testing.T) {
	t.Parallel()
	k := kafkatest.New(t)
	topic, at := k.Topic(1), time.Now().Add(-time.Hour)
	s := serve(t, write(t, "beats.cep", kafkaBeats), k.URL(topic), "--idle", "never")
	k.Send(topic, 0, kafkaBeat(1, at), kafkaBeat(2, at.Add(2*time.Second)))
	s.hasKeys(1)
	k.Grow(topic, 2)
	k.Send(topic, 1, kafkaBeat(3, at.Add(3*time.Second)))
	k.Send(topic, 0, kafkaBeat(4, at.Add(time.Minute)))
	k.Send(topic, 1, kafkaBeat(5, at.Add(time.Minute)))
	s.hasKeys(1, 2, 3)
}

func TestKafkaLossesAreReported(t *testing.T) {
	t.Parallel()
	k := kafkatest.New(t)
	topic := kafkatest.Name()
	s := serve(t, write(t, "echo.cep", kafkaEcho), k.URL(topic))
	s.says("the topic " + topic + " does not exist")
	k.Create(topic, 2)
	k.Send(topic, 0, kafkaNotes(1)...)
	s.hasKeys(1)

	s.kill()
	k.Send(topic, 0, kafkaNotes(2, 3, 4)...)
	deleted, err := k.Admin.DeleteRecords(k.Context(), kadm.Offsets{topic: {0: {Topic: topic, At: 3}}})
	k.Check(cmp.Or(err, deleted.Error()))
	s.restart()
	s.reportsLoss("offsets 1 to 2 of " + topic + "-0 were deleted before they were read")
	s.hasKeys(1, 4)

	_, err = k.Admin.DeleteTopic(k.Context(), topic)
	k.Check(err)
	k.Create(topic, 1)
	k.Send(topic, 0, kafkaNotes(5, 6, 7, 8, 9)...)
	s.reportsLoss("was deleted and made again")
	s.hasKeys(1, 4, 5, 6, 7, 8, 9)
	s.restart()
	if rejected := s.ask(http.MethodGet, "/v1/rejected", ""); strings.Count(rejected, `"lost"`) != 2 {
		t.Errorf("after a restart the rejected are\n%s", rejected)
	}
}

func TestKafkaFromIsOnlyForANewSource(t *testing.T) {
	t.Parallel()
	k := kafkatest.New(t)
	topic, program, now := k.Topic(2), write(t, "echo.cep", kafkaEcho), time.Now()
	records := kafkatest.Records(topic, 0, kafkaNotes(1, 2)...)
	records[0].Timestamp, records[1].Timestamp = now.Add(-time.Hour), now.Add(-time.Minute)
	k.Produce(records...)
	since := serve(t, program, k.URL(topic), "--from", now.Add(-10*time.Minute).Format(time.RFC3339))
	since.hasKeys(2)

	// The first start reaches no broker, and the second has others. The source is the same, and so is its `now`.
	s := serve(t, program, "kafka://"+freeAddress(t)+"/"+topic, "--from", "now")
	s.says("cannot be reached")
	s.stop()
	k.Send(topic, 1, kafkaNotes(3)...)
	s.args[2] = k.URL(topic)
	s.restart()
	s.hasKeys(3)
	s.kill()
	k.Send(topic, 0, kafkaNotes(4)...)
	s.restart()
	s.hasKeys(3, 4)
}

func TestKafkaOutageIsNotSilence(t *testing.T) {
	t.Parallel()
	k := kafkatest.Own(t)
	topic, out := k.Topic(1), k.Topic(1)
	behindGate := "kafka://" + k.GateAddress() + "/"
	s := serve(t, write(t, "beats.cep", kafkaBeats), behindGate+topic, "--to", behindGate+out)
	s.says("cannot be reached")
	gate, at := k.OpenGate(), time.Now().Add(-time.Hour)
	k.Send(topic, 0, kafkaBeat(1, at.Add(-time.Minute)), kafkaBeat(2, at))
	s.hasKeys(1)

	gate.Lock()
	k.Send(topic, 0, kafkaBeat(2, at.Add(time.Second/2)))
	s.says("Kafka does not answer")
	s.hasKeys(1)
	gate.Unlock()
	s.hasKeys(1, 2)
	if want := at.Add(3 * time.Second / 2); !decode[struct{ Time time.Time }](t, s.results(2)[1]).Time.Equal(want) {
		t.Errorf("the results are %q, want the second at %v", s.results(2), want)
	}
	sameResults(t, kafkaLines(k.Read(out, 2)), s.results(2))
}
