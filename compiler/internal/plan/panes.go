package plan

import (
	"slices"

	"cep/compiler/network"
)

// mergeable are the aggregates that can be worked out over some events from totals of their parts.
var mergeable = []string{"count", "sum", "avg", "min", "max", "any", "all", "stddev", "first", "last", "window_start", "window_end"}

// planPanes finds the windows that need keep only totals: those whose events leave together, and are never told apart.
func planPanes(rule *network.Rule, rp *network.RulePlan) {
	for _, source := range rule.Sources {
		if source.Window != nil && source.Window.Kind == network.Prior {
			return // it asks which events the trigger has
		}
	}
	for i, source := range rule.Sources {
		sp := &rp.Sources[i]
		sp.Panes = leavesTogether(source.Window) && len(sp.Joins)+len(sp.Rest) == 0
	}
	rule.Walk(func(e *network.Expr) {
		if e.Op == network.OpAggregate && (!slices.Contains(mergeable, e.Name) || !e.Args[0].OfItemAlone()) {
			rp.Sources[e.Index].Panes = false
		}
	})
}

func leavesTogether(w *network.Window) bool {
	return w != nil && (w.Kind == network.Tumbling || w.Kind == network.Hopping || w.Kind == network.Session)
}
