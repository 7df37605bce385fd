//go:build compat

package e2e

import (
	"slices"
	"strings"
	"testing"

	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/testing/pulsartest"
	"cep/runtime/internal/testing/release"
)

// TestUpgrade follows "Upgrading" in docs/deployment.md, under traffic, on an application that a release has made.
func TestUpgrade(t *testing.T) {
	release.Each(t, func(t *testing.T, old release.Build) {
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

		// Each new node takes slots over from the release's checkpoints, and adds its own to the same topics.
		c.release = ""
		for i, n := range c.alive() {
			traffic.flows()
			n.stop()
			fresh := c.add(flags[i]...)
			c.until("the new node to own a slot", func(s status.Cluster) bool {
				return len(s.Nodes) == len(flags) && !slices.ContainsFunc(s.Problems, holdsUpAnUpgrade) &&
					slices.ContainsFunc(s.Slots, func(slot status.Slot) bool { return slot.Owner == fresh.name })
			})
		}
		c.settle()
		c.until("no problem", func(s status.Cluster) bool { return len(s.Problems) == 0 })

		// The present release can then change the rules, and lose a node.
		c.program = withRule("later")
		c.cep("deploy").wait(0)
		c.alive()[0].kill()
		traffic.flows()
		traffic.finish()
	})
}

// holdsUpAnUpgrade reports whether a problem is other than that of an old standby, which cannot read a new checkpoint.
func holdsUpAnUpgrade(problem string) bool { return !strings.Contains(problem, "use a later release") }
