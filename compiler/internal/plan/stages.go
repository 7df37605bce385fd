package plan

import (
	"slices"

	"cep/compiler/network"
)

// A link says that a rule cannot be in an earlier stage than another; if it crosses shards, it must be in a later one.
type link struct {
	from    int
	crosses bool
}

// assignStages puts each rule in the earliest stage that its links allow.
//
// Rules that share a state are linked both ways, so they form a strongly connected component, together with
// any rule through which events pass from one of them to another. A component is one unit: Tarjan's algorithm
// finds each after all that feed it. One with a crossing link inside is pinned to a single shard.
func assignStages(net *network.Network, f *flow) {
	s := stager{net: net, links: make([][]link, len(net.Rules)), order: make([]int, len(net.Rules)), unit: make([]int, len(net.Rules))}
	firstUser := make(map[int]int)
	for i, rp := range net.Plans {
		f.feeders(i, func(rule int, crosses bool) { s.links[i] = append(s.links[i], link{rule, crosses}) })
		for _, state := range rp.States {
			if first, ok := firstUser[state]; ok {
				s.links[i] = append(s.links[i], link{from: first})
				s.links[first] = append(s.links[first], link{from: i})
			} else {
				firstUser[state] = i
			}
		}
	}
	net.Stages = 1
	for i := range net.Rules {
		if s.order[i] == 0 {
			s.visit(i)
		}
	}
}

type stager struct {
	net     *network.Network
	links   [][]link
	order   []int // in which the rules were first visited, from 1
	unit    []int // the order of the first rule of each one's component, or 0 while that is open
	open    []int
	visited int
}

// visit returns the lowest order among the open rules that can be reached from the rule.
func (s *stager) visit(rule int) int {
	s.visited++
	s.order[rule] = s.visited
	depth, lowest := len(s.open), s.visited
	s.open = append(s.open, rule)
	for _, l := range s.links[rule] {
		if s.order[l.from] == 0 {
			lowest = min(lowest, s.visit(l.from))
		} else if s.unit[l.from] == 0 {
			lowest = min(lowest, s.order[l.from])
		}
	}
	if lowest == s.order[rule] {
		s.place(s.open[depth:], lowest)
		s.open = s.open[:depth]
	}
	return lowest
}

// place gives the rules of one component their stage. It is after any that feeds them from another shard.
func (s *stager) place(rules []int, unit int) {
	var links []link
	for _, rule := range rules {
		s.unit[rule] = unit
		links = append(links, s.links[rule]...)
	}
	pinned := slices.ContainsFunc(links, func(l link) bool { return l.crosses && s.unit[l.from] == unit })
	zone := s.net.Rules[slices.Min(rules)].Zone
	stage := 0
	for _, l := range links {
		switch from := s.net.Plans[l.from]; {
		case s.unit[l.from] == unit:
		case l.crosses || pinned || from.Pinned:
			stage = max(stage, from.Stage+1)
		default:
			stage = max(stage, from.Stage)
		}
	}
	for _, rule := range rules {
		rp := s.net.Plans[rule]
		rp.Stage, rp.Pinned, rp.Zone = stage, pinned, zone
	}
	s.net.Stages = max(s.net.Stages, stage+1)
}
