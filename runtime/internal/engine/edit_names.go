package engine

import (
	"slices"

	"cep/compiler/network"
)

// names are what something is called, and what its `@was` says. With no name, it keeps no state.
type names struct{ name, was string }

func namesOf[T any](items []T, of func(int, T) names) []names {
	all := make([]names, len(items))
	for i, item := range items {
		all[i] = of(i, item)
	}
	return all
}

func namesOfTypes(net *network.Network) []names {
	return namesOf(net.Types, func(_ int, t *network.EventType) names { return names{t.Name, t.Was} })
}

func namesOfRules(net *network.Network) []names {
	return namesOf(net.Rules, func(_ int, r *network.Rule) names { return names{r.Name, r.Was} })
}

func namesOfStates(net *network.Network) []names {
	return namesOf(net.States, func(_ int, s *network.State) names { return names{s.Name, s.Was} })
}

// IsLiveTable reports whether events fill one of a program's tables. They do not if it is fixed, or if no rule reads it.
func IsLiveTable(net *network.Network, table int) bool {
	return !net.Tables[table].Fixed && slices.ContainsFunc(net.Plans, func(p *network.RulePlan) bool { return slices.Contains(p.Tables, table) })
}

// namesOfTables leaves out those that are not live.
func namesOfTables(net *network.Network) []names {
	return namesOf(net.Tables, func(i int, t *network.Table) names {
		if !IsLiveTable(net, i) {
			return names{}
		}
		return names{t.Name, t.Was}
	})
}

// pair returns, for each of the next program's names, the index of the old one that it goes on from, or -1.
// A `@was` comes before a name, unless the old program had it too: then the renaming has been done.
// What is left over may go back by the old program's `@was`, so that a rollback undoes a renaming and loses nothing.
func pair(old, next []names) []int {
	unpaired := make(map[string]int, len(old))
	for i, o := range old {
		unpaired[o.name] = i
	}
	delete(unpaired, "")
	pairs := slices.Repeat([]int{-1}, len(next))
	take := func(i int, name string) {
		if before, found := unpaired[name]; found && pairs[i] < 0 {
			pairs[i] = before
			delete(unpaired, name)
		}
	}
	for i, n := range next {
		if n.was != "" && !slices.Contains(old, n) {
			take(i, n.was)
		}
	}
	for i, n := range next {
		take(i, n.name)
	}
	for _, o := range old {
		if o.was == "" {
			continue
		}
		if i := slices.IndexFunc(next, func(n names) bool { return n.name == o.was }); i >= 0 {
			take(i, o.name)
		}
	}
	return pairs
}
