package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"cep/internal/codec"
	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/engine/statefile"
	"cep/runtime/internal/testing/pulsartest"
)

// A saved is a state file that an export has written.
type saved struct {
	statefile.Header
	path string
}

// export starts one, and returns what waits for its file.
func (c *cluster) export(flags ...string) (wait func() saved) {
	c.t.Helper()
	path := filepath.Join(c.t.TempDir(), "exported.state")
	p := c.cep("export", append(flags, "-o", path)...)
	return func() saved {
		c.t.Helper()
		p.wait(0)
		c.t.Log(&p.errors)
		in, err := os.Open(path)
		if err != nil {
			c.t.Fatal(err)
		}
		defer in.Close()
		file, err := statefile.Open(in)
		if err != nil {
			c.t.Fatal(err)
		}
		return saved{file.Header, path}
	}
}

// split returns the results from before the file's clock, and the others.
func (s saved) split(t testing.TB, results []string) (before, after []string) {
	t.Helper()
	for _, line := range results {
		if decode[struct{ Time time.Time }](t, line).Time.UnixNano() < s.Clock {
			before = append(before, line)
		} else {
			after = append(after, line)
		}
	}
	if len(before) == 0 || len(after) == 0 {
		t.Fatalf("the export came after %d of %d results", len(before), len(results))
	}
	return before, after
}

// keepInput has the broker keep all of a shop's input, for the test to read.
func (c *cluster) keepInput() {
	c.t.Helper()
	if _, err := c.connect().Ensure(c.t.Context(), broker.Topic{Name: "events", Subscription: "test"}); err != nil {
		c.t.Fatal(err)
	}
}

// restOf returns the events of the shop's topic that come after a file's places, and the row that ends the traffic.
func (tr *traffic) restOf(s saved) string {
	t := tr.cluster.t
	t.Helper()
	if len(s.Places) != shopPartitions {
		t.Fatalf("the places are %v", s.Places)
	}
	var rows strings.Builder
	for _, place := range s.Places {
		var after record.Position
		if err := after.UnmarshalText([]byte(place.Position)); err != nil {
			t.Fatal(err)
		}
		follower, err := tr.client.Follow(t.Context(), fmt.Sprintf("%s-partition-%d", place.Source, place.Partition), after)
		if err != nil {
			t.Fatal(err)
		}
		for {
			m, err := follower.Next(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			if strings.Contains(string(m.Payload), "$clock") {
				break
			}
			fmt.Fprintf(&rows, "%s\n", m.Payload)
		}
		follower.Close()
	}
	return rows.String() + string(codec.AppendClock(nil, tr.time.Add(time.Second).UnixNano()))
}

// TestExportUnderTraffic goes on from each export on files, with the input that is after its places.
func TestExportUnderTraffic(t *testing.T) {
	t.Parallel()
	c := newShop(t, pulsartest.New(t), shopWith(t, "last(u).id }", `last(u).id } zone "vault"`), "--slots", "3", "--zone", "vault")
	c.keepInput()
	traffic := startTraffic(c, 1)
	c.grow(2)
	traffic.flows()
	onDisk := c.export("--memory", "1KiB")()
	leader := c.leader()
	harmed := c.export()
	time.Sleep(status.ReportInterval + 3*status.ReportGap) // about when it gives its order
	leader.kill()
	exports := []saved{onDisk, harmed()}

	got, want := traffic.end()
	sameResults(t, got, want)
	for _, s := range exports {
		_, after := s.split(t, want)
		rest := write(t, "rest.jsonl", traffic.restOf(s))
		sameResults(t, start(t, "run", c.program, rest, "--sort", "--restore", s.path).wait(0), after)
	}
}

// TestFourSlotsBecomeSixteen moves an application with open attempts and windows, while its input flows.
func TestFourSlotsBecomeSixteen(t *testing.T) {
	t.Parallel()
	old := newShop(t, pulsartest.New(t), shop, "--slots", "4")
	next := newCluster(t, old.pulsar, filepath.Join(t.TempDir(), "grown.cep"), "--slots", "16")
	if err := os.Rename(shopWith(t), next.program); err != nil {
		t.Fatal(err)
	}
	traffic := startTraffic(next, 1)
	old.add()
	old.cep("tail").prints(100)
	old.cep("export", "--stop", "-o", filepath.Join(t.TempDir(), "missing", "shop.state")).wait(3)
	if old.status().Clock.Stopped {
		t.Fatal("an export that could not write its file has stopped the application")
	}
	file := old.export("--stop")()
	published := old.published()
	old.holds(file)

	// The export can be made again with no node, and a new node publishes nothing.
	old.nodes[0].kill()
	again := old.export()()
	if again.Clock != file.Clock || !slices.EqualFunc(again.Places, file.Places, func(a, b statefile.Place) bool { return a.Position == b.Position }) {
		t.Errorf("the export was made at %v, %v, and again at %v, %v", file.Clock, file.Places, again.Clock, again.Places)
	}
	old.add()

	next.add("--restore", again.path)
	if slots := next.settle().Slots; len(slots) != 16 {
		t.Fatalf("the successor has %d slots", len(slots))
	}
	old.settle()
	traffic.flows()
	got, want := traffic.end()
	before, after := file.split(t, want)
	sameResults(t, published, before)
	sameResults(t, old.published(), before)
	sameResults(t, got, after)
}

// holds checks that the broker is to keep the input from a file's places on.
func (c *cluster) holds(s saved) {
	c.t.Helper()
	client := c.connect()
	for _, place := range s.Places {
		cursor, err := client.Cursor(c.t.Context(), fmt.Sprintf("%s-partition-%d", place.Source, place.Partition), place.Hold)
		if cursor.Acked.Entry++; err != nil || place.Hold != "cep.shop.stopped" || cursor.Acked.String() != place.Position {
			c.t.Errorf("the place is %v, and the input is kept from %v (%v)", place, cursor.Acked, err)
		}
	}
}

// TestExportAroundADeploy has one deploy wait for a zone, and the next for the clock to reach its switch.
func TestExportAroundADeploy(t *testing.T) {
	t.Parallel()
	const first = `
event Order { id: int @key  at: time @time @format("unix") }
channel input: Order from "events" lateness 1m
rule twice { on Order{2} within 1h emit Twice { id } }
`
	const vault = first + `
event Note { id: int @key  at: time @time @format("unix") }
channel notes: Note from "notes"
rule noted { on Note{2} within 1h emit Noted { id } zone "vault" }
`
	c := newCluster(t, pulsartest.New(t), write(t, "shop.cep", first), "--slots", "2", "--idle", "never")
	c.send(`{"id":1,"at":100}` + "\n" + `{"id":2,"at":200}` + "\n")
	c.add()
	c.drain()

	c.program = write(t, "shop.cep", vault)
	c.cep("deploy").says("vault")
	if s := c.export()(); len(s.Places) != 1 || s.Clock != 140*int64(time.Second) || s.Places[0].Newest != 200*int64(time.Second) {
		t.Errorf("the running version's file has the clock %d and the places %v", s.Clock, s.Places)
	}

	// This is what an export leaves that is killed just before its stop. The leader looks for it at each new version.
	if err := c.connect().Hold(t.Context(), "events", "cep.shop.stopped", broker.Earliest); err != nil {
		t.Fatal(err)
	}
	c.program = write(t, "shop.cep", first+"rule each { on Order emit Each { id } }")
	c.cep("deploy").wait(0)
	interrupted, stopped := c.cep("export", "--stop", "-o", "-"), c.export("--stop")
	interrupted.says("waiting for a deploy")
	interrupted.signal(syscall.SIGINT)
	if out := interrupted.wait(3); len(out) > 0 || c.status().Clock.Stopped {
		t.Errorf("an export that was interrupted wrote %q, or the application has stopped before its switch", out)
	}
	warned := c.until("a warning", func(s status.Cluster) bool { return len(s.Warnings) > 0 })
	hasLines(t, warned.Warnings, "--subscription cep.shop.stopped")
	c.send(`{"id":3,"at":300}` + "\n")
	s := stopped()
	rest := write(t, "rest.jsonl", `{"id":1,"at":400}`+"\n")
	got := start(t, "run", c.program, rest, "--restore", s.path).wait(0)
	if len(ofRule(got, "twice")) != 1 || len(ofRule(got, "each")) != 2 {
		t.Errorf("from the clock %d on, the results are %q", s.Clock, got)
	}
}
