package window

import (
	"math/rand/v2"
	"testing"
)

var panedTriggers = []string{
	"on w: E over tumbling(10s)",
	"on w: E over hopping(12s, 4s)",
	"on w: E over hopping(11s, 4s)",
	"on w: E over hopping(3s, 7s)",
	"on w: E over hopping(2m, 1s)",
	"on w: E over session(3s)",
	"on E with w: E over tumbling(10s)",
}

// Each window of panes must give what the same window of events does. So must a standby that follows its patches,
// and one that follows the patches of the window of events, as after an upgrade, and is then spilled.
func TestPanesGiveWhatEventsDo(t *testing.T) {
	for _, trigger := range panedTriggers {
		t.Run(trigger, func(t *testing.T) {
			rule, random := trigger+everyTotal, rand.New(rand.NewPCG(3, 5))
			events, panes := newRig(t, rule, true), newRig(t, rule, false)
			standby, upgraded := newRig(t, rule, false), newRig(t, rule, false)
			if panes.panes == nil || events.panes != nil {
				t.Fatal("the plan has no panes")
			}
			now, firings := -100*second, 0
			for range 400 {
				// The clock's turn in an instant comes after its events.
				next := now + pick(random, 0, 0, 1, second-1, second, second, 3*second, 5*second)
				want, got := events.advance(now-1, next-1), panes.advance(now-1, next-1)
				now = next
				event := randomEvent(random, now)
				events.add(event)
				panes.add(event)
				if !events.FiresByClock {
					want, got = events.report(now), panes.report(now)
				}
				if got != want {
					t.Fatalf("at %d, got\n%swant\n%s", now, got, want)
				}
				firings += min(1, len(want))
				if random.IntN(4) == 0 {
					standby.mustRead(t, panes, true)
					upgraded.mustRead(t, events, true)
					panes.w.Saved()
					events.w.Saved()
					mustBeAlike(t, panes, standby, upgraded)
					upgraded.mustRead(t, upgraded, false)
				}
			}
			if firings < 50 {
				t.Errorf("only %d firings were compared", firings)
			}
			for _, r := range []*rig{events, panes, standby, upgraded} {
				r.mustClear(t)
			}
		})
	}
}

// mustBeAlike compares windows by what they would give after the last event of each row.
func mustBeAlike(t *testing.T, want *rig, others ...*rig) {
	t.Helper()
	for _, other := range others {
		if other.w.count != want.w.count {
			t.Fatalf("a copy has %d rows, and not %d", other.w.count, want.w.count)
		}
		for i := range int(want.w.count) {
			if now := want.timeOf(&want.w, i) + 1; other.report(now) != want.report(now) {
				t.Fatalf("at %d, a copy gives\n%sand not\n%s", now, other.report(now), want.report(now))
			}
		}
	}
}

func TestPanesDoNotGrowWithEvents(t *testing.T) {
	for _, trigger := range panedTriggers {
		usedBy := func(perSecond int64) int64 {
			r := newRig(t, trigger+everyTotal, false)
			for i := range 9 * perSecond {
				r.add(plainEvent(i*second/perSecond, 1000+i%1000))
			}
			return r.heap.Used()
		}
		// A total's digits do grow, by one for each tenfold.
		if few, many := usedBy(10), usedBy(1000); many > few+few/8 {
			t.Errorf("%s takes %d bytes for 90 events, and %d for 9,000", trigger, few, many)
		}
	}
}

func TestAPaneOfOneEventCostsAboutWhatItsRowWould(t *testing.T) {
	for aggregates, want := range map[string][2]int64{
		"count(w)":                   {64, 24},
		"count(w) sum(w.n)":          {64, 40},
		"avg(w.x) min(w.x) max(w.x)": {64, 56},
		"sum(w.d) last(w).s":         {40, 56},
		"stddev(w.x)":                {64, 104},
	} {
		for i, keepEvents := range []bool{true, false} {
			r := newRig(t, "on w: E over tumbling(1h)"+emitting(aggregates), keepEvents)
			if r.add(plainEvent(0, 12_345)); r.heap.Used() != want[i] {
				t.Errorf("%s takes %d bytes and not %d, with events kept: %v", aggregates, r.heap.Used(), want[i], keepEvents)
			}
		}
	}
}
