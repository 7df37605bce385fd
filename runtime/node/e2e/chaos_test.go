package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/testing/pulsartest"
)

// freezeTime is long enough for the broker to drop a frozen node, which then wakes up as a zombie.
const freezeTime = 12 * time.Second

var faults = []struct {
	name string
	harm func(c *cluster, victim *node)
}{
	{"kill -9", func(_ *cluster, victim *node) { victim.kill() }},
	{"SIGTERM", func(_ *cluster, victim *node) { victim.stop() }},
	{"the leader's death", func(c *cluster, _ *node) { c.leader().kill() }},
	{"a freeze", func(_ *cluster, victim *node) {
		victim.freeze()
		time.Sleep(freezeTime)
		victim.thaw()
	}},
	{"the loss of every node", func(c *cluster, _ *node) {
		for _, n := range c.alive() {
			n.kill()
		}
	}},
}

// TestChaos brings every fault on three nodes, in an order and at moments that a seed chooses. Each node that
// goes is replaced by one with an empty disk, and the next fault does not wait for the cluster to recover.
//
// With CEP_TEST_SEEDS, such as 7 or 1-20, every fault comes three times for each seed.
func TestChaos(t *testing.T) {
	t.Parallel()
	first, last, rounds := uint64(1), uint64(1), 1
	if seeds := os.Getenv("CEP_TEST_SEEDS"); seeds != "" {
		if !strings.Contains(seeds, "-") {
			seeds += "-" + seeds
		}
		if _, err := fmt.Sscanf(seeds, "%d-%d", &first, &last); err != nil {
			t.Fatalf("CEP_TEST_SEEDS: %v", err)
		}
		rounds = 3
	}
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { chaos(t, seed, rounds) })
	}
}

func chaos(t *testing.T, seed uint64, rounds int) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	c := newShop(t, pulsartest.New(t), shop, "--slots", "7", "--consumers", fmt.Sprint(1+seed%3))
	traffic := startTraffic(c, seed)
	c.grow(3)
	for range rounds {
		traffic.flows()
		for _, i := range random.Perm(len(faults)) {
			victim := c.alive()[random.IntN(3)]
			t.Logf("%s: %s (%s)", time.Now().Format(time.TimeOnly), faults[i].name, victim.name)
			faults[i].harm(c, victim)
			time.Sleep(time.Duration(random.Int64N(int64(2 * time.Second))))
			for len(c.alive()) < 3 {
				c.add()
			}
			time.Sleep(time.Duration(random.Int64N(int64(3 * time.Second))))
		}
	}
	c.settle()
	traffic.finish()
}

func TestTheBrokerIsKilled(t *testing.T) {
	t.Parallel()
	broker := pulsartest.Start(t)
	c := newShop(t, broker.Pulsar, shop, "--slots", "4", "--http", ":0", "--http-show-data")
	traffic := startTraffic(c, 1)
	c.grow(3)
	traffic.flows()
	broker.Kill()
	c.nodes[0].blamesTheBroker("shop", c.nodes[1])
	broker.Restart()
	c.settle()
	c.nodes[0].awaitSample("shop", "cep_broker_reachable", 1)
	traffic.flows()
	if alive := len(c.alive()); alive != 3 {
		t.Errorf("%d of 3 nodes outlasted the broker", alive)
	}
	traffic.finish()
}

func TestGossipIsCut(t *testing.T) {
	t.Parallel()
	c := newShop(t, pulsartest.New(t), shop, "--slots", "6")
	traffic := startTraffic(c, 1)
	wires := new(switchboard)
	for range 3 {
		address := freeAddress(t)
		c.add("--gossip", address, "--advertise", wires.relay(t, address))
	}
	c.settle()

	wires.cut.Store(true)
	for _, n := range c.alive() {
		n.says("gossip does not reach")
	}
	traffic.flows()
	c.leader().kill() // Nobody hears of it, and its seats are taken all the same.
	traffic.flows()

	wires.cut.Store(false)
	c.settle()
	traffic.finish()
}

// TestOnlyWhatMustMoveDoes follows the slots through a join and a planned departure.
func TestOnlyWhatMustMoveDoes(t *testing.T) {
	t.Parallel()
	c := newShop(t, pulsartest.New(t), shop, "--slots", "6")
	two := c.grow(2)
	joiner := c.add()
	three := c.settle()
	leaver := c.nodes[0]
	leaver.stop()
	for i, slot := range c.settle().Slots {
		before, between := two.Slots[i], three.Slots[i]
		if between.Owner != before.Owner && between.Owner != joiner.name {
			t.Errorf("when %s joined, slot %d went from %s to %s", joiner.name, i, before.Owner, between.Owner)
		}
		if slot.Owner != between.Owner && between.Owner != leaver.name {
			t.Errorf("when %s left, slot %d went from %s to %s", leaver.name, i, between.Owner, slot.Owner)
		}
	}
}
