package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"cep/runtime/internal/testing/kafkatest"
	"cep/runtime/internal/testing/pulsartest"
)

// carriedCounts gives a result for each event, which tells if any before it was lost, doubled or late.
const carriedCounts = `
event Ping { device: string @key  at: time @time }
rule counted { on all: Ping over sliding(1h) emit Counted { device, n: count(all) } }
`

func carryAppend(t testing.TB, path, text string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if _, err := file.WriteString(text); err != nil {
		t.Fatal(err)
	}
}

// carriedLines returns the whole lines of a file, which need not exist.
func carriedLines(path string) []string {
	text, _ := os.ReadFile(path)
	lines := strings.Split(string(text), "\n")
	return lines[:len(lines)-1]
}

// TestCarriedFilesReachAFileOnceAcrossKills has three backlogs whose times interleave, far beyond the lateness.
func TestCarriedFilesReachAFileOnceAcrossKills(t *testing.T) {
	t.Parallel()
	const rounds, perRound = 5, 3000
	c := newCluster(t, pulsartest.New(t), write(t, "counts.cep", carriedCounts), "--slots", "2", "--idle", "never")
	c.partition("events", 2)
	c.partition("results", 2)
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	send := func() *process { return c.cep("send", in("a*.jsonl"), in("b.jsonl"), "--follow") }
	tail := func(flags ...string) *process {
		return c.cep("tail", append(flags, "--to", in("out"), "--state", in("state"))...)
	}
	var all strings.Builder
	grow := func(round int) {
		var files [3]strings.Builder
		for i := round * perRound; i < (round+1)*perRound; i++ {
			row := ping(fmt.Sprint("d", i%50), noon.Add(time.Duration(i)*100*time.Millisecond))
			files[i%3].WriteString(row)
			all.WriteString(row)
		}
		for i, name := range []string{"a1.jsonl", "a2.jsonl", "b.jsonl"} {
			carryAppend(t, in(name), files[i].String())
		}
	}
	c.add()
	for round := range rounds - 1 {
		grow(round)
		sender, deliverer, before := send(), tail(), len(carriedLines(in("out")))
		sender.says("msg=following")
		time.Sleep(time.Duration(round) * 15 * time.Millisecond)
		sender.kill()
		if round > 0 {
			sender = send()
			await(t, "more results", func() bool { return len(carriedLines(in("out"))) > before })
			sender.kill()
		}
		deliverer.kill()
	}

	grow(rounds - 1)
	first := send()
	first.says("msg=following")
	second := send()
	second.says("waiting to take over")
	first.kill()
	second.says("msg=following")
	c.pulsar.Admin(t, http.MethodPut, c.pulsar.Topic("events-partition-0")+"/unload", nil)
	carryAppend(t, in("b.jsonl"), `{"device":7}`+"\n"+`{"$clock":"2020-01-02T00:00:00Z"}`+"\n")
	second.says(fmt.Sprintf("b.jsonl:%d: ", rounds*perRound/3+1))

	want, deliverer := c.onFile(all.String()), tail()
	await(t, "all results", func() bool { return len(carriedLines(in("out"))) >= len(want) })
	second.stop()
	deliverer.stop()
	tail("--no-follow").wait(0)
	sameResults(t, carriedLines(in("out")), want)
	if rejected := c.published("--rejected"); len(rejected) > 0 {
		t.Errorf("%d events were rejected, such as %s", len(rejected), rejected[0])
	}
}

func TestCarriedKafkaRecordsKeepWhatTravelledBesideThem(t *testing.T) {
	t.Parallel()
	k := kafkatest.New(t)
	c := newCluster(t, pulsartest.New(t), write(t, "beside.cep", `
event Ping {
  device: string @key
  at: time @time @from("$event_time")
  sent: time @from("$publish_time")
  shard: string? @from("$key")
  origin: string? @from("$properties.origin")
}
rule seen { on p: Ping emit Seen { shard: p.shard, origin: p.origin, sent: p.sent } }`), "--slots", "1", "--idle", "never")
	topic := k.Topic(2, "retention.ms=-1")
	k.Produce(
		&kgo.Record{Topic: topic, Timestamp: noon.Add(time.Hour), Value: []byte(`{"device":"b"}`)},
		&kgo.Record{Topic: topic, Timestamp: noon.Add(2 * time.Hour), Value: []byte(`{"$clock":"2020-01-02T00:00:00Z"}`)},
		&kgo.Record{
			Topic: topic, Partition: 1, Timestamp: noon, Value: []byte(`{"device":"a"}`),
			Key: []byte("s1"), Headers: []kgo.RecordHeader{{Key: "origin", Value: []byte("eu")}},
		})
	c.cep("send", k.URL(topic)).wait(2)
	sender := c.cep("send", k.URL(topic), "--follow")
	c.add()
	got := c.cep("tail").prints(2)
	hasLines(t, got, `"data":{"shard":"s1","origin":"eu","sent":"2020-01-01T12:00:00Z"}`, `"sent":"2020-01-01T13:00:00Z"}`)
	sender.stop()

	out := k.Topic(1)
	for state := t.TempDir(); len(got) > 0; got = got[1:] { // twice, and the second has nothing to deliver
		c.cep("tail", "--to", k.URL(out), "--state", state, "--no-follow").wait(0)
	}
	if records := k.Read(out, 2); len(records) != 2 || string(records[0].Key) != "a" {
		t.Errorf("Kafka has %d records, and the first has the key %q", len(records), records[0].Key)
	}
}

func TestCarriedResultsAreNotLostInSilence(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pulsartest.New(t), write(t, "counts.cep", carriedCounts), "--slots", "1", "--idle", "never")
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(map[string]int{"/down": http.StatusServiceUnavailable, "/never": http.StatusBadRequest}[r.URL.Path])
	}))
	defer hook.Close()
	state, out := t.TempDir(), filepath.Join(t.TempDir(), "out")
	tail := func(flags ...string) *process {
		return c.cep("tail", slices.Concat(flags, []string{"--to", out, "--state", state})...)
	}
	publish := func(n int) {
		c.send(ping("a", noon.Add(time.Duration(n)*time.Minute)), "--until", "0s")
		await(t, "a result", func() bool { return strings.Contains(fmt.Sprint(c.published()), fmt.Sprintf(`"n":%d}`, n)) })
	}
	c.add()
	publish(1)
	deliverer := tail("--to", hook.URL+"/down", "--to", hook.URL+"/never")
	await(t, "a result in the file, and one among the rejected", func() bool {
		return len(carriedLines(out)) == 1 && len(carriedLines(filepath.Join(state, "rejected.jsonl"))) == 1
	})
	second := tail()
	second.says("another process is using")
	second.wait(3)
	deliverer.stop()
	if late := c.cep("tail", "--to", "-", "--state", state, "--from", "now", "--no-follow").wait(0); len(late) > 0 {
		t.Errorf("--from now delivered %s", late)
	}

	publish(2)
	results := c.pulsar.Topic("results")
	c.pulsar.Admin(t, http.MethodPut, results+"/unload", nil) // which closes the ledger
	await(t, "the results to be deleted", func() bool {
		c.pulsar.Admin(t, http.MethodDelete, results+"/truncate", nil)
		return len(c.published()) == 0
	})
	publish(3)
	deliverer = tail("--no-follow")
	deliverer.says("results may be lost")
	deliverer.wait(3)
	hasLines(t, carriedLines(out), `"n":1}`, `"n":3}`)
	tail("--no-follow").wait(0)
}
