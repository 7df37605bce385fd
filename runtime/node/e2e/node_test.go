package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/testing/pulsartest"
)

// pings gives a result for each event, and one for each key that falls silent.
const pings = `
event Ping { device: string @key  at: time @time }
rule seen { on Ping emit Seen { device } }
rule silent { on Ping then no Ping within 2s emit Silent { device } }
`

var noon = time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)

func ping(device string, at time.Time) string {
	return fmt.Sprintf(`{"device":%q,"at":%q}`+"\n", device, at.Format(time.RFC3339Nano))
}

// manyPings returns n rows a millisecond apart, in which a device comes again after three seconds.
func manyPings(from time.Time, n int) string {
	var rows strings.Builder
	for i := range n {
		rows.WriteString(ping(fmt.Sprint("d", i%3000), from.Add(time.Duration(i)*time.Millisecond)))
	}
	return rows.String()
}

// onFile returns what the cluster's program prints for rows in a file.
func (c *cluster) onFile(rows string, args ...string) []string {
	c.t.Helper()
	return start(c.t, append([]string{"run", c.program, write(c.t, "rows.jsonl", rows)}, args...)...).wait(0)
}

func TestOneNodeIsKilledThreeTimes(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pulsartest.New(t), write(t, "pings.cep", pings), "--slots", "4", "--idle", "never")
	c.partition("events", 4)
	c.partition("results", 2)
	rows := manyPings(noon, 8000)
	c.send(rows, "--until", "2s")
	want, tail := c.onFile(rows, "--until", "2s"), c.cep("tail")
	for range 3 {
		n := c.add()
		tail.prints(min(len(tail.out.lines())+1, len(want)))
		n.kill()
		t.Logf("killed after %d of %d results", len(tail.out.lines()), len(want))
	}
	n := c.add()
	c.drain()
	n.stop()
	sameResults(t, c.published(), want)
}

func TestUnusedPartitionsDoNotHoldTheClock(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pulsartest.New(t), write(t, "pings.cep", pings))
	c.partition("events", 4)
	tail := c.cep("tail") // before there is an application
	c.grow(1)
	producer, err := c.connect().OpenBatcher(t.Context(), "events-partition-2")
	if err != nil {
		t.Fatal(err)
	}
	sent := time.Now()
	row := ping("lone", sent)
	if _, err := producer.Append(t.Context(), []byte(row)); err != nil {
		t.Fatal(err)
	}
	tail.prints(1)
	t.Log("the event's result took", time.Since(sent))
	sameResults(t, tail.prints(2), c.onFile(row, "--until", "done"))
	t.Log("its absence of 2 s took", time.Since(sent))
	tail.stop()
}

func TestPartitionsAreAddedWhileItRuns(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pulsartest.New(t), write(t, "pings.cep", pings), "--slots", "2", "--idle", "never")
	c.partition("events", 1)
	c.partition("results", 1)
	first, second := manyPings(noon, 100), manyPings(noon.Add(time.Minute), 100)
	tail := c.cep("tail")
	c.add()
	c.send(first, "--until", "2s")
	tail.prints(200)
	for _, topic := range []string{"events", "results"} {
		c.pulsar.Admin(t, http.MethodPost, c.pulsar.Topic(topic)+"/partitions", 3)
	}
	c.until("the new partitions", func(s status.Cluster) bool { return s.Clock != nil && len(s.Clock.Inputs) == 3 })
	c.send(second, "--until", "2s")
	sameResults(t, tail.prints(400), c.onFile(first+second, "--until", "2s"))
}

func TestRejectedInputIsPublishedOnce(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pulsartest.New(t), write(t, "pings.cep", pings), "--slots", "2", "--idle", "never")
	c.send(ping("a", noon), "--until", "1m")
	n := c.add()
	c.drain()
	producer, err := c.connect().OpenAppender(t.Context(), "events")
	if err != nil {
		t.Fatal(err)
	}
	type letter struct {
		Reason, Topic, Message, Payload string
		Base64                          string `json:"payload_base64"`
	}
	var want []letter
	for _, bad := range []struct {
		payload string
		letter
	}{
		{`{"device":"b"}`, letter{Reason: "malformed", Payload: `{"device":"b"}`}},
		{"\xff\xfe", letter{Reason: "malformed", Base64: "//4="}},
		{ping("c", noon), letter{Reason: "late", Payload: ping("c", noon)}},
		{ping("d", noon.AddDate(200, 0, 0)), letter{Reason: "ahead", Payload: ping("d", noon.AddDate(200, 0, 0))}},
	} {
		at, err := producer.Append(t.Context(), []byte(bad.payload))
		if err != nil {
			t.Fatal(err)
		}
		bad.Topic, bad.Message = "events", at.String()+":0"
		want = append(want, bad.letter)
	}
	if _, err := producer.Append(t.Context(), make([]byte, broker.MaxMessage)); err != nil {
		t.Fatal(err)
	}
	c.cep("tail", "--rejected").prints(len(want) + 1)
	n.says("rejected input")
	n.kill()
	n = c.add()
	c.send(ping("e", noon.Add(time.Hour)), "--until", "1m")
	c.drain()
	n.stop()

	var got []letter
	for _, line := range c.published("--rejected") {
		got = append(got, decode[letter](t, line))
	}
	for _, l := range want {
		if !slices.Contains(got, l) {
			t.Errorf("no dead letter is %+v in %.200v", l, got)
		}
	}
	if len(got) != len(want)+1 {
		t.Errorf("there are %d dead letters, want %d", len(got), len(want)+1)
	}
	sameResults(t, c.published(), c.onFile(ping("a", noon)+ping("e", noon.Add(time.Hour)), "--until", "1m"))
}

func TestABlockedOutputIsReportedAndResumes(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pulsartest.New(t), write(t, "pings.cep", pings), "--slots", "2", "--idle", "never")
	// A subscriber that never reads fills the quota.
	results := broker.Topic{Name: "results", Subscription: "asleep"}
	if _, err := c.connect().Ensure(t.Context(), results); err != nil {
		t.Fatal(err)
	}
	first, second := manyPings(noon, 500), manyPings(noon.Add(time.Minute), 500)
	c.send(first, "--until", "2s")
	n := c.add()
	c.drain()
	quota := c.pulsar.Topic("results") + "/backlogQuota"
	c.pulsar.Admin(t, http.MethodPost, quota, map[string]any{"limitSize": 1000, "policy": "producer_exception"})
	c.pulsar.Admin(t, http.MethodPut, c.pulsar.Topic("results")+"/unload", nil) // or the broker looks only once a minute
	c.send(second, "--until", "2s")

	n.says("backlog quota is full")
	c.until("the cause", func(s status.Cluster) bool {
		return strings.Contains(strings.Join(s.Problems, "\n"), "backlog quota is full")
	})
	c.pulsar.Admin(t, http.MethodDelete, quota, nil)
	c.drain()
	c.until("no problem", func(s status.Cluster) bool { return len(s.Problems) == 0 })
	n.stop()
	sameResults(t, c.published(), c.onFile(first+second, "--until", "2s"))
}

func TestAStalledPartitionPausesTheOthersUntilItGoesOn(t *testing.T) {
	t.Parallel()
	const padded = `
event Ping { device: string @key  at: time @time  pad: string? }
rule silent { on p: Ping then no Ping within 2s emit Silent { device, size: len(p.pad ?? "") } }
`
	c := newCluster(t, pulsartest.New(t), write(t, "padded.cep", padded), "--slots", "2", "--idle", "never", "--memory", "128MiB")
	c.partition("events", 2)
	n := c.add()
	producer, err := c.connect().OpenBatcher(t.Context(), "events-partition-0")
	if err != nil {
		t.Fatal(err)
	}
	// These are twice what such a node holds for the clock.
	rows := strings.ReplaceAll(manyPings(noon, 4000), "}", `,"pad":"`+strings.Repeat("x", 8<<10)+`"}`)
	for row := range strings.Lines(rows) {
		if _, err := producer.Send(t.Context(), broker.Outgoing{Payload: []byte(row)}); err != nil {
			t.Fatal(err)
		}
	}
	if err := producer.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	n.says("pausing the intake")
	c.until("the pause and its cause", func(s status.Cluster) bool {
		return s.Clock != nil && s.Clock.Inputs[0].Paused && strings.Contains(s.Clock.Waiting, "partition 1 of events")
	})
	n.kill()
	c.add()
	c.send("", "--until", noon.Add(time.Minute).Format(time.RFC3339))
	want := c.onFile(rows, "--until", "1m")
	sameResults(t, c.cep("tail").prints(len(want)), want)
}

func TestANodeWhoseDiskFailsLeavesItsSlotsToAnother(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pulsartest.New(t), write(t, "pings.cep", pings), "--slots", "2", "--idle", "never", "--memory", "16KiB")
	disk := t.TempDir()
	broken := c.add("--data", disk)
	if err := errors.Join(os.Remove(disk), os.WriteFile(disk, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	first, second := manyPings(noon, 1500), ping("d7", noon.Add(1900*time.Millisecond))
	c.send(first, "--until", "0s")
	broken.says("cannot keep sessions on disk")
	c.add()
	c.until("sessions on the other's disk", func(s status.Cluster) bool {
		return slices.ContainsFunc(s.Rules, func(r status.Rule) bool { return r.Spilled > 0 })
	})
	c.send(second, "--until", "2s")
	want := c.onFile(first+second, "--until", "2s")
	sameResults(t, c.cep("tail").prints(len(want)), want)
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pulsartest.New(t), write(t, "pings.cep", pings), "--slots", "1")
	refused := func(p *process, code int, says string) {
		t.Helper()
		if p.wait(code); !strings.Contains(p.errors.String(), says) {
			t.Errorf("%v does not say %q:\n%s", p.cmd.Args[1:], says, &p.errors)
		}
	}
	refused(c.cep("deploy"), 3, `no application "pings"`)
	refused(start(t, "run", c.program, "--pulsar", "pulsar://"+freeAddress(t), "--admin", "http://"+freeAddress(t)), 3, "check --pulsar")
	refused(c.cep("run", "--name", "a.b"), 2, "--name takes")
	refused(c.cep("run", "--slots", "5000"), 2, "--slots must be")
	refused(c.cep("run", "--data", c.program), 3, "--data")
	refused(c.cep("run", "--http-show-data"), 2, "needs --http")
	refused(c.cep("run", "--http", ":0", "--http-token-file", write(t, "token", "")), 2, "--http-token-file is empty")
	refused(c.cep("run", "rows.jsonl"), 2, "cep send")
	refused(c.cep("send", "--until", "done"), 2, "a topic has no end")

	n := c.add()
	refused(c.cep("run", "--name", "other", "--slots", "1", "--join", n.address), 2, `it runs the application "pings", and this node "other"`)
	refused(start(t, append([]string{"status"}, c.pulsar.Flags()...)...), 2, "choose with --name from other, pings")
}
