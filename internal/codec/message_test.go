package codec_test

import (
	"slices"
	"strings"
	"testing"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/lang/value"
	"cep/stdlib"
)

func TestMessageMetadata(t *testing.T) {
	f := compile(t, `event E { id: int @key @from("$key")  sent: time @from("$publish_time")  via: string? @from("$properties.x.via") }`)
	d := f.schema.NewDecoder()
	m := codec.Message{Payload: []byte(" {}\n"), Key: "7", HasKey: true, PublishTime: 2e9, Properties: map[string]string{"x.via": "web"}}
	row := d.DecodeMessage(m)
	expect(t, []string{f.show(&row)}, `E{"id":7,"sent":"1970-01-01T00:00:02Z","via":"web"}`)
	if row.Time != 2e9 {
		t.Errorf("with no event time, the time is %d", row.Time)
	}
	if m.EventTime = 1e9; d.DecodeMessage(m).Time != 1e9 {
		t.Error("the event time is not preferred")
	}
	keyless, empty := d.DecodeMessage(codec.Message{Payload: []byte("{}")}), d.DecodeMessage(codec.Message{})
	clock := d.DecodeMessage(codec.Message{Payload: codec.AppendClock(nil, 1)})
	expect(t, []string{f.show(&keyless), f.show(&empty), f.show(&clock)},
		"*field `id` is missing: the input has no $key*", "*the row is empty", "clock 1970-01-01T00:00:00.000000001Z")
	expect(t, f.read("{}"), "failed: in: E has no @time field*")
}

func TestReadTable(t *testing.T) {
	f := compile(t, `event Site { id: int  city: string }`)
	records, err := codec.ReadTable(f.Program, new(network.Table), stdlib.Standard(), "sites.csv", strings.NewReader("id,city\n1,Rome\n2,Turin"))
	if err != nil || len(records) != 2 || records[0].Field(1).Str() != "Rome" || records[1].Field(0).Int() != 2 {
		t.Errorf("got %d records, and %v", len(records), err)
	}
	_, err = codec.ReadTable(f.Program, new(network.Table), stdlib.Standard(), "sites.csv", strings.NewReader("id,city\n1,Rome\nx,Turin"))
	if err == nil || !strings.HasPrefix(err.Error(), "sites.csv:3: field `id`") {
		t.Errorf("a bad row gives %v", err)
	}
}

func TestResults(t *testing.T) {
	f := compile(t, `event E { a: string @key  b: int @key  at: time @time }
		channel out: Hit | Miss to "out" tag "kind"
		rule r { on e: E  emit Hit { n: 1.0, d: 90s }  emit Miss { a } }`)
	hit := slices.IndexFunc(f.Types, func(t *network.EventType) bool { return t.Name == "Hit" })
	fields := make([]value.Value, len(f.Types[hit].Fields))
	fields[0], fields[1] = value.OfFloat(3), value.OfDuration(90e9)
	r := &codec.Result{Time: 1_500_000_001, Type: hit, Key: []value.Value{value.OfString(`"`), value.OfInt(2)}, Fields: fields, ID: "id1"}
	const line = `{"time":"1970-01-01T00:00:01.500000001Z","rule":"r","type":"Hit","key":["\"",2],"id":"id1","data":{"n":3,"d":"1m30s"}}` + "\n"

	e := codec.NewEncoder(f.Program)
	payload := e.AppendPayload(nil, r)
	published, err := e.AppendPublished(nil, payload, e.Properties(r))
	if err != nil {
		t.Fatal(err)
	}
	expect(t, []string{string(e.AppendLine(nil, r)), string(payload), string(published)}, line, `{"kind":"Hit","n":3,"d":"1m30s"}`, line)

	r.ID, r.Key = "", nil
	expect(t, []string{string(e.AppendLine(nil, r))}, `*"key":null,"data":*`)
	if _, err := e.AppendPublished(nil, []byte("{}"), nil); err == nil {
		t.Error("a stranger's message passes for a result")
	}
}

func TestOnlyTheOutboundChannelTagsAPayload(t *testing.T) {
	for channels, want := range map[string]string{
		`channel out: Hit | Miss to "out"`:                                         `{"type":"Hit","n":1}`,
		`channel out: Hit | Miss to "out" tag "n"`:                                 `{"n":1}`,
		`channel out: Hit to "out"  channel inbound: E | Hit from "in" tag "kind"`: `{"n":1}`,
	} {
		f := compile(t, `event Hit { n: int }  event E { at: time @time }  rule r { on E  emit Hit { n: 1 }  emit Miss {} }`+channels)
		payload := codec.NewEncoder(f.Program).AppendPayload(nil, &codec.Result{Fields: []value.Value{value.OfInt(1), {}}})
		expect(t, []string{string(payload)}, want)
	}
}
