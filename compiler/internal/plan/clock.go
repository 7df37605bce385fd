package plan

import (
	"cmp"
	"slices"

	"cep/compiler/network"
)

// rankClock gives each rule its turn among the clock's firings of one instant. That is its order among the rules,
// unless it ends an instant. It must then see all of that instant's events first, and some of those may come from the
// clock's firings of other rules, so it takes its turn behind them.
//
//	rule 0  when count(w) > 3       w holds what rule 2 emits    turn {2, 1}
//	rule 1  every 1m                                             turn {1, 0}
//	rule 2  on … over tumbling(1m)                               turn {2, 0}
//
// Sorted by turn, these fire in the order 1, 2, 0.
func rankClock(net *network.Network, f *flow) {
	r := clockRanker{flow: f, turns: make([]turn, len(net.Rules)), latest: map[int]turn{}}
	order := make([]int, len(net.Rules))
	for i := range order {
		order[i] = i
		r.visit(i)
	}
	slices.SortStableFunc(order, func(a, b int) int { return r.turns[a].compare(r.turns[b]) })
	for rank, i := range order {
		net.Plans[i].ClockRank = rank
	}
}

// A turn is a rule that has not moved, and how far behind that rule one stands.
type turn struct{ rule, behind int }

var beforeAll = turn{rule: -1}

func (t turn) compare(u turn) int { return cmp.Or(t.rule-u.rule, t.behind-u.behind) }

type clockRanker struct {
	*flow
	turns  []turn       // for each rule
	latest map[int]turn // what visit has returned
}

// visit gives a rule its turn. It returns the last turn in which the clock can make the rule act,
// directly or through those that feed it.
func (r *clockRanker) visit(i int) turn {
	if t, ok := r.latest[i]; ok {
		return t
	}
	r.latest[i] = beforeAll // a validated program has no cycle, but this walk need not rely on that
	rule, last, own := r.net.Rules[i], r.lastUpstream(i), turn{rule: i}
	if endsInstant(rule) && last.compare(own) > 0 {
		own = turn{last.rule, last.behind + 1}
	}
	if rule.HasClockFirings() && own.compare(last) > 0 {
		last = own
	}
	r.turns[i], r.latest[i] = own, last
	return last
}

// lastUpstream returns the last turn in which a rule can be given an event, or a change of a state that it watches.
func (r *clockRanker) lastUpstream(i int) turn {
	upstream := []turn{beforeAll}
	for _, source := range r.net.Rules[i].Sources {
		for _, e := range r.emitters[source.Type] {
			upstream = append(upstream, r.visit(e.rule))
		}
	}
	for _, state := range r.net.Plans[i].Watched {
		for _, setter := range r.setters[state] {
			upstream = append(upstream, r.visit(setter))
		}
	}
	return slices.MaxFunc(upstream, turn.compare)
}

// endsInstant reports whether an event can give the rule something to do at the end of that very instant:
// test a `when`, or end a wait or a session of no length.
func endsInstant(rule *network.Rule) bool {
	if rule.OnWindow() {
		return rule.Sources[0].Window.IsInstant()
	}
	return rule.When != nil || rule.Sequence != nil && mayEndAtOnce(rule)
}

// mayEndAtOnce reports whether an event can leave an attempt with a deadline at that very instant. Closing a repetition
// or dropping a side does so if the gaps of all that remains have passed.
func mayEndAtOnce(rule *network.Rule) bool {
	seq, closes := rule.Sequence, false
	for step := range seq.AllSteps() {
		closes = closes || step.While != nil || step.Sides != nil
	}
	return seq.Within == 0 || seq.Deadline != nil ||
		slices.ContainsFunc(rule.Sources, func(s *network.Source) bool { return s.Gap != nil && (s.Gap.Max == 0 || closes) })
}
