//go:build compat

package e2e

import (
	"slices"
	"testing"
	"time"

	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/testing/pulsartest"
	"cep/runtime/internal/testing/release"
)

// TestUpgrade follows "Upgrading" in docs/deployment.md, under traffic, on an application that a release has made.
func TestUpgrade(t *testing.T) {
	release.Each(t, func(t *testing.T, old release.Build) {
		for name, leaderFirst := range map[string]bool{"the leader first": true, "the leader last": false} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				upgrade(t, old, leaderFirst)
			})
		}
	})
}

func upgrade(t *testing.T, old release.Build, leaderFirst bool) {
	t.Helper()
	// The shop has attempts, a window and a table. Here one rule gets a zone, and a new one counts for good,
	// so that no loss of state can pass with time. The deploy replaces a rule that never fires.
	withRule := func(name string) string {
		return shopWith(t, "last(u).id }", `last(u).id } zone "vault" }
				state seen: int = 0 by shop ttl 1d
				rule tally by shop { on Order(amount < 20) set seen = seen + 1 emit Tally { seen } }
				rule `+name+` { on Order(amount < 0) then Paid within 1s emit Never { id }`)
	}
	c := newCluster(t, pulsartest.New(t), withRule("removed"), "--slots", "3")
	c.release = old.Cep
	c.partition("events", shopPartitions)
	c.send("")
	traffic := startTraffic(c, 1)
	flags := [][]string{{"--zone", "vault"}, {"--zone", "vault"}, nil}
	for _, own := range flags {
		c.add(own...)
	}
	c.settle()
	traffic.flows()
	c.program = withRule("added")
	c.cep("deploy").wait(0)
	c.leader().says("switched to a new program")

	// Each new node takes seats over from the release's checkpoints and logs. Results pause until the last has.
	c.release = ""
	traffic.flows()
	order, leader := []int{0, 1, 2}, slices.Index(c.nodes, c.leader())
	order = append(slices.Delete(order, leader, leader+1), leader)
	if leaderFirst {
		slices.Reverse(order)
	}
	for _, i := range order {
		// One is killed, so that some slots have a log of the release's to replay.
		if i == order[0] {
			c.nodes[i].kill()
		} else {
			c.nodes[i].stop()
		}
		c.add(flags[i]...)
		time.Sleep(3 * time.Second) // for the two releases to meet
	}
	traffic.flows()
	c.settle()
	c.until("no problem", func(s status.Cluster) bool { return len(s.Problems) == 0 })

	// The present release can then change the rules, and lose a node.
	c.program = withRule("later")
	c.cep("deploy").wait(0)
	c.alive()[0].kill()
	traffic.flows()
	traffic.finish()
}
