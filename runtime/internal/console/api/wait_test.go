package api

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"cep/runtime/internal/live/server"
	"cep/runtime/internal/live/watermark"
)

// In orders, a large one sets off a `when`, whose result sets off another under a second key.
const orders = `
event Order { id: string @key  at: time @time @format("unix")  total: int }
event Paid { id: string @key  at: time @time @format("unix") }
event Large { id: string  shop: string @key }
channel input: Order | Paid from "input" lateness 0s
rule placed { on Order  emit Placed { id } }
rule unpaid { on Order  then no Paid  within 10s  emit Unpaid { id } }
rule large { with o: Order over sliding(1h)  when sum(o.total) >= 100  emit Large { id, shop: "shop " + id }  ttl 1d }
rule busy { with l: Large over sliding(1h)  when count(l) >= 1  emit Busy { shop }  ttl 1d }
rule owed { on Order(total == 7)  then no Paid  within 0s  emit Owed { id } }
channel output: Placed | Unpaid | Large | Busy | Owed to "output"
`

func anOrder(id string, at, total int) string {
	return fmt.Sprintf(`{"type":"Order","id":%q,"at":%d,"total":%d}`+"\n", id, at, total)
}

func clockAt(at int64) string {
	return fmt.Sprintf(`{"$clock":%q}`, time.Unix(at, 0).UTC().Format(time.RFC3339))
}

func TestEachDecisionHasItsOwnResults(t *testing.T) {
	t.Parallel()
	r := newRig(t, payments, server.Options{})
	var clients sync.WaitGroup
	for client := range 16 {
		clients.Go(func() {
			for i := range 10 {
				card := fmt.Sprint(client, "-", i)
				pay := func(amount int) answer {
					return r.post("/v1/events?wait", fmt.Sprintf(`{"card":%q,"amount":%d}`, card, amount)).is(200)
				}
				pay(1).gives()
				pay(500).gives("Big:" + card)
				pay(500).gives("Big:"+card, "Often:"+card)
			}
		})
	}
	clients.Wait()
	if got := r.post("/v1/events?wait=false", twoPayments).body; got != `{"accepted":2,"rejected":[]}`+"\n" {
		t.Errorf("without wait, got %s", got)
	}
}

func TestADecisionHasWhatItSetOffAndNoOtherDeadline(t *testing.T) {
	t.Parallel()
	r := newRig(t, orders, server.Options{})
	follower := r.follow("/v1/results?follow&rule=placed")
	r.post("/v1/events?wait", anOrder("a", 100, 1)+anOrder("b", 100, 1)).is(200).gives("Placed:a", "Placed:b")
	follower.next(`"a"`)
	follower.next(`"b"`)

	// Both deadlines fall in the instant of these, and one is even of the same key.
	large := r.postAside("/v1/events?wait=2m", anOrder("a", 110, 500))
	follower.next(`"a"`)
	owed := r.postAside("/v1/events?wait=2m", anOrder("c", 110, 7))
	follower.next(`"c"`)
	r.post("/v1/events?wait", clockAt(110)).is(200).gives()
	large().is(200).gives("Placed:a", "Large:a", "Busy:shop a")
	owed().is(200).gives("Placed:c", "Owed:c")
	r.get("/v1/results?rule=unpaid").gives("Unpaid:a", "Unpaid:b")
}

func TestTimedEventsWaitForTheClock(t *testing.T) {
	t.Parallel()
	late := strings.Replace(orders, "lateness 0s", "lateness 100ms", 1)
	idling := newRig(t, late, server.Options{Silence: watermark.Silence{Idle: int64(50 * time.Millisecond)}})
	idling.post("/v1/events?wait=2m", anOrder("a", 100, 500)).is(200).gives("Placed:a", "Large:a", "Busy:shop a")
	idling.post("/v1/events?wait=2m", anOrder("a", 1, 500)).is(200, `"late"`).gives()
	idling.post("/v1/events?wait=10ms", anOrder("b", int(time.Now().Unix())+1800, 1)).is(202, "ahead of the real time").gives()

	r := newRig(t, late, server.Options{})
	r.post("/v1/events?wait=10ms", anOrder("a", 100, 1)).is(202, `"accepted":1`, "1970-01-01T00:01:40Z", "--idle never").gives()
}

func TestARepeatGetsTheFirstReply(t *testing.T) {
	t.Parallel()
	r := newRig(t, payments, server.Options{})
	body := twoPayments + "\n{<oops>"
	var repeats []func() answer
	for range 8 {
		repeats = append(repeats, r.postAside("/v1/events?wait", body, "Idempotency-Key", "k"))
	}
	first := repeats[0]().is(200, `"row":3`).gives("Big:a", "Big:b").body
	for _, repeat := range repeats[1:] {
		repeat().is(200, first)
	}
	r.stop()

	r = newRig(t, payments, r.options)
	r.post("/v1/events?wait", gzipped(body), "Idempotency-Key", "k").is(200, first)
	r.post("/v1/events?wait", twoPayments, "Idempotency-Key", "k").is(422)
	r.post("/v1/events", body, "Idempotency-Key", "k").is(422)
	r.get("/v1/results").gives("Big:a", "Big:b")

	// A request of which nothing was stored does not use up its key.
	r.post("/v1/events/other", body, "Idempotency-Key", "l").is(404)
	r.post("/v1/events?wait", body, "Idempotency-Key", "l").is(200).gives("Big:a", "Big:b")
}

func TestARepeatGoesOnWaitingAfterARestart(t *testing.T) {
	t.Parallel()
	r := newRig(t, orders, server.Options{})
	r.post("/v1/events?wait=10ms", anOrder("a", 100, 500), "Idempotency-Key", "k").is(202).gives("Placed:a")
	r.stop()

	r = newRig(t, orders, r.options)
	r.post("/v1/events?wait=10ms", anOrder("a", 100, 500), "Idempotency-Key", "k").is(202).gives("Placed:a")
	r.post("/v1/events", anOrder("b", 200, 1)).is(200)
	r.post("/v1/events?wait", anOrder("a", 100, 500), "Idempotency-Key", "k").is(200).gives("Placed:a", "Large:a", "Busy:shop a")
}

func TestWhatAPostSetOffGoesOnAfterItsClientHasGone(t *testing.T) {
	t.Parallel()
	r := newRig(t, orders, server.Options{})
	r.post("/v1/events?wait=10ms", anOrder("a", 100, 500)).is(202).gives("Placed:a")
	r.get("/v1/state?key=a").is(200) // a turn of the loop, which gives the post up
	r.post("/v1/events?wait=yes", anOrder("b", 200, 1)).is(200).gives("Placed:b")
	r.get("/v1/results?key=shop+a").gives("Busy:shop a")
}
