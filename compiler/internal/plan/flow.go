package plan

import "cep/compiler/network"

// A flow says which rules can feed which.
type flow struct {
	net      *network.Network
	emitters [][]emitter // for each type
	setters  [][]int     // for each state, the rules that set it
}

type emitter struct {
	rule   int
	fields []*network.Expr
}

func newFlow(net *network.Network) *flow {
	f := &flow{net: net, emitters: make([][]emitter, len(net.Types)), setters: make([][]int, len(net.States))}
	for i, rule := range net.Rules {
		for _, action := range rule.AllActions() {
			if action.Type >= 0 {
				f.emitters[action.Type] = append(f.emitters[action.Type], emitter{i, action.Fields})
			} else {
				f.setters[action.State] = append(f.setters[action.State], i)
			}
		}
	}
	return f
}

// feeders calls visit for each rule whose events reach the given one, and says whether they may come from another shard.
func (f *flow) feeders(reader int, visit func(rule int, crosses bool)) {
	rule := f.net.Rules[reader]
	for _, source := range rule.Sources {
		for _, e := range f.emitters[source.Type] {
			from := f.net.Rules[e.rule]
			visit(e.rule, source.Shared || from.Zone != rule.Zone || !keepsKey(from, e.fields, source.Key))
		}
	}
	for _, table := range f.net.Plans[reader].Tables {
		for _, e := range f.emitters[f.net.Tables[table].Type] {
			visit(e.rule, true)
		}
	}
}

// keepsKey reports whether the chosen fields of an emit are always the emitting rule's own key.
func keepsKey(rule *network.Rule, fields []*network.Expr, chosen []int) bool {
	if len(chosen) != len(rule.Key) {
		return false
	}
	for part, field := range chosen {
		if !isKeyPart(rule, fields[field], part) {
			return false
		}
	}
	return true
}

// isKeyPart reports whether e is a part of the rule's key: by its name, or as the field of an event that gave it.
func isKeyPart(rule *network.Rule, e *network.Expr, part int) bool {
	switch {
	case e == nil:
		return false
	case e.Op == network.OpField && e.Args[0].Op == network.OpEvent:
		return e.Index == rule.Sources[e.Args[0].Index].Key[part]
	}
	return e.Op == network.OpKey && e.Index == part
}
