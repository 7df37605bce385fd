package files

import (
	"testing"

	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/stages"
	"cep/runtime/internal/engine/workers"
	"cep/stdlib"
)

func TestStepsAreAsLongAsTheirResultsAllow(t *testing.T) {
	program, err := engine.Load(compile(t, payments), stdlib.Standard())
	if err != nil {
		t.Fatal(err)
	}
	idle := stages.New(program, workers.New(1, 0), func(int) engine.Options { return engine.Options{} })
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
