package engine

import (
	"math"
	"testing"

	"cep/compiler/eval"
	"cep/lang/value"
	"cep/runtime/internal/engine/internal/kept"
	"cep/stdlib"
)

func TestAGateAgreesWithTheTestsThatItStandsFor(t *testing.T) {
	numbers := []value.Value{{}, value.OfInt(math.MinInt64), value.OfInt(math.MaxInt64)}
	for n := range int64(9) {
		numbers = append(numbers, value.OfInt(n-2))
	}
	for filter, wantLeft := range map[string]int{
		"n < 3": 0, "n <= 3": 0, "3 < n": 0, "n >= 0": 0, "n == 0": 0, "n > 0 and n < 5": 0, "n > 4 and n < 2": 1,
		"ok": 0, "not ok": 0, "ok == false": 0, "ok and n > 1": 1, "n + 1 > 2": 1, "n > 9223372036854775807": 1,
	} {
		p := load(t, "event G { at: time @time, n: int?, ok: bool? }\nrule r { on G("+filter+") emit R {} }")
		tests := p.Net.Alphas[0].Tests
		g, rest := newGate(tests)
		if len(rest) != wantLeft {
			t.Errorf("%s: %d tests are left, want %d", filter, len(rest), wantLeft)
		}
		gated := compileTests(tests[:len(tests)-len(rest)], eval.NewCompiler(p.Net.Program, stdlib.Standard()))
		for _, n := range numbers {
			for _, ok := range []value.Value{{}, value.OfBool(false), value.OfBool(true)} {
				fields := []value.Value{value.OfTime(0), n, ok}
				if want := kept.Passes(gated, &eval.Env{This: value.OfRecord(fields)}); g.admits(fields) != want {
					t.Errorf("%s: with n = %s and ok = %s, the gate does not say %v", filter, value.Text(n), value.Text(ok), want)
				}
			}
		}
	}
}
