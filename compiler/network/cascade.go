package network

import "slices"

// A Cascade is the most that one firing of a rule can set off: every filter counts as passed,
// and every rule as firing once for each event or change that reaches one of its sessions.
type Cascade struct {
	Rule    *Rule
	Actions int // its own and all that follow from them; counting stops just beyond MaxCascade
	Depth   int // the rules in its longest chain, itself included
}

// Cascades returns those of the rules, each after all that it feeds. A rule that leads into a cycle has none.
//
// It is a topological sort from the far end: once all that a node feeds is counted, its own count is added to its causes'.
func (p *Program) Cascades() []Cascade {
	nodes := p.flowGraph()
	var done []*flowNode
	for i := range nodes {
		if nodes[i].uncounted == 0 {
			done = append(done, &nodes[i])
		}
	}
	var cascades []Cascade
	for i := 0; i < len(done); i++ {
		n := done[i]
		if n.Rule != nil {
			n.Depth++
			cascades = append(cascades, n.Cascade)
		}
		for _, cause := range n.causes {
			cause.Actions, cause.Depth = min(cause.Actions+n.Actions, MaxCascade+1), max(cause.Depth, n.Depth)
		}
		for _, earlier := range slices.Concat(n.causes, n.tables) {
			earlier.uncounted--
			if earlier.uncounted == 0 {
				done = append(done, earlier)
			}
		}
	}
	return cascades
}

// A flowNode is a rule, a type or a state.
type flowNode struct {
	Cascade
	causes    []*flowNode // once for each way in which they set it off
	tables    []*flowNode // the types whose tables it reads, which come first but set nothing off
	uncounted int         // how many of its links to later nodes are yet to be counted
}

func (n *flowNode) follow(cause *flowNode) {
	n.causes = append(n.causes, cause)
	cause.uncounted++
}

func (p *Program) flowGraph() []flowNode {
	nodes := make([]flowNode, len(p.Rules)+len(p.Types)+len(p.States))
	types := nodes[len(p.Rules):]
	states := types[len(p.Types):]
	for i, r := range p.Rules {
		n := &nodes[i]
		n.Rule = r
		for j, s := range r.Sources {
			sameSession := func(t *Source) bool { return t.Type == s.Type && slices.Equal(t.Key, s.Key) }
			if !slices.ContainsFunc(r.Sources[:j], sameSession) {
				n.follow(&types[s.Type])
			}
		}
		r.Walk(func(e *Expr) {
			if e.Op == OpRow && !p.Tables[e.Index].Fixed {
				rows := &types[p.Tables[e.Index].Type]
				n.tables = append(n.tables, rows)
				rows.uncounted++
			}
		})
		if r.When != nil {
			r.WalkCondition(func(e *Expr) bool {
				if e.Op == OpState && !slices.Contains(n.causes, &states[e.Index]) {
					n.follow(&states[e.Index])
				}
				return true
			})
		}
		for _, a := range r.AllActions() {
			n.Actions++
			if a.Type >= 0 {
				types[a.Type].follow(n)
			} else {
				states[a.State].follow(n)
			}
		}
	}
	return nodes
}
