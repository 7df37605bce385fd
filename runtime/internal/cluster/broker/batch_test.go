package broker

import (
	"bytes"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/pulsar-client-go/pulsar"
)

// nthResult has one size whatever its number, up to 16,000, so that only the first goes alone.
func nthResult(n int64) Outgoing {
	size := 100
	if n < 128 {
		size++ // Its number takes a byte less.
	}
	return Outgoing{Number: n, Key: fmt.Sprint("k", n%10), Payload: fmt.Appendf(nil, "%-*d", size, n)}
}

func (f fixture) output(topic string) {
	f.t.Helper()
	f.ensure(Topic{Name: topic, Subscription: "reader", Deduplicate: true})
}

// takeOver opens a writer as a node would that has published nothing before.
func (f fixture) takeOver(topic string) (r *Results) {
	f.t.Helper()
	f.stored.Clear()
	f.eventually("the name is free", func() bool {
		var err error
		r, err = f.OpenResults(f.ctx, topic, "slot-1")
		return err == nil
	})
	return r
}

func (f fixture) sendResults(r *Results, first, last int64) {
	f.t.Helper()
	for n := first; n <= last; n++ {
		f.check(r.Send(f.ctx, nthResult(n)))
	}
}

// expectResults checks that a topic holds the results from 1 to last and no more, and returns its largest batch.
func (f fixture) expectResults(topic string, last int64) (largest int) {
	f.t.Helper()
	f.write(topic, "END")
	follower := must(f.Follow(f.ctx, topic, Earliest))
	defer follower.Close()
	for n := int64(1); n <= last; n++ {
		m, want := must(follower.Next(f.ctx)), nthResult(n)
		if !bytes.Equal(m.Payload, want.Payload) || m.Key != want.Key {
			f.t.Fatalf("result %d is %.10q, with the key %q", n, m.Payload, m.Key)
		}
		largest = max(largest, m.Batch)
	}
	f.expect(follower, "END")
	return largest
}

func TestReplaysMayCutBatchesAnywhere(t *testing.T) {
	f := setUp(t)
	f.output("out")
	random := rand.New(rand.NewPCG(1, 2))
	var checkpoint, last int64
	for owner := range 12 {
		first := checkpoint + 1
		last += 500 + random.Int64N(800)
		if owner%4 == 1 {
			f.publishUnbatched("out", first, last)
			continue
		}
		r := f.takeOver("out")
		checkpoint += random.Int64N(last - checkpoint)
		f.sendResults(r, first, checkpoint)
		f.check(r.Flush(f.ctx))
		f.sendResults(r, checkpoint+1, last)
		if owner%4 == 2 { // The broker must find the number again in what it has stored.
			f.server.Admin(t, http.MethodPut, f.server.Topic("out")+"/unload", nil)
		}
		r.Close() // with some on their way
	}
	r := f.takeOver("out")
	f.sendResults(r, checkpoint+1, last)
	f.check(r.Flush(f.ctx))
	if largest := f.expectResults("out", last); largest < manyResults {
		t.Errorf("the largest batch has %d results", largest)
	}
}

// publishUnbatched writes as the first release does, which leaves it to the broker to drop repeats.
func (f fixture) publishUnbatched(topic string, first, last int64) {
	f.t.Helper()
	f.takeOver(topic).Close()
	p := must(f.produce(f.ctx, topic, pulsar.ProducerOptions{DisableBatching: true, Name: "slot-1"}))
	defer p.Close()
	p.stored = new(atomic.Int64)
	for n := first; n <= last; n++ {
		must(p.Send(f.ctx, nthResult(n)))
	}
	f.check(p.Flush(f.ctx))
}

func TestTheGreetingCanBeRead(t *testing.T) {
	f := setUp(t)
	f.output("out")
	for _, highest := range []int64{-1, 5} {
		p := must(f.produce(f.ctx, "out", resultOptions("slot-1")))
		if got, want := greetingOf(p.producer), (greeting{highest, 5 << 20}); got != want {
			t.Errorf("the greeting is %+v, want %+v", got, want)
		}
		p.stored = new(atomic.Int64)
		must(must(p.sendEntry(f.ctx, []*Outgoing{new(nthResult(3)), new(nthResult(4)), new(nthResult(5))})).Wait(f.ctx))
		p.Close()
	}
}

func TestAFlushHasTheBrokerConfirmWhatWasSkipped(t *testing.T) {
	f := setUp(t)
	f.output("out")
	for range 2 {
		r := f.takeOver("out")
		f.sendResults(r, 1, 100)
		f.check(r.Flush(f.ctx))
		if confirmed := r.stored.Load(); confirmed != 100 {
			t.Errorf("the broker has confirmed %d", confirmed)
		}
		r.Close()
	}
	f.expectResults("out", 100)
}

func TestAWriterThatWasGreetedTooEarlyAsksAgain(t *testing.T) {
	f := setUp(t)
	f.output("out")
	for _, last := range []int64{500, 1000, 1500} {
		r := f.takeOver("out")
		r.highest = max(-1, r.highest-600)
		f.sendResults(r, 1, last)
		f.check(r.Flush(f.ctx))
		r.Close()
	}
	f.expectResults("out", 1500)
}

func TestAFewResultsLeaveSinglyWithoutAFlush(t *testing.T) {
	f := setUp(t)
	f.output("out")
	r, follower := f.takeOver("out"), must(f.Follow(f.ctx, "out", Earliest))
	f.sendResults(r, 1, manyResults-1)
	for range manyResults - 1 {
		if m := must(follower.Next(f.ctx)); m.Batch > 1 {
			t.Fatalf("%.10q is in a batch of %d", m.Payload, m.Batch)
		}
	}
	f.sendResults(r, manyResults, 1000)
	for range 1000 - manyResults + 1 { // The last batch needs no flush either.
		must(follower.Next(f.ctx))
	}
}

func TestBatchesShrinkToATopicsLimit(t *testing.T) {
	for _, limit := range []int{200, 20_000} {
		t.Run(strconv.Itoa(limit), func(t *testing.T) {
			f := setUp(t)
			f.output("out")
			f.server.Admin(t, http.MethodPost, f.server.Topic("out")+"/maxMessageSize", limit)
			f.eventually("the limit applies", func() bool {
				return string(f.server.Admin(t, http.MethodGet, f.server.Topic("out")+"/maxMessageSize", nil)) == strconv.Itoa(limit)
			})
			r := f.takeOver("out")
			f.sendResults(r, 1, 2000)
			f.check(r.Flush(f.ctx))
			if largest := f.expectResults("out", 2000); largest*100 > limit || limit > 200 && largest < 2 {
				t.Errorf("the largest batch has %d results", largest)
			}
		})
	}
}

// A writer that closes its producer after a refusal leaves its name free for a moment.
func TestAWriterEndsIfAnotherHasUsedItsName(t *testing.T) {
	f := setUp(t)
	f.output("out")
	r := f.takeOver("out")
	f.sendResults(r, 1, 1)
	r.unwatch()
	r.producer.Close()
	f.publish("out", 1, 2)
	wantError(t, r.reopen(f.ctx), ErrBusy, "another node")
}

func TestResultsGoOnWithoutTheAdminAPI(t *testing.T) {
	f := setUp(t)
	var frozen atomic.Bool
	var calls atomic.Int64
	relay := httputil.NewSingleHostReverseProxy(must(url.Parse(f.server.AdminURL)))
	admin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !frozen.Load() {
			relay.ServeHTTP(w, r)
			return
		}
		calls.Add(1)
		<-r.Context().Done()
	}))
	t.Cleanup(admin.Close)
	behind := f.server
	behind.AdminURL = admin.URL
	g := connect(t, behind, Options{})
	frozen.Store(true)

	// A slot's first writer does not even ask.
	for topic, first := range map[string]int64{"new": 1, "later": 7} {
		f.output(topic)
		calls.Store(0)
		r := g.takeOver(topic)
		g.sendResults(r, first, first)
		g.check(r.Flush(g.ctx))
		g.eventually("the admin API is asked, if it should be", func() bool { return calls.Load() > 0 == (first > 1) })
		r.Close()
		if m := must(must(f.Follow(f.ctx, topic, Earliest)).Next(f.ctx)); m.Key != nthResult(first).Key {
			t.Errorf("%s has %q", topic, m.Payload)
		}
	}
}

// A sharedLog may be read while it is written.
type sharedLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *sharedLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *sharedLog) has(text string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Contains(l.text.String(), text)
}

func TestASecondApplicationIsToldOfTheFirst(t *testing.T) {
	f := setUp(t)
	f.output("out")
	follower := must(f.Follow(f.ctx, "out", Earliest))
	logs := map[string]*sharedLog{"first": {}, "second": {}}
	for _, name := range []string{"first", "second"} {
		node := connect(t, f.server, Options{Log: slog.New(slog.NewTextHandler(logs[name], nil))})
		f.sendResults(must(node.OpenResults(f.ctx, "out", "cep."+name+".0123.slot.0")), 1, 1)
		if m := must(follower.Next(f.ctx)); m.Properties["application"] != name {
			t.Errorf("the result of %s has the properties %v", name, m.Properties)
		}
	}
	f.eventually("the second warns", func() bool { return logs["second"].has("application=first") })
	if logs["first"].has("another application") {
		t.Error("the first takes itself for another")
	}
}
