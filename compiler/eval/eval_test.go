package eval_test

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/quagmt/udecimal"

	"cep/compiler"
	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/value"
	"cep/stdlib"
)

// Expressions read their operands from an event, so that the checker cannot work them out beforehand.
const declarations = `
event E {
  at: time @time
  seven: int   most: int   least: int   zero: int   half: float   huge: float   price: decimal
  hour: duration   name: string   yes: bool   list: [int]   scores: map[int]
  no_int: int?   no_float: float?   no_text: string?   no_bool: bool?   no_list: [int]?
  d: json
}
table known: E by name ttl 1d
func minus(a: int, b: int): int = a - b
func nested(a: int, b: int): int = minus(minus(a, 1), minus(b, len("${a}"))) * a
func or_zero(a: int?): int = a ?? 0
func total(list: [int]): int = sum(i for i in list)
func total_twice(list: [int]): int = (total(list) ?? 0) + (total(list) ?? 0)
func shifted(list: [int], by: int): [int] = [i + by + known["ann"].seven for i in list]
func backwards(list: [int]): [int] = lists.reverse(list)
func same(x: json): json = x
func ignores(a: int): int = 1
func tenfold(s: string): string = "${s}${s}${s}${s}${s}${s}${s}${s}${s}${s}"
func million(s: string): string = tenfold(tenfold(tenfold(tenfold(tenfold(tenfold(s))))))
`

var event = value.OfRecord([]value.Value{
	value.OfTime(0),
	value.OfInt(7), value.OfInt(math.MaxInt64), value.OfInt(math.MinInt64), value.OfInt(0),
	value.OfFloat(0.5), value.OfFloat(1e308), value.OfDecimal(udecimal.MustParse("19.90")),
	value.OfDuration(3600e9), value.OfString("ann"), value.OfBool(true),
	value.OfList([]value.Value{value.OfInt(0), value.OfInt(7)}), value.OfMap(map[string]value.Value{"": value.OfInt(1), "ann": value.OfInt(2)}),
	{}, {}, {}, {}, {},
	value.OfJSON(document),
})

const listField = 11

// table is a host with one row, which has every key.
type table struct{ eval.Host }

func (table) Row(int, []value.Value) value.Value { return event }

func newEnv() *eval.Env { return &eval.Env{This: event, Events: []value.Value{event}, Host: table{}} }

func compileRule(t testing.TB, body string) (*eval.Compiler, *network.Rule) {
	t.Helper()
	program, err := compiler.CompileText("test.cep", declarations+"rule r { "+body+" }", compiler.Options{})
	if err != nil {
		t.Fatalf("%s: %v", body, err)
	}
	return eval.NewCompiler(program.Network.Program, stdlib.Standard()), program.Network.Rules[0]
}

func evaluate(t *testing.T, expr string) (string, *eval.Env) {
	t.Helper()
	c, rule := compileRule(t, "on e: E emit Out { result: "+expr+" }")
	e, env := rule.Actions[0].Fields[0], newEnv()
	result := c.Func(e)(env)
	if c.Err() != nil || !e.Type.Fits(result) {
		t.Fatalf("%s: %v, or a %s where the checker expects %s", expr, c.Err(), result.Kind(), e.Type)
	}
	return string(value.AppendJSON(nil, result, e.Type)), env
}

func filter(t testing.TB, condition string) eval.Test {
	t.Helper()
	c, rule := compileRule(t, "on E("+condition+") emit Out { n: 1 }")
	return c.Test(rule.Sources[0].Filter)
}

func TestValues(t *testing.T) {
	for _, tt := range [][2]string{
		{`e.seven / 2`, `3.5`},
		{`-e.seven % 4`, `-3`},
		{`e.least % -1`, `0`},
		{`e.most + e.least`, `-1`},
		{`e.seven * e.half - 1`, `2.5`},
		{`-e.half * 0`, `0`},
		{`7.25 % e.half`, `0.25`},
		{`e.price * 3 + 0.3`, `60`},
		{`e.price / 3`, `6.6333333333333333333`},
		{`-e.price % e.seven`, `-5.9`},
		{`e.price * 0 + e.least`, `-9223372036854775808`},
		{`e.at + e.hour - 1s`, `"1970-01-01T00:59:59Z"`},
		{`e.hour + e.at - e.at`, `"1h"`},
		{`e.hour / 40m`, `1.5`},
		{`e.hour % 25m`, `"10m"`},
		{`e.seven * -e.hour`, `"-7h"`},
		{`0.1 * e.hour`, `"6m"`},
		{`(36500d + 2ns) * e.half`, `"18250d1ns"`},
		{`e.hour * e.price`, `"19h54m"`},
		{`e.hour / e.seven`, `"8m34s285ms714us286ns"`},
		{`e.hour / e.half`, `"2h"`},
		{`e.hour / e.huge`, `"0s"`},
		{`e.name + "!"`, `"ann!"`},
		{`"${e.name} ${e.hour} ${e.list} ${e.no_int}"`, `"ann 1h [0,7] null"`},
		{`[e.list[1], e.list[2], e.list[-1], e.list[e.no_int], e.no_list[0]]`, `[7,null,null,null,null]`},
		{`[e.scores[e.name], e.scores["bob"], e.scores[e.no_text]]`, `[2,null,null]`},
		{`{ a: e.seven, b: { c: e.name } }.b.c`, `"ann"`},
		{`[known[e.name].seven, known[e.no_text].seven]`, `[7,null]`},
		{`if e.no_bool then 1 else 2`, `2`},
		{`e.no_int ?? e.zero ?? 5`, `0`},
		{`[e.no_int + 1, -e.no_int, len(e.no_text)]`, `[null,null,null]`},
		{`e.no_int * e.half`, `null`},
		{`e.no_int / e.zero`, `null`},
		{`nested(e.seven, minus(e.seven, 3))`, `21`},
		{`[or_zero(e.no_int), ignores(e.no_int)]`, `[0,null]`},
		{`strings.slice(e.name, len(strings.slice(e.name, 2)), math.max(e.zero, 2))`, `"n"`},
		{`[regex.match("anna", e.name), regex.match("bob", e.name), regex.match(e.name, e.no_text)]`, `[true,false,null]`},
		{`e.yes or e.most + 1 > 0`, `true`},
	} {
		if got, env := evaluate(t, tt[0]); got != tt[1] || env.Fault != "" || env.DivisionsByZero != 0 {
			t.Errorf("%s is %s, not %s (fault %q, %d divisions by zero)", tt[0], got, tt[1], env.Fault, env.DivisionsByZero)
		}
	}
}

func TestOverflowIsMissingAndReported(t *testing.T) {
	for _, expr := range []string{
		`e.most + 1`, `e.least - 1`, `-e.least`, `e.least * -1`, `e.most * e.most`,
		`e.huge * 2`, `e.huge + e.huge`, `-e.huge - e.huge`, `e.huge / e.half`,
		`e.price * e.most * e.most`, `e.hour * e.most`, `e.hour * e.huge`, `e.hour / 1e-300`,
		`e.at + 60000d + 60000d`, `(e.at + 60000d) - (e.at - 60000d)`,
		`tenfold(million(e.name))`, `million(e.name) + million(e.name) + million(e.name)`,
		`[million(e.name), million(e.name), million(e.name)]`,
	} {
		if got, env := evaluate(t, expr); got != "null" || !strings.HasPrefix(env.Fault, "overflow: ") {
			t.Errorf("%s is %.50s, with the fault %q", expr, got, env.Fault)
		}
	}
}

func TestDivisionByZeroIsMissingAndCounted(t *testing.T) {
	for _, expr := range []string{
		`1 / e.zero`, `1 % e.zero`, `e.half / e.zero`, `e.half % e.zero`, `e.price / e.zero`, `e.price % e.zero`,
		`e.hour / e.zero`, `e.hour / (e.half * 0)`, `e.hour / (e.price * 0)`, `1h / (e.hour * 0)`, `1h % (e.hour * 0)`,
		`div(1, e.zero)`, `div(e.half, e.zero)`, `math.pow(e.zero, -1)`,
	} {
		if got, env := evaluate(t, expr); got != "null" || env.Fault != "" || env.DivisionsByZero != 1 {
			t.Errorf("%s is %s, with the fault %q and %d divisions by zero", expr, got, env.Fault, env.DivisionsByZero)
		}
	}
}

func TestConditions(t *testing.T) {
	for want, conditions := range map[bool][]string{
		true: {
			`yes`, `not no_bool`, `no_int != 0`, `no_int != no_int`, `no_int == null`, `seven != null`, `list == [0, 7]`,
			`seven in list`, `name in scores`, `name in known`, `no_int not in [0]`, `name in ["bob", "ann"]`,
			`half in [0.5, 2]`, `price in [1, 19.9]`, `most >= 9223372036854775807`, `least <= -9223372036854775807 - 1`,
		},
		false: {
			`no_bool`, `not yes`, `no_bool == false`, `no_int == 0`, `no_int <= 0`, `no_int == no_int`, `no_int < seven`,
			`no_float >= 0`, `no_float < half`, `no_text == ""`, `no_text < name`, `no_text == no_text`, `no_list == no_list`,
			`no_int in list`, `no_int in [0]`, `no_text in [""]`, `no_text in scores`, `no_text in known`, `seven in no_list`,
			`most > 9223372036854775807`, `yes and zero > 0`,
		},
	} {
		for _, condition := range conditions {
			if filter(t, condition)(newEnv()) != want {
				t.Errorf("%s should be %t", condition, want)
			}
		}
	}
}

// Comparisons have forms for each type and for where a constant stands, and all must agree.
func TestEveryFormOfComparison(t *testing.T) {
	operators := map[string][3]bool{ // for less, equal and greater
		"<": {true, false, false}, "<=": {true, true, false}, "==": {false, true, false},
		"!=": {true, false, true}, ">=": {false, true, true}, ">": {false, false, true},
	}
	for field, ascending := range map[string][3]string{
		"seven": {"6", "7", "8"}, "half": {"0.49999999999999994", "0.5", "0.5000000000000001"},
		"price": {"19.89", "19.9", "20"}, "hour": {"59m", "1h", "1h1ns"}, "name": {`"an"`, `"ann"`, `"b"`},
	} {
		for operator, holds := range operators {
			for i, literal := range ascending {
				computed := func(s string) string { return fmt.Sprintf("(if yes then %s else %s)", s, field) }
				for _, pair := range [][2]string{{field, literal}, {computed(field), literal}, {field, computed(literal)}} {
					order := cmp.Compare(1, i)
					for condition, want := range map[string]bool{
						pair[0] + operator + pair[1]: holds[1+order], pair[1] + operator + pair[0]: holds[1-order],
					} {
						if filter(t, condition)(newEnv()) != want {
							t.Errorf("%s should be %t", condition, want)
						}
					}
				}
			}
		}
	}
}

func TestAFieldAgainstThatOfAnEarlierEvent(t *testing.T) {
	ascending := []string{"least", "zero", "seven", "most"}
	check := func(own, operator, earlier string, want bool) {
		for _, condition := range []string{
			own + operator + "e." + earlier,
			"e." + earlier + strings.NewReplacer("<", ">", ">", "<").Replace(operator) + own,
		} {
			c, rule := compileRule(t, "on e: E then E("+condition+") within 1m emit Out { n: 1 }")
			if c.Test(rule.Sources[1].Filter)(newEnv()) != want {
				t.Errorf("%s should be %t", condition, want)
			}
		}
	}
	for i, own := range ascending {
		for j, earlier := range ascending {
			check(own, "<", earlier, i < j)
			check(own, "==", earlier, i == j)
			check(own, ">=", earlier, i >= j)
		}
	}
	check("no_int", "==", "zero", false)
	check("zero", "<=", "no_int", false)
}

func TestCallThatTheLibraryLacksIsRefused(t *testing.T) {
	number := &network.Expr{Op: network.OpConst, Type: value.Of(value.Int), Value: value.OfInt(1)}
	for _, call := range []network.Expr{
		{Name: "shop.vat", Type: value.Of(value.Int)},
		{Name: "strings.lower", Type: value.Of(value.String)},
		{Name: "math.abs", Type: value.Of(value.String)},
	} {
		call.Op, call.Args = network.OpCall, []*network.Expr{number}
		c := eval.NewCompiler(&network.Program{}, stdlib.Standard())
		if result := c.Func(&call)(newEnv()); !result.IsMissing() || c.Err() == nil || !strings.Contains(c.Err().Error(), call.Name) {
			t.Errorf("%s: got %v", call.Name, c.Err())
		}
	}
}

var scalarWork = []string{
	`seven > 5`, `name == "ann"`, `name in ["a", "b", "ann"]`, `seven * half + 1 > 2`, `price * 3 > 50`, `hour * 1.5 > 1h`,
	`minus(seven, 1) == 6`, `strings.contains(name, "n")`, `regex.match(name, "^a.*n$")`, `regex.match("anna", name)`,
	`net.is_private(no_text ?? "10.0.0.1")`, `time.hour(at, "Europe/Rome") == 1`, `time.date(at) == "1970-01-01"`,
	`name in known`,
	`sum(i * 2 for i in list if i > 0) == 14`, `d.status == 200`, `d.name == "Ann"`, `d.big > most - most`, `"b" in d.tags`,
}

func TestScalarWorkDoesNotAllocate(t *testing.T) {
	for _, condition := range scalarWork {
		test, env := filter(t, condition), newEnv()
		if n := testing.AllocsPerRun(10, func() { test(env) }); n > 0 || !test(env) {
			t.Errorf("%s allocates %g times, and is %t", condition, n, test(env))
		}
	}
}

func BenchmarkCondition(b *testing.B) {
	for _, condition := range scalarWork {
		b.Run(condition, func(b *testing.B) {
			test, env := filter(b, condition), newEnv()
			for b.Loop() {
				test(env)
			}
		})
	}
}
