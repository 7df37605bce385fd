package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/cluster/broker"
	"cep/runtime/internal/cluster/status"
	"cep/runtime/internal/testing/pulsartest"
)

// harmfulPolicies are those that an operator may set on a namespace for reasons of their own.
var harmfulPolicies = map[string]map[string]any{
	"a-ttl":               {"messageTTL": 1},
	"subscription-expiry": {"subscriptionExpirationTime": 1},
	"an-evicting-quota":   {"backlogQuota": quota(1, -1, "consumer_backlog_eviction")},
	"a-holding-quota":     {"backlogQuota?backlogQuotaType=message_age": quota(-1, 1, "producer_request_hold")},
	"two-quotas": {
		"backlogQuota": quota(1<<30, -1, "consumer_backlog_eviction"),
		"backlogQuota?backlogQuotaType=message_age": quota(-1, 5, "consumer_backlog_eviction"),
	},
}

func quota(bytes, seconds int, policy string) map[string]any {
	return map[string]any{"limitSize": bytes, "limitTime": seconds, "policy": policy}
}

// eagerBroker acts on policies as soon as a broker can, which for a TTL and for subscription expiry is each minute.
var eagerBroker = []string{
	"messageExpiryCheckIntervalInMinutes=1", "subscriptionExpiryCheckIntervalInMinutes=1", "retentionCheckIntervalInSeconds=1",
	"backlogQuotaCheckIntervalInSeconds=2", "preciseTimeBasedBacklogQuotaCheck=true",
}

// Each application has timers waiting when its namespace gets a policy, and is then left with no node until the broker
// has acted. Its input and output are in another namespace, since they are the user's to look after.
func TestAnApplicationOutlastsThePoliciesOfItsNamespace(t *testing.T) {
	t.Parallel()
	server := pulsartest.Start(t, eagerBroker...)
	first, second := manyPings(noon, 1500), ping("d7", noon.Add(1900*time.Millisecond))
	clusters := map[string]*cluster{}
	for name, policies := range harmfulPolicies {
		program := fmt.Sprintf(`%s channel input: Ping from "public/default/%s-in" channel out: Seen | Silent to "public/default/%[2]s-out"`, pings, name)
		c := newCluster(t, server.Fresh(t), write(t, "pings.cep", program), "--slots", "2", "--idle", "never")
		c.send(first, "--until", "0s")
		n := c.add()
		c.drain()
		for path, setting := range policies {
			c.pulsar.Admin(t, http.MethodPost, "namespaces/"+c.pulsar.Namespace+"/"+path, setting)
		}
		n.stop()
		clusters[name] = c
	}

	// A subscription that is as old as theirs shows when the broker has had its chance.
	expiring := clusters["subscription-expiry"]
	if _, err := expiring.connect().Ensure(t.Context(), broker.Topic{Name: "canary"}); err != nil {
		t.Fatal(err)
	}
	canary := expiring.pulsar.Topic("canary")
	expiring.pulsar.Admin(t, http.MethodPut, canary+"/subscription/idle", nil)
	time.Sleep(time.Minute)
	await(t, "a subscription to expire", func() bool {
		return !bytes.Contains(expiring.pulsar.Admin(t, http.MethodGet, canary+"/subscriptions", nil), []byte("idle"))
	})

	for name, c := range clusters {
		t.Run(name, func(t *testing.T) {
			c.t = t
			c.unload()
			c.add()
			c.send(second, "--until", "2s")
			want := c.onFile(first+second, "--until", "2s")
			sameResults(t, c.cep("tail").prints(len(want)), want)
		})
	}
}

// unload has the broker close the ledgers of the application's own topics, and then delete those that nothing keeps.
func (c *cluster) unload() {
	c.t.Helper()
	for _, topic := range decode[[]string](c.t, string(c.pulsar.Admin(c.t, http.MethodGet, "persistent/"+c.pulsar.Namespace, nil))) {
		if strings.Contains(topic, "/cep.") {
			path := strings.Replace(topic, "://", "/", 1)
			c.pulsar.Admin(c.t, http.MethodPut, path+"/unload", nil)
			c.pulsar.Admin(c.t, http.MethodPost, path+"/trim", nil)
		}
	}
}

func TestAnApplicationThatHasLostItsProgramsIsNotMadeAgain(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pulsartest.New(t), write(t, "pings.cep", pings), "--slots", "1", "--idle", "never")
	c.send(ping("a", noon), "--until", "0s")
	n := c.add()
	c.drain()
	n.stop()
	programs := c.pulsar.Topic("cep.pings.programs")
	c.pulsar.Admin(t, http.MethodPost, programs+"/retention", map[string]int{"retentionTimeInMinutes": 0, "retentionSizeInMB": 0})
	c.pulsar.Admin(t, http.MethodDelete, programs+"/subscription/owner", nil)
	await(t, "the entry to go", func() bool {
		c.unload()
		return bytes.Contains(c.pulsar.Admin(t, http.MethodGet, programs+"/internalStats", nil), []byte(`"numberOfEntries":0,`))
	})
	for _, command := range []string{"status", "deploy", "run"} {
		p := c.cep(command)
		p.says("cep.pings.programs has lost its programs")
		p.wait(3)
	}
}

func TestResultsDoNotRepeatWhenDeduplicationIsTurnedOff(t *testing.T) {
	t.Parallel()
	c := newShop(t, pulsartest.New(t), shop, "--slots", "2")
	traffic := startTraffic(c, 1)
	c.grow(1)
	results := c.pulsar.Topic("results")
	for range 2 {
		traffic.flows()
		c.pulsar.Admin(t, http.MethodPost, results+"/deduplicationEnabled", false)
		traffic.flows()
		c.pulsar.Admin(t, http.MethodPut, c.pulsar.Topic("events")+"/unload", nil) // so that the slots replay
	}
	traffic.flows()
	c.pulsar.Admin(t, http.MethodPost, results+"/deduplicationEnabled", false)
	await(t, "the policy to be set again", func() bool {
		return string(c.pulsar.Admin(t, http.MethodGet, results+"/deduplicationEnabled", nil)) == "true"
	})
	traffic.finish()
}

const echoes = `
event Note { id: int @key  at: time @time  text: string }
rule echo { on n: Note emit Echo { text: n.text } }
`

func note(id, size int) string {
	return fmt.Sprintf(`{"id":%d,"at":%q,"text":%q}`+"\n", id, noon.Add(time.Duration(id)*time.Second).Format(time.RFC3339), strings.Repeat("x", size))
}

// limitSize sets a topic's maxMessageSize, and waits until the broker has it.
func (c *cluster) limitSize(topic string, size int) {
	c.t.Helper()
	path := c.pulsar.Topic(topic) + "/maxMessageSize"
	c.pulsar.Admin(c.t, http.MethodPost, path, size)
	await(c.t, "the limit", func() bool { return string(c.pulsar.Admin(c.t, http.MethodGet, path, nil)) == strconv.Itoa(size) })
}

func TestAResultThatItsTopicRefusesIsADeadLetter(t *testing.T) {
	t.Parallel()
	c := newCluster(t, pulsartest.New(t), write(t, "echoes.cep", echoes), "--slots", "1", "--idle", "never")
	n, tail, rejected := c.add(), c.cep("tail"), c.cep("tail", "--rejected")
	published := ""
	send := func(fits string, rows ...string) {
		published += fits
		c.send(strings.Join(rows, "")+fits, "--until", "0s")
		tail.prints(strings.Count(published, "\n"))
	}
	// The limit comes while the slot has a writer, which has had a larger message taken.
	send(note(1, 6000))
	c.limitSize("results", 2000)
	send(note(3, 10)+note(4, 20), note(2, 5000))
	c.limitSize("cep.echoes.rejected", 7000)
	send(note(6, 10), note(5, 8000))
	rejected.prints(2)
	c.until("the count", func(s status.Cluster) bool { return s.Counts.Undeliverable >= 2 && s.Counts.Malformed == 0 })
	n.kill()
	c.add()
	send(note(7, 10))

	sameResults(t, c.published(), c.onFile(published))
	letters := c.published("--rejected")
	if len(letters) != 2 {
		t.Fatalf("got the dead letters %.300q, want two", letters)
	}
	for i, want := range []struct{ payload, original string }{{`{"text":"` + strings.Repeat("x", 5000) + `"}`, ""}, {"", "lost"}} {
		got := decode[struct{ Reason, Cause, Payload, Original string }](t, letters[i])
		if got.Reason != "too-large" || !strings.Contains(got.Cause, "maxMessageSize") || got.Payload != want.payload || got.Original != want.original {
			t.Errorf("dead letter %d is %.400s", i, letters[i])
		}
	}
}
