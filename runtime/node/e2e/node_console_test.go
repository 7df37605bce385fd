package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/testing/browser"
	"cep/runtime/internal/testing/pulsartest"
)

// awaitSample waits until a metric that has no label of its own has a value.
func (n *node) awaitSample(application, name string, want float64) {
	n.t.Helper()
	await(n.t, fmt.Sprint(name, " to be ", want), func() bool {
		got, isExported := n.samples()[fmt.Sprintf("%s{application=%q}", name, application)]
		return isExported && got == want
	})
}

func TestTheStatusPageOfACluster(t *testing.T) {
	t.Parallel()
	const token = "a-token-for-the-console"
	c := newCluster(t, pulsartest.New(t), write(t, "pings.cep", pings), "--slots", "4", "--idle", "never", "--http", ":0")
	c.partition("results", 2)
	open, guarded := c.add("--http-show-data"), c.add("--http-token-file", write(t, "token", token))
	c.settle()

	// These twenty keys reach the slots of both nodes, and their results come before anyone looks.
	const devices = 20
	c.send(manyPings(noon, devices)+ping("waiter", noon.Add(time.Minute)), "--until", "0s")
	c.publishRaw(`{"device":"<b>odd</b>","at":"teatime"}`, ping("seer", time.Now().Add(48*time.Hour)))
	c.until("each to be counted for its own reason", func(s status.Cluster) bool {
		return s.Counts.Results == 2*devices+1 && s.Counts.Malformed == 1 && s.Counts.Ahead == 1
	})

	page := browser.Open(t, open.consoleURL()+"/")
	page.WaitFor("main", guarded.name)
	page.WaitFor("main", "1 malformed, 1 ahead")
	page.Wait(`document.querySelector("#badge.good")`)
	page.CheckLook("node-overview")
	page.Go(open.consoleURL() + "/rejected")
	for _, text := range []string{"<b>odd</b>", `"teatime"`, "malformed", "ahead"} {
		page.WaitFor("#rejected", text)
	}
	page.CheckLook("node-rejected")
	page.Go(open.consoleURL() + "/key?key=waiter")
	page.WaitFor("#state", noon.Add(time.Minute+2*time.Second).Format(time.TimeOnly))
	page.CheckLook("node-key")
	page.Go(open.consoleURL() + "/rule?name=silent")
	page.WaitFor(".source", "no Ping")
	page.Go(open.consoleURL() + "/results?rule=seen&key=d7")
	page.Wait(showsResults(1))
	page.Go(open.consoleURL() + "/results?rule=silent")
	page.Wait(showsResults(devices))
	c.send("", "--until", noon.Add(time.Hour).Format(time.RFC3339))
	page.WaitFor("#results", "waiter")
	page.CheckLook("node-results")

	if code, body := guarded.get("/results"); code != http.StatusUnauthorized || strings.Contains(body, "waiter") {
		t.Errorf("with no token, got %d: %s", code, body)
	}
	other := browser.Open(t, strings.Replace(guarded.consoleURL(), "//", "//any:"+token+"@", 1)+"/") // which signs in
	other.Go(guarded.consoleURL() + "/results?rule=silent")
	other.Wait(showsResults(devices + 1))

	guarded.kill()
	page.Go(open.consoleURL() + "/")
	page.WaitFor("#problems", "node "+guarded.name+" ("+guarded.address+") was lost")
	page.WaitFor("#problems", "slots with no standby: 0-3")
	page.Wait(`document.querySelector("#badge.warn")`)
	page.CheckLook("node-lost")
	hasLines(t, c.cep("status").wait(0), "warning: node "+guarded.name, "start another node, which clears this", "warning: slots with no standby: 0-3")
	open.awaitSample("pings", "cep_nodes_lost", 1)
	open.awaitSample("pings", "cep_slots_without_standby", 4)

	plain := c.add("--http", strings.TrimPrefix(guarded.consoleURL(), "http://")) // so that the browser can stay
	page.Wait(`document.querySelector("#badge.good")`)
	for _, path := range []string{"/", "/results", "/rejected", "/key?key=d1", "/rules", "/rule?name=silent", "/status.json", "/status.txt", "/metrics"} {
		if _, body := plain.get(path); strings.Contains(body, "waiter") || strings.Contains(body, "teatime") || strings.Contains(body, "no Ping") {
			t.Errorf("with neither flag, %s shows data:\n%s", path, body)
		}
	}
	other.Go(plain.consoleURL() + "/results")
	other.WaitFor("#notice", "--http-show-data")
	other.CheckLook("node-withheld")

	plain.stop()
	c.until("a node that is alone on purpose, with nothing to say", func(s status.Cluster) bool {
		return len(s.Nodes) == 1 && len(s.Problems)+len(s.Warnings) == 0
	})
	open.awaitSample("pings", "cep_slots_without_standby", 0)
}

// showsResults is the condition that a page lists so many.
func showsResults(n int) string {
	return fmt.Sprintf(`document.querySelectorAll("#results tbody tr").length === %d`, n)
}

// publishRaw publishes rows that `cep send` would refuse.
func (c *cluster) publishRaw(rows ...string) {
	c.t.Helper()
	producer, err := c.connect().OpenAppender(c.t.Context(), "events")
	for i := 0; i < len(rows) && err == nil; i++ {
		_, err = producer.Append(c.t.Context(), []byte(rows[i]))
	}
	if err != nil {
		c.t.Fatal(err)
	}
}

// blamesTheBroker looks at the console of a node that has --http-show-data, while the broker is down.
func (n *node) blamesTheBroker(application string, peer *node) {
	n.t.Helper()
	const cause = "cannot reach the broker"
	page := browser.Open(n.t, n.consoleURL()+"/")
	page.WaitFor("#problems li", cause)
	page.WaitFor("main", "not heard")
	if text := page.Text("main"); !strings.Contains(text, peer.name) || strings.Contains(text, "silent for") || strings.Contains(text, "no node leads") {
		n.t.Errorf("the page says:\n%s", text)
	}
	page.CheckLook("node-no-broker")
	for _, path := range []string{"/results", "/rejected", "/key?key=1"} {
		if _, body := n.get(path); !strings.Contains(body, cause) {
			n.t.Errorf("%s does not name the broker:\n%s", path, body)
		}
	}
	n.awaitSample(application, "cep_broker_reachable", 0)
}
