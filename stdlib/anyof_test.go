package stdlib_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"cep/stdlib"
)

// A list is tried in turn if it is short, searched if it is long, and remembered if it is no constant.
func TestAListHoldsIfAnyOfItsItemsDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	spell := func(pieces ...string) func() string {
		return func() (text string) {
			for range 3 + rng.IntN(3) {
				text += pieces[rng.IntN(len(pieces))]
			}
			return text
		}
	}
	word := spell("a", "b", "A", "é")
	for name, c := range map[string]struct{ text, item func() string }{
		"strings.contains":    {word, word},
		"strings.starts_with": {word, word},
		"strings.ends_with":   {word, word},
		"strings.like":        {word, spell("a", "b", "A", "é", "%", "_")},
		"strings.glob":        {word, spell("a", "b", "A", "É", "*", "?")},
		"regex.match":         {word, spell("a", "b+", "A", "é", "$", "^", "(a|é)")},
		"net.in_cidr": {
			func() string { return fmt.Sprintf("10.%d.0.1", rng.IntN(64)) },
			func() string { return fmt.Sprintf("10.%d.0.0/%d", rng.IntN(64), 14+rng.IntN(3)) },
		},
	} {
		outcomes := make(map[string]int)
		for range 40 {
			text, items, calls := c.text(), []string{"null"}, []string(nil)
			for range 1 + rng.IntN(40) {
				item := `"` + c.item() + `"`
				items, calls = append(items, item), append(calls, fmt.Sprintf("%s(%q, %s)", name, text, item))
			}
			list := "[" + strings.Join(items, ", ") + "]"
			all := evaluate(stdlib.Standard(), fmt.Sprintf("[%s, %s(%q, %s), %[2]s(%[3]q, if now == started then %[4]s else [])]",
				strings.Join(calls, " or "), name, text, list))
			if outcomes[all]++; all != "[true,true,true]" && all != "[false,false,false]" {
				t.Fatalf("%s(%q, %s), item by item, as a constant and as none: %s", name, text, list, all)
			}
		}
		if len(outcomes) < 2 {
			t.Errorf("%s gave only %v", name, outcomes)
		}
	}
}
