package broker

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"sort"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"cep/runtime/internal/testing/pulsartest"
)

// publish sends each number as a result, under one name, as a node that has published none before would.
func (f fixture) publish(partition string, numbers ...int64) {
	f.t.Helper()
	f.stored.Clear()
	p, err := f.OpenResults(f.ctx, partition, "slot-1")
	f.check(err)
	defer p.Close()
	for _, n := range numbers {
		f.check(p.Send(f.ctx, Outgoing{Number: n, Payload: strconv.AppendInt(nil, n, 10)}))
	}
	f.check(p.Flush(f.ctx))
}

func TestReplayedResultsAddNothing(t *testing.T) {
	f := setUp(t)
	partition := f.ensure(Topic{Name: "out", Partitions: 2, Subscription: "reader", Deduplicate: true})[1]
	f.publish(partition, 0, 1, 2)
	f.publish(partition, 1, 2, 3, 5)
	f.server.Admin(t, http.MethodPut, f.server.Topic("out")+"/unload", nil)
	f.publish(partition, 0, 4, 5, 6) // 4 is hidden by 5: the reason to stop at a failed send.

	p := must(f.OpenResults(f.ctx, partition, "slot-1"))
	wantError(t, errorOf(f.OpenResults(f.ctx, partition, "slot-1")), ErrBusy)
	if at := must(must(p.producer.Send(f.ctx, Outgoing{Number: 6, Payload: []byte("6")})).Wait(f.ctx)); at != Earliest {
		t.Errorf("a repeat has the position %v", at)
	}
	f.expectAll(partition, "0 1 2 3 5 6")
	if m := must(must(f.Follow(f.ctx, partition, Earliest)).Next(f.ctx)); m.Producer != "slot-1" {
		t.Errorf("the first result is from %q", m.Producer)
	}
}

func TestATopicsLimitRefusesOnlyWhatIsAboveIt(t *testing.T) {
	f := setUp(t)
	for _, topic := range []string{"limited", "free"} {
		f.ensure(Topic{Name: topic, Subscription: "reader", Deduplicate: true})
	}
	f.server.Admin(t, http.MethodPost, f.server.Topic("limited")+"/maxMessageSize", 2000)
	f.server.Admin(t, http.MethodPut, f.server.Topic("limited")+"/unload", nil) // so that it applies at once

	// Each of these is larger than the last, so it goes alone, while the other writer's refusals are signalled.
	var bystander errgroup.Group
	var words []string
	bystander.Go(func() error {
		free := must(f.OpenResults(f.ctx, "free", "slot-2"))
		defer free.Close()
		for n := range 200 {
			words = append(words, strings.Repeat("x", n+1))
			if err := free.Send(f.ctx, Outgoing{Number: int64(n), Payload: []byte(words[n])}); err != nil {
				return err
			}
		}
		return free.Flush(f.ctx)
	})
	limited := must(f.OpenResults(f.ctx, "limited", "slot-1"))
	for n := range int64(5) {
		wantError(t, limited.Send(f.ctx, Outgoing{Number: 2 * n, Payload: make([]byte, 5000-n)}), ErrTooLarge, "maxMessageSize")
		f.check(limited.Send(f.ctx, Outgoing{Number: 2*n + 1, Payload: strconv.AppendInt(nil, n, 10)}))
	}
	f.check(limited.Flush(f.ctx))
	f.check(bystander.Wait())
	f.expectAll("limited", "0 1 2 3 4")
	f.expectAll("free", strings.Join(words, " "))
}

func TestALoweredLimitEndsTheWriterAndTheNextIsRefused(t *testing.T) {
	f := setUp(t)
	f.ensure(Topic{Name: "out", Subscription: "reader", Deduplicate: true})
	first := must(f.OpenResults(f.ctx, "out", "slot-1"))
	f.check(first.Send(f.ctx, Outgoing{Number: 0, Payload: make([]byte, 6000)}))
	limit := f.server.Topic("out") + "/maxMessageSize"
	f.server.Admin(t, http.MethodPost, limit, 2000)
	f.eventually("the limit applies", func() bool {
		probe := must(f.OpenResults(f.ctx, "out", fmt.Sprint("probe-", time.Now().UnixNano())))
		defer probe.Close()
		return errors.Is(probe.Send(f.ctx, Outgoing{Payload: make([]byte, 5000)}), ErrTooLarge)
	})

	large := Outgoing{Number: 1, Payload: make([]byte, 5000)}
	f.check(first.Send(f.ctx, large))
	f.check(first.Send(f.ctx, Outgoing{Number: 2, Payload: []byte("small")}))
	wantError(t, first.Flush(f.ctx), ErrDisconnected, "above its maxMessageSize")
	first.Close()
	wantError(t, must(f.OpenResults(f.ctx, "out", "slot-1")).Send(f.ctx, large), ErrTooLarge, "maxMessageSize")
}

// A message that is no larger by sizeOnWire than one that was taken must never be refused.
func TestSizeOnWireIsTheBrokersMeasure(t *testing.T) {
	f := setUp(t)
	f.ensure(Topic{Name: "out", Subscription: "reader", Deduplicate: true})
	f.server.Admin(t, http.MethodPost, f.server.Topic("out")+"/maxMessageSize", 1000)
	f.server.Admin(t, http.MethodPut, f.server.Topic("out")+"/unload", nil)
	results, number := must(f.OpenResults(f.ctx, "out", "slot-1")), int64(0)
	largest := map[int]bool{}
	for _, m := range []Outgoing{
		{}, {Key: "k", EventTime: time.Now()}, {Properties: map[string]string{"a": "", "b": strings.Repeat("x", 200)}},
	} {
		number *= 100
		payload := sort.Search(1000, func(size int) bool {
			number++
			m.Number, m.Payload, results.taken = number, make([]byte, size+1), 0
			return results.Send(f.ctx, m) != nil
		})
		m.Payload, results.refusedAt = make([]byte, payload), time.Time{}
		largest[m.sizeOnWire()] = true
	}
	if len(largest) != 1 {
		t.Errorf("the largest messages that were taken have the sizes %v", largest)
	}
}

func TestResultsOutlastALossOfDeduplication(t *testing.T) {
	f := setUp(t)
	f.ensure(Topic{Name: "out", Subscription: "reader", Deduplicate: true})
	f.publish("out", 0, 1)
	f.server.Admin(t, http.MethodPost, f.server.Topic("out")+"/deduplicationEnabled", false)
	f.eventually("it is off", func() bool { return must(f.stats(f.ctx, "out")).DeduplicationStatus == "Disabled" })

	again := must(f.OpenResults(f.ctx, "out", "slot-1"))
	for n := range int64(3) {
		f.check(again.Send(f.ctx, Outgoing{Number: n, Payload: strconv.AppendInt(nil, n, 10)}))
	}
	f.check(again.Flush(f.ctx))
	again.Close()
	f.publish("out", 2, 3)
	f.expectAll("out", "0 1 2 3")
}

func TestFenceAdmitsOneWriter(t *testing.T) {
	f := setUp(t)
	f.ensure(Topic{Name: "state", Subscription: "owner"})
	other := connect(t, f.server, Options{})
	fence := must(f.OpenFence(f.ctx, "state"))
	must(fence.Append(f.ctx, []byte("first")))
	wantError(t, errorOf(other.OpenFence(f.ctx, "state")), ErrBusy)
	wantError(t, errorOf(other.OpenAppender(f.ctx, "state")), ErrBusy)
	fence.Close()

	successor := must(other.OpenFence(f.ctx, "state"))
	must(successor.Append(f.ctx, []byte("second")))
	wantError(t, errorOf(fence.Append(f.ctx, []byte("zombie"))), ErrClosed)
	successor.Close()
	f.expectAll("state", "first second")
}

func TestPipelineKeepsOrderBeyondItsBound(t *testing.T) {
	f := setUp(t)
	f.ensure(Topic{Name: "log", Subscription: "owner"})
	p := must(f.OpenBatcher(f.ctx, "log"))
	var words []string
	for i := range 2 * maxPendingBytes / leastWeight {
		words = append(words, strconv.Itoa(i))
		must(p.Send(f.ctx, Outgoing{Payload: []byte(words[i])}))
	}
	f.check(p.Flush(f.ctx))
	f.expectAll("log", strings.Join(words, " "))
}

func TestLargestMessage(t *testing.T) {
	f := setUp(t)
	f.ensure(Topic{Name: "state", Subscription: "owner"})
	p := must(f.OpenAppender(f.ctx, "state"))
	wantError(t, errorOf(p.Append(f.ctx, make([]byte, MaxMessage+1))), ErrTooLarge)
	must(p.Append(f.ctx, make([]byte, MaxMessage)))
	if m := must(must(f.Follow(f.ctx, "state", Earliest)).Next(f.ctx)); len(m.Payload) != MaxMessage {
		t.Errorf("read %d bytes, want %d", len(m.Payload), MaxMessage)
	}
}

func TestCloseBesideSend(t *testing.T) {
	f := setUp(t)
	f.ensure(Topic{Name: "log", Subscription: "owner"})
	p := must(f.OpenBatcher(f.ctx, "log"))
	var senders sync.WaitGroup
	failures := make([]error, 4)
	for i := range failures {
		senders.Go(func() {
			for failures[i] == nil {
				_, failures[i] = p.Send(f.ctx, Outgoing{Payload: []byte("x")})
			}
		})
	}
	must(p.Append(f.ctx, []byte("x")))
	p.Close()
	senders.Wait()
	for _, err := range failures {
		wantError(t, err, ErrClosed)
	}
}

func TestFullBacklogQuotaIsNamed(t *testing.T) {
	for _, policy := range []string{"producer_request_hold", "producer_exception"} {
		t.Run(policy, func(t *testing.T) {
			f := setUp(t)
			f.server.Admin(t, http.MethodPost, "namespaces/"+f.namespace+"/backlogQuota", map[string]any{"limitSize": 100, "limitTime": -1, "policy": policy})
			f.ensure(Topic{Name: "out", Subscription: "slow"})
			f.write("out", strings.Repeat("x", 1000))
			wantError(t, errorOf(f.OpenAppender(f.ctx, "out")), ErrBlocked, "backlog quota", "/out")
		})
	}
}

// One private broker serves all that needs one, as it takes long to start.
func TestBrokerThatRefusesAndCrashes(t *testing.T) {
	t.Parallel()
	const limit = 200_000
	server := pulsartest.Start(t, "maxMessageSize="+strconv.Itoa(limit))
	f := connect(t, server.Pulsar, Options{})
	f.ensure(Topic{Name: "out", Subscription: "reader", Deduplicate: true})
	f.ensure(Topic{Name: "state", Subscription: "owner"})

	// The client finds the first too large at once, and the second only in its envelope.
	results := must(f.OpenResults(f.ctx, "out", "slot-1"))
	for _, size := range []int{limit + 1, limit - 1} {
		wantError(t, results.Send(f.ctx, Outgoing{Payload: make([]byte, size)}), ErrTooLarge)
	}
	f.check(results.Send(f.ctx, Outgoing{Payload: []byte("0")}))
	f.check(results.Flush(f.ctx))

	// The client would cut a batch that is above the limit.
	f.output("many")
	many := f.takeOver("many")
	for n := range int64(1000) {
		f.check(many.Send(f.ctx, Outgoing{Number: n + 128, Payload: bytes.Repeat([]byte("x"), 4000)}))
	}
	f.check(many.Flush(f.ctx))
	f.expectAll("many", strings.Repeat(strings.Repeat("x", 4000)+" ", 1000))

	lock, fence := must(f.Lock(f.ctx, "state", "owner")), must(f.OpenFence(f.ctx, "state"))
	must(fence.Append(f.ctx, []byte("claim")))
	server.Kill()
	if _, err := fence.Append(f.ctx, []byte("lost")); !errors.Is(err, ErrDisconnected) {
		t.Errorf("a write to a dead broker gave %v", err)
	}
	<-lock.Done()
	wantError(t, errorOf(f.Cursor(f.ctx, "state", "owner")), ErrUnreachable, server.AdminURL)

	server.Restart()
	f.eventually("the same client can lock again", func() bool { return errorOf(f.Lock(f.ctx, "state", "owner")) == nil })
	f.expectAll("state", "claim")
	f.publish("out", 0, 1)
	f.expectAll("out", "0 1")
}

func TestPartitionOfIsJavas(t *testing.T) {
	// String.hashCode() & Integer.MAX_VALUE
	for key, hash := range map[string]int{"": 0, "hello": 99162322, "polygenelubricants": 0, "é": 233, "😀": 1772899} {
		if got := PartitionOf(key, 1000); got != hash%1000 {
			t.Errorf("PartitionOf(%q, 1000) = %d, want %d", key, got, hash%1000)
		}
	}
}
