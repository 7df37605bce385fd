package e2e

import (
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/testing/pulsartest"
)

func TestCountsEqualTheResultsWhoeverOwnsTheSlots(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pulsartest.New(t), write(t, "pings.cep", pings), "--slots", "4", "--idle", "never", "--http", ":0")
	tail, rows, at := c.cep("tail"), "", noon
	counters := map[*node]map[string]float64{}
	check := func(after string) {
		t.Helper()
		more := manyPings(at, 100)
		rows, at = rows+more, at.Add(time.Minute)
		c.send(more, "--until", "2s")
		results := tail.prints(2 * strings.Count(rows, "\n"))
		want := map[string]int64{"seen": int64(len(ofRule(results, "seen"))), "silent": int64(len(ofRule(results, "silent")))}
		c.until("the counts after "+after, func(s status.Cluster) bool {
			firings := map[string]int64{}
			for _, rule := range s.Rules {
				firings[rule.Name] = rule.Firings
			}
			return !s.Unsettled && s.Counts.Results == int64(len(results)) && maps.Equal(firings, want)
		})
		for _, n := range c.alive() {
			now := n.samples()
			for name, was := range counters[n] {
				if strings.Contains(name, "_total{") && !strings.HasPrefix(name, "cep_ticks_total") && now[name] < was { // only the leader has that
					t.Errorf("after %s, %s fell from %v to %v", after, name, was, now[name])
				}
			}
			counters[n] = now
		}
	}

	first := c.add()
	check("the start")
	c.grow(2)
	check("a join")
	first.kill()
	check("a kill")
	// To a node, this is a restart of the broker: every slot is dropped, and restored from its checkpoint.
	c.pulsar.Admin(t, http.MethodPut, "namespaces/"+c.pulsar.Namespace+"/unload", nil)
	c.settle()
	check("an unload")
	c.program = write(t, "pings.cep", strings.Replace(pings, "within 2s", "within 1s", 1))
	c.cep("deploy").wait(0)
	check("a deploy")
}
