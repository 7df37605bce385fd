package stdlib

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
)

func randomPattern(r *rand.Rand, depth int) string {
	atoms := []string{
		"a", "b", "K", "é", "0", " ", `\n`, ".", `\w`, `\W`, `\d`, `[a-k]`, `[^b]`, `\pL`, `\x{FFFD}`,
		"^", "$", `\A`, `\z`, `\b`, `\B`, "", `[^\x00-\x{10FFFF}]`,
	}
	if depth == 0 {
		return atoms[r.IntN(len(atoms))]
	}
	forms := []string{"%s%s", "%s%s", "(%s|%s)", "(?:%s)*%s", "(%s)+%s", "%s(?:%s)?", "(?:%s){2}%s", "(?i:%s)%s", "(?m:%s%s)", "(?s:%s)%s"}
	return fmt.Sprintf(forms[r.IntN(len(forms))], randomPattern(r, r.IntN(depth)), randomPattern(r, depth-1))
}

func randomText(r *rand.Rand, length int, pieces ...string) string {
	var text strings.Builder
	for range length {
		text.WriteString(pieces[r.IntN(len(pieces))])
	}
	return text.String()
}

func mustPattern(t testing.TB, expression string) *regex {
	p, err := compileRegex(expression)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestAutomatonAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		p := mustPattern(t, randomPattern(r, 4))
		for range 30 {
			// \u212a, the kelvin sign, is a third case of k.
			text := randomText(r, r.IntN(7), "a", "b", "A", "k", "\u212a", "é", "É", "0", "_", " ", "\n", "\xff", "語")
			if got, known := p.automaton().match(text); known && got != p.full().MatchString(text) {
				t.Fatalf("`%s` on %q: got %t", p.full(), text, got)
			} else if !known && !strings.Contains(p.full().String(), `\pL`) {
				t.Fatalf("`%s` is small, yet beyond the budget", p.full())
			}
		}
	}
}

func TestPatternWithTooManyStatesStaysRight(t *testing.T) {
	p := mustPattern(t, `a[ab]{20}$`) // a state for each of the 2^20 endings
	var group sync.WaitGroup
	for seed := range uint64(4) {
		group.Go(func() {
			r := rand.New(rand.NewPCG(seed, 0))
			for range 200 {
				if text := randomText(r, 60, "a", "b"); p.Match(text) != (text[len(text)-21] == 'a') {
					t.Errorf("wrong on %q", text)
				}
			}
		})
	}
	group.Wait()
	if a := p.automaton(); a.budget >= 0 || len(a.states) > 1000 {
		t.Errorf("%d states, with %d bytes of the budget left", len(a.states), a.budget)
	}
}

func BenchmarkMatch(b *testing.B) {
	text := `203.0.113.9 - - [01/Mar/2026:09:00:41 +0000] "GET /shop/items?colour=blue&page=7 HTTP/1.1" 200 5120`
	for name, expression := range map[string]string{"any": `^.*result.*$`, "words": `(?i)union\s+select|\.\./|<script`} {
		p := mustPattern(b, expression)
		for by, match := range map[string]func(string) bool{"regexp": p.full().MatchString, "automaton": p.Match} {
			b.Run(name+"/"+by, func(b *testing.B) {
				for b.Loop() {
					match(text)
				}
			})
		}
	}
}
