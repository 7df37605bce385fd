package engine

import (
	"strconv"
	"testing"
)

const (
	chainOfEmits = `
		rule first  { on e: E emit A { id: e.id, text: e.text } emit A { id: -1, text: "" } }
		rule second { on a: A(id >= 0) emit B { whole: a, fixed: ["x", "y"] } }
		rule third  { on b: B where b.whole.text != "some text" emit R { k } }
		channel inner: A | B`
	resultForEach = `rule r { on e: E emit R { id: e.id, text: e.text } }`
)

// repeatedRun returns what runs the first stage on the same events each time, and the output of the last such run.
func repeatedRun(t testing.TB, rules string, events int) (run func(), out *Output) {
	p := load(t, rules)
	rows := make([]fact, events)
	for i := range rows {
		rows[i] = fact{k: "k" + strconv.Itoa(i%3), id: int64(i), text: "some text"}
	}
	r, routed, out := newRig(t, p, Options{}), route(p, rows), new(Output)
	return func() {
		out.Reset()
		if err := r.Run(0, routed, nil, 0, out); err != nil {
			t.Fatal(err)
		}
	}, out
}

func TestAnEmitThatStaysInItsStageAllocatesNothing(t *testing.T) {
	run, out := repeatedRun(t, chainOfEmits, 100)
	if allocations := testing.AllocsPerRun(20, run); allocations > 0 || len(out.Results)+len(out.Derived) > 0 {
		t.Errorf("%v allocations, and the output is %+v", allocations, out)
	}
}

func TestResultsShareTheirAllocations(t *testing.T) {
	const events = 2000
	run, out := repeatedRun(t, resultForEach, events)
	if allocations := testing.AllocsPerRun(20, run); allocations > events/25 || len(out.Results) != events {
		t.Errorf("%v allocations for %d results", allocations, len(out.Results))
	}
}

func BenchmarkEmit(b *testing.B) {
	const events = 1000
	for _, program := range [][2]string{{"chain", chainOfEmits}, {"result", resultForEach}} {
		b.Run(program[0], func(b *testing.B) {
			run, _ := repeatedRun(b, program[1], events)
			b.ReportAllocs()
			for b.Loop() {
				run()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*events), "ns/event")
		})
	}
}

func TestAnEmitKeepsAStateAsItThenWas(t *testing.T) {
	r := newRig(t, load(t, `
		state name: string = "" by k ttl 1h
		rule first  { on e: E set name = e.text emit A { name } set name = e.kind }
		rule second { on a: A emit R { was: a.name, is: name } }
		channel inner: A`), Options{})
	r.feed(fact{k: "a", text: "one", kind: "two"}, fact{k: "a", text: "six", kind: "ten"})
	r.expect(`0s second a {"was":"one","is":"two"}`, `0s second a {"was":"six","is":"ten"}`)
}
