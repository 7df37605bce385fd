package parser_test

import (
	"fmt"
	"strings"
	"testing"

	"cep/lang/ast"
	"cep/lang/diag"
	"cep/lang/internal/asttest"
	"cep/lang/parser"
)

func parse(text string) (*ast.File, diag.List) { return parser.Parse(diag.NewFile("t.cep", text)) }

func mustParse(t *testing.T, text string) *ast.File {
	t.Helper()
	file, mistakes := parse(text)
	if mistakes != nil {
		t.Fatalf("%v", mistakes)
	}
	return file
}

// bracket writes an expression with parentheses around every operation.
func bracket(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Binary:
		return fmt.Sprintf("(%s %s %s)", bracket(e.X), e.Op, bracket(e.Y))
	case *ast.Unary:
		return fmt.Sprintf("(%s %s)", e.Op, bracket(e.X))
	case *ast.If:
		return fmt.Sprintf("(if %s then %s else %s)", bracket(e.Cond), bracket(e.Then), bracket(e.Else))
	}
	return e.Loc().Source()
}

func TestPrecedence(t *testing.T) {
	for text, want := range map[string]string{
		"a or b and not c == d":                   "(a or (b and (not (c == d))))",
		"not a and b":                             "((not a) and b)",
		"a < b ?? c + d * -e.f[0]":                "(a < (b ?? (c + (d * (- e.f[0])))))",
		"a - b - c / d % e":                       "((a - b) - ((c / d) % e))",
		"-a * b":                                  "((- a) * b)",
		"not a not in b":                          "(not (a not in b))",
		"a == b and c == d":                       "((a == b) and (c == d))",
		"if a then b else if c then d else e + 1": "(if a then b else (if c then d else (e + 1)))",
		"x.not in x.in":                           "(x.not in x.in)",
	} {
		if got := bracket(mustParse(t, "const c = "+text).Decls[0].(*ast.Const).Value); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestLiterals(t *testing.T) {
	for text, want := range map[string]string{
		"1_000.50":              "1000.50",
		"007":                   "7",
		"0.5e-3":                "0.5e-3",
		"1d2h3m4s5ms6us7ns":     "(Duration Value=26h3m4.005006007s)",
		"1.5h":                  "(Duration Value=1h30m0s)",
		"010s":                  "(Duration Value=10s)",
		`"a\n\t\"\\\${\u00e9$"`: `"a\n\t\"\\${é$"`,
		"`a\\n\r\n${b}`":        `"a\\n\n${b}"`,
		`"a${b}c${f("}")}"`:     `(Template Texts=[a c ] Exprs=[b (Call Func=f Args=["}"])])`,
		"{ a, not: [1,], }":     "(Record Entries=[(Entry Name=a Value=a) (Entry Name=not Value=(List Items=[1]))])",
		"[a for a in b if c]":   "(List Items=[(For Value=a Loops=[(Loop Name=a Over=b Cond=c)])])",
		"f(v for k, v in m, 1)": "(Call Func=f Args=[(For Value=v Loops=[(Loop Key=k Name=v Over=m)]) 1])",
		"[for for for in for]":  "(List Items=[(For Value=for Loops=[(Loop Name=for Over=for)])])",
		"time.hour(a,)":         "(Call Module=time Func=hour Args=[a])",
	} {
		if got := asttest.Dump(mustParse(t, "const c = "+text).Decls[0].(*ast.Const).Value); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestDeclarations(t *testing.T) {
	for text, want := range map[string]string{
		"event E { on: int, then: [int]? @key, next: int = on in: int }": "(Event Name=E Fields=[(Field Name=on Type=int) " +
			"(Field Name=then Type=(OptionalType Elem=(ListType Elem=int)) Attrs=[(Attr Name=key)]) " +
			"(Field Name=next Type=int Value=on) (Field Name=in Type=int)])",
		`channel c: A | B lateness 1s from "t" replicated`: `(Channel Name=c Types=[A B] From="t" Lateness=(Duration Value=1s) Replicated=replicated)`,
		`channel passive: A lateness passive passive`:      `(Channel Name=passive Types=[A] Lateness=passive Passive=passive)`,
		"state s: int = 0 global ttl never":                "(State Name=s Type=int Init=0 Key=(Key) TTL=(TTL))",
		`table t: T by a, b delete when x from "f"`:        `(Table Name=t Type=T Key=(Key Fields=[a b]) DeleteWhen=x From="f")`,
		"func f(a: int, b: map[T],): T = a":                "(Func Name=f Params=[(Param Name=a Type=int) (Param Name=b Type=(MapType Elem=T))] Result=T Body=a)",
		"rule rule by by, global {}":                       "(Rule Name=rule Key=(Key Fields=[by global]))",
	} {
		if got := asttest.Dump(mustParse(t, text).Decls); got != "["+want+"]" {
			t.Errorf("%s\n got %s\nwant [%s]", text, got, want)
		}
	}
}

func TestClauses(t *testing.T) {
	for text, want := range map[string]string{
		"then next: A":           "(Step Kind=then Sources=[(Source Name=next Type=A)])",
		"then next no: A":        "(Step Kind=then next Sources=[(Source Name=no Type=A)])",
		"then no A gap g or B":   "(Step Kind=then no Sources=[(Source Type=A Gap=(Gap Max=g)) (Source Join=or Type=B)])",
		"then A{2} gap a..b":     "(Step Kind=then Sources=[(Source Type=A Repeat=(Repeat Kind={n} Min=2) Gap=(Gap Min=a Max=b))])",
		"on A(x) by k{2,}":       "(Step Kind=on Sources=[(Source Type=A Filter=x Key=(Key Fields=[k]) Repeat=(Repeat Kind={n,} Min=2))])",
		"on A{2,n}":              "(Step Kind=on Sources=[(Source Type=A Repeat=(Repeat Kind={n,m} Min=2 Max=n))])",
		"with w: A over last(3)": "(With Source=(Source Name=w Type=A Window=(Window Kind=last Args=[3])))",
		"when zone for ttl":      "(When Cond=zone For=ttl)",
		"reuse reuse(a, b,)":     "(Reuse) (Reuse Names=[a b])",
		"let a = each each i in each { each j in i {} }": "(Let Name=a Value=each) " +
			"(Each Loop=(Loop Name=i Over=each) Actions=[(Each Loop=(Loop Name=j Over=i))])",
		"when any(a for a in b) for c": "(When Cond=(Call Func=any Args=[(For Value=a Loops=[(Loop Name=a Over=b)])]) For=c)",
		"clear { set a = b }":          "(Clear Actions=[(Set Name=a Value=b)])",
	} {
		if got := asttest.Dump(mustParse(t, "rule r {"+text+"}").Decls[0].(*ast.Rule).Clauses); got != "["+want+"]" {
			t.Errorf("%s\n got %s\nwant [%s]", text, got, want)
		}
	}
}

func TestGroupsAndConditions(t *testing.T) {
	for text, want := range map[string]string{
		"on (A then next B)+ or C": "(Step Kind=on Sources=[(Source Repeat=(Repeat Kind=+) Group=(Group Steps=[(Step Sources=[(Source Type=A)]) " +
			"(Step Kind=then next Sources=[(Source Type=B)])])) (Source Join=or Type=C)])",
		"on A+ while a or b gap g": "(Step Kind=on Sources=[(Source Type=A Repeat=(Repeat Kind=+) Gap=(Gap Max=g) " +
			"Condition=(Condition Cond=(Binary Op=or X=a Y=b)))])",
		"on A+ gap g until until":  "(Step Kind=on Sources=[(Source Type=A Repeat=(Repeat Kind=+) Gap=(Gap Max=g) Condition=(Condition Until=true Cond=until))])",
		"deadline deadline":        "(Deadline Time=deadline)",
		"every a, b offset offset": "(Every Duration=a Zone=b Offset=offset)",
	} {
		if got := asttest.Dump(mustParse(t, "rule r {"+text+"}").Decls[0].(*ast.Rule).Clauses); got != "["+want+"]" {
			t.Errorf("%s\n got %s\nwant [%s]", text, got, want)
		}
	}
}

func TestAWordIsAKeywordOnlyBeforeASource(t *testing.T) {
	for text, want := range map[string]ast.StepKind{
		"on any A and B":        ast.OnAny,
		"on next a: A{3}":       ast.OnNext,
		"on next by: A{3}":      ast.OnNext,
		"on any any and B":      ast.OnAny,
		"on any(A then B) or C": ast.OnAny,
		"on next (A or B){3}":   ast.OnNext,
		"then next no B":        ast.ThenNextNo,
		"then next no (A or B)": ast.ThenNextNo,

		"on any":                ast.On,
		"on any emit X {}":      ast.On,
		"on any and B":          ast.On,
		"on next then B":        ast.On,
		"on next: A":            ast.On,
		"on next{3}":            ast.On,
		"on next by k":          ast.On,
		"on next over last(3)":  ast.On,
		"on next(a or b)":       ast.On,
		"on next (a > 1)":       ast.On,
		"then next no gap 1s":   ast.ThenNext,
		"then next no within a": ast.ThenNext,
	} {
		if got := mustParse(t, "rule r {"+text+"}").Decls[0].(*ast.Rule).Clauses[0].(*ast.Step).Kind; got != want {
			t.Errorf("%s is %q, want %q", text, got, want)
		}
	}
}

func TestLineBreaksCarryNoMeaning(t *testing.T) {
	var tokens []string
	for _, span := range parser.Tokens(diag.NewFile("", asttest.Everything)) {
		if !strings.HasPrefix(span.Source(), "//") {
			tokens = append(tokens, span.Source())
		}
	}
	want := asttest.Dump(mustParse(t, asttest.Everything).Decls)
	for _, space := range []string{" ", "\n", "\r\n\t", " /* */ "} {
		if got := asttest.Dump(mustParse(t, "\uFEFF"+strings.Join(tokens, space)).Decls); got != want {
			t.Errorf("with %q between tokens:\n got %s\nwant %s", space, got, want)
		}
	}
}

func TestRecoveryKeepsNames(t *testing.T) {
	file, mistakes := parse("event A {\n  x int\n}\nrule r {\n  on A\nconst c = 1\n???\nstate s: = 1\n")
	want := "[(BadDecl Keyword=event Name=A) (BadDecl Keyword=rule Name=r) (BadDecl Keyword=const Name=c) (BadDecl Keyword=state Name=s)]"
	if got := asttest.Dump(file.Decls); got != want || len(mistakes) != 4 {
		t.Errorf("got %s with %d mistakes\nwant %s with 4", got, len(mistakes), want)
	}
}

func TestHugeInputIsRefusedBriefly(t *testing.T) {
	const n = 200_000
	many := func(s string) string { return strings.Repeat(s, n) }
	for name, c := range map[string]struct {
		text string
		code *diag.Code
	}{
		"parentheses": {"const c = " + many("(") + "1" + many(")"), diag.TooDeep},
		"nots":        {"const c = " + many("not ") + "true", diag.TooDeep},
		"minuses":     {"const c = " + many("-") + "1", diag.TooDeep},
		"lists":       {"const c = " + many("["), diag.TooDeep},
		"records":     {"const c = " + many("{a:"), diag.TooDeep},
		"calls":       {"const c = " + many("f("), diag.TooDeep},
		"conditions":  {"const c = " + many("if "), diag.TooDeep},
		"strings":     {"const c = " + many(`"${`) + "1" + many(`}"`), diag.TooDeep},
		"list types":  {"event E { a: " + many("[") + "int" + many("]") + " }", diag.TooDeep},
		"sum":         {"const c = 1" + many("+1"), diag.TooDeep},
		"fields":      {"rule r { emit E { a: b" + many(".c") + " } }", diag.TooDeep},
		"else ifs":    {"const c = " + strings.Repeat("if a then b else ", 2000) + "c", diag.TooDeep},
		"fors":        {"const c = [1" + many(" for a in b") + "]", diag.TooDeep},
		"eaches":      {"rule r { " + many("each a in b {"), diag.TooDeep},
		"groups":      {"rule r { on " + many("("), diag.TooDeep},
		"guards":      {"rule r { on A " + many("then next no (A "), diag.TooDeep},
		"blocks":      {"rule r { " + many("timeout {"), diag.UnexpectedToken},
		"digits":      {"const c = " + many("9"), diag.BadNumber},
		"file":        {strings.Repeat(" ", parser.MaxFileBytes+1), diag.SourceTooLarge},
	} {
		_, mistakes := parse(c.text)
		if len(mistakes) != 1 || mistakes[0].Code != c.code || len(mistakes.Error()) > 600 {
			t.Errorf("%s: want one short %s, got %.1000s", name, c.code.ID, mistakes.Error())
		}
	}
}

func TestLargeButFlatInputParses(t *testing.T) {
	mustParse(t, "const c = "+strings.Repeat("(", 100)+"1"+strings.Repeat(")", 100))
	mustParse(t, "const c = 1"+strings.Repeat(" + 1", 1000))
	mustParse(t, "const c = "+strings.Repeat("if a then b else ", 500)+"c")
	mustParse(t, "const c = ["+strings.Repeat("1, ", 20_000)+"]")
}

func FuzzParse(f *testing.F) {
	f.Add(asttest.Everything)
	for _, c := range readMistakes(f) {
		f.Add(string(c.Data))
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, mistakes := parse(text)
		for line := range strings.Lines(mistakes.Error()) {
			if len(line) > 2000 {
				t.Fatalf("a line of %d bytes", len(line))
			}
		}
		for _, decl := range file.Decls {
			checkSpans(t, decl)
		}
	})
}

// checkSpans demands that every node lie inside its parent, and a name's span be that name.
func checkSpans(t *testing.T, parent ast.Node) {
	outer := parent.Loc()
	if name, ok := parent.(*ast.Name); ok && outer.Source() != name.Text {
		t.Fatalf("the name %q is at %q", name.Text, outer.Source())
	}
	ast.Inspect(parent, func(n ast.Node) bool {
		if n == parent {
			return true
		}
		if at := n.Loc(); at.Start < outer.Start || at.End > outer.End || at.Start >= at.End {
			t.Fatalf("%q is not inside %q", at.Source(), outer.Source())
		}
		checkSpans(t, n)
		return false
	})
}

func BenchmarkTenThousandRules(b *testing.B) {
	var text strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&text, "rule r%d {\n  on a: Pay(shop == \"s%d\" and amount < 100)\n  then b: Pay(amount > 500)\n"+
			"  within 10m\n  emit Probe { small: a.id, large: b.id }\n}\n", i, i)
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		if _, mistakes := parse(text.String()); mistakes != nil {
			b.Fatal(mistakes)
		}
	}
}
