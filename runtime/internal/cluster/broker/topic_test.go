package broker

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"cep/runtime/internal/testing/pulsartest"

	"github.com/apache/pulsar-client-go/pulsar"
	"golang.org/x/sync/errgroup"
)

func TestEnsureLeavesWhatExists(t *testing.T) {
	f := setUp(t)
	wantError(t, errorOf(f.Partitions(f.ctx, "in")), ErrNotFound)
	full := "persistent://" + f.namespace + "/in"
	want := []string{full + "-partition-0", full + "-partition-1"}
	f.ensure(Topic{Name: "in", Partitions: 2, Subscription: "app"})
	for _, name := range []string{"in", f.namespace + "/in", full} {
		if got := f.ensure(Topic{Name: name, Subscription: "app"}); !slices.Equal(got, want) {
			t.Errorf("%s has the partitions %q, want %q", name, got, want)
		}
	}
	wantError(t, errorOf(f.OpenAppender(f.ctx, "in")), errPartitioned, "plain topic")
	wantError(t, errorOf(f.Cursor(f.ctx, want[0], "other")), ErrNotFound, "other")
	if cursor := must(f.Cursor(f.ctx, want[0], "app")); !cursor.caughtUp() || cursor.Last.Entry != -1 {
		t.Errorf("an empty partition has the cursor %+v", cursor)
	}
}

func TestNewSubscriptionStartsAtTheEarliestMessage(t *testing.T) {
	f := setUp(t)
	f.ensure(Topic{Name: "in", Subscription: "older"})
	f.write("in", "a b")
	f.ensure(Topic{Name: "in", Subscription: "app"})
	f.expect(must(f.OpenLog(f.ctx, "in", "app", Earliest)), "a b")
}

func TestAddedPartitionsKeepTheirFirstMessages(t *testing.T) {
	f := setUp(t)
	f.ensure(Topic{Name: "in", Partitions: 1, Subscription: "app"})
	f.server.Admin(t, http.MethodPost, f.server.Topic("in")+"/partitions", 3)
	partitions := must(f.Partitions(f.ctx, "in"))
	if len(partitions) != 3 {
		t.Fatalf("got %q, want 3 partitions", partitions)
	}
	f.write(partitions[2], "early")
	if m := f.receive(must(f.OpenIntake(f.ctx, partitions[2], "app", everyKey, 1)), 1)[0]; string(m.Payload) != "early" {
		t.Errorf("got %q", m.Payload)
	}
}

func TestNodesEnsureAtOnceInANewNamespace(t *testing.T) {
	f := setUp(t)
	var nodes errgroup.Group
	for range 3 {
		nodes.Go(func() error {
			return errorOf(f.Ensure(f.ctx, Topic{Name: f.namespace + "-new/out", Partitions: 2, Subscription: "app", Deduplicate: true, Retention: time.Hour}))
		})
	}
	f.check(nodes.Wait())
	got := f.server.Admin(t, http.MethodGet, "persistent/"+f.namespace+"-new/out/retention", nil)
	if !strings.Contains(string(got), `"retentionTimeInMinutes":60`) {
		t.Errorf("the retention is %s", got)
	}
	got = f.server.Admin(t, http.MethodGet, "persistent/"+f.namespace+"-new/out/inactiveTopicPolicies?applied=true", nil)
	if !strings.Contains(string(got), `"deleteWhileInactive":false`) {
		t.Errorf("while it is empty, the topic would be deleted by %s", got)
	}
	wantError(t, errorOf(f.Ensure(f.ctx, Topic{Name: "no-such-tenant/ns/t"})), ErrNotFound, "no-such-tenant")
}

func TestKeepUnreadOverridesTheNamespace(t *testing.T) {
	for _, test := range []struct {
		path string
		body any
		want string
	}{
		{"messageTTL", 60, "TTL"},
		{"backlogQuota", map[string]any{"limitSize": 1 << 20, "limitTime": -1, "policy": "consumer_backlog_eviction"}, "evicts"},
		{"backlogQuota?backlogQuotaType=message_age", map[string]any{"limitSize": -1, "limitTime": 60, "policy": "consumer_backlog_eviction"}, "evicts"},
		{"inactiveTopicPolicies", map[string]any{"deleteWhileInactive": true, "maxInactiveDurationSeconds": 600, "inactiveTopicDeleteMode": "delete_when_subscriptions_caught_up"}, "inactive"},
	} {
		t.Run(test.path, func(t *testing.T) {
			f := setUp(t)
			f.server.Admin(t, http.MethodPost, "namespaces/"+f.namespace+"/"+test.path, test.body)
			f.ensure(Topic{Name: "log", Subscription: "app"})
			if got := fmt.Sprint(must(f.Expiry(f.ctx, "log"))); !strings.Contains(got, test.want) || !strings.Contains(got, "pulsar-admin topicPolicies set-") {
				t.Errorf("Expiry says %q, want a word of %q", got, test.want)
			}
			f.ensure(Topic{Name: "log", KeepUnread: true})
			if got := must(f.Expiry(f.ctx, "log")); got != nil {
				t.Errorf("with KeepUnread, Expiry says %q", got)
			}
		})
	}
}

func TestACureNamesItsTopicAsOneWord(t *testing.T) {
	for topic, word := range map[string]string{"persistent://a/b/c-1": "persistent://a/b/c-1", "it's $(x)": `'it'\''s $(x)'`} {
		if got, want := (topicName{full: topic}).topicScope().cureTTL(), "pulsar-admin topicPolicies set-message-ttl "+word+" --ttl 0"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOneQuotaDoesNotHideTheOther(t *testing.T) {
	f := setUp(t)
	f.ensure(Topic{Name: "in", Subscription: "app"})
	f.server.Admin(t, http.MethodPost, "namespaces/"+f.namespace+"/backlogQuota?backlogQuotaType=message_age",
		map[string]any{"limitSize": -1, "limitTime": 60, "policy": "consumer_backlog_eviction"})
	f.server.Admin(t, http.MethodPost, "namespaces/"+f.namespace+"/subscriptionExpirationTime", 5)
	must(f.setPolicies(f.ctx, must(f.parseTopic("in")), []policy{noQuota(sizeQuota)}))
	got := must(f.Expiry(f.ctx, "in"))
	if len(got) != 2 || !strings.Contains(got[0].Cure, "--type message_age") || !strings.Contains(got[1].Cause, "expires after 5 min") {
		t.Errorf("Expiry says %q", got)
	}
}

func TestAnAuditSetsWhatWasTakenAway(t *testing.T) {
	f := setUp(t)
	log := Topic{Name: "log", Subscription: "app", KeepUnread: true}
	f.ensure(log)
	if got := must(f.Audit(f.ctx, log)); !reflect.DeepEqual(got, Audit{}) {
		t.Errorf("with nothing amiss, it found %+v", got)
	}
	f.server.Admin(t, http.MethodDelete, f.server.Topic("log")+"/messageTTL", nil)
	f.eventually("the TTL is set again", func() bool { return slices.Equal(must(f.Audit(f.ctx, log)).Set, []string{"message TTL"}) })
}

func TestAnAuditExemptsAHeldSubscriptionFromExpiry(t *testing.T) {
	f := setUp(t)
	f.ensure(Topic{Name: "log", Subscription: "owner"})
	// So the first release holds it.
	held := must(f.lock(f.ctx, "log", pulsar.ConsumerOptions{SubscriptionName: "owner"}))
	found := must(f.Audit(f.ctx, Topic{Name: "log", Subscription: "owner", KeepUnread: true}))
	if !must(f.stats(f.ctx, "log")).Subscriptions["owner"].IsReplicated || found.Unseen != nil || held.Err() != nil {
		t.Errorf("it found %+v, and the holder has %v", found, held.Err())
	}
}

// This broker can neither give a topic policies nor exempt a subscription.
func TestWhatABrokerWillNotSetIsNamed(t *testing.T) {
	t.Parallel()
	server := pulsartest.Start(t, "topicLevelPoliciesEnabled=false", "enableReplicatedSubscriptions=false")
	f, log := connect(t, server.Pulsar, Options{}), Topic{Name: "log", Subscription: "owner", KeepUnread: true}
	f.ensure(log)
	f.write("log", "a b")
	server.Admin(t, http.MethodPost, server.Topic("log")+"/subscription/owner/expireMessages", map[string]any{"ledgerId": f.write("log", "c")[0].Ledger, "entryId": 1})
	found := must(f.Audit(f.ctx, log))
	if !strings.Contains(fmt.Sprint(found.Dangers), "set-message-ttl") || !strings.Contains(fmt.Sprint(found.Unseen), "set-subscription-expiration-time") {
		t.Errorf("it found %+v", found)
	}
	wantError(t, errorOf(f.Ensure(f.ctx, Topic{Name: "out", Deduplicate: true})), ErrDenied, "set-deduplication")
}

func TestNamesStayNames(t *testing.T) {
	f := setUp(t)
	const topic, subscription = "odd name?#%+é", "app:1 ?+é"
	f.ensure(Topic{Name: topic, Subscription: subscription})
	at := f.write(topic, "a")
	if cursor := must(f.Cursor(f.ctx, topic, subscription)); cursor.Last != at[0] || cursor.caughtUp() {
		t.Errorf("wrote at %v, but the cursor is %+v", at, cursor)
	}
	f.expect(must(f.OpenLog(f.ctx, topic, subscription, Earliest)), "a")
	if got := must(f.Topics(f.ctx)); !slices.Contains(got, topic) {
		t.Errorf("the topics are %q", got)
	}
	for _, bad := range []string{"", "..", "a/b", "a/b/c/d", "a//c", "non-persistent://a/b/c"} {
		wantError(t, errorOf(f.Ensure(f.ctx, Topic{Name: bad})), ErrOptions, "TENANT/NAMESPACE/NAME")
	}
}

func TestRetentionOutlastsAQuotaOnAge(t *testing.T) {
	f := setUp(t)
	const month = 30 * 24 * 60
	f.server.Admin(t, http.MethodPost, "namespaces/"+f.namespace+"/backlogQuota?backlogQuotaType=message_age",
		map[string]any{"limitSize": -1, "limitTime": month * 60, "policy": "consumer_backlog_eviction"})
	f.ensure(Topic{Name: "out", Retention: 7 * 24 * time.Hour})
	if got := f.server.Admin(t, http.MethodGet, f.server.Topic("out")+"/retention", nil); !strings.Contains(string(got), fmt.Sprint(month+1)) {
		t.Errorf("the retention is %s", got)
	}
}

func TestAnOwnTopicThatTheBrokerPartitionsIsNamed(t *testing.T) {
	f := setUp(t)
	f.server.Admin(t, http.MethodPost, "namespaces/"+f.namespace+"/autoTopicCreation",
		map[string]any{"allowAutoTopicCreation": true, "topicType": "partitioned", "defaultNumPartitions": 1})
	f.write("log", "a") // as a role that may not create topics does
	err := errorOf(f.Ensure(f.ctx, Topic{Name: "log", Subscription: "owner", KeepUnread: true}))
	wantError(t, err, errPartitioned, "delete-partitioned-topic", "--type non-partitioned")
}

func TestOnePartitionServesAsATopic(t *testing.T) {
	f := setUp(t)
	f.server.Admin(t, http.MethodPost, "namespaces/"+f.namespace+"/messageTTL", 60)
	f.ensure(Topic{Name: "t", Partitions: 2})
	f.ensure(Topic{Name: "t-partition-0", Subscription: "app"})
	if got := must(f.Expiry(f.ctx, "t-partition-0")); len(got) != 1 || !strings.Contains(got[0].Cure, "/t --ttl") {
		t.Errorf("Expiry says %q", got)
	}
	out := Topic{Name: "t-partition-1", Deduplicate: true, Retention: time.Hour}
	f.ensure(out)
	if got := must(f.Audit(f.ctx, out)); !reflect.DeepEqual(got, Audit{}) {
		t.Errorf("the audit found %+v", got)
	}
}

func TestPacedLooksTakeATurnForEachQuestion(t *testing.T) {
	t.Parallel()
	server, gate := pulsartest.New(t).Gated(t)
	f := connect(t, server, Options{})
	log, out := Topic{Name: "log", Subscription: "owner", KeepUnread: true}, Topic{Name: "out", Partitions: 3, Deduplicate: true, Retention: time.Hour}
	f.ensure(log)
	partition := f.ensure(out)[2]

	turns := make(chan time.Time, 100)
	for range cap(turns) {
		turns <- time.Time{}
	}
	paced, before := Paced(f.ctx, turns), gate.Passed.Load()
	must(f.Audit(paced, log))
	must(f.Audit(paced, out))
	must(f.Expiry(paced, "out"))
	must(f.Glance(paced, log, "log"))
	must(f.Glance(paced, out, partition))
	if taken, asked := cap(turns)-len(turns), gate.Passed.Load()-before; taken == 0 || int64(taken) != asked {
		t.Errorf("%d turns were taken for %d questions", taken, asked)
	}
}

func TestEntriesAreCountedAcrossLedgers(t *testing.T) {
	f := setUp(t)
	f.ensure(Topic{Name: "in", Subscription: "app"})
	at := []Position{Earliest}
	for range 3 {
		f.server.Admin(t, http.MethodPut, f.server.Topic("in")+"/unload", nil) // which closes the ledger
		at = append(at, f.write("in", "a b c")...)
	}
	ledgers, last := must(f.Ledgers(f.ctx, "in")), len(at)-1
	for i, after := range at {
		if n, exact := ledgers.Between(after, at[last]); n != int64(last-i) || !exact {
			t.Errorf("after %v in %v: got %d (exact: %v), want %d", after, ledgers, n, exact, last-i)
		}
		if n, exact := Ledgers(nil).Between(after, at[last]); n != int64(min(last-i, 3)) || exact != (last-i < 3) {
			t.Errorf("after %v, with no list: got %d (exact: %v)", after, n, exact)
		}
	}
}
