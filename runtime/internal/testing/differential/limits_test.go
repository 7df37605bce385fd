package differential

import (
	"strings"
	"testing"

	"cep/runtime/internal/testing/generate"
)

// atLimits has rules that take a firing or a `for` just to its limit for one event, and beyond it for the next.
// Every list has so many items as its name says.
var atLimits = map[string]string{
	"actions": `
state done: int = 0 by k ttl never
rule r {
  on e: A(n < 2)
  set done = 0
  each a in lists.slice(x1000, 0, e.n) { set done = -1 }
  each a in lists.slice(x1000, 1) { each b in x100 { set done = a } }
  each b in lists.slice(x100, 3) { set done = b }
  emit Last { done }
  emit Beyond { done }
}`,
	"items": `
rule r {
  on e: A(n < 2)
  each a in lists.slice(x1000, 0, e.n) if a == 0 { emit Never {} }
  each a in x1000 { each b in lists.slice(x1000, 1) if false { emit Never {} } }
  emit Done {}
}`,
	"firings that follow from one": `
state done: int = 0 by k ttl never
rule first { on e: A(n == 0) each a in [1, 2, 3] { emit Step { k, a } } }
rule second { on e: A(n == 0) emit Step { k, a: 4 } }
rule r by k { on s: Step each a in lists.slice(x100, 60) { each b in x1000 { set done = b } } emit Done { a: s.a } }`,
	"work of an aggregate that reads a variable": `
rule r {
  on w: A over last(2)
  ttl 1h
  where last(w).n < 2
  emit Work { total: sum(max(w.n + b) for a in lists.slice(x100, 10) for b in x1000) }
}`,
	"weight of a call's list": `
rule r {
  on e: A(n < 2)
  let long = lists.slice(x1000, e.n)
  emit Work { n: count(len(lists.reverse(long)) for a in x100 for b in lists.slice(x1000, 0, 153 + e.n)) }
}`,
	"work": `
func pairs(xs: [int]): int = count(b for a in xs for b in x1000)
rule r {
  on e: A(n < 2)
  emit Work { apart: pairs(lists.slice(x1000, 0, 998 + e.n)), early: any(a == b + e.n for a in x1000 for b in x1000) }
}`,
}

func TestEngineAgreesAtTheLimits(t *testing.T) {
	lists := "const x100 = [" + strings.Repeat("1, 2, 3, 4, ", 25) + "]\nconst x1000 = [a * 10 + b for a in x100 for b in lists.slice(x100, 90)]\n"
	for name, rules := range atLimits {
		t.Run(name, func(t *testing.T) {
			trial, err := newTrial(generate.Written(lists+rules), 0, t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			if e := trial.expected; len(e.Faults) != 1 || len(e.Results) == 0 {
				t.Errorf("the limit is not passed just once: there are the faults %v and the results\n%s", e.Faults, trial.want)
			}
			if failed, err := trial.check(ways); err != nil {
				t.Errorf("seed 0, %s: %v", failed.name, err)
			}
		})
	}
}
