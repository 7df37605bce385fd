package slot

import (
	"fmt"
	"testing"
	"time"

	"cep/runtime/internal/cluster/record"
)

const unpaidOrders = `
event Order { id: int @key at: time @time @format("unix_ms") }
event Paid { id: int @key at: time @time @format("unix_ms") }
event Block { id: int @key at: time @time @format("unix_ms") }
channel shop: Order | Paid from "events" lateness 2s
channel blocks: Block from "others" passive
table blocked: Block by id ttl never
rule unpaid { on Order then no Paid within 10s where not (id in blocked) emit Unpaid { id } }`

func TestANoticeSaysExactlyWhatIsDueWhenAStepAsks(t *testing.T) {
	const ms = int64(time.Millisecond)
	r := newRig(t, 1, unpaidOrders)
	send := func(kind string, id, at int) { r.take(fmt.Sprintf(`{"type":%q,"id":%d,"at":%d}`, kind, id, at)) }
	want := func(limit, due, last int64) {
		t.Helper()
		r.slots[0].limit = limit
		if p := r.slots[0].Progress(); p.Due != due || p.Last != last {
			t.Errorf("got %+v, want %d and %d", p, due, last)
		}
	}
	for id, at := range []int{0, 1000, 1100, 1200, 3000} {
		send("Order", id, at)
	}
	send("Paid", 0, 3000)
	send("Paid", 3, 3100)
	r.advance(2 * second)
	want(60*second, 3*second, 3100*ms)
	r.advance(4 * second)
	want(record.LongAgo, 10*second, record.LongAgo)
	want(4*second, 11*second, 11100*ms)
	want(60*second, 11*second, 13*second)
}

func TestANoticeInTheMiddleOfATickStillSaysWhatIsDue(t *testing.T) {
	r := newRig(t, 1, `
event Order { id: int @key shop: int at: time @time @format("unix_ms") }
rule first { on o: Order emit Seen { shop: o.shop } }
rule second by shop { on Seen emit Again { shop } }`)
	r.take(`{"id":1,"shop":1,"at":3000}`)
	r.advance(second)
	s := r.slots[0]
	s.limit = 2 * second
	between := s.Progress()

	r.tick.Number, r.tick.Watermark = r.tick.Number+1, second
	r.must(s.Step(&record.Step{Number: between.Step + 1, Tick: r.tick, Limit: 2 * second}, r))
	if p := s.Progress(); !s.View().MidTick || p.Due != 3*second || p.Last != 3*second {
		t.Errorf("got %+v after %+v", p, between)
	}
}

func TestTheLateEventsOfAPassiveChannelAreOnlyCounted(t *testing.T) {
	r := newRig(t, 2, unpaidOrders)
	r.take(`{"type":"Order","id":1,"at":9000}`)
	r.advance(10 * second)
	r.takeFrom(others, `{"id":1,"at":1000}`)
	r.take(`{"type":"Order","id":2,"at":7000}`)
	r.advance(30 * second)
	r.wantResults()
	var late, behind, rows int64
	for _, s := range r.slots {
		seen := s.TakeLate()
		late, behind, rows = late+s.Status().Late, max(behind, seen["shop"].Behind), rows+seen["blocks"].Late
	}
	if late != 2 || rows != 1 || behind != 5*second || len(r.rejects) != 1 {
		t.Errorf("%d are late and %d rejected, %d of them rows, by up to %v", late, len(r.rejects), rows, time.Duration(behind))
	}
}

func TestTheLatenessThatIsNeededCountsTheSilence(t *testing.T) {
	r := newRig(t, 1, unpaidOrders)
	r.advance(10 * second)
	r.take(`{"type":"Order","id":1,"at":7000}`)
	r.tick.Cause, r.limit = record.Idling, 60*second
	r.advance(10 * second)
	if behind := r.slots[0].TakeLate()["shop"].Behind; behind != 55*second {
		t.Errorf("it needs %v, want the 53s to the limit and the channel's own 2s", time.Duration(behind))
	}
}

func TestAPassiveRowWithNoTimeAppliesAsItArrives(t *testing.T) {
	r := newRig(t, 1, `
event Order { id: int @key at: time @time @format("unix_ms") }
event Block { id: int @key }
channel shop: Order from "events"
channel blocks: Block from "others" passive
table blocked: Block by id ttl 1h
rule barred { on Order where id in blocked emit Barred { id } }`)
	r.takeFrom(others, `{"id":1}`)
	r.advance(record.LongAgo)
	r.take(`{"id":1,"at":1000}`)
	r.take(`{"id":2,"at":1000}`)
	r.advance(2 * second)
	r.take(`{"id":2,"at":3000}`)
	r.takeFrom(others, `{"id":2}`)
	r.advance(4 * second)
	r.wantResults(`{"id":1}`, `{"id":2}`)
	if status := r.slots[0].Status(); status.Late > 0 || status.HeldEvents > 0 {
		t.Errorf("got %+v", status)
	}
}
