package spell_test

import (
	"testing"

	"cep/compiler"
	"cep/internal/spell"
)

func TestExpressionsReadAsWritten(t *testing.T) {
	for _, text := range []string{
		`e.n != 1`,
		`(e.n + 1) > (-e.n * 2)`,
		`(e.s != null) and (not e.ok)`,
		`strings.lower(e.s ?? "a\"b") in ["x", "y"]`,
		`(now - started) < 1h30m`,
		`(if e.ok then twice(e.n) else level) <= max(w.n)`,
		`latest[k].n == first(w).n`,
	} {
		program, err := compiler.CompileText("a.cep", `
			event E { k: string @key, at: time @time, n: int, s: string?, ok: bool }
			func twice(n: int): int = n * 2
			state level: int = 0 by k ttl 1d
			table latest: E by k ttl 1d
			rule r { on e: E with w: E over sliding(1m) where `+text+` emit Out {} }`, compiler.Options{})
		if err != nil {
			t.Fatal(err)
		}
		rule := program.Network.Rules[0]
		if got := spell.Expr(program.Network.Program, rule, rule.Clauses[0].Expr); got != text {
			t.Errorf("%s is spelled %s", text, got)
		}
	}
}
