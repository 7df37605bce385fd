package status

import (
	"slices"
	"testing"
)

func TestLateEventsOfAllNodesAreOneProblem(t *testing.T) {
	clock := &Clock{Channels: []Channel{{Name: "shop", Lateness: 1}, {Name: "list", Passive: true}, {Name: "calm", Lateness: 1}}}
	said := []Node{
		{Name: "a", Time: now, Clock: clock, Lateness: []Lateness{{"shop", 3, 1}, {"list", 0, 9}, {"gone", 5, 5}}},
		{Name: "b", Time: now, Lateness: []Lateness{{"shop", 8, 2}, {"calm", 0.3, 0}}},
	}
	want := "channel shop had 3 late events in the last minute, which can make an absence fire falsely: " +
		"its lateness is 1s, and 8s would have admitted all of the last hour's"
	for range 2 { // the first leaves what the nodes said as it was
		if c := Merge("x", said, now); !slices.Equal(c.Problems, []string{want}) || c.Clock.Channels[2].Needed != 0.3 {
			t.Errorf("got %q of %+v", c.Problems, c.Clock.Channels)
		}
	}
}
