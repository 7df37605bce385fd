package compiler_test

import (
	"fmt"
	"strings"
	"testing"

	"cep/compiler"
	"cep/lang/diag"
)

// lines repeats a format, with each number from 1 to n and the one before it as its arguments.
func lines(n int, format string) string {
	var text strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&text, format+"\n", i, i-1)
	}
	return text.String()
}

const eventA = "event A { k: string @key  at: time @time  n: int }\n"

func TestLimits(t *testing.T) {
	for name, text := range map[string]string{
		"doubling calls":                      "func f0(x: int): int = x\n" + lines(60, "func f%d(x: int): int = f%[2]d(x) + f%[2]d(x)"),
		"doubling calls that are written out": "func f0(): duration = now - now\n" + lines(60, "func f%d(): duration = f%[2]d() + f%[2]d()"),
		"doubling texts":                      `const c0 = "text"` + "\n" + lines(60, `const c%d = "${c%[2]d}${c%[2]d}"`),
		"doubling lists":                      "const c0 = 1\n" + lines(60, "const c%d = [c%[2]d, c%[2]d]"),
		"doubling records":                    eventA + "rule r { on A let v0 = now\n" + lines(60, "let v%d = { a: v%[2]d, b: v%[2]d }") + "emit X {} }",
		"doubling types":                      "event E0 {}\n" + lines(60, "event E%d { a: E%[2]d  b: E%[2]d }"),
		"doubling events": eventA + "rule r { on a: A where " + strings.Repeat("interval.before(if ", 30) + "true" +
			strings.Repeat(" then a else a, a)", 30) + " emit X {} }",
		"nested lists": "const c0 = 1\n" + lines(200, "const c%d = [c%d]"),
		"a large constant in many places": eventA + "const big = [" + lines(10_000, "%d, -%d,") + "]\n" +
			lines(1100, "rule r%d { on A(n + %d in big) emit X {} }"),
		"forward chain":  lines(15_000, "const c%[2]d = c%[1]d") + "const c15000 = 1",
		"sources":        eventA + "rule r { on A " + strings.Repeat("then A ", 64) + "within 1m emit X {} }",
		"channels":       eventA + lines(10_001, `channel c%d: A from "t%d"`),
		"doubling emits": "event T40 { at: time @time }\n" + lines(40, "rule r%[1]d { on T%[1]d emit T%[2]d {} emit T%[2]d {} }"),
		"doubling readers": "event T40 { at: time @time }\n" +
			lines(40, "rule r%[1]d { on T%[1]d emit T%[2]d {} }  rule s%[1]d { on T%[1]d emit T%[2]d {} }"),
		"doubling keys": "event T40 { at: time @time  a: int  b: int }\n" +
			lines(40, "rule r%[1]d by a { on T%[1]d or T%[1]d by b  emit T%[2]d { a, b: a + 1 } }"),
		"a chain of rules": "event T1001 { at: time @time }\n" + lines(1001, "rule r%[1]d { on T%[1]d emit T%[2]d {} }"),
		"many long loops":  "const c = [" + lines(400, "%d, %d,") + "]\n" + lines(100, "const c%d = count(%d for a in c for b in c)"),
		"fields":           "event E {" + lines(5000, "f%d_%d: int") + "}",
	} {
		t.Run(name, func(t *testing.T) {
			diags := diagnose(t, text)
			if len(diags) != 1 || diags[0].Code != diag.TooLarge && !strings.Contains(diags[0].Message, "larger than") {
				t.Errorf("want one refusal for size, got %d:\n%v", len(diags), diags[:min(len(diags), 3)])
			}
		})
	}
}

func TestWithinLimits(t *testing.T) {
	for name, text := range map[string]string{
		"the longest chain of tests":     eventA + "rule r { on A(true" + lines(900, " or n != %d + %d") + ") emit X {} }",
		"the most sources":               eventA + "rule r { on A " + strings.Repeat("then A ", 63) + "within 1m emit X {} }",
		"many emitters and many readers": eventA + lines(400, "rule r%[1]d { on A emit X { n: %[2]d } }  rule s%[1]d { on X emit Y {} }"),
		"a chain of sequences":           "event T40 { at: time @time }\n" + lines(40, "rule r%[1]d { on T%[1]d then T%[1]d within 1m emit T%[2]d {} }"),
		"a long list":                    eventA + "rule r { on A(k in [" + lines(50_000, `"10.0.%d.%d",`) + "]) emit X {} }",
		"a chain of rules":               "event T1000 { at: time @time }\n" + lines(1000, "rule r%[1]d { on T%[1]d emit T%[2]d {} }"),
	} {
		t.Run(name, func(t *testing.T) { mustCompile(t, text) })
	}
}

func BenchmarkCompileAndLoad(b *testing.B) {
	for _, rules := range []int{1000, 10_000} {
		text := eventA + lines(rules, `rule r%d {
			on a: A(k == "m%d" and n < 100)  then b: A(n > a.n * 5)  within 10m  reuse  emit Probe { small: a.n, large: b.n } }`)
		b.Run(fmt.Sprint(rules, " rules"), func(b *testing.B) {
			for b.Loop() {
				if _, err := compiler.CompileText("many.cep", text, compiler.Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
