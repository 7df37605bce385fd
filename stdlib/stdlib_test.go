package stdlib_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"cep/compiler"
	"cep/compiler/eval"
	"cep/lang/value"
	"cep/stdlib"
)

// spanName names an event by the seconds at which it starts and ends.
var spanName = regexp.MustCompile(`from(\d+)to(\d+)`)

// evaluate puts an expression through the compiler, and returns its value as JSON, or else its fault or mistake.
func evaluate(lib *stdlib.Library, expr string) string {
	var env eval.Env
	steps := []string{"Span"}
	env.Events = []value.Value{{}}
	for _, match := range spanName.FindAllStringSubmatch(expr, -1) {
		if step := match[0] + ": Span"; !slices.Contains(steps, step) {
			steps = append(steps, step)
			env.Events = append(env.Events, value.OfRecord([]value.Value{second(match[1]), second(match[2])}))
		}
	}
	program, err := compiler.CompileText("test.cep", fmt.Sprintf(`
		event Span { start: time @start  end: time @time }
		rule r { on %s within 1m  emit Out { result: %s } }`, strings.Join(steps, " then "), expr), compiler.Options{Library: lib})
	if err != nil {
		return "mistake: " + err.Error()
	}
	e := program.Network.Rules[0].Actions[0].Fields[0]
	result := eval.NewCompiler(program.Network.Program, lib).Func(e)(&env)
	if env.Fault != "" {
		return "fault: " + env.Fault
	}
	return string(value.AppendJSON(nil, result, e.Type))
}

func second(digits string) value.Value {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return value.OfTime(n * 1e9)
}

func TestEveryFunctionHasExamplesThatHold(t *testing.T) {
	lib := stdlib.Standard()
	for _, name := range lib.Names() {
		f := lib.Lookup(name)
		if f.Doc == "" || len(f.Examples) == 0 {
			t.Errorf("%s lacks a doc or an example", name)
		}
		for _, example := range f.Examples {
			if got := evaluate(lib, example.Expr); got != example.Result || !strings.Contains(example.Expr, name+"(") {
				t.Errorf("%s: %s is %s, not %s", name, example.Expr, got, example.Result)
			}
		}
	}
}

func TestEdges(t *testing.T) {
	const notch = "[[0, 0], [0, 4], [4, 4], [2, 2], [4, 0]]"
	for expr, want := range map[string]string{
		`int(1e19)`:                               `null`,
		`int("9223372036854775808")`:              `null`,
		`int(decimal("-7.9"))`:                    `-7`,
		`int(decimal("1e30"))`:                    `null`,
		`int(decimal("-9223372036854775808"))`:    `-9223372036854775808`,
		`float("1e999")`:                          `null`,
		`float("0x1p4")`:                          `null`,
		`float("1_0")`:                            `null`,
		`float(decimal("0.1"))`:                   `0.1`,
		`decimal(".5")`:                           `0.5`,
		`decimal("+12.50E-3")`:                    `0.0125`,
		`decimal("-0")`:                           `0`,
		`decimal("--1")`:                          `null`,
		`decimal("1e-20")`:                        `null`,
		`decimal("1e38")`:                         `null`,
		`decimal("1e-9223372036854775808")`:       `null`,
		`decimal(1 / 3000000)`:                    `0.0000003333333333333`,
		`div(decimal("0.3"), decimal("0.1"))`:     `3`,
		`math.round(decimal("-2.675"), 2)`:        `-2.68`,
		`math.round(decimal("149.9"), -2)`:        `100`,
		`math.round(decimal("-4"), -999)`:         `0`,
		`math.round(0.5, 99999999999)`:            `0.5`,
		`math.round(1e21, -1)`:                    `1e+21`,
		`math.floor(decimal("-0.1"))`:             `-1`,
		`math.max(decimal("1.5"), 2.25)`:          `2.25`,
		`strings.slice("abc", 2, 1)`:              `""`,
		`strings.slice("abc", -9, -1)`:            `"ab"`,
		`strings.split("né", "")`:                 `["n","é"]`,
		`strings.split("", ",")`:                  `[""]`,
		`strings.join(["a", null, "", "b"], "-")`: `"a--b"`,
		`strings.like("a\nb", "a%")`:              `true`,
		`strings.like("né", "né")`:                `true`,
		`strings.like("né", "n_")`:                `true`,
		`strings.like("abc", "a.c")`:              `false`,
		"strings.like(`C:\\x_1`, `C:\\x\\_1`)":    `true`,
		"regex.find(\"b\", `(a)?b`)":              `null`,
		"regex.replace(\"ab\", `x*`, \"-\")":      `"-a-b-"`,
		"regex.replace(\"ab\", `x`, \"-\")":       `"ab"`,

		`strings.contains("abc", [])`:                `false`,
		`strings.contains("abc", [null, "x"])`:       `false`,
		`strings.contains("", ["x", ""])`:            `true`,
		`strings.starts_with("abc", ["b", "A"])`:     `false`,
		`strings.ends_with("abc", ["b", "bc"])`:      `true`,
		`strings.like("abc", [null, "a_", "a%"])`:    `true`,
		`regex.match("abc", ["^b", "c$"])`:           `true`,
		`regex.match("abc", [])`:                     `false`,
		`strings.glob("ÉTÉ.log", "été.*")`:           `true`,
		`strings.glob("a\nb", "a?b")`:                `true`,
		`strings.glob("abc", "b")`:                   `false`,
		`strings.glob("a", "[a]")`:                   `false`,
		"strings.glob(`a\\bc`, `a\\*`)":              `true`,
		"strings.glob(`a*`, `a\\*`)":                 `false`,
		"strings.fold(\"E\u0301\") == \"é\"":         `true`,
		`strings.fold("℡ ﬁ ΟΔΟΣ")`:                   `"tel fi οδοσ"`,
		`strings.fold("Ꭰ") == strings.fold("ꭰ")`:     `true`,
		"regex.groups(\"b\", `(?<a>a)?(?<b>b)(c?)`)": `{"b":"b"}`,
		"regex.groups(\"b\", `(?<x>a)|(?<x>b)`)":     `{"x":"b"}`,
		"regex.groups(\"b\", `(?<a>a)`)":             `null`,
		`base64.decode("Pz8_Pg")`:                    `"???>"`,
		`base64.decode(" Pz8/\r\nPg==\n")`:           `"???>"`,
		`base64.decode("")`:                          `""`,
		`base64.decode("QQ=")`:                       `null`,
		`base64.decode("/w==")`:                      `null`,
		`url.decode("%252e%2B")`:                     `"%2e+"`,
		`url.decode("%ff")`:                          `null`,

		`net.in_cidr("10.1.2.3", [null, "::ffff:10.1.9.9/112"])`: `true`,
		`net.in_cidr("10.1.2.3", [])`:                            `false`,
		`net.in_cidr("ten", ["10.0.0.0/8"])`:                     `null`,
		`net.canonical(" FE80::1%eth0")`:                         `"fe80::1"`,
		`net.canonical("010.1.2.3")`:                             `null`,
		`net.in_cidr("10.1.2.3", "::ffff:10.1.0.0/112")`:         `true`,
		`net.in_cidr("10.1.2.3", "10.1.9.9/16")`:                 `true`,
		`net.in_cidr("fe80::1%eth0", "fe80::/10")`:               `true`,
		`net.in_cidr("10.1.2.3", "::/0")`:                        `false`,
		`net.is_private("172.32.0.1")`:                           `false`,
		`math.round(geo.distance_km(0, 0, 0, 180), 3)`:           `20015.087`,
		`math.round(geo.distance_km(0, 179.5, 0, -179.5), 3)`:    `111.195`,
		`geo.in_polygon(3, 2, ` + notch + `)`:                    `false`,
		`geo.in_polygon(2, 1, ` + notch + `)`:                    `true`,
		`geo.in_polygon(3, 3, ` + notch + `)`:                    `true`,
		`geo.in_polygon(2, -1, ` + notch + `)`:                   `false`,
		`geo.in_polygon(0, 5, ` + notch + `)`:                    `false`,

		`interval.meets(from0to9, from10to20, 1s)`:  `true`,
		`interval.before(from0to9, from10to20, 1s)`: `false`,
		`interval.intersects(from5to5, from5to5)`:   `true`,
		`interval.intersects(from0to9, from10to20)`: `false`,
	} {
		if got := evaluate(stdlib.Standard(), expr); got != want {
			t.Errorf("%s is %s, not %s", expr, got, want)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	// A time is not known while compiling, so what is made of one is refused only at run time.
	const varying = `string(from0to1.end)`
	grow := func(text string, times int) string {
		return strings.Repeat(`strings.replace(`, times) + text + strings.Repeat(`, "0", "0000000000")`, times)
	}
	for expr, want := range map[string]string{
		"regex.match(\"a\", `(`)":                                   "missing closing )",
		"regex.match(\"a\", `a(?!b)`)":                              "cannot look ahead",
		"regex.match(\"a\", `(?<=a)b`)":                             "cannot look ahead",
		"regex.match(\"a\", `(a)\\1`)":                              "refer back",
		`regex.match("a", "` + strings.Repeat("a{1000}", 21) + `")`: "too large",
		`net.in_cidr("10.0.0.1", "10.0.0.0")`:                       "is not a network",
		`net.in_cidr("10.0.0.1", ` + varying + `)`:                  `fault: "1970-01-01T00:00:01Z" is not a network`,
		`net.in_cidr("10.0.0.1", ["10.0.0.0/8", "ten"])`:            `item 2 of the list: "ten" is not a network`,
		`regex.match("a", ["a", "(${` + varying + `}"])`:            "fault: item 2 of the list: the pattern is not valid",
		`strings.glob("a", "` + strings.Repeat("a", 20_001) + `")`:  "too large",
		`time.hour(now, "rome")`:                                    `did you mean "Europe/Rome"`,
		`math.sqrt(-1)`:                                             "no real result for -1",
		`math.log(0)`:                                               "no real result for 0",
		`math.exp(1000)`:                                            "overflow",
		`math.abs(-9223372036854775807 - 1)`:                        "overflow",
		`div(-9223372036854775807 - 1, -1)`:                         "overflow",
		`geo.in_polygon(0, 0, [[0, 0], [1, 1], [2]])`:               "three corners",
		`interval.meets(from0to1, from1to2, -1s)`:                   "cannot be negative",
		grow(varying, 7):                                            "larger than 8 MiB",
		`strings.split(` + grow(varying, 5) + `, "")`:               "larger than 8 MiB",
		`regex.replace(` + grow(varying, 4) + `, "0", "")`:          "too many matches",
	} {
		if got := evaluate(stdlib.Standard(), expr); !strings.Contains(got, want) {
			t.Errorf("%.80s: got %.300s, want %q", expr, got, want)
		}
	}
}

func TestExactlyOneOfAllensRelationsHolds(t *testing.T) {
	lib := stdlib.Standard()
	for start := range int64(7) {
		for end := start + 1; end < 8; end++ {
			call := stdlib.Call{Args: []value.Value{value.OfTime(start), value.OfTime(end), value.OfTime(2), value.OfTime(5)}}
			var holding []string
			for _, name := range lib.Names() {
				if f := lib.Lookup(name); f.Intervals && name != "interval.intersects" {
					if holds, _ := f.Signatures[0].Run(&call); holds.Bool() {
						holding = append(holding, name)
					}
				}
			}
			if len(holding) != 1 {
				t.Errorf("%d to %d against 2 to 5: %v", start, end, holding)
			}
		}
	}
}

func TestDateIsTheZonesWhateverWasAskedBefore(t *testing.T) {
	r, date := rand.New(rand.NewPCG(1, 1)), stdlib.Standard().Lookup("time.date").Signatures[1]
	for range 20_000 {
		at := r.Int64N(int64(200*24*time.Hour)) - int64(100*24*time.Hour)
		if r.IntN(10) == 0 {
			at = []int64{math.MinInt64, -1, 0, math.MaxInt64, int64(r.Uint64())}[r.IntN(5)]
		}
		zone := time.FixedZone("", (r.IntN(105)-48)*15*60)
		got, _ := date.Run(&stdlib.Call{Args: []value.Value{value.OfTime(at)}, Prepared: []any{nil, zone}})
		if want := time.Unix(0, at).In(zone); got.Str() != want.Format(time.DateOnly) {
			t.Fatalf("%v is on %s", want, got.Str())
		}
	}
}

func TestWithAddsToACopy(t *testing.T) {
	extended := stdlib.Standard().With(stdlib.Function{Name: "shop.vat", Signatures: []stdlib.Signature{{
		Params: []stdlib.Param{{Name: "net", Type: value.Of(value.Float)}},
		Result: value.Of(value.Float),
		Run:    func(c *stdlib.Call) (value.Value, error) { return value.OfFloat(c.Args[0].Float() / 5), nil },
	}}})
	if got := evaluate(extended, `shop.vat(len("0123456789"))`); got != "2" {
		t.Errorf("got %s", got)
	}
	if stdlib.Standard().Lookup("shop.vat") != nil {
		t.Error("the standard library has changed")
	}
}
