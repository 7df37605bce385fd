package compiler_test

import (
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"cep/compiler"
	"cep/compiler/eval"
	"cep/compiler/network"
	"cep/lang/value"
	"cep/stdlib"
)

func mustCompile(t testing.TB, text string) *network.Network {
	t.Helper()
	program, err := compiler.CompileText("test.cep", text, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return program.Network
}

// makeClosures returns what the evaluator finds wrong with a program's expressions.
func makeClosures(p *network.Program) error {
	c := eval.NewCompiler(p, stdlib.Standard())
	c.Aggregate = func(*network.Expr) int { return 0 }
	for _, r := range p.Rules {
		r.Walk(func(e *network.Expr) {
			if e.Op != network.OpFor { // which has no value of its own
				c.Func(e)
			}
		})
	}
	return c.Err()
}

func validPrograms(t testing.TB) []string {
	t.Helper()
	names, err := filepath.Glob("testdata/valid/*.cep")
	if err != nil || len(names) == 0 {
		t.Fatal("no programs", err)
	}
	return names
}

func TestValidPrograms(t *testing.T) {
	for _, name := range validPrograms(t) {
		program, err := compiler.Open(name, compiler.Options{})
		if err != nil {
			t.Error(err)
			continue
		}
		if err := makeClosures(program.Network.Program); err != nil || len(program.Warnings) > 0 {
			t.Errorf("%s: %v\n%v", name, err, program.Warnings)
		}
	}
}

var opNames = map[network.Op]string{
	network.OpThis: "this", network.OpItem: "item", network.OpPrev: "prev", network.OpEvent: "event", network.OpKey: "key",
	network.OpLet: "let", network.OpNow: "now", network.OpRow: "row", network.OpWiden: "widen", network.OpNot: "not",
	network.OpIsMissing: "missing", network.OpCoalesce: "??", network.OpIn: "in", network.OpEqual: "==", network.OpIf: "if",
	network.OpGreater: ">", network.OpAdd: "+", network.OpMultiply: "*", network.OpDivide: "/",
	network.OpSubtract: "-", network.OpOr: "or", network.OpIndex: "[]", network.OpWhole: "whole", network.OpOrder: "order",
}

// show spells an expression in prefix form, with the first letter of the kind after each number.
func show(e *network.Expr) string {
	switch {
	case e == nil:
		return "nil"
	case e.Op == network.OpConst && e.Type.Kind.IsNumber():
		return value.Text(e.Value) + e.Type.Kind.String()[:1]
	case e.Op == network.OpConst:
		return string(value.AppendJSON(nil, e.Value, e.Type))
	case e.Op == network.OpField:
		return show(e.Args[0]) + "." + e.Args[0].Type.Fields[e.Index].Name
	case e.Op == network.OpPrev:
		return "prev:" + e.Type.Name
	case len(e.Args) == 0:
		return opNames[e.Op] + e.Name
	}
	return "(" + opNames[e.Op] + e.Name + " " + showAll(e.Args) + ")"
}

func showAll(exprs []*network.Expr) string {
	parts := make([]string, len(exprs))
	for i, e := range exprs {
		parts[i] = show(e)
	}
	return strings.Join(parts, " ")
}

func TestLowering(t *testing.T) {
	const program = `
		event A { k: string @key  began: time @start  at: time @time  n: int  f: float  d: decimal }
		event B { k: string @key  at: time @time  n: int }
		table t: B by k, n ttl 1d
		const rate = 0.1 + 0.2
		func double(x: int): int = 2 * x
		const fees = { a: 0.1, b: 2 }
		func age(t: time): duration = now - t
		rule r { on b: B  then w: B{2}  then a: A(%s){2}  within 1m  emit X {} }`
	for source, want := range map[string]string{
		"n > 2 * 3 + double(2)":           "(> this.n 10i)",
		"a.n > 2.5":                       "(> (widen this.n) 2.5f)",
		"f > 2":                           "(> this.f 2f)",
		"f == rate":                       "(== this.f 0.30000000000000004f)",
		"d == rate":                       "(== this.d 0.3d)",
		"d > n * 0.1":                     "(> this.d (* (widen this.n) 0.1d))",
		"d > 0.1234567890123456789":       "(> this.d 0.1234567890123456789d)",
		"d > (if n > 1 then 1e-3 else 2)": "(> this.d (if (> this.n 1i) 0.001d 2d))",
		"d in [1, rate]":                  "(in this.d [1,0.3])",
		"n > 9223372036854775807 + 1":     "(> this.n (+ 9223372036854775807i 1i))",
		"f > 1 / 0":                       "(> this.f (/ 1i 0i))",
		"d > fees[k]":                     `(> this.d ([] {"a":0.1,"b":2} this.k))`,
		"age(at) > 1s":                    `(> (if (or false (missing this.at)) null (- now this.at)) "1s")`,
		"k != null":                       "(not (missing this.k))",
		"[k, n] in t":                     "(not (missing (row this.k this.n)))",
		"n > first(w.n)":                  "(> this.n (first item).n)",
		"n > prev.n":                      "(> this.n (?? prev:A.n prev:B.n))",
		"f > prev.f":                      "(> this.f prev:A.f)",
		"interval.before(a, b, 1s)":       `(interval.before this.began this.at event.at event.at "1s")`,
	} {
		net := mustCompile(t, fmt.Sprintf(program, source))
		if got := show(net.Rules[0].Sources[2].Filter); got != want {
			t.Errorf("%s is %s, want %s", source, got, want)
		}
	}
}

// A json is converted by ordinary calls, so that the indexes of equalities and ranges serve it.
func TestLoweringOfJSONAndFor(t *testing.T) {
	const program = `
		event A { at: time @time  n: int  xs: [int]  d: json }
		rule r { on w: A{2}  then A(%s)  within 1m  emit X {} }`
	for source, want := range map[string]string{
		`d.a == "x"`:                            `(== (string ([] this.d "a")) "x")`,
		`d > 5`:                                 `(> (float this.d) 5f)`,
		`d == 5`:                                `(== (whole this.d) 5i)`,
		`d > n`:                                 `(> (order this.d this.n) 0i)`,
		`d`:                                     `(== this.d true)`,
		`n > sum(i for i in [1, 2])`:            `(> this.n 3i)`,
		`n > sum(e.n for e in w if e.n > 1)`:    `(> this.n (sum (if (> item.n 1i) item.n nulli)))`,
		`n > count(i for e in w for i in e.xs)`: `(> this.n (sum (count (i item.xs true i))))`,
		`n > first(e.n for e in w)`:             `(> this.n (first (e (events item) true e.n)))`,
	} {
		net := mustCompile(t, fmt.Sprintf(program, source))
		if got := show(net.Rules[0].Sources[1].Filter); got != want {
			t.Errorf("%s is %s, want %s", source, got, want)
		}
	}
}

func TestAnEventMayBeNamedJSON(t *testing.T) {
	net := mustCompile(t, `
		event json { n: int }
		event A { at: time @time  part: json }
		rule r { on json: A(json.part.n > 1)  emit X {} }`)
	if got := show(net.Rules[0].Sources[0].Filter); got != "(> this.part.n 1i)" || net.Version != 1 {
		t.Errorf("the filter is %s, in version %d", got, net.Version)
	}
}

func TestEmits(t *testing.T) {
	net := mustCompile(t, `
		event A { k: string @key  at: time @time  n: int }
		event Declared { note: string?  at: time @time  k: string @key  n: float  twice: float = 2 * n }
		rule reader { on Inferred(k != "")  emit Declared { n: 1 } }
		rule first { on a: A  emit Inferred { x: a.n, y: null } }
		rule second { on A  emit Inferred { y: "text", x: 0.5 }  priority 1 }`)
	var got []string
	for _, r := range net.Rules {
		got = append(got, r.Name+": "+showAll(r.Actions[0].Fields))
	}
	want := []string{`second: 0.5f "text" key now`, "reader: null now key 1f nil", "first: (widen event.n) null key now"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	inferred := net.Types[2]
	if fields := inferred.Record.Fields; !reflect.DeepEqual(inferred.Key, []int{2}) || !fields[2].Hidden || fields[1].Type.String() != "string?" {
		t.Errorf("inferred %+v with the fields %v", inferred, fields)
	}
}

func TestKeysMatchByName(t *testing.T) {
	net := mustCompile(t, `
		event P { x: int @key  y: int @key  at: time @time }
		event Q { at: time @time  y: int @key  x: int @key }
		rule r { on P then Q within 1m emit X {} }`)
	if got := net.Rules[0].Sources[1].Key; !reflect.DeepEqual(got, []int{2, 1}) {
		t.Errorf("Q gives the key by the fields %v", got)
	}
}

func TestImpliedChannels(t *testing.T) {
	const start = `
		event Part { n: int }
		event A { at: time @time  part: Part }
		event Unread { at: time @time }
		func age(u: Unread): duration = now - u.at
		rule r { on A  emit X {}  emit Y {} }
		rule s { on X  emit Z {} }
	`
	for declared, want := range map[string]string{
		"": "events<events type[A Unread] results>results type[X Y Z]",
		`channel shop: A from "a" channel l: X|Y`: "shop<a [A] l type[X Y] events<events [Unread] results>results [Z]",
		`channel events: A from "a" tag "kind"`:   "events<a kind[A Unread] results>results type[X Y Z]",
	} {
		net := mustCompile(t, start+declared)
		var got []string
		for _, ch := range net.Channels {
			var types []string
			for _, i := range ch.Types {
				types = append(types, net.Types[i].Name)
			}
			way := strings.TrimSuffix("<"+ch.From, "<") + strings.TrimSuffix(">"+ch.To, ">")
			got = append(got, fmt.Sprint(ch.Name, way, " ", ch.TagField, types))
		}
		if got := strings.Join(got, " "); got != want {
			t.Errorf("with %q the channels are\n%s, want\n%s", declared, got, want)
		}
	}
}
