package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/testing/pulsartest"
)

const authRules = `
channel nets: Net from "nets"
channel auth: Failed from "auth" format "syslog"
event Net { at: time @time  cidr: string  site: json }
event Failed @pattern("^failed from (?<ip>\\S+) port (?<port>\\S+)", "message") {
  time: time @time  ip: string @key  port: int? @lenient  cells: json @from("$row")
}
table sites: Net by network(cidr) ttl never
rule twice @meta({ severity: "high" }) {
  on f: Failed{2}
  within 1h
  emit Twice { site: sites[ip].site.name, pids: [int(x.cells.pid) for x in f], ports: collect(f.port) }
}
`

// shipperRules publish lines as a stranger's shipper would: with no word of their year, and here with an event time that is far off.
const shipperRules = `
channel auth: Line from "auth" format "lines"
event Line { line: string  at: time @time = time.parse("2001", "%Y") }
`

// TestALogFromAShipper follows raw lines, a live table of networks and a json that is kept, through the death of a node.
func TestALogFromAShipper(t *testing.T) {
	t.Parallel()
	rules, shipper := write(t, "auth.cep", authRules), write(t, "auth.cep", shipperRules)
	c := newCluster(t, pulsartest.New(t), rules, "--slots", "2", "--idle", "never")
	began := time.Now().UTC().Add(-time.Hour).Truncate(time.Second)
	after := func(seconds int) time.Time { return began.Add(time.Duration(seconds) * time.Second) }
	ship := func(seconds int, rest string) {
		c.program = shipper
		c.send(after(seconds).Format(time.Stamp) + " gate " + rest + "\n")
		c.program = rules
	}
	sendNets := func(rows string, until int) {
		c.cep("send", "nets="+write(t, "nets.jsonl", rows), "--until", after(until).Format(time.RFC3339)).wait(0)
	}
	net := func(cidr, site string) string {
		return fmt.Sprintf(`{"at":%q,"cidr":%q,"site":{"name":%q}}`+"\n", began.Format(time.RFC3339), cidr, site)
	}

	ship(1, "sshd[11]: failed from 10.4.3.1 port any")
	ship(2, "CRON[12]: session opened")
	sendNets(net("10.0.0.0/8", "anywhere")+net("10.4.0.0/22", "lab"), 3)
	first := c.add()
	c.drain()
	c.until("the lenient value to be counted", func(s status.Cluster) bool { return s.Counts.Lenient == 1 && s.Counts.OtherTags == 1 })
	first.kill()

	ship(10, "sshd[13]: failed from 10.4.3.1 port 22")
	sendNets("", 20)
	c.add()
	got := c.cep("tail").prints(1)[0]
	if !strings.HasPrefix(got, `{"time":"`+after(10).Format(time.RFC3339)) ||
		!strings.HasSuffix(got, `"data":{"site":"lab","pids":[11,13],"ports":[22]},"meta":{"severity":"high"}}`) {
		t.Errorf("the result is %s", got)
	}
}
