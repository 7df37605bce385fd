package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/testing/pulsartest"
)

func ofRule(lines []string, rule string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !strings.Contains(line, `"rule":"`+rule+`"`) })
}

// TestDeployUnderTraffic adds an absence of an event that the old program had no use for, and so dropped.
func TestDeployUnderTraffic(t *testing.T) {
	t.Parallel()
	const before = `
event Order { id: int @key  at: time @time @format("unix_us")  serial: int @id  shop: string }
event Paid  { id: int @key  at: time @time @format("unix_us")  serial: int @id }
channel input: Order | Paid from "events" lateness 5s
rule busy by shop { on orders: Order over sliding(1m) emit Busy { shop, orders: count(orders) } }
`
	const after = before + `rule unpaid { on Order then no Paid within 1s emit Unpaid { id } }`
	old, changed := write(t, "shop.cep", before), write(t, "shop.cep", after)
	c := newShop(t, pulsartest.New(t), old, "--slots", "4")
	traffic := startTraffic(c, 1)
	c.grow(2)
	traffic.flows()

	c.program = write(t, "shop.cep", after+"rule")
	c.cep("deploy").wait(1)
	c.program = changed
	fates := []string{"rule busy    keeps its state", "rule unpaid  starts empty: it is new"}
	if got := c.cep("deploy", "--dry-run").wait(0); !slices.Equal(got, fates) || c.status().Clock.Version != 1 {
		t.Fatalf("a dry run printed %q, or changed the version", got)
	}
	began := time.Now()
	if got := c.cep("deploy").wait(0); !slices.Equal(got, fates) {
		t.Fatalf("the deploy printed %q", got)
	}
	deployed := time.Now()
	t.Log("the deploy took", deployed.Sub(began))
	c.leader().kill()
	c.program = old
	c.add().says("running the deployed program")
	c.program = changed
	await(t, "the new rule's results", func() bool { return len(ofRule(traffic.tail.out.lines(), "unpaid")) > 50 })

	// The new rule gives what it would have given all along, from one time on, which is before the deploy returned.
	got, want := traffic.end()
	sameResults(t, ofRule(got, "busy"), ofRule(want, "busy"))
	got, want = ofRule(got, "unpaid"), ofRule(want, "unpaid")
	missed := len(want) - len(got)
	sameResults(t, got, want[max(missed, 0):])
	if missed > 0 {
		if at := decode[struct{ Time time.Time }](t, want[missed-1]).Time.Add(-time.Second); at.After(deployed) {
			t.Errorf("the deploy returned at %v, and the new rule missed an order of %v", deployed, at)
		}
	}
}

func TestZones(t *testing.T) {
	t.Parallel()
	c := newShop(t, pulsartest.New(t), shopWith(t, "last(u).id }", `last(u).id } zone "vault"`), "--slots", "2")
	traffic := startTraffic(c, 1)
	c.add()
	c.until("the empty zone to be named", func(s status.Cluster) bool { return slices.Equal(s.EmptyZones, []string{"vault"}) })
	first := c.add("--zone", "vault")
	traffic.flows()
	first.kill()
	second := c.add("--zone", "vault")
	traffic.flows()
	for _, slot := range c.settle().Slots {
		if slot.Zone == "vault" && slot.Owner != second.name {
			t.Errorf("slot %v is on %q, which is not of its zone", slot.SlotID, slot.Owner)
		}
	}
	traffic.finish()
}
