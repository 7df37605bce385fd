package differential

import (
	"fmt"
	"regexp"
	"testing"

	"cep/compiler/network"
	"cep/runtime/internal/testing/generate"
	"cep/runtime/internal/testing/reference"
)

var mayHavePanes = regexp.MustCompile(`over (tumbling|hopping|session)`)

// TestPanesFireOften keeps the generator honest about panes, which one unsuitable aggregate in a rule rules out.
func TestPanesFireOften(t *testing.T) {
	const often = 3
	missing := map[string]int{}
	for _, name := range []string{
		"tumbling", "hopping", "hopping with uneven panes", "session", "with", "with replicated", "when", "calendar days",
		"count", "count float", "any bool", "all bool", "first", "last", "window_start", "window_end",
		"sum int", "sum float", "sum decimal", "sum duration", "avg int", "avg float", "avg decimal", "avg duration",
		"stddev int", "stddev float", "stddev decimal", "min int", "min string", "max float", "max decimal", "max time",
	} {
		missing[name] = often
	}
	for seed := uint64(1); seed <= usualSeeds/4 && len(missing) > 0; seed++ {
		c := generate.New(seed)
		if !mayHavePanes.MatchString(c.Program()) {
			continue
		}
		trial, err := newTrial(c, seed, "")
		if err != nil {
			continue // the other test judges that
		}
		for name := range usesOfPanes(trial.net, trial.expected.Results) {
			missing[name]--
			if missing[name] <= 0 {
				delete(missing, name)
			}
		}
	}
	for name, times := range missing {
		t.Errorf("panes fired in only %d seeds with: %s", often-times, name)
	}
}

// usesOfPanes names the windows of panes in the rules that had results, and their aggregates.
func usesOfPanes(net *network.Network, results []reference.Result) map[string]bool {
	uses, fired := map[string]bool{}, map[int]bool{}
	for _, result := range results {
		fired[result.Rule] = true
	}
	for i := range fired {
		rule, plans := net.Rules[i], net.Plans[i].Sources
		for j, source := range rule.Sources {
			if plans[j].Panes {
				uses[sortOfWindow(rule, source)] = true
			}
		}
		rule.Walk(func(e *network.Expr) {
			switch {
			case e.Op != network.OpAggregate || !plans[e.Index].Panes:
			case e.ReadsArgument():
				uses[fmt.Sprint(e.Name, " ", e.Args[0].Type.Kind)] = true
			default:
				uses[e.Name] = true
			}
		})
	}
	return uses
}

func sortOfWindow(rule *network.Rule, source *network.Source) string {
	switch w := source.Window; {
	case w.Kind == network.Session:
		return "session"
	case w.Kind == network.Hopping && w.Size%w.Step != 0:
		return "hopping with uneven panes"
	case w.Kind == network.Hopping:
		return "hopping"
	case w.Zone != "":
		return "calendar days"
	case source.Shared:
		return "with replicated"
	case rule.When != nil:
		return "when"
	case rule.OnWindow() && source == rule.Sources[0]:
		return "tumbling"
	}
	return "with"
}
