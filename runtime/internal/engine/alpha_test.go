package engine

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"cep/compiler"
	"cep/compiler/eval"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/kept"
	"cep/runtime/internal/engine/internal/sieve"
	"cep/stdlib"
)

const patternFunctions = `
func has(s: string, part: string): bool = strings.contains(strings.lower(s), part)
func either(s: string?, a: string, b: string): bool = has(s, a) or has(s ?? "ab", b)
`

// A filterMaker writes filters and texts from so few letters that they often meet.
type filterMaker struct{ *rand.Rand }

func (m filterMaker) pick(options ...string) string { return options[m.IntN(len(options))] }

func (m filterMaker) word(letters int) (word string) {
	for range letters {
		word += m.pick("a", "b", "A", "B", "k", "\u212a", "é", "É", ".")
	}
	return word
}

func (m filterMaker) text() string {
	return m.pick("text", "text", "strings.lower(text)", "strings.upper(text)", "strings.fold(text)", "json.parse(k).cmd", "k",
		`(text + string(10 / (id - 3)))`, `strings.slice(text, id * id)`)
}

func (m filterMaker) test() string {
	a, b := m.word(2+m.IntN(2)), m.word(2)
	quoted := strings.NewReplacer("TEXT", m.text(), "ONE", a, "TWO", b, "NUMBER", fmt.Sprint(m.IntN(4)))
	return quoted.Replace(m.pick(
		`strings.contains(TEXT, "ONE")`, `strings.contains(TEXT, ["ONE", "TWO"])`, `strings.starts_with(TEXT, "TWO")`,
		`strings.ends_with(TEXT, "TWO")`, `strings.like(TEXT, "%ONE_%")`, `strings.glob(TEXT, ["*ONE*TWO*", "TWO?*"])`,
		`regex.match(TEXT, "(?i)ONE|^TWO")`, `TEXT == "TWO"`, `TEXT in ["ONE", "TWO"]`, `has(TEXT, "ONE")`, `either(TEXT, "ONE", "TWO")`,
		`net.in_cidr(kind, "10.NUMBER.0.0/16")`, `net.in_cidr(strings.lower(kind), ["10.NUMBER.NUMBER.0/24", "2001:db8::/32"])`,
		`any(strings.contains(p, "TWO") for p in strings.split(text, "."))`, `regex.match(text, k + "TWO")`,
		`id == NUMBER`, `v > NUMBER`, `10 / id > NUMBER`, `id * id > NUMBER`, `id + id > NUMBER`,
	))
}

func (m filterMaker) filter(depth int) string {
	if depth == 0 {
		return m.test()
	}
	left, right := m.filter(m.IntN(depth)), m.filter(depth-1)
	return fmt.Sprintf(m.pick("%s and %s", "(%s and %s)", "(%s or %s)", "(%s or %s)", "not (%s) and %s"), left, right)
}

func (m filterMaker) fact() fact {
	return fact{
		k: m.pick(`{"cmd": "`+m.word(5)+`"}`, "{}", "("), text: m.word(m.IntN(9)) + m.pick("", "", "\xff"),
		kind: m.pick(fmt.Sprintf("10.%d.%d.1", m.IntN(5), m.IntN(5)), "2001:DB8::1", "none"),
		id:   []int64{0, 1, 2, 3, 1, 2, 1, 2, 4e9, 9e18}[m.IntN(10)], v: float64(m.IntN(5)),
	}
}

// eachList visits the lists of nodes in an index and beneath it, with the place of the sieve that each may have.
func (x *alphaIndex) eachList(visit func(nodes int, s **sieve.Sieve)) {
	visit(len(x.plain), &x.sieve)
	for i := range x.ranged {
		visit(len(x.ranged[i].ranges), &x.ranged[i].sieve)
	}
	for _, h := range x.hashed {
		for _, next := range h.strings {
			next.eachList(visit)
		}
		for _, next := range h.numbers {
			next.eachList(visit)
		}
	}
}

// removeSieves returns how many there were.
func removeSieves(p *Program) (count int) {
	p.types[0].alphas.eachList(func(_ int, s **sieve.Sieve) {
		if *s != nil {
			*s, count = nil, count+1
		}
	})
	return count
}

// passed returns the rules whose filter an event passes, by trying them all.
func passed(p *Program, tests [][]eval.Test, e *Event) (rules []int) {
	for i, plan := range p.Net.Plans {
		if kept.Passes(tests[plan.Sources[0].Alpha], &eval.Env{This: value.OfRecord(e.Fields)}) {
			rules = append(rules, i)
		}
	}
	return rules
}

func TestASieveChangesNoHitAndNoFault(t *testing.T) {
	sieves, faults := 0, 0
	for seed := range uint64(18) {
		m, rules := filterMaker{rand.New(rand.NewPCG(seed, 0))}, patternFunctions
		for i := range 60 {
			filter := m.filter(m.IntN(4))
			if seed%3 == 0 {
				filter = fmt.Sprintf(`strings.contains(text, %q) and %s and v <= %d and v > %d`, m.word(3), filter, m.IntN(6), m.IntN(3))
			}
			rules += fmt.Sprintf("rule r%d { on E(%s) emit R { k } }\n", i, filter)
		}
		p, unsieved := load(t, rules), load(t, rules)
		sieves += removeSieves(unsieved)
		c, tests := eval.NewCompiler(p.Net.Program, stdlib.Standard()), [][]eval.Test{}
		for _, a := range p.Net.Alphas {
			tests = append(tests, compileTests(a.Tests, c))
		}
		with, without := p.NewRouter(), unsieved.NewRouter()
		for range 200 {
			r := m.fact()
			e := &route(p, []fact{r})[0]
			var hit []int
			for _, h := range with.Route(e, nil) {
				hit = append(hit, p.inputs[h.input].rule)
			}
			without.Route(e, nil)
			if want := passed(p, tests, e); !slices.Equal(hit, want) {
				t.Fatalf("seed %d: %+v passes %v, want %v, of\n%s", seed, r, hit, want, rules)
			}
			fault, want := with.Fault(), without.Fault()
			if fault != want || with.Counts.DivisionsByZero != without.Counts.DivisionsByZero {
				t.Fatalf("seed %d: %+v meets %q and %v, want %q and %v, in\n%s", seed, r, fault, with.Counts, want, without.Counts, rules)
			}
			faults += min(len(fault), 1)
		}
	}
	if sieves < 18 || faults < 300 {
		t.Errorf("there were only %d sieves and %d faults", sieves, faults)
	}
}

// manyRules writes a rule for each of some numbers, which stand in the filter in place of #.
func manyRules(count int, filter string) string {
	var rules strings.Builder
	for i := range count {
		fmt.Fprintf(&rules, "rule r%d { on E(%s) emit R { k } }\n", i, strings.ReplaceAll(filter, "#", fmt.Sprint(i)))
	}
	return patternFunctions + rules.String()
}

// tried counts the nodes that an event is tried on, but for those that an equality rules out.
func (x *alphaIndex) tried(e *Event) (count int) {
	x.eachList(func(nodes int, s **sieve.Sieve) {
		if *s != nil {
			nodes = len((*s).Candidates(&eval.Env{This: value.OfRecord(e.Fields)}, new(sieve.Scratch)))
		}
		count += nodes
	})
	return count
}

func TestAnEventIsTriedOnlyOnTheRulesThatItMightMatch(t *testing.T) {
	event := fact{k: `{"cmd": "Run Tool42.exe"}`, kind: "10.42.0.1", id: 7, v: 1000, text: "shell -c Tool42.exe"}
	for _, filter := range []string{
		`strings.contains(strings.lower(text), "tool#.") or strings.contains(strings.lower(text), "other#.")`,
		`strings.contains(strings.fold(text), ["tool#.", "other#."])`,
		`strings.starts_with(text, "shell -c Tool#.") or strings.ends_with(k, "/#")`,
		`strings.ends_with(strings.upper(text), "TOOL#.EXE")`,
		`strings.like(text, "shell%Tool#._xe")`,
		`strings.glob(text, "*SHELL*tool#.*")`,
		"regex.match(text, `(?i)-c\\s+tool#\\.(exe|com)$`)",
		`strings.starts_with(text, "shell") and strings.contains(text, "Tool#.") and id * id > 1`,
		`not strings.contains(strings.fold(text), "safe") and len(k) > 1 and strings.contains(text, "Tool#.")`,
		`id == 7 and strings.contains(text, "Tool#.")`,
		`v > # and strings.contains(text, "Tool#.")`,
		`strings.contains(strings.lower(json.parse(k).cmd), "tool#.") ?? false`,
		`text == "shell -c Tool#.exe" or k in ["a#", "b#"]`,
		`either(text, "other#.", "tool#.")`,
		`net.in_cidr(kind, "10.0.0.0/8") and net.in_cidr(kind, ["10.#.0.0/16", "2001:db8:#::/48"])`,
	} {
		p := load(t, manyRules(100, filter))
		e := &route(p, []fact{event})[0]
		if tried := p.types[0].alphas.tried(e); tried != 1 || len(e.Hits) != 1 || p.inputs[e.Hits[0].input].rule != 42 {
			t.Errorf("%s: %d rules were tried, with the hits %v", filter, tried, e.Hits)
		}
	}
}

func TestASieveIsLeftOutWhereItWouldCostMore(t *testing.T) {
	for name, rules := range map[string]string{
		"a few patterns":            manyRules(3, `strings.contains(text, "tool#")`),
		"ranges that share a guard": manyRules(100, `v > # and v < #.5 and strings.contains(text, "error")`),
	} {
		if removeSieves(load(t, rules)) > 0 {
			t.Errorf("there is a sieve for %s", name)
		}
	}
}

func TestAHostsOwnFunctionIsNotTakenForTheStandardOne(t *testing.T) {
	reversed := *stdlib.Standard().Lookup("strings.ends_with")
	reversed.Name = "strings.starts_with"
	library := stdlib.Standard().With(reversed)
	compiled, err := compiler.CompileText("test.cep", eventE+manyRules(100, `strings.starts_with(text, "-#")`), compiler.Options{Library: library})
	if err != nil {
		t.Fatal(err)
	}
	p, err := Load(compiled.Network, library)
	if err != nil {
		t.Fatal(err)
	}
	if hits := route(p, []fact{{text: "tool-42"}})[0].Hits; len(hits) != 1 {
		t.Errorf("the hits are %v", hits)
	}
}

func TestASieveAllocatesNothing(t *testing.T) {
	p := load(t, manyRules(100, `strings.contains(text, "tool#.") or net.in_cidr(kind, "10.#.0.0/16")`))
	router, hits := p.NewRouter(), make([]Hit, 0, 8)
	e := &route(p, []fact{{kind: "10.7.0.1", text: "tool42.exe"}})[0]
	if allocations := testing.AllocsPerRun(100, func() { router.Route(e, hits) }); allocations > 0 || len(e.Hits) != 2 {
		t.Errorf("%v allocations, for the hits %v", allocations, e.Hits)
	}
}

// Written out, the argument here would double 30 times.
func TestFunctionsThatMultiplyAreLeftAsTheyAre(t *testing.T) {
	functions := `func f0(s: string): bool = strings.contains(s, "tool")`
	for i := range 30 {
		functions += fmt.Sprintf("\nfunc f%d(s: string): bool = f%d(if len(s) > 0 then s else \"\")", i+1, i)
	}
	p := load(t, functions+manyRules(20, `f30(text) and strings.contains(text, "-#.")`))
	if hits := route(p, []fact{{text: "tool-7.exe"}})[0].Hits; len(hits) != 1 {
		t.Errorf("the hits are %v", hits)
	}
}
