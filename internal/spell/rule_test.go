package spell_test

import (
	"strings"
	"testing"

	"cep/compiler"
	"cep/internal/spell"
)

const declarations = `
event A { k: string @key, at: time @time, n: int, other: string }
event B { k: string @key, at: time @time, ns: [int] }
state level: int = 0 by k ttl 1d
`

const rules = `rule steps by k {
  on a: A(n > 1){2,}
  then next b: B gap 1s..5s
  then no A(n == 0)
  then any c: A by other
  unless B
  within 1m
  reuse(b)
  where count(a) < 9
  emit Out { k, n: c.n }
  timeout {
    set level = level + 1
  }
  priority 2
}

rule groups by k {
  on a: A{1,} while sum(a.n) < 9
  then (b: B then c: A){2}
  then d: A and e: B
  within 1h
  each n in e.ns if n > 0 {
    emit Out { k, n }
  }
}

rule lasting by k {
  with w: A over sliding(10s)
  let n = count(w)
  when n == 0 for 1m
  emit Out { k, n }
  clear {
    emit Out { k, n: 0 }
  }
  ttl 30d
}

rule totals global {
  on w: A over tumbling(1h)
  throttle 2h
  emit Total { n: sum(w.n) }
}`

func TestRulesReadAsWritten(t *testing.T) {
	for text := range strings.SplitSeq(rules, "\n\n") {
		program, err := compiler.CompileText("a.cep", declarations+text, compiler.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := spell.Rule(program.Network.Program, program.Network.Rules[0]); got != text {
			t.Errorf("%s\nis spelled\n%s", text, got)
		}
	}
}
