package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/testing/pulsartest"
)

func TestTheAdminAPIIsSeldomAskedAndCanBeLost(t *testing.T) {
	t.Parallel()
	direct := pulsartest.New(t)
	gated, gate := direct.Gated(t)
	c := newShop(t, direct, shop)
	c.partition("results", 3)
	traffic := startTraffic(c, 1)
	c.pulsar = gated
	c.add("--http", ":0")
	n := c.add("--http", ":0")
	c.pulsar = direct
	c.settle()
	traffic.flows()

	// The bound is on a rate, so a slow machine only makes it easier.
	before, start := gate.Passed.Load(), time.Now()
	time.Sleep(6 * time.Second)
	if calls, seconds := gate.Passed.Load()-before, time.Since(start).Seconds(); float64(calls) > 2*seconds {
		t.Errorf("%d admin calls in %.1f s", calls, seconds)
	}

	gate.Shut.Store(true)
	c.pulsar = gated
	c.problem("the admin API is down", "bring it back")
	traffic.flows()
	if code, body := n.get("/readyz"); code != http.StatusOK {
		t.Errorf("without the admin API, /readyz says %d %s", code, body)
	}
	gate.Shut.Store(false)
	c.until("no problem", func(s status.Cluster) bool { return len(s.Problems) == 0 })
	traffic.finish()
}

func TestStatusCheck(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pulsartest.New(t), write(t, "pings.cep", pings), "--slots", "1")
	n := c.add()
	c.settle()
	c.cep("status", "--check").wait(0)
	n.stop()
	checked, plain := c.cep("status", "--check"), c.cep("status")
	for _, lines := range [][]string{checked.wait(1), plain.wait(0)} {
		if !strings.Contains(strings.Join(lines, "\n"), "problem: no node is running") {
			t.Errorf("got %q", lines)
		}
	}
}
