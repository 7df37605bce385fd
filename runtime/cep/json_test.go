package cep_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"cep/runtime/cep"
)

func TestFunctionsTakeAndReturnJSON(t *testing.T) {
	raw := func(text string) json.RawMessage { return json.RawMessage(text) }
	deep := strings.Repeat("[", 1001) + strings.Repeat("]", 1001)
	for _, c := range []struct {
		call, text string
		fn         any
		want       string // the data, or a part of the fault
	}{
		{"my.f(json.parse(e.text))", `{"b": 1.0, "a": [ ]}`, func(x json.RawMessage) string { return string(x) }, `{"v":"{\"a\":[],\"b\":1}"}`},
		{"my.f(json.parse(e.text).n)", `{"n": "20"}`, func(n int) int { return n + 1 }, `{"v":21}`},
		{"my.f(e.text).a[1] + 1", ` {"a": [1, 2.5]} `, raw, `{"v":3.5}`},
		{"my.f(e.text) == null", `null`, raw, `{"v":true}`},
		{"my.f(e.text) == null", ``, raw, `{"v":true}`},
		{"my.f(e.text)", `{"a":`, raw, "not one JSON value"},
		{"my.f(e.text)", deep, raw, "limit of 1000"},
		{"json.parse(e.text)", deep, raw, "limit of 1000"},
	} {
		program := must(cep.Compile("event E { at: time @time  text: string } rule r { on e: E emit R { v: "+c.call+" } }",
			cep.Function{Name: "my.f", Func: c.fn}))
		results, err := program.NewEngine().Push("events", map[string]any{"at": nine, "text": c.text})
		if err != nil && (!errors.Is(err, cep.ErrFault) || !strings.Contains(err.Error(), c.want)) || err == nil && string(results[0].Data) != c.want {
			t.Errorf("%s of %.30s: got %s and %v, want %s", c.call, c.text, results, err, c.want)
		}
	}
}

func TestAFunctionMayUseItsResultAgain(t *testing.T) {
	var buffer json.RawMessage
	list := func(text string) json.RawMessage {
		buffer = append(append(append(buffer[:0], '['), text...), ']')
		return buffer
	}
	program := must(cep.Compile(`event E { at: time @time  a: string  b: string } rule r { on e: E emit R { v: [my.list(e.a), my.list(e.b)] } }`,
		cep.Function{Name: "my.list", Func: list}))
	results := must(program.NewEngine().Push("events", map[string]any{"at": nine, "a": "1", "b": "2"}))
	if got := string(results[0].Data); got != `{"v":[[1],[2]]}` {
		t.Errorf("got %s", got)
	}
}

func TestAJSONFieldTakesAnyGoValueAndOutlastsASnapshot(t *testing.T) {
	program := must(cep.Compile(`event E { at: time @time  detail: json?  raw: json @from("$row") }
		rule r { on a: E then b: E within 1h emit R { detail: a.detail, same: a.detail == b.raw.detail } }`))
	type event struct {
		At     time.Time `json:"at"`
		Detail any       `json:"detail"`
	}
	for _, c := range []struct {
		detail any
		want   string
	}{
		{map[string]any{"z": []int{1, 2}, "a": "<b>"}, `{"detail":{"a":"<b>","z":[1,2]},"same":true}`},
		{struct{ Took time.Duration }{time.Minute}, `{"detail":{"Took":"1m"},"same":true}`},
		{json.RawMessage(` [ 1.50, 12345678901234567890123 ] `), `{"detail":[1.5,12345678901234567890123],"same":true}`},
		{"[1]", `{"detail":"[1]","same":true}`},
		{nil, `{"detail":null,"same":false}`},
	} {
		engine := program.NewEngine()
		must(engine.Push("events", event{nine, c.detail}))
		engine = must(program.Restore(must(engine.Snapshot())))
		results := must(engine.Push("events", map[string]any{"at": nine, "detail": c.detail}))
		if len(results) != 1 || string(results[0].Data) != c.want {
			t.Errorf("%v gives %s, want %s", c.detail, results, c.want)
		}
	}
}
