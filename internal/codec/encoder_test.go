package codec_test

import (
	"slices"
	"testing"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/lang/value"
)

func TestMetaIsAPropertyOfAPublishedResult(t *testing.T) {
	const events = `event E { at: time @time } `
	f := compile(t, events+`rule r @meta({ severity: "high" }) { on E emit Hit {} }`)
	hit := slices.IndexFunc(f.Types, func(t *network.EventType) bool { return t.Name == "Hit" })
	r := &codec.Result{Type: hit, Fields: make([]value.Value, len(f.Types[hit].Fields)), ID: "id1"}
	const line = `{"time":"1970-01-01T00:00:00Z","rule":"r","type":"Hit","key":null,"id":"id1","data":{},"meta":{"severity":"high"}}` + "\n"

	e := codec.NewEncoder(f.Program)
	payload, properties := e.AppendPayload(nil, r), e.Properties(r)
	// Whoever reads it may have a later program.
	later := codec.NewEncoder(compile(t, events+`rule r { on E emit Hit {} }`).Program)
	published, err := later.AppendPublished(nil, payload, properties)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, []string{string(e.AppendLine(nil, r)), string(payload), properties["meta"], string(published)}, line, `{}`, `{"severity":"high"}`, line)
	if meta, has := later.Properties(r)["meta"]; has {
		t.Errorf("a rule with no meta publishes %q", meta)
	}
}
