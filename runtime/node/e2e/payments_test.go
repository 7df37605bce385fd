package e2e

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/pulsar-client-go/pulsar"
	"github.com/apache/pulsar-client-go/pulsar/log"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/testing/pulsartest"
)

// sized returns a benchmark's size, or with -short one that only shows that it works.
func sized[T ~int | ~int64](full T) T {
	if testing.Short() {
		return full / 10
	}
	return full
}

// payments are rows of JSON, each with its line break. Those of the file benchmark have the ids 1, 2, 3 and so on.
type payments [][]byte

func generatePayments(b *testing.B, n int) payments {
	b.Helper()
	dir := b.TempDir()
	defer os.RemoveAll(dir) // before the kernel spends time on writing it out
	gen := exec.Command("go", "run", ".", "-events", strconv.Itoa(n), "data", dir)
	gen.Dir = "../../../bench/gen" // a module of its own
	if out, err := gen.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	text, err := os.ReadFile(filepath.Join(dir, "payments.jsonl"))
	if err != nil {
		b.Fatal(err)
	}
	return slices.Collect(bytes.Lines(text))
}

// member returns the value of a row's string field.
func member(row []byte, name string) string {
	_, rest, _ := bytes.Cut(row, []byte(`"`+name+`":"`))
	return string(rest[:bytes.IndexByte(rest, '"')])
}

// workload returns the text of one of the file benchmark's programs.
func workload(b *testing.B, name string) string {
	b.Helper()
	text, err := os.ReadFile("../../../bench/workloads/" + name + ".cep")
	if err != nil {
		b.Fatal(err)
	}
	return string(text)
}

// A bank is a cluster whose input is payments, from Apache's client which batches as it does by default.
// They keep their recorded times, so a rule does the same work at any rate, and the same as on a file.
type bank struct {
	*cluster
	client   pulsar.Client
	producer pulsar.Producer
	key      func(row []byte) string // by default its card
}

func newBank(b *testing.B, program string, partitions int, nodeFlags ...string) *bank {
	b.Helper()
	k := &bank{cluster: newCluster(b, pulsartest.New(b), write(b, "bank.cep", program), append(nodeFlags, "--idle", "never")...)}
	k.key = func(row []byte) string { return member(row, "card") }
	k.partition("payments", partitions)
	k.send("")
	var err error
	k.client, err = pulsar.NewClient(pulsar.ClientOptions{URL: k.pulsar.URL, Logger: log.DefaultNopLogger()})
	k.check(err)
	b.Cleanup(k.client.Close)
	// By default it has room for little more than one batch, and would wait for each to be stored.
	k.producer, err = k.client.CreateProducer(pulsar.ProducerOptions{Topic: k.input(), MaxPendingMessages: 100_000})
	k.check(err)
	return k
}

func (k *bank) input() string { return "persistent://" + k.pulsar.Namespace + "/payments" }

func (k *bank) check(err error) {
	k.t.Helper()
	if err != nil {
		k.t.Fatal(err)
	}
}

// publish starts rows on their way.
func (k *bank) publish(rows payments) {
	stored := func(_ pulsar.MessageID, _ *pulsar.ProducerMessage, err error) {
		if err != nil {
			k.t.Error(err)
		}
	}
	for _, row := range rows {
		k.producer.SendAsync(k.t.Context(), &pulsar.ProducerMessage{Key: k.key(row), Payload: row}, stored)
	}
}

func (k *bank) flush() { k.check(k.producer.FlushWithCtx(k.t.Context())) }

// closeInput closes the instant of the last row, as the end of a file does.
func (k *bank) closeInput(rows payments) {
	k.flush()
	k.send("", "--until", member(rows[len(rows)-1], "at"))
}

// A schedule says when each payment of a live stream is due.
type schedule struct {
	start time.Time
	rate  float64
	rows  int
}

func (s schedule) due(id int) time.Time {
	return s.start.Add(time.Duration(float64(id) / s.rate * float64(time.Second)))
}

// play publishes rows at so many a second.
func (k *bank) play(rows payments, rate float64) schedule {
	s := schedule{time.Now(), rate, len(rows)}
	for sent := 0; sent < len(rows); time.Sleep(time.Millisecond) {
		due := min(int(time.Since(s.start).Seconds()*rate), len(rows))
		k.publish(rows[sent:due])
		sent = due
	}
	k.flush()
	return s
}

// An arrival is a result, and when a subscriber had it.
type arrival struct {
	payload []byte
	at      time.Time
}

// An expectation is a subscriber that waits for as many results as a file gives.
type expectation struct {
	bank     *bank
	want     []string
	arrivals []arrival
	done     chan error
}

func (k *bank) expect(rows payments) *expectation {
	k.t.Helper()
	e := &expectation{bank: k, want: k.onFile(string(bytes.Join(rows, nil))), done: make(chan error, 1)}
	if len(e.want) == 0 {
		k.t.Fatal("the rows give no result")
	}
	follower, err := k.connect().Follow(k.t.Context(), "results", broker.Earliest)
	k.check(err)
	go func() {
		defer follower.Close()
		var err error
		for len(e.arrivals) < len(e.want) && err == nil {
			var m broker.Message
			m, err = follower.Next(k.t.Context())
			e.arrivals = append(e.arrivals, arrival{m.Payload, time.Now()})
		}
		e.done <- err
	}()
	return e
}

func (e *expectation) wait() []arrival {
	e.bank.t.Helper()
	await(e.bank.t, "the results", func() bool { return len(e.done) > 0 })
	e.bank.check(<-e.done)
	return e.arrivals
}

// check compares all that was published with the file's results.
func (e *expectation) check() {
	e.bank.t.Helper()
	sameResults(e.bank.t, e.bank.published(), e.want)
}

// reportLatency reports the time from when a payment was due to the arrival of its result, so a producer that is
// held up hides nothing. The first and last tenth are left out: writers open in one, and the input ends in the other.
func (s schedule) reportLatency(b *testing.B, arrivals []arrival) {
	b.Helper()
	var delays []time.Duration
	for _, a := range arrivals {
		cause := decode[struct {
			Sequence int `json:"large_id"`
			Window   int `json:"payment_id"`
		}](b, string(a.payload))
		if id := cmp.Or(cause.Sequence, cause.Window); id > s.rows/10 && id < s.rows*9/10 {
			delays = append(delays, a.at.Sub(s.due(id)))
		}
	}
	slices.Sort(delays)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(delays)), "results")
	b.ReportMetric(float64(delays[len(delays)/2].Milliseconds()), "ms-median")
	b.ReportMetric(float64(delays[len(delays)*99/100].Milliseconds()), "ms-p99")
}

// replace is strings.Replace for text that must be there.
func replace(b *testing.B, text, old, with string) string {
	b.Helper()
	if !strings.Contains(text, old) {
		b.Fatalf("no %q in:\n%s", old, text)
	}
	return strings.Replace(text, old, with, 1)
}
