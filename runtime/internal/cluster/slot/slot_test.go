package slot

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"cep/lang/value"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
)

const types = `
event Order { id: int @key at: time @time @format("unix") text: string amount: int }
`

const (
	echo    = types + `rule echo { on Order(amount > 0) emit Echo { id } }`
	expires = types + `rule expires { on o: Order then no Order within 1h emit Expired { id, text: o.text } }`
)

func orderAt(seconds int64, id int, text string) string {
	return fmt.Sprintf(`{"id":%d,"at":%d,"text":%q,"amount":1}`, id, seconds, text)
}

func TestEventsWaitForTheClockAndRunInOrder(t *testing.T) {
	r := newRig(t, 1, echo)
	r.take(orderAt(30, 3, ""))
	r.take(orderAt(20, 1, ""))
	r.advance(20 * second)
	if r.wantResults(); r.slots[0].Progress().Due != 20*second || r.slots[0].Status().HeldEvents != 2 {
		t.Errorf("progress %+v, status %+v", r.slots[0].Progress(), r.slots[0].Status())
	}
	r.take(orderAt(20, 2, ""))
	r.advance(31 * second)
	if r.wantResults(`{"id":1}`, `{"id":2}`, `{"id":3}`); r.slots[0].Progress().Due != record.Never || r.slots[0].Status().HeldBytes != 0 {
		t.Errorf("progress %+v, status %+v", r.slots[0].Progress(), r.slots[0].Status())
	}
}

// One tick is run in many batches, by events and by timers.
func TestLongTickLosesNothingAtItsCuts(t *testing.T) {
	r := newRig(t, 1, expires)
	var want []string
	for id := range 5 * batchEvents {
		r.take(orderAt(int64(id/3), id, ""))
		want = append(want, fmt.Sprintf(`{"id":%d,"text":""}`, id))
	}
	r.advance(now)
	r.wantResults(want...)
}

func TestALiveSenderIsNotToldNeverToIdle(t *testing.T) {
	tick := &record.Tick{Real: now, Watermark: now - 2*second, Newest: now - 9*second, Cause: record.Idling}
	if cause := explainLate(now-5*second, tick); !strings.HasSuffix(cause, "set --idle above its longest pause") {
		t.Errorf("got %q", cause)
	}
}

func TestLateWording(t *testing.T) {
	for cause, want := range map[record.Cause]string{
		record.NewerEvents: "its time, 1970-01-01T00:00:10Z, is 1m30s behind the newest; `lateness 1m30s` would admit it",
		record.ClockRow:    "is not after the $clock row that ran the clock to 1970-01-01T00:01:39Z",
		record.Idling:      "use --idle never; it is also 1m30s behind the newest; `lateness 1m30s` would admit it",
	} {
		r := newRig(t, 3, echo)
		r.advance(99*second + 1)
		r.tick.Cause, r.tick.Newest = cause, 100*second
		needed, unneeded := orderAt(10, 1, "x"), `{"id":2,"at":10,"text":"","amount":0}`
		r.take(needed)
		r.advance(100 * second)
		r.take(unneeded)
		r.advance(100 * second)
		if r.wantResults(); len(r.rejects) != 2 || !strings.Contains(r.rejects[0].Cause, want) ||
			string(r.rejects[0].Payload) != needed || string(r.rejects[1].Payload) != unneeded {
			t.Fatalf("rejects %+v, want %q", r.rejects, want)
		}
		if p := r.rejects[0].Properties(); p["reason"] != "late" || p["topic"] != "events" || p["message"] != "0:1:0" {
			t.Errorf("properties %v", p)
		}
	}
}

func TestUnforeseenLateEventSaysThatItsBytesAreLost(t *testing.T) {
	r := newRig(t, 1, echo)
	r.take(orderAt(10, 7, "unread"))
	r.tick.Until = 50 * second // the clock ran on
	r.advance(60 * second)
	if len(r.rejects) != 1 || !r.rejects[0].Lost || !strings.HasPrefix(string(r.rejects[0].Payload), `{"id":7,"at":"1970-01-01T00:00:10Z"`) {
		t.Errorf("rejects %+v", r.rejects)
	}
}

func TestLateEventReachesEveryTableAndIsReportedIfARuleMissedIt(t *testing.T) {
	for loud, want := range map[bool]int{false: 0, true: 1} {
		r := newRig(t, 4, types+`
			event Block { text: string @key at: time @time @format("unix") loud: bool }
			table blocked: Block by text ttl 90d
			rule barred { on o: Order where o.text in blocked emit Barred { id } }
			rule loud { on Block(loud) emit Loud { text } }`)
		const days = 58 * 24 * 3600
		r.tick.Newest = days * second
		r.advance(days * second)
		r.take(fmt.Sprintf(`{"type":"Block","text":"ann","at":0,"loud":%t}`, loud))
		for id := range 20 {
			r.take(fmt.Sprintf(`{"type":"Order","id":%d,"at":%d,"text":"ann","amount":1}`, id, days))
		}
		if r.advance(now); len(r.rejects) != want || len(r.results) != 20 {
			t.Fatalf("%d rejects and %d results", len(r.rejects), len(r.results))
		}
		if loud && !strings.HasSuffix(r.rejects[0].Cause, "is 58d behind the newest; that is too long for results to wait, so check its time") {
			t.Error(r.rejects[0].Cause)
		}
	}
}

func TestFaultsAndLargeResultsAreDeadLettersAndTakeNoNumber(t *testing.T) {
	r := newRig(t, 1, types+`rule twice { on o: Order emit Twice { a: o.text, b: o.text, n: o.amount * 2 } }`)
	r.take(orderAt(1, 1, strings.Repeat("x", 3<<20)))
	r.take(`{"id":2,"at":2,"text":"","amount":9223372036854775807}`)
	r.advance(now)
	if r.wantResults(`{"a":"","b":"","n":null}`); r.results[0].Number != 1 || len(r.rejects) != 2 {
		t.Fatalf("number %d, rejects %+v", r.results[0].Number, r.rejects)
	}
	for i, reason := range []record.Reason{record.TooLarge, record.Fault} {
		if got := r.rejects[i]; got.Reason != reason || got.Number != int64(i+1) || !strings.HasPrefix(got.Cause, fmt.Sprintf(`rule twice, key "%d", at 1970`, i+1)) {
			t.Errorf("reject %+v", got)
		}
	}
}

func TestResultsAreNumberedForEachPartition(t *testing.T) {
	r := newRig(t, 1, echo)
	for _, partitions := range []int{1, 3} {
		r.tick.Outputs[0].Partitions = partitions
		for id := range 30 {
			r.take(orderAt(int64(partitions), id, ""))
		}
		r.advance(int64(partitions+1) * second)
	}
	last := map[int]int64{}
	for _, result := range r.results {
		if last[result.Partition.Index]++; result.Number != last[result.Partition.Index] {
			t.Fatalf("result %+v", result)
		}
	}
	if len(last) != 3 || last[0] <= 30 {
		t.Errorf("numbers %v", last)
	}
}

func TestDerivedEventMayBeLargerThanAMessage(t *testing.T) {
	r := newRig(t, 2, types+`
		rule twice { on o: Order emit Twice { a: o.text, b: o.text } }
		rule measure global { on t: Twice emit Length { n: len(t.a) + len(t.b) } }
		channel inner: Twice`)
	for id := range 4 {
		r.take(orderAt(1, id, strings.Repeat("x", 3<<20)))
	}
	r.advance(now)
	const want = `{"n":6291456}`
	r.wantResults(want, want, want, want)
}

func TestMissingTickIsAnError(t *testing.T) {
	r := newRig(t, 1, echo)
	r.tick.Number += 2
	if err := r.slots[0].Step(&record.Step{Tick: r.tick}, r); !errors.Is(err, ErrLost) {
		t.Error(err)
	}
}

func TestSwitchKeepsTheStateOfUnchangedAndOfEditedRules(t *testing.T) {
	changed := func(within string) string {
		return expires + ` rule other { on Order then no Order within ` + within + ` emit Other { id } }`
	}
	r := newRig(t, 1, changed("2h"), changed("3h"))
	r.take(orderAt(1, 1, "kept"))
	r.tick.Versions = append(r.tick.Versions, record.Version{Number: 2, From: record.Never})
	r.advance(2 * second)
	if s := r.slots[0]; !s.Deploying() || s.Ready() != nil {
		t.Error("the slot is ready before its checkpoint")
	}
	if r.checkpoint(); r.slots[0].Deploying() || r.slots[0].Ready() == nil {
		t.Error("the slot is not ready after its checkpoint")
	}
	r.tick.Versions = []record.Version{{Number: 2, From: 2 * second}}
	r.advance(now)
	r.wantResults(`{"type":"Expired","id":1,"text":"kept"}`, `{"type":"Other","id":1}`)
	if _, _, full := r.checkpoint(); !full || r.disks != 1 {
		t.Errorf("full %v, %d stores", full, r.disks)
	}
}

func FuzzApply(f *testing.F) {
	r := newRig(f, 1, echo+` rule again global { on e: Echo emit Again { id: e.id } }`)
	r.take(orderAt(1, 1, ""))
	r.take("{")
	f.Add(r.intake.Flush().Frames[0].Data)
	echoed := engine.Derived{Event: engine.Event{Type: 1, Fields: []value.Value{value.OfInt(1), value.OfTime(0)}}}
	f.Add(record.Encode(&record.Derived{Mark: record.Mark{Tick: 2}, Piece: record.AppendDerived(nil, &echoed)}))
	first := r.tick
	last := record.Tick{Number: 2, Until: now, Versions: first.Versions, Outputs: first.Outputs,
		Covered: []record.Covered{{Partition: events, Through: record.Position{Ledger: 9}}}}
	release := func(tick uint64) []byte { return record.Encode(&record.Release{Tick: tick, Stage: 1}) }
	f.Fuzz(func(t *testing.T, data []byte) {
		out := &rig{TB: t}
		s := newSlot(Options{Slots: 1, Programs: r.onlyFirst})
		for _, data := range [][]byte{record.Encode(&first), release(1), data, record.Encode(&last), release(2)} {
			if s.Apply(data, out) != nil {
				return
			}
		}
		if s.Tick().Number < last.Number {
			t.Errorf("the slot is at tick %d", s.Tick().Number)
		}
	})
}
