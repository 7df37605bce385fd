package capture

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	failedLogin = "Failed password for invalid user test from 203.0.113.9 port 5011 ssh2"
	firewall    = "[UFW BLOCK] IN=eth0 OUT= SRC=203.0.113.9 DST=192.0.2.1 LEN=40 TTL=243 PROTO=TCP SPT=54321 DPT=23 WINDOW=1024"
	application = "2026-03-01 09:00:01,123 ERROR [pool-1] shop.Cart - user=ann took 512 ms: timed out"
)

// usual holds patterns as people write them for logs.
var usual = []struct{ name, pattern, text string }{
	{"anchored", `^Failed password for (invalid user )?(?<user>\S+) from (?<ip>\S+)`, failedLogin},
	{"other line", `^Accepted \w+ for (?<user>\S+) from (?<ip>\S+)`, failedLogin},
	{"address", `(?<ip>\d{1,3}(?:\.\d{1,3}){3}) port (?<port>\d+)`, failedLogin},
	{"opening run", `(?<user>\S+) from (?<ip>[\d.]+)`, failedLogin},
	{"any case", `(?i)failed (password|publickey) for .*?(?<user>\w+) from`, failedLogin},
	{"greedy", `SRC=(?<src>\S+).*PROTO=(?<proto>TCP|UDP).*DPT=(?<port>\d+)\b`, firewall},
	{"whole line", `^(?<time>\S+ \S+) (?<level>[A-Z]+)\s+\[(?<thread>[^\]]+)\] (?<logger>\S+) - (?<message>.*)$`, application},
	{"lazy", `^(.+?) (INFO|WARN|ERROR) .*? took (\d+(?:\.\d+)?) ms`, application},
}

func mustMatcher(t testing.TB, pattern string) *Matcher {
	t.Helper()
	p, err := Compile(pattern)
	if err != nil {
		t.Fatal(err)
	}
	return p.NewMatcher()
}

// agree fails unless the matcher answers as regexp does, and reports whether it did so by itself.
func agree(t *testing.T, m *Matcher, text string) (unaided bool) {
	t.Helper()
	got, want := m.Match(text), m.pattern.general.FindStringSubmatchIndex(text)
	if !slices.Equal(got, want) || (got == nil) != (want == nil) {
		t.Fatalf("%#q on %.200q: got %v, want %v", m.pattern.general, text, got, want)
	}
	return m.pattern.program != nil && m.budget >= 0
}

func TestUsualPatternsNeedNoHelpAndNoMemory(t *testing.T) {
	for _, c := range usual {
		m := mustMatcher(t, c.pattern)
		for _, text := range []string{failedLogin, firewall, application, "", "Failed password for zoë from \xff"} {
			if !agree(t, m, text) {
				t.Errorf("%s: %q was left to regexp", c.name, text)
			}
			if n := testing.AllocsPerRun(5, func() { m.Match(text) }); n != 0 {
				t.Errorf("%s: %q takes %v allocations", c.name, text, n)
			}
		}
	}
}

func TestHardTextsAreLeftToRegexp(t *testing.T) {
	for pattern, text := range map[string]string{
		`^(\w+\s?)+$`:     strings.Repeat("a", 200) + "!",   // exponential
		`a.*b.*c.*\d`:     strings.Repeat("abc", 2000),      // polynomial
		`^(?:(a)|(ab))*$`: strings.Repeat("ab", maxChoices), // too many choices
		`(a*)*b`:          "aab",                            // a loop that may take nothing
	} {
		m := mustMatcher(t, pattern)
		if agree(t, m, text) {
			t.Errorf("%#q was not left to regexp", pattern)
		}
		agree(t, m, "ab")
	}
}

func TestRefusals(t *testing.T) {
	for pattern, want := range map[string]string{
		`(?<user>\S+`:                 "not valid: missing closing )",
		`a(?=b)`:                      "cannot look ahead",
		strings.Repeat(`a{1000}`, 21): "too large",
	} {
		if _, err := Compile(pattern); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %s", pattern, err, want)
		}
	}
}

func pick(random *rand.Rand, items ...string) string { return items[random.IntN(len(items))] }

func randomPattern(random *rand.Rand, depth int) string {
	var pattern strings.Builder
	for range 1 + random.IntN(3) {
		switch kind := random.IntN(10); {
		case kind == 0:
			pattern.WriteString(pick(random, `^`, `$`, `\b`, `\B`, `(?m:^)`, `(?m:$)`, `()`))
			continue
		case kind > 3 || depth == 0:
			pattern.WriteString(pick(random, `a`, `b`, `ab`, ` `, `é`, `k`, `1`, `.`, `(?s:.)`, `\S`, `\w`, `\d`, `[ab]`, `[^a]`, `[^é]`,
				`\pL`, `\x{fffd}`, `\n`, `[^\x00-\x{10ffff}]`))
		case kind == 1:
			pattern.WriteString(pick(random, "(", "(?:") + randomPattern(random, depth-1) + "|" + randomPattern(random, depth-1) + pick(random, ")", ")", "|)"))
		default:
			pattern.WriteString(pick(random, "(", "(", "(?:", "(?i:") + randomPattern(random, depth-1) + ")")
		}
		if random.IntN(2) == 0 {
			pattern.WriteString(pick(random, "*", "+", "+", "?", "{2}", "{0,2}", "{1,3}", "{2,}", "{0}") + pick(random, "", "", "?"))
		}
	}
	return pattern.String()
}

func TestAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const patterns, textsEach = 10_000, 20
	unaided := 0
	for range patterns {
		m := mustMatcher(t, randomPattern(random, 2))
		for range textsEach {
			var text strings.Builder
			for range random.IntN(10) {
				text.WriteString(pick(random, "a", "a", "b", "ab", "A", " ", "1", "é", "É", "\u212a", "k", "\n", "\xc3", "\xa9", "\ufffd", "😀"))
			}
			if agree(t, m, text.String()) {
				unaided++
			}
		}
	}
	if unaided < patterns*textsEach*3/4 {
		t.Errorf("only %d texts were matched without regexp, which shows too little", unaided)
	}
}

func FuzzMatch(f *testing.F) {
	for _, c := range usual {
		f.Add(c.pattern, c.text)
	}
	f.Add(`(a|ab)(c|bcd)?(é*?)\b`, "abcdé\xff")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if p, err := Compile(pattern); err == nil {
			m := p.NewMatcher()
			agree(t, m, text)
			agree(t, m, text[len(text)/2:])
		}
	})
}

func BenchmarkMatch(b *testing.B) {
	for _, c := range usual {
		m, general := mustMatcher(b, c.pattern), regexp.MustCompile(c.pattern)
		b.Run(c.name+"/capture", func(b *testing.B) {
			for b.Loop() {
				m.Match(c.text)
			}
		})
		b.Run(c.name+"/regexp", func(b *testing.B) {
			for b.Loop() {
				general.FindStringSubmatchIndex(c.text)
			}
		})
	}
}
