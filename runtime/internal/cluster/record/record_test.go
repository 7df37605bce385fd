package record

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"cep/internal/wire"
	"cep/lang/value"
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
	}
	pace := Pace{2, []Pause{{shop, Position{41, 7}}}}
	span := Span{shop, Position{41, 0}, noon - 5, noon + 7, noon, noon + 1, noon + 2, 300}
	return []Record{
		&Frame{[]Run{{1, shop, run.Buf}}},
		&tick,
		&Release{9, 1},
		&Derived{Mark{east, 9, 1, 2}, []byte("piece")},
		&pace,
		&Report{[]Span{span, EmptySpan(shop)}},
		&Notice{east, 9, 1, noon + 50},
		&Ready{east, 3},
		&Deploy{3},
		&Barrier{noon + 9},
		&Claim{"node-1"},
		&Part{1, []byte("piece")},
		&Commit{5, true, 2, Position{8, 77}, tick, pace, []Sequence{{Partition{"results", 1}, 12}}},
		&ClockState{
			Log: Position{6, 30}, Tick: tick, Pace: pace, Stage: 1, Noticed: []SlotID{east}, Due: noon + 50,
			Watermark: noon + 1, Cause: ClockRow, Newest: noon, Polled: noon + 9, GraceUntil: noon + 10, IdleSince: noon + 3, IdleFrom: noon - 3,
			Versions: tick.Versions, Retired: 2, Wanted: 4, Deployed: 1, Ready: []SlotID{east}, Draining: true,
			Topics: []Topic{{"shop", 1}}, Outputs: tick.Outputs,
			Inputs: []Input{{span, []Span{span}, Position{40, 3}, noon, noon + 1, noon + 4, noon + 5, Position{41, 0}}},
		},
	}
}

func TestFixtureOfFormat1(t *testing.T) {
	const path = "testdata/format1.txt"
	var written strings.Builder
	for _, r := range samples() {
		fmt.Fprintf(&written, "%s %x\n", reflect.TypeOf(r).Elem().Name(), Encode(r))
	}
	fixture := project.Fixture(t, path, []byte(written.String()))
	if string(fixture) != written.String() {
		t.Error("the bytes have changed, which needs a new format")
	}
	lines := strings.Split(strings.TrimSpace(string(fixture)), "\n")
	if len(lines) != len(empty) {
		t.Fatalf("%d samples of %d kinds", len(lines), len(empty))
	}
	for i, want := range samples() {
		data, _ := hex.DecodeString(strings.Fields(lines[i])[1])
		if got, err := Decode(data); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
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
	if !IsClockState([]byte{Format + 1, 0}) {
		t.Error("a clock would pass over a later release's state, and start afresh")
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
