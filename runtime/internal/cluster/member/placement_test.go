package member

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func ready(name string) Member { return Member{Name: name, State: State{Ready: true}} }

// carryOut returns the members as they are once each holds what the plan gives it.
func carryOut(members []Member, plan map[int]Placement) []Member {
	members = slices.Clone(members)
	for i := range members {
		members[i].Holds = ""
		for seat, p := range plan {
			if p.Owner == members[i].Name {
				members[i].Holds = members[i].Holds.With(seat)
			}
		}
	}
	return members
}

func checkEven(t *rapid.T, members []Member, plan map[int]Placement, seats int) {
	load := map[string]int{}
	for seat, p := range plan {
		load[p.Owner]++
		if p.Owner == p.Standby || (p.Standby == "") != (len(members) == 1) {
			t.Fatalf("seat %d has owner %q and standby %q among %d nodes", seat, p.Owner, p.Standby, len(members))
		}
	}
	for _, m := range members {
		if even := seats / len(members); len(plan) != seats || load[m.Name] < even || load[m.Name] > even+1 {
			t.Fatalf("%s has %d of %d seats, among %d nodes", m.Name, load[m.Name], seats, len(members))
		}
	}
}

func TestJoinsAndDeparturesMoveOnlyWhatTheyMust(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		groups := []Group{{First: 1, Count: rapid.IntRange(1, 40).Draw(t, "seats")}}
		members := []Member{ready("first")}
		plan := Place(members, groups)
		for step := range 12 {
			members = carryOut(members, plan)
			var joined, left string
			if len(members) == 1 || rapid.Bool().Draw(t, "join") {
				joined = fmt.Sprint(rapid.IntRange(0, 99).Draw(t, "name"), "-", step)
				members = append(members, ready(joined))
			} else {
				i := rapid.IntRange(0, len(members)-1).Draw(t, "leaver")
				left = members[i].Name
				members = slices.Delete(members, i, i+1)
			}
			next := Place(members, groups)
			checkEven(t, members, next, groups[0].Count)
			for seat, was := range plan {
				now := next[seat].Owner
				if was.Owner == left && now != was.Standby || was.Owner != left && now != was.Owner && now != joined {
					t.Fatalf("seat %d went from %+v to %q when %q joined and %q left", seat, was, now, joined, left)
				}
			}
			plan = next
		}
	})
}

func TestThePlanHoldsWhileItIsCarriedOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		groups := []Group{{Count: rapid.IntRange(1, 24).Draw(t, "seats")}}
		nodes := rapid.IntRange(1, 6).Draw(t, "nodes")
		holders := rapid.SliceOfN(rapid.IntRange(nobody, nodes-1), groups[0].Count, groups[0].Count).Draw(t, "holders")
		place := func() map[int]Placement {
			var members []Member
			for node := range nodes {
				members = append(members, ready(fmt.Sprint(node)))
			}
			for seat, node := range holders {
				if node != nobody {
					members[node].Holds = members[node].Holds.With(seat)
				}
			}
			return Place(rapid.Permutation(members).Draw(t, "order"), groups)
		}
		plan := place()
		for range 30 {
			seat := rapid.IntRange(0, len(holders)-1).Draw(t, "seat")
			if owner := int(plan[seat].Owner[0] - '0'); holders[seat] == nobody {
				holders[seat] = owner
			} else if holders[seat] != owner {
				holders[seat] = nobody
			}
			if now := place(); !maps.Equal(now, plan) {
				t.Fatalf("the plan changed from %v to %v", plan, now)
			}
		}
	})
}

func TestZonesAndReadiness(t *testing.T) {
	edge, leaving := ready("edge"), Member{Name: "leaving", Zone: "edge", State: State{Holds: Seats("").With(0).With(2)}}
	edge.Zone = "edge"
	plan := Place([]Member{ready("plain"), edge, leaving}, []Group{{0, 2, ""}, {2, 2, "edge"}, {4, 2, "core"}})
	if owners := plan[0].Owner + " " + plan[1].Owner; owners != "edge plain" && owners != "plain edge" {
		t.Errorf("the common seats go to %s", owners)
	}
	for seat, want := range map[int]Placement{2: {Owner: "edge"}, 3: {Owner: "edge"}, 4: {}, 5: {}} {
		if plan[seat] != want {
			t.Errorf("seat %d: got %+v, want %+v", seat, plan[seat], want)
		}
	}
}
