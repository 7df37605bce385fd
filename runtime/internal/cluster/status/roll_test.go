package status

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestWhatBecomesOfTheOtherNode(t *testing.T) {
	both, alone := []string{"a", "b"}, []string{"a"}
	died := []Lost{{Name: "b", Address: "10.0.0.2:7946", Since: now.Add(-time.Hour)}}
	const lost = "node b (10.0.0.2:7946) was lost at 2026-03-01T08:00:41Z: start another node, which clears this"
	for name, c := range map[string]struct {
		a      Node
		b      []string      // its members, if it has reported
		age    time.Duration // of that report
		roll   string
		warned []string
	}{
		"none ever ran":       {Node{Members: alone}, nil, 0, "1 0 0 0", nil},
		"both run":            {Node{Members: both}, both, time.Second, "2 0 0 0", nil},
		"it is slow":          {Node{Members: both}, both, 4 * time.Second, "2 0 0 0", nil},
		"it has left":         {Node{Members: alone}, both, 3 * time.Second, "1 0 0 0", nil},
		"it has just died":    {Node{Members: alone, Lost: died}, both, 3 * time.Second, "1 1 0 1", []string{lost, "slots with no standby: 0;"}},
		"it died long ago":    {Node{Members: alone, Lost: died}, nil, 0, "1 1 0 0", []string{lost, "slots with no standby: 0;"}},
		"gossip is cut":       {Node{Members: alone, Lost: died}, []string{"b"}, time.Second, "2 0 0 0", nil},
		"it has no broker":    {Node{Members: both}, both, 9 * time.Second, "1 0 1 0", []string{"b is alive, but"}},
		"neither has one":     {Node{Members: both, Outage: "no answer"}, both, 9 * time.Second, "1 0 1 0", nil},
		"gossip never saw it": {Node{Members: alone}, []string{"b"}, 9 * time.Second, "1 0 0 1", nil},
	} {
		c.a.Name, c.a.Time, c.a.Clock, c.a.Owns = "a", now, &Clock{}, []SlotID{{}}
		said := []Node{c.a}
		if c.b != nil {
			said = append(said, Node{Name: "b", Time: now.Add(-c.age), Started: now.Add(-2 * time.Hour), Members: c.b})
		}
		got := Merge("x", said, now)
		if roll := fmt.Sprint(len(got.Nodes), len(got.Lost), len(got.Unheard), len(got.Silent)); roll != c.roll {
			t.Errorf("%s: nodes, lost, unheard and silent are %s, want %s", name, roll, c.roll)
		}
		if len(got.Warnings) != len(c.warned) {
			t.Fatalf("%s: got the warnings %q", name, got.Warnings)
		}
		for i, want := range c.warned {
			if !strings.HasPrefix(got.Warnings[i], want) {
				t.Errorf("%s: got %q, want %q", name, got.Warnings[i], want)
			}
		}
	}
}

func TestAnOutageIsTheOnlyProblem(t *testing.T) {
	c := Merge("x", []Node{{Name: "a", Time: now, Outage: "no answer", NotReady: "it cannot write", Problems: []string{"slot 0 starts again"}}}, now)
	if len(c.Problems) != 1 || !strings.HasPrefix(c.Problems[0], "no answer") {
		t.Errorf("got %q", c.Problems)
	}
}

func TestANodeThatIsAloneInItsZoneNeedsNoStandby(t *testing.T) {
	c := Cluster{
		Nodes: []Node{{Name: "a", Zone: "eu"}, {Name: "b", Zone: "us"}}, Lost: []Lost{{Name: "c", Zone: "us"}},
		Slots: []Slot{{SlotID{"", 0}, "a", "b"}, {SlotID{"", 1}, "b", ""}, {SlotID{"eu", 0}, "a", ""}, {SlotID{"us", 0}, "b", ""}},
	}
	if got := SlotList(c.WithoutStandby()); got != "1 us/0" {
		t.Errorf("got %q", got)
	}
}
