package pattern

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// asRegex spells a wildcard for package regexp.
func asRegex(pattern string, form Form) *regexp.Regexp {
	token, spelled, flags := `(?s)\\[%_\\]|.`, map[string]string{"%": ".*", "_": ".", `\%`: "%", `\_`: "_", `\\`: `\\`}, "(?s)"
	if form == Glob {
		token, spelled, flags = `(?s).`, map[string]string{"*": ".*", "?": "."}, "(?si)"
	}
	return regexp.MustCompile(flags + "^" + regexp.MustCompile(token).ReplaceAllStringFunc(pattern, func(token string) string {
		if special, ok := spelled[token]; ok {
			return special
		}
		return regexp.QuoteMeta(token)
	}) + "$")
}

// plainly returns the test that a pattern stands for, or nil if it is not valid.
func plainly(form Form, pattern string) func(string) bool {
	switch form {
	case Like, Glob:
		if !utf8.ValidString(pattern) {
			return nil
		}
		return asRegex(pattern, form).MatchString
	case Regex:
		re, err := regexp.Compile(pattern)
		if err != nil {
			return nil
		}
		return re.MatchString
	}
	test := [...]func(a, b string) bool{strings.Contains, strings.HasPrefix, strings.HasSuffix, func(a, b string) bool { return a == b }}[form]
	return func(text string) bool { return test(text, pattern) }
}

// check tries some texts on patterns of one form. It returns how many pairs match, and how many the index rules out.
func check(t *testing.T, form Form, patterns, texts []string) (matches, ruledOut int) {
	t.Helper()
	entries, tests := make([]Entry, len(patterns)), make([]func(string) bool, len(patterns))
	for i, pattern := range patterns {
		entries[i], tests[i] = Entry{form.Read(pattern), int32(i)}, plainly(form, pattern)
	}
	index, scratch := NewIndex(entries), new(Scratch)
	parse := map[Form]func(string) *Wildcard{Like: ParseLike, Glob: ParseGlob}[form]
	for _, text := range texts {
		found := index.Search(text, scratch)
		ruledOut += len(patterns) - len(found)
		for i, test := range tests {
			if test == nil {
				continue
			}
			if parse != nil && parse(patterns[i]).Match(text) != test(text) {
				t.Fatalf("form %d: %q on %q should give %v", form, patterns[i], text, test(text))
			}
			if test(text) || test(strings.ToLower(text)) || test(strings.ToUpper(text)) {
				if matches++; !slices.Contains(found, int32(i)) {
					t.Fatalf("form %d: %q is ruled out for %q", form, patterns[i], text)
				}
			}
		}
	}
	return matches, ruledOut
}

func randomTexts(rng *rand.Rand, count, most int, pieces []string) []string {
	texts := make([]string, count)
	for i := range texts {
		for range rng.IntN(most + 1) {
			texts[i] += pieces[rng.IntN(len(pieces))]
		}
	}
	return texts
}

func TestAnIndexNeverRulesOutAMatch(t *testing.T) {
	letters := []string{"a", "a", "b", "b", "A", "k", "\u212a", "ς", "Σ", "İ", "i", "\n", `\`, "%", "\xff", "\xce", "\ufffd", strings.Repeat("ab", 20)}
	operators := map[Form][]string{
		Like: {"%", "%", "%", "_", `\%`, `\\`},
		Glob: {"*", "*", "*", "?", "?"},
		Regex: {
			"|", "?", "*", "+", "{2}", "{0,2}", ".", "^", "$", `\b`, "(?i)", "(?m)", "[ab]", "[^a]", "[a-k]", `\pL`,
			"(a|bk)", "(ab)?", "(a|)", "(^a|b$)", "(b+k|a.)+", `[^\x00-\x{10ffff}]`,
		},
	}
	for form := range Regex + 1 {
		matches, ruledOut := 0, 0
		for seed := range uint64(40) {
			rng := rand.New(rand.NewPCG(seed, uint64(form)))
			m, r := check(t, form, randomTexts(rng, 40, 5, slices.Concat(letters, operators[form])), randomTexts(rng, 60, 6, letters))
			matches, ruledOut = matches+m, ruledOut+r
		}
		if matches < 1000 || ruledOut < 20_000 {
			t.Errorf("form %d: only %d pairs matched, and %d were ruled out", form, matches, ruledOut)
		}
	}
}

func FuzzIndex(f *testing.F) {
	f.Add(uint8(Regex), `(?i)union\s+(all )?select$`, "^ab?c", "UNION  select")
	f.Add(uint8(Glob), `*\cmd.e?e`, "*", `C:\CMD.EXE`)
	f.Add(uint8(Like), `100\%%`, "_é", "100% so")
	f.Add(uint8(Suffix), "\xa9", "É", "café")
	f.Fuzz(func(t *testing.T, form uint8, first, second, text string) {
		if len(first)+len(second) < 1000 {
			check(t, Form(form)%(Regex+1), []string{first, second}, []string{text, first})
		}
	})
}

func TestEveryCaseOfACharacterHasOneCanonicalForm(t *testing.T) {
	for r := range rune(unicode.MaxRune + 1) {
		for _, other := range [...]rune{unicode.ToLower(r), unicode.ToUpper(r), unicode.SimpleFold(r)} {
			if other != r && canonicalRune(other) != canonicalRune(r) {
				t.Errorf("%U gives %U, but %U gives %U", r, canonicalRune(r), other, canonicalRune(other))
			}
		}
	}
}

func TestAnIndexRulesOutWhatLacksALiteral(t *testing.T) {
	for _, c := range []struct {
		form     Form
		patterns []string
		text     string
	}{
		{Prefix, []string{"/admin"}, "/x/admin"},
		{Suffix, []string{".exe"}, "a.exe.txt"},
		{Whole, []string{"root"}, "rooted"},
		{Like, []string{"%a_long%"}, "a lone one"},
		{Glob, []string{"*powershell*-encoded*", "*powershell*download*", "*powershell*bypassed*"}, "powershell -file x"},
		{Regex, []string{`union\s+select`, `(cat|tac) /etc/(passwd|shadow)`, `^sudo\b`, `(wget|curl)+.*\d`}, "union cat /etc/hosts sudo"},
	} {
		if _, ruledOut := check(t, c.form, c.patterns, []string{c.text}); ruledOut != len(c.patterns) {
			t.Errorf("%d of %q are ruled out for %q", ruledOut, c.patterns, c.text)
		}
	}
}
