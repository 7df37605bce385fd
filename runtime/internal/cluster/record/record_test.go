package record

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"cep/internal/wire"
	"cep/lang/value"
	"cep/runtime/internal/live/watermark"
	"cep/runtime/internal/testing/project"
)

const noon = 1_800_000_000_000_000_000

var (
	shop  = Partition{"shop", 2}
	east  = SlotID{"east", 3}
	note  = Note{Cause: "not JSON", Key: "ann", Payload: []byte("{oops")}
	order = &value.Type{Kind: value.Record, Fields: []value.Field{
		{Type: value.Of(value.Int)}, {Type: value.Of(value.String)}, {Type: value.Of(value.String)}, {Type: value.Of(value.Int)},
	}}
	fields = AppendFields(nil,
		[]value.Value{value.OfInt(7), value.OfString("unread"), value.OfString("ann"), value.OfInt(9)}, []bool{true, false, true, false})
	items = []Item{
		{Position: Position{40, 12}, Time: noon, Index: 3, Type: 1, Flags: Needed | Shared, Body: fields},
		{Position: Position{39, 500}, Time: noon - 5, Flags: Needed | Noted | Reporter, Body: note.Append(bytes.Clone(fields))},
		{Position: Position{41, 0}, Type: int32(Malformed), Flags: Rejected | Noted, Body: note.Append(nil)},
	}
)

// samples has a record of each kind, with no field left zero.
func samples() []Record {
	var run RunWriter
	for i := range items {
		run.Add(&items[i])
	}
	tick := Tick{
		Number: 9, Real: noon + 9, Watermark: noon - 2, Until: noon + 1, Cause: Idling, Newest: noon, RunningOn: true,
		Versions: []Version{{1, LongAgo, noon - 100}, {3, Never, Never}},
		Covered:  []Covered{{shop, Position{41, -1}}}, Outputs: []Output{{"results", 4}},
		Orders: []Order{{77, Forget, "ann", noon + 1}}, Lateness: 5,
	}
	span := Span{shop, Position{41, 0}, noon - 5, noon + 7, noon, noon + 1, noon + 2, 300}
	logs := Logs{{SlotID{}, Position{7, 3}}, {east, Position{9, 0}}}
	entries := Extents{{Position{40, 5}, 8}, {Position{41, 0}, 1}}
	frames := []Addressed{{east, []byte("frame")}}
	progress := []Progress{{east, 17, 12, noon + 50, noon + 60}}
	return []Record{
		&Frame{[]Run{{1, shop, run.Buf}}},
		&tick,
		&Release{9, 1},
		&Derived{Mark{east, 9, 1, 2}, []byte("piece")},
		&Pace{},
		&Report{[]Span{span, EmptySpan(shop)}, []Taken{{shop, entries}}, logs, frames},
		&Notice{progress, logs},
		&Ready{east, 3},
		&Deploy{3},
		&Barrier{noon + 9, logs},
		&Claim{"node-1"},
		&Part{1, []byte("piece")},
		&Commit{5, true, 2, Position{8, 77}, tick, []Sequence{{Partition{"results", 1}, 12}}, 17, []Total{{"late", 2}}},
		&ClockState{
			Log: Position{6, 30}, Step: Step{18, 1, true, logs, frames, tick, noon + 8}, Limit: noon + 8, Logs: logs, Frames: frames, Slots: progress, Saved: 12, Horizon: noon + 6,
			Watermark: noon + 1, Cause: ClockRow, Newest: noon, Polled: noon + 9, GraceUntil: noon + 10, IdleSince: noon + 3, IdleFrom: noon - 3,
			Versions: tick.Versions, Wanted: 4, Deployed: 1, Ready: []SlotID{east}, Draining: true,
			Topics: []Topic{{"shop", 1, watermark.Pulse{Heard: noon + 5, Since: noon - 9, Steady: true}}}, Outputs: tick.Outputs, Orders: tick.Orders, Backfills: []string{"blocks"},
			Inputs: []Input{{span, []Span{span}, Position{40, 3}, noon, noon + 1, noon + 4, noon + 5, entries, Position{41, 0}}},
		},
		&Order{77, Forget, "ann", noon + 1},
	}
}

// asInFormat1 takes from a sample what format 1 did not have.
func asInFormat1(r Record) Record {
	switch r := r.(type) {
	case *Tick:
		r.Orders, r.Lateness = nil, watermark.DefaultLateness
	case *Report:
		r.Taken, r.Logs, r.Frames = nil, nil, nil
	case *Notice:
		*r = Notice{}
	case *Barrier:
		r.Logs = nil
	case *Commit:
		r.Step, r.Totals = 0, nil
		asInFormat1(&r.Tick)
	case *ClockState:
		r.Step = Step{Stage: r.Step.Stage, Tick: r.Step.Tick, Limit: LongAgo}
		asInFormat1(&r.Step.Tick)
		r.Frames, r.Orders, r.Backfills, r.Limit, r.Topics[0].Pulse = nil, nil, nil, r.Watermark, watermark.NewPulse()
		r.Logs, r.Slots, r.Saved, r.Horizon, r.Inputs[0].Taken = nil, nil, 0, r.Watermark, nil
	}
	return r
}

func TestAFixtureOfEachFormatOpens(t *testing.T) {
	var written strings.Builder
	for _, r := range samples() {
		fmt.Fprintf(&written, "%s %x\n", reflect.TypeOf(r).Elem().Name(), Encode(r))
	}
	present := project.Fixture(t, "testdata/format2.txt", []byte(written.String()))
	if string(present) != written.String() {
		t.Error("the bytes have changed, which needs a new format")
	}
	for format, fixture := range map[int][]byte{1: project.Fixture(t, "testdata/format1.txt", nil), 2: present} {
		lines := strings.Split(strings.TrimSpace(string(fixture)), "\n")
		kinds := map[int]int{1: int(kindOrder), 2: len(empty)}[format]
		if len(lines) != kinds {
			t.Fatalf("%d samples of %d kinds", len(lines), kinds)
		}
		for i, want := range samples()[:kinds] {
			if format == 1 {
				want = asInFormat1(want)
			}
			data, _ := hex.DecodeString(strings.Fields(lines[i])[1])
			if got, err := Decode(data); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("format %d: got %+v, %v; want %+v", format, got, err, want)
			}
		}
	}
}

func TestExtentsAreASetOfEntries(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var set Extents
		want := map[Position]bool{}
		for range random.IntN(12) {
			e := Extent{Position{random.Int64N(2), random.Int64N(20)}, 1 + random.Int64N(4)}
			for i := range e.Count {
				want[Position{e.First.Ledger, e.First.Entry + i}] = true
			}
			set = set.Union(e)
		}
		starts := 0
		for i := range int64(50) {
			p := Position{i / 25, i % 25}
			if set.Has(p) != want[p] {
				t.Fatalf("%v has %v: %t", set, p, set.Has(p))
			}
			if want[p] && !want[p.Before()] {
				starts++
			}
		}
		if len(set) != starts {
			t.Fatalf("%v should be %d extents", set, starts)
		}
	}
}

func TestItems(t *testing.T) {
	var got []Item
	if err := samples()[0].(*Frame).Runs[0].Each(func(item Item) { got = append(got, item) }); err != nil || !reflect.DeepEqual(got, items) {
		t.Fatalf("got %+v, %v", got, err)
	}
	read := make([]value.Value, len(order.Fields))
	if err := got[1].ReadFields(read, order); err != nil || read[0].Int() != 7 || !read[1].IsMissing() || read[2].Str() != "ann" || !read[3].IsMissing() {
		t.Errorf("fields %v, %v", read, err)
	}
	for _, item := range got[1:] {
		if n, err := item.Note(); err != nil || !reflect.DeepEqual(n, note) {
			t.Errorf("note %+v, %v", n, err)
		}
	}
}

func TestDamageIsRefused(t *testing.T) {
	for _, r := range samples() {
		data := Encode(r)
		for n := range data {
			if _, err := Decode(data[:n]); !errors.Is(err, wire.ErrDamaged) {
				t.Errorf("the first %d bytes of a %T: %v", n, r, err)
			}
		}
		if _, err := Decode(append(data, 0)); !errors.Is(err, wire.ErrDamaged) {
			t.Errorf("a %T with a byte after it: %v", r, err)
		}
	}
}

func TestLaterFormatIsRefusedByName(t *testing.T) {
	for _, data := range [][]byte{{Format + 1, byte(kindDeploy), 3}, {Format, byte(len(empty))}} {
		if _, err := Decode(data); !errors.Is(err, ErrFormat) {
			t.Errorf("%v: %v", data, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, r := range samples() {
		f.Add(Encode(r))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := Decode(data)
		if err != nil {
			return
		}
		if again, err := Decode(Encode(r)); err != nil || !reflect.DeepEqual(again, r) {
			t.Fatalf("%+v came back as %+v, %v", r, again, err)
		}
	})
}

func FuzzItems(f *testing.F) {
	f.Add(samples()[0].(*Frame).Runs[0].Items)
	f.Fuzz(func(t *testing.T, data []byte) {
		var w RunWriter
		var first, second []Item
		_ = (&Run{Items: data}).Each(func(item Item) {
			read := make([]value.Value, len(order.Fields))
			if item.ReadFields(read, order) == nil && !order.Fits(value.OfRecord(read)) {
				t.Fatalf("fields of the wrong type: %v", read)
			}
			_, _ = item.Note()
			w.Add(&item)
			first = append(first, item)
		})
		if err := (&Run{Items: w.Buf}).Each(func(item Item) { second = append(second, item) }); err != nil || !reflect.DeepEqual(first, second) {
			t.Fatalf("%+v came back as %+v, %v", first, second, err)
		}
	})
}
