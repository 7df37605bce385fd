package compiler_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"cep/compiler"
)

const indexed = `event Pay { card: string @key  at: time @time  amount: int }
const limit = 5 * 100
func double(x: int): int = 2 * x
rule large {
  on p: Pay(amount > limit)
  let twice = double(p.amount)
  emit Large { card, twice }
}
rule again by card { on l: Large  where len(card) > l.twice  emit Again {} }
rule unfinished { on Pay(amout > 1) emit X {} }`

func index(t *testing.T) *compiler.Index {
	t.Helper()
	var index compiler.Index
	if _, err := compiler.CompileText("x.cep", indexed, compiler.Options{Index: &index}); err == nil {
		t.Fatal("the mistake was not found")
	}
	return &index
}

func TestIndexOfUses(t *testing.T) {
	uses := index(t).Uses
	for at, want := range map[string][]string{
		"amount > limit": {"field amount: int, line 1"},
		"limit)":         {"const const limit: int = 500, line 2"},
		"x\nrule":        {"param x: int, line 3"},
		"double(p":       {"func func double(x: int): int, line 3"},
		"p.amount":       {"source p: Pay, line 5"},
		"card, twice":    {"field card: string, line 1", "field card: string, line 7"},
		"twice }":        {"field twice: int, line 7", "let twice: int, line 6"},
		"Large  where":   {"event event Large { card: string, twice: int }, line 7"},
		"card) >":        {"field card: string, line 7"},
		"twice  emit":    {"field twice: int, line 7"},
		"Pay(amout":      {"event event Pay { card: string, at: time, amount: int }, line 1"},
	} {
		var got []string
		for _, use := range uses {
			if use.Span.Start == strings.Index(indexed, at) {
				line, _ := use.Symbol.Def.Position()
				got = append(got, fmt.Sprintf("%s %s, line %d", use.Symbol.Kind, use.Symbol.Detail, line))
			}
		}
		if slices.Sort(got); !slices.Equal(slices.Compact(got), want) {
			t.Errorf("at %q: got %q, want %q", at, got, want)
		}
	}
}

func TestIndexOfScopes(t *testing.T) {
	var got []string
	for _, scope := range index(t).Scopes {
		if scope.Span.File != nil && scope.Span.Contains(strings.Index(indexed, "amount > limit")) {
			for _, symbol := range scope.Symbols {
				got = append(got, symbol.Name)
			}
		}
	}
	if slices.Sort(got); !slices.Equal(slices.Compact(got), []string{"amount", "at", "card", "p", "twice"}) {
		t.Errorf("a filter knows %q", got)
	}
}
