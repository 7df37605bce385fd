package feed

import (
	"testing"

	"cep/runtime/internal/cluster/record"
)

func TestFramesCountAsCarriedUntilAStepHasThem(t *testing.T) {
	a, tick, report := &allowance{left: 100}, &record.Tick{Versions: make([]record.Version, 1)}, record.Position{Entry: 7}
	if a.spend(80, tick, tickAge+1) || a.spend(80, &record.Tick{Versions: make([]record.Version, 2)}, 0) {
		t.Error("frames are carried while the clock stands, or during a deploy")
	}
	if !a.spend(80, tick, 0) {
		t.Fatal("small frames are not carried")
	}
	a.note(carriedReport{report, 80})
	a.regain(&record.ClockState{Log: report.Before()})
	a.regain(&record.ClockState{Log: report, Frames: make([]record.Addressed, 1)})
	if a.spend(80, tick, 0) {
		t.Error("more are carried while the first wait for a step")
	}
	if a.regain(&record.ClockState{Log: report}); !a.spend(100, tick, 0) {
		t.Errorf("only %d bytes are left after the step", a.left)
	}
}
