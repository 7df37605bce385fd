package intake

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"cep/compiler"
	"cep/internal/codec"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/internal/engine"
	"cep/stdlib"
)

const (
	second = int64(time.Second)
	now    = 1_800_000_000 * second
	slots  = 4
)

const shop = `
event Order { id: string @key at: time @time @format("unix") user: string? amount: int remark: string? }
event Block { user: string @key at: time @time @format("unix") }
table blocked: Block by user ttl 1d
rule large { on o: Order(amount * 2 > 10) where not (o.user in blocked) emit Large { id } }
rule busy by user { on w: Order(amount > 100) over sliding(1m) where count(w) > 5 emit Busy { user } }`

var events = record.Partition{Topic: "events"}

type rig struct {
	testing.TB
	*Intake
	entry int64
}

func newRig(t testing.TB, sources ...string) *rig {
	r := &rig{TB: t, Intake: New(Options{Slots: slots, Programs: func(version int) (*engine.Program, error) {
		compiled, err := compiler.CompileText("test.cep", sources[version-1], compiler.Options{})
		if err != nil {
			return nil, err
		}
		return engine.Load(compiled.Network, stdlib.Standard())
	}})}
	r.follow(record.Tick{Number: 1, Lateness: second, Until: record.LongAgo, Versions: []record.Version{{Number: 1, From: record.LongAgo}}})
	return r
}

func (r *rig) follow(tick record.Tick) {
	if err := r.Follow(&tick); err != nil {
		r.Fatal(err)
	}
}

func orderAt(at int64, amount int, more string) string {
	return fmt.Sprintf(`{"type":"Order","id":"o1","at":%d,"amount":%d%s}`, at/second, amount, more)
}

func (r *rig) take(payloads ...string) {
	for _, payload := range payloads {
		r.entry++
		r.Take(&Message{Message: codec.Message{Payload: []byte(payload), PublishTime: now}, Partition: events, Position: record.Position{Entry: r.entry}}, now+second)
	}
}

// A sent is an item as a slot finds it.
type sent struct {
	record.Item
	to      record.SlotID
	version int
}

func (r *rig) flush() (items []sent, span record.Span) {
	flush := r.Flush()
	for _, f := range flush.Frames {
		frame, err := record.Decode(f.Data)
		if err != nil || len(f.Data) > 5<<20-64<<10 {
			r.Fatalf("a frame of %d bytes: %v", len(f.Data), err)
		}
		for _, run := range frame.(*record.Frame).Runs {
			if err := run.Each(func(item record.Item) { items = append(items, sent{item, f.To, run.Version}) }); err != nil {
				r.Fatal(err)
			}
		}
	}
	return items, flush.Spans[0]
}

func with(items []sent, flag record.Flags) []sent {
	return slices.DeleteFunc(slices.Clone(items), func(item sent) bool { return item.Flags&flag == 0 })
}

func TestFramesCarryOnlyWhatRulesRead(t *testing.T) {
	r := newRig(t, shop)
	r.take(orderAt(now, 50, `,"user":"ann","remark":"private"`), orderAt(now, 1, ""))
	items, _ := r.flush()
	if len(items) != 1 || bytes.Contains(items[0].Body, []byte("private")) || !bytes.Contains(items[0].Body, []byte("ann")) {
		t.Errorf("items %+v", items)
	}
	if flush := r.Flush(); flush.Frames != nil || flush.Spans != nil || r.Size() != 0 {
		t.Errorf("a second flush gives %+v", flush)
	}
}

func TestTableRowGoesToEverySlotAndOneReports(t *testing.T) {
	r := newRig(t, shop)
	r.take(`{"type":"Block","user":"ann","at":5}`)
	if items, _ := r.flush(); len(with(items, record.Shared)) != slots || len(with(items, record.Reporter)) != 1 {
		t.Errorf("items %+v", items)
	}
}

func TestReportAndCounts(t *testing.T) {
	r := newRig(t, shop)
	r.take(orderAt(now-9*second, 1, ""), orderAt(now+60*second, 200, ""), `{"type":"Visit"}`, string(codec.AppendClock(nil, now-5)))
	items, span := r.flush()
	span.Bytes = 0
	want := record.Span{
		Partition: events, Through: record.Position{Entry: 4},
		Oldest: now - 9*second, Furthest: now + 60*second, Newest: now, Mark: now - 4, Passed: now,
	}
	if span != want {
		t.Errorf("span %+v, want %+v", span, want)
	}
	counts := Counts{Messages: 4, Events: 2, Needed: 1, OtherTags: 1, Counts: engine.Counts{MissingKeys: 1}}
	if items[0].to.Index == 0 {
		counts.Direct = 1
	}
	got := r.Counts()
	if counts.Keyless = got.Keyless; got != counts || !slices.Equal(got.Keyless.Lacks(), []engine.Lack{{Rule: 1, Field: 2}}) {
		t.Errorf("counts %+v, want %+v", got, counts)
	}
}

func TestClockRowYearsAheadCountsAsItsArrival(t *testing.T) {
	r := newRig(t, shop)
	r.take(string(codec.AppendClock(nil, now+1e8*second)))
	if _, span := r.flush(); span.Mark != now+1 {
		t.Errorf("mark %d", span.Mark)
	}
}

func TestRejects(t *testing.T) {
	for _, c := range []struct {
		payload string
		reason  record.Reason
		cause   string
	}{
		{`{"type":"Order","id":"o1","at":1,"amount":"many"}`, record.Malformed, "amount"},
		{orderAt(now+3601*second, 50, ""), record.Ahead, "more than 1h ahead"},
		{orderAt(now, 1<<62, `,"user":"ann"`), record.Fault, "overflow"},
		{orderAt(now, 50, `,"user":"`+strings.Repeat("a", record.MaxItem)+`"`), record.TooLarge, "the first 4194304 are kept"},
	} {
		r := newRig(t, shop)
		r.take(c.payload)
		items, _ := r.flush()
		rejected := with(items, record.Rejected)
		if len(rejected) != 1 || c.reason != record.Fault && len(items) != 1 {
			t.Fatalf("%v: %d items, %d of them rejected", c.reason, len(items), len(rejected))
		}
		note, err := rejected[0].Note()
		if err != nil || record.Reason(rejected[0].Type) != c.reason || !strings.Contains(note.Cause, c.cause) ||
			string(note.Payload) != c.payload[:min(len(c.payload), record.MaxItem)] {
			t.Errorf("%v: got %v, %q, %v", c.reason, record.Reason(rejected[0].Type), note.Cause, err)
		}
	}
}

func TestEventThatMayBeLateCarriesItsBytes(t *testing.T) {
	r := newRig(t, shop)
	wantNoted := func(payloads ...string) {
		t.Helper()
		items, _ := r.flush()
		var got []string
		for _, item := range with(items, record.Noted) {
			note, _ := item.Note()
			got = append(got, string(note.Payload))
		}
		if slices.Sort(got); !slices.Equal(got, payloads) {
			t.Errorf("noted %q, want %q", got, payloads)
		}
	}
	r.take(orderAt(100*second, 50, ""), orderAt(99*second, 50, ""), orderAt(97*second, 1, ""), orderAt(98*second, 50, ""))
	wantNoted(orderAt(97*second, 1, ""), orderAt(98*second, 50, ""))

	r.follow(record.Tick{Number: 2, Until: 200 * second, Real: now - 9*second, RunningOn: true, Versions: r.tick.Versions})
	r.take(orderAt(209*second, 50, ""), orderAt(210*second, 50, ""))
	wantNoted(orderAt(209*second, 50, ""))
}

func TestDeployReadsForBothVersions(t *testing.T) {
	r := newRig(t, shop, strings.Replace(shop, "remark: string?", "remark: string", 1))
	versions := []record.Version{{Number: 1, From: record.LongAgo}, {Number: 2, From: 100 * second}}
	r.follow(record.Tick{Number: 3, Until: record.LongAgo, Versions: versions})
	r.follow(record.Tick{Number: 2, Until: record.LongAgo, Versions: versions[:1]})
	for _, c := range []struct {
		payload string
		want    []int // versions; negative for one that rejects it, and 0 if all do
	}{
		{orderAt(99*second, 50, `,"remark":"x"`), []int{1, 2}},
		{orderAt(99*second, 50, ""), []int{-2, 1}},
		{"{", []int{0}},
	} {
		r.take(c.payload)
		items, _ := r.flush()
		var got []int
		for _, item := range items {
			if item.Flags&record.Rejected != 0 {
				item.version *= -1
			}
			got = append(got, item.version)
		}
		if slices.Sort(got); !slices.Equal(got, c.want) {
			t.Errorf("%s: versions %v, want %v", c.payload, got, c.want)
		}
	}
	if events := r.Counts().Events; events != 2 {
		t.Errorf("%d events", events)
	}
}

func TestLargeFlushIsCutIntoFrames(t *testing.T) {
	r := newRig(t, shop)
	for range 12 {
		r.take(orderAt(now, 50, `,"user":"`+strings.Repeat("a", 500<<10)+`"`))
	}
	if items, _ := r.flush(); len(items) != 12 {
		t.Errorf("%d items", len(items))
	}
}

func TestTakingDoesNotAllocate(t *testing.T) {
	r := newRig(t, shop)
	m := &Message{Message: codec.Message{Payload: []byte(orderAt(now, 200, `,"user":"ann"`))}, Partition: events}
	if n := testing.AllocsPerRun(1000, func() { r.Take(m, now) }); n > 0 {
		t.Errorf("%v allocations for a message", n)
	}
}
