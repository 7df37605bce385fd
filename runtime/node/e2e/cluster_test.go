package e2e

import (
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/console"
	"cep/runtime/internal/testing/pulsartest"
)

// A cluster is an application in a namespace of its own.
type cluster struct {
	t       testing.TB
	pulsar  pulsartest.Pulsar
	program string   // its path
	flags   []string // for every node
	release string   // if set, the path of the cep that commands and nodes are started from
	nodes   []*node  // all that were ever started
}

// A node is a process of `cep run --pulsar`.
type node struct {
	*process
	name    string
	address string
}

func newCluster(t testing.TB, pulsar pulsartest.Pulsar, program string, nodeFlags ...string) *cluster {
	t.Helper()
	c := &cluster{t: t, pulsar: pulsar, program: program, flags: nodeFlags}
	t.Cleanup(func() {
		for i, n := range c.nodes {
			if t.Failed() {
				t.Logf("node %d:\n%s", i, &n.errors)
			}
		}
	})
	return c
}

// write makes a file and returns its path.
func write(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// partition creates a topic with partitions.
func (c *cluster) partition(topic string, partitions int) {
	c.t.Helper()
	c.pulsar.Admin(c.t, http.MethodPut, c.pulsar.Topic(topic)+"/partitions", partitions)
}

func (c *cluster) connect() *broker.Client {
	c.t.Helper()
	p := c.pulsar
	client, err := broker.Connect(c.t.Context(), broker.Options{URL: p.URL, AdminURL: p.AdminURL, Namespace: p.Namespace, CAFile: p.CAFile})
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(client.Close)
	return client
}

// cep starts a command on the cluster's program and namespace.
func (c *cluster) cep(command string, args ...string) *process {
	c.t.Helper()
	args = slices.Concat([]string{command, c.program}, args, c.pulsar.Flags())
	if c.release != "" {
		return startFrom(c.t, c.release, args...)
	}
	return start(c.t, args...)
}

// send publishes JSON rows.
func (c *cluster) send(rows string, args ...string) {
	c.t.Helper()
	c.cep("send", append([]string{write(c.t, "rows.jsonl", rows)}, args...)...).wait(0)
}

// published returns the results so far or, with --rejected, the dead letters.
func (c *cluster) published(args ...string) []string {
	c.t.Helper()
	return c.cep("tail", append(args, "--no-follow")...).wait(0)
}

var nodeName = regexp.MustCompile(`msg=started .*node=(\S+) gossip=(\S+)`)

// add starts a node on an empty disk, which joins those that are alive.
func (c *cluster) add(flags ...string) *node {
	c.t.Helper()
	flags = slices.Concat([]string{"--data", c.t.TempDir()}, c.flags, flags)
	for _, other := range c.alive() {
		flags = append(flags, "--join", other.address)
	}
	n := &node{process: c.cep("run", flags...)}
	c.nodes = append(c.nodes, n)
	n.says("msg=started")
	found := nodeName.FindStringSubmatch(n.errors.String())
	n.name, n.address = found[1], found[2]
	return n
}

// grow adds nodes until there are n, and waits for them to settle.
func (c *cluster) grow(n int) status.Cluster {
	c.t.Helper()
	for len(c.alive()) < n {
		c.add()
	}
	return c.settle()
}

func (c *cluster) alive() []*node {
	return slices.DeleteFunc(slices.Clone(c.nodes), func(n *node) bool { return !n.alive() })
}

func (c *cluster) status() status.Cluster {
	c.t.Helper()
	return c.until("a status", func(status.Cluster) bool { return true })
}

// until returns the first status that satisfies a condition.
func (c *cluster) until(what string, holds func(status.Cluster) bool) (s status.Cluster) {
	c.t.Helper()
	defer func() {
		if c.t.Failed() {
			_ = console.WriteText(c.t.Output(), s)
		}
	}()
	await(c.t, what, func() bool {
		p := c.cep("status", "--json")
		if p.exitCode() != 0 { // as it may be while a broker starts
			c.t.Log(&p.errors)
			return false
		}
		s = decode[status.Cluster](c.t, p.out.String())
		return holds(s)
	})
	return s
}

// settle waits for a leader, and for the common slots to be shared evenly among the nodes, each with a standby.
func (c *cluster) settle() status.Cluster {
	c.t.Helper()
	nodes := len(c.alive())
	return c.until("the slots to settle", func(s status.Cluster) bool {
		load := map[string]int{}
		for _, n := range s.Nodes {
			load[n.Name] = 0
		}
		for _, slot := range s.Slots {
			if slot.Zone != "" {
				continue
			}
			if load[slot.Owner]++; slot.Owner == "" || slot.Standby == "" && nodes > 1 {
				return false
			}
		}
		loads := slices.Collect(maps.Values(load))
		return s.Leader != "" && len(s.Nodes) == nodes && slices.Max(loads)-slices.Min(loads) <= 1
	})
}

// drain waits until nodes with --idle never have done all that their input allows.
func (c *cluster) drain() {
	c.t.Helper()
	c.until("the input to be worked off", func(s status.Cluster) bool {
		return s.Clock != nil && strings.Contains(s.Clock.Waiting, "since --idle is never")
	})
}

func (c *cluster) leader() *node {
	c.t.Helper()
	name := c.until("a leader", func(s status.Cluster) bool { return s.Leader != "" }).Leader
	return c.nodes[slices.IndexFunc(c.nodes, func(n *node) bool { return n.name == name })]
}

// sameResults checks that two runs gave the same lines, in the same order for each rule and key.
func sameResults(t testing.TB, got, want []string) {
	t.Helper()
	gotBy, wantBy := bySession(t, got), bySession(t, want)
	for session, want := range wantBy {
		got := gotBy[session]
		for i, line := range want {
			if i >= len(got) {
				t.Fatalf("missing: %s", line)
			} else if got[i] != line {
				t.Fatalf("result %d of %s is\n%s, want\n%s", i, session, got[i], line)
			}
		}
	}
	for session, got := range gotBy {
		if n := len(wantBy[session]); len(got) > n {
			t.Fatalf("unexpected: %s", got[n])
		}
	}
}

func bySession(t testing.TB, lines []string) map[string][]string {
	t.Helper()
	sessions := map[string][]string{}
	for _, line := range lines {
		r := decode[struct {
			Rule string
			Key  json.RawMessage
		}](t, line)
		session := r.Rule + " " + string(r.Key)
		sessions[session] = append(sessions[session], line)
	}
	return sessions
}
