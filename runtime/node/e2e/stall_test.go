package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/testing/pulsartest"
)

// stalls checks that the log, the status and the metrics of the newest node all blame one cause.
func (c *cluster) stalls(kind, cause, cure string) {
	c.t.Helper()
	n := c.nodes[len(c.nodes)-1]
	await(c.t, "the metric of a stall by "+kind, func() bool {
		return n.samples()[fmt.Sprintf(`cep_clock_stalled_seconds{application="pings",cause=%q}`, kind)] >= 10
	})
	c.problem(cause, cure)
	n.says(cause)
	n.says(cure)
}

// All the applications are brought to a stand first, so that their waits overlap.
func TestNothingWaitsInSilence(t *testing.T) {
	t.Parallel()
	app := func(program string, flags ...string) *cluster {
		return newCluster(t, pulsartest.New(t), write(t, "pings.cep", program), append(flags, "--slots", "1", "--http", ":0")...)
	}

	restarted := app(`
event Ping  { device: string @key  at: time @time }
event Owner { device: string  at: time @time }
channel pings: Ping from "events"
channel owned: Owner from "owners"
table owners: Owner by device ttl 1d
rule seen { on Ping emit Seen { device, owned: device in owners } }`)
	n := restarted.add()
	restarted.publish("events", ping("a", time.Now()))
	restarted.cep("tail").prints(1)
	n.stop()
	// After an outage nothing is idle for as long again. That must be long enough to be seen as a stall.
	outage := time.After(25 * time.Second)

	zoned := app(pings + `rule far { on Ping emit Far { device } zone "vault" }`)
	zoned.send(ping("a", noon))
	zoned.add()

	silent := app(pings, "--idle", "never")
	silent.partition("events", 2)
	silent.add()
	silent.publish("events-partition-0", ping("a", noon))

	blocked := app(pings, "--idle", "never")
	if _, err := blocked.connect().Ensure(t.Context(), broker.Topic{Name: "results", Subscription: "asleep"}); err != nil {
		t.Fatal(err)
	}
	blocked.publish("results", string(make([]byte, 2000)))
	blocked.pulsar.Admin(t, http.MethodPost, blocked.pulsar.Topic("results")+"/backlogQuota", quota(1000, -1, "producer_exception"))
	blocked.pulsar.Admin(t, http.MethodPut, blocked.pulsar.Topic("results")+"/unload", nil) // or the broker looks only once a minute
	blocked.send(ping("a", noon), "--until", "1m")
	blocked.add()

	zoned.stalls("zone", "the slots of zone", "--zone vault")
	silent.stalls("silence", "partition 1 of events", "cep send --until")
	blocked.stalls("slot", "slot 0 to run tick", "read that node's problems")
	blocked.problem("results", "backlog quota is full")

	<-outage
	restarted.add()
	restarted.publish("events", ping("b", time.Now()))
	restarted.stalls("outage", "producers to return after an outage", "partition 0 of owners")
}

// publish writes one message to a partition.
func (c *cluster) publish(partition, payload string) {
	c.t.Helper()
	producer, err := c.connect().OpenAppender(c.t.Context(), partition)
	if err != nil {
		c.t.Fatal(err)
	}
	defer producer.Close()
	if _, err := producer.Append(c.t.Context(), []byte(payload)); err != nil {
		c.t.Fatal(err)
	}
}
