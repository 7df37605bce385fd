package files

import (
	"fmt"
	"strings"
	"testing"

	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/workers"
	"cep/stdlib"
)

func TestThreadsPrintResultsInOrder(t *testing.T) {
	net := compile(t, payment+`rule r { on p: Payment emit Note { note: p.note } }`)
	program, err := engine.Load(net, stdlib.Standard())
	if err != nil {
		t.Fatal(err)
	}
	pool := workers.New(3, 0)
	defer pool.Close()
	var got, want strings.Builder
	p := newPrinter(&job{Options: Options{Results: &got}, program: program}, pool)
	for _, step := range []struct{ results, length int }{
		{1, 1}, {partResults + 1, 1}, {partResults - 1, 100}, {2 * partResults, 2 * partBuffer / partResults},
		{0, 0}, {7 * partResults, 1}, {2, 1},
	} {
		results := make([]engine.Result, step.results)
		for i := range results {
			note := fmt.Sprint(strings.Repeat("x", step.length), i)
			results[i] = engine.Result{Type: net.Rules[0].Actions[0].Type, Fields: []value.Value{value.OfString(note), {}, {}}}
			fmt.Fprintf(&want, `{"time":"1970-01-01T00:00:00Z","rule":"r","type":"Note","key":null,"data":{"note":%q}}`+"\n", note)
		}
		if err := p.print(results); err != nil {
			t.Fatal(err)
		}
	}
	if err := p.flush(); err != nil || got.String() != want.String() {
		t.Errorf("printed %d bytes that differ from the %d wanted, and the error is %v", got.Len(), want.Len(), err)
	}
}
