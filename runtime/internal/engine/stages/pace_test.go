package stages

import (
	"testing"

	"cep/compiler"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/workers"
	"cep/stdlib"
)

func TestStepsAreAsLongAsTheirResultsAllow(t *testing.T) {
	compiled, err := compiler.CompileText("pinned.cep", pinnedProgram, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	program, err := engine.Load(compiled.Network, stdlib.Standard())
	if err != nil {
		t.Fatal(err)
	}
	idle := New(program, workers.New(1, 0), func(int) engine.Options { return engine.Options{} })
	var instant engine.Buffer
	for range 100_000 {
		instant.Add(&engine.Event{})
	}
	for _, resultsPerEvent := range []int{1, 1000} {
		p, events, longest := newPace(2), engine.Batch{instant.Since(0)}, 0
		for len(events) > 0 {
			s := p.next(events, 0, 0, idle)
			p.learn(s, s.events*resultsPerEvent)
			_, events = events.Cut(s.events)
			longest = max(longest, s.events)
		}
		if most := longest * resultsPerEvent; most <= p.manyResults/2 || most > p.manyResults {
			t.Errorf("at %d results for each event, the longest step gave %d", resultsPerEvent, most)
		}
	}
}

func TestAFloodAfterTheInputComesInSmallSteps(t *testing.T) {
	const trickleEnds, end = int64(600e9), int64(900e9)
	resultsBy := func(t int64) int { return int(t/1e8 + max(0, t-trickleEnds)/1e7) }
	p, steps := newPace(2), 0
	for clock := int64(0); clock < end; steps++ {
		until := clock + p.coast
		results := resultsBy(until) - resultsBy(clock)
		if results > p.manyResults {
			t.Fatalf("the step from %d gave %d results", clock, results)
		}
		p.learn(step{until: until, byStride: true, coasts: true}, results)
		clock = until
	}
	if steps > 1000 {
		t.Errorf("it took %d steps", steps)
	}
}
