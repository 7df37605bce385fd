package cep_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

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
