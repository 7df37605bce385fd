// Package plan decides how a checked program runs.
//
// It splits each filter into the part that all rules can share (an alpha node), the equalities that can be hashed,
// and the rest. It finds the fields that must be kept. It cuts the rules into stages, so that within a stage
// no shard needs anything from another. And it gives each rule a fingerprint, and a bound on its memory in words.
package plan

import (
	"slices"

	"cep/compiler/network"
)

// Build plans a program that the checker made, or that was validated.
func Build(p *network.Program) *network.Network {
	net := &network.Network{Program: p}
	alphas := alphaSet{net: net, known: make(map[string]int)}
	for _, rule := range p.Rules {
		rp := &network.RulePlan{Zone: rule.Zone, Sources: make([]network.SourcePlan, len(rule.Sources))}
		for i, source := range rule.Sources {
			rp.Sources[i] = splitFilter(source, i == 0 && rule.OnWindow(), &alphas)
		}
		noteUses(rule, rp)
		planPanes(rule, rp)
		if rule.Sequence != nil {
			planSequence(rule.Sequence, rp)
		}
		rp.Watches = watches(p, rule, rp)
		net.Plans = append(net.Plans, rp)
	}
	project(net)
	flow := newFlow(net)
	assignStages(net, flow)
	rankClock(net, flow)
	fingerprint(net)
	for i, rule := range p.Rules {
		net.Plans[i].Bound = bound(p, rule, net.Plans[i])
	}
	return net
}

func addOnce(set []int, n int) []int {
	if slices.Contains(set, n) {
		return set
	}
	return append(set, n)
}

// noteUses lists the states and tables that a rule touches.
func noteUses(rule *network.Rule, rp *network.RulePlan) {
	rule.Walk(func(e *network.Expr) {
		switch e.Op {
		case network.OpState:
			rp.States = addOnce(rp.States, e.Index)
		case network.OpRow:
			rp.Tables = addOnce(rp.Tables, e.Index)
		}
	})
	for _, action := range rule.AllActions() {
		if action.State >= 0 {
			rp.States = addOnce(rp.States, action.State)
		}
	}
	if rule.When != nil {
		rule.WalkCondition(func(e *network.Expr) bool {
			if e.Op == network.OpState {
				rp.Watched = addOnce(rp.Watched, e.Index)
			}
			return true
		})
	}
}

// watches returns what a rule must see beyond the events that pass its alpha nodes.
// An event that fits no source still renews a ttl, and breaks a `next`.
func watches(p *network.Program, rule *network.Rule, rp *network.RulePlan) []network.Watch {
	renews := rule.TTL != network.Forever || rule.Every != nil && len(rule.Key) > 0 ||
		slices.ContainsFunc(rp.States, func(i int) bool { return p.States[i].TTL != network.Forever })
	breaks := rule.Sequence != nil && looksAtNext(rule.Sequence)

	var all []network.Watch
	for _, source := range rule.Sources {
		matters := renews || breaks && source.Window == nil
		if source.Shared || !matters {
			continue
		}
		seenAnyway := slices.ContainsFunc(rule.Sources, func(s *network.Source) bool {
			return s.Filter == nil && !s.Shared && s.Type == source.Type && slices.Equal(s.Key, source.Key)
		})
		watched := slices.ContainsFunc(all, func(w network.Watch) bool {
			return w.Type == source.Type && slices.Equal(w.Key, source.Key)
		})
		if !seenAnyway && !watched {
			all = append(all, network.Watch{Type: source.Type, Key: source.Key})
		}
	}
	return all
}

// looksAtNext reports whether it matters to a sequence which event is the key's very next.
func looksAtNext(seq *network.Sequence) bool {
	for step := range seq.AllSteps() {
		if step.Mode == network.Next || step.NotNext != nil {
			return true
		}
	}
	return false
}
