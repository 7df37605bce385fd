package codec_test

import (
	"regexp"
	"strings"
	"testing"

	"cep/internal/codec"
)

// A fieldCase is a value as it is written, and what a field x makes of it: its JSON, or "!" and the problem.
type fieldCase struct{ declared, written, want string }

// looserCure ends most problems, and has a test of its own.
var looserCure = regexp.MustCompile("; [^;]*@lenient`? would take it as missing.*")

func (c fieldCase) run(t *testing.T, input string, line string) {
	t.Helper()
	f := compile(t, "event E { at: time @time\n x: "+c.declared+" }")
	want := `E{"at":"2026-03-01T00:00:00Z","x":` + c.want + "}"
	if problem, bad := strings.CutPrefix(c.want, "!"); bad {
		want = "line " + line + ": " + problem
	}
	got := f.read(input)
	for i := range got {
		got[i] = looserCure.ReplaceAllString(got[i], "")
	}
	expect(t, got, want)
	checkPayloads(t, f, input)
}

// checkPayloads checks that each row, once it is sent, is the same row.
func checkPayloads(t *testing.T, f fixture, input string) {
	t.Helper()
	receiver := f.schema.NewDecoder()
	_ = f.each(strings.NewReader(input), codec.Source{Year: 2026}, func(d *codec.Decoder, c *codec.Chunk, row *codec.Row) {
		if row.Kind == codec.Bad {
			return
		}
		m := d.AsMessage(c, row)
		m.PublishTime = 1
		if received := receiver.DecodeMessage(m); f.show(&received) != f.show(row) {
			t.Errorf("%s, sent as %s with %v, is %s", f.show(row), m.Payload, m.Properties, f.show(&received))
		}
	})
}

func TestJSONFields(t *testing.T) {
	for _, c := range []fieldCase{
		{"bool", `true`, `true`},
		{"bool", `"true"`, "!field `x` is \"true\": a string, not a bool"},
		{"int", `-9223372036854775808`, `-9223372036854775808`},
		{"int", `9223372036854775807`, `9223372036854775807`},
		{"int", `9223372036854775808`, "!*too large for an int*"},
		{"int", `1e400`, "!*too large for an int*"},
		{"int", `1e3`, `1000`},
		{"int", `12.000`, `12`},
		{"int", `1.5`, "!field `x` is 1.5: not a whole number*"},
		{"int", `1e-400`, "!*not a whole number*"},
		{"int", `"12"`, "!*a string, not an int; to read a number in quotes*"},
		{"int", `null`, "!field `x` is null; if that may be, declare it as `int?`"},
		{"int?", `null`, `null`},
		{`int? @missing("-999")`, `-999`, `null`},
		{`int? @missing("NA")`, `"NA"`, `null`},
		{"float", `0.1`, `0.1`},
		{"float", `-0.0`, `0`},
		{"float", `10.357019999999999`, `10.357019999999999`},
		{"float", `1e999`, "!*too large for a float"},
		{"decimal", `"12.50"`, `12.5`},
		{"decimal", `1.25e-3`, `0.00125`},
		{"decimal", `-12345678901234567890.123456789`, `-12345678901234567890.123456789`},
		{"decimal", `1e-20`, "!*at most 38 digits*"},
		{"decimal", `1e999999999999`, "!*at most 38 digits*"},
		{"string", `"a\"\u00e9\ud83d\ude00é"`, `"a\"é😀é"`},
		{"string", `""`, `""`},
		{"string?", `"null"`, `"null"`},
		{"string", `7`, "!*a number, not a string*"},
		{"string", "\"caf\xe9\"", `!*"caf\xe9": not valid UTF-8*Windows-1252*`},
		{"string", `"\ud800"`, "!*not valid UTF-8*"},
		{"string", `"a","x":"b"`, "!field `x` is in the row twice"},
		{"duration", `"1h30m"`, `"1h30m"`},
		{"duration", `90`, "!*as in 1h30m"},
		{"time", `1772355600000`, `!*@format("unix_ms") would read it`},
		{`time @format("unix")`, `1772355600.25`, `"2026-03-01T09:00:00.25Z"`},
		{`time @format("unix_ms")`, `"1772355600000"`, `"2026-03-01T09:00:00Z"`},
		{`time @zone("Europe/Rome")`, `"2026-07-01 10:00"`, `"2026-07-01T08:00:00Z"`},
		{"time?", `""`, `null`},
		{"[int?]", `[ 1, null ,3 ]`, `[1,null,3]`},
		{"[[int]]", `[[],[1,2],[3]]`, `[[],[1,2],[3]]`},
		{"[int]", `[1,"2"]`, "!field `x[1]` is \"2\"*"},
		{"[int]", `{}`, "!*an object, not a list"},
		{"map[int]", `{"b":1,"\u0061":2}`, `{"a":2,"b":1}`},
		{"map[int]", `{"a":1,"a":2}`, "!field `x[\"a\"]` is in the row twice"},
		{"{ a: int, b: string? }", `{"z":[{}],"a":1}`, `{"a":1,"b":null}`},
		{"[{ a: int }]", `[{"a":1},{}]`, "!field `x[1].a` is missing*"},
	} {
		t.Run(c.declared+" "+c.written, func(t *testing.T) { c.run(t, `{"at":"2026-03-01","x":`+c.written+"}", "1") })
	}
}

func TestCSVFields(t *testing.T) {
	for _, c := range []fieldCase{
		{"bool", ` TRUE `, `true`},
		{"bool", `0`, `false`},
		{"bool", `maybe`, "!*not true or false*"},
		{"int", `+007`, `7`},
		{"int", `" 12 "`, `12`},
		{"int", `1.000`, "!*thousands separator*"},
		{"int", `1,234`, "!*decimal comma or a thousands separator*"},
		{"int", ``, "!field `x` is empty*"},
		{"int", `(3)`, "!*not an int; write a number with plain digits*"},
		{"float", `.5`, `0.5`},
		{"float", `1.234,5`, "!*decimal comma*"},
		{"float", `1 234`, "!*thousands separator*"},
		{"float", `$12`, "!*currency*"},
		{"float", `Inf`, "!*not a float"},
		{"float?", `NA`, "!*declare the field as `float? @missing(\"NA\")`"},
		{"float?", `NULL`, `null`},
		{"string", `NA`, `"NA"`},
		{"string", `null`, `"null"`},
		{"string?", `""`, `null`},
		{"string", `5" pipe`, `"5\" pipe"`},
		{"string", ` " a;""b"" " `, `" a;\"b\" "`},
		{"string", "\"a\r\n\r\nb\"", `"a\n\nb"`},
		{"string", `"a"b`, "!text follows a cell's closing quote*"},
		{"string", "caf\xe9", "!*not valid UTF-8*"},
		{"string", "a;b", "!the row has more cells than the header's 2*"},
		{"time", `01/02/2026`, `!*@format("%d/%m/%Y") or @format("%m/%d/%Y")*`},
		{`time @format("%d.%m.%Y %H:%M")`, `13.02.2026 10:00`, `"2026-02-13T10:00:00Z"`},
		{"[string]", `"[""a"", ""b""]"`, `["a","b"]`},
		{"[string]", `a b`, "!*not a list in JSON"},
	} {
		t.Run(c.declared+" "+c.written, func(t *testing.T) { c.run(t, "at;x\n2026-03-01;"+c.written+"\n", "2") })
	}
}

func TestPaths(t *testing.T) {
	f := compile(t, `event E { at: time @time @format("unix")  n: int @from("a.b.c")  b: map[int]? @from("a.b") }`)
	expect(t, f.read(`{"at":0,"a":{"z":1,"b":{"c":1}}}
{"at":0,"a.b.c":2}
{"a":{"b.c":3},"at":0}
{"at":0,"a":null}`),
		`E{*"n":1,"b":{"c":1}}`, `E{*"n":2,"b":null}`, `E{*"n":3,"b":null}`, "line 4: field `n` is missing: the row has no \"a.b.c\"*")
}

func TestPathsIntoArrays(t *testing.T) {
	f := compile(t, `event E { at: time @time @format("unix")  lat: float? @from("$.p[1]")  id: string? @from("l.0.id")  n: int? @from("m[1][0]") }`)
	const input = `{"at":0,"p":[ 9.5 , 45.5 ],"l":[{"id":"\u00e9"},{"id":"b"}],"m":[[1],[2,3]]}
{"at":0,"p":[9.5],"l":[],"m":[1,2]}
{"at":0,"p[1]":1,"l":{"0":{"id":"a"}}}
{"at":0,"p":[1,"2"]}
{"at":0,"p":[1,]}`
	expect(t, f.read(input), `E{*"lat":45.5,"id":"é","n":2}`, `E{*"lat":null,"id":null,"n":null}`, `E{*"lat":1,"id":"a","n":null}`,
		"line 4: field `lat` is \"2\": a string*", "line 5: not valid JSON*")
	checkPayloads(t, f, "at,p[1],l.0.id,m[1][0]\n0,1.5,a,2")
}

func TestAnEventTypeAsARecord(t *testing.T) {
	f := compile(t, `event Item { qty: int }  event E { at: time @time @format("unix")  items: [Item] }`)
	expect(t, f.read(`{"at":0,"items":[{"qty":1},{"qty":2}]}
{"at":0,"items":[{}]}`), `E{*"items":[{"qty":1},{"qty":2}]}`, "line 2: field `items[0].qty` is missing*")
}

func TestNearMissIsNamed(t *testing.T) {
	f := compile(t, `event E { at: time @time  user_id: int }`)
	expect(t, f.read(`{"at":"2026-03-01","userId":1}`), `*@from("userId") would read*`)
	expect(t, f.read("at,User ID\n2026-03-01,1"), `failed: in:1: the header has no column "user_id"*@from("User ID")*`)
}

func TestAnotherLetterCaseIsNeverTakenForMissing(t *testing.T) {
	f := compile(t, `event E { at: time @time  x: int?  y: int? @from("in.y")  z: {a: int?}? }`)
	for members, want := range map[string]string{
		`"X":1`:          `*field ` + "`x`" + ` is missing, but the row has "X"*`,
		`"IN":{"y":1}`:   `*the row has "IN"*`,
		`"in":{"Y":1}`:   `*the row has "Y"*`,
		`"z":{"A":1}`:    `*the row has "A"*`,
		`"X":1,"x":2`:    `*"x":2,*`,
		`"x":2,"X":1`:    `*"x":2,*`,
		`"x":null,"X":1`: `*"x":null,*`,
	} {
		row := `{"at":"2026-03-01",` + members + "}\n"
		expect(t, f.read(row+row), want, want)
	}
}

func TestComputedFields(t *testing.T) {
	f := compile(t, `event E { day: string  n: int  at: time @time = time.parse(day, "%Y%m%d")  twice: int = n * 2 }`)
	expect(t, f.read("day,n\n20260301,4\nsoon,4\n20260301,9223372036854775807"),
		`E{"day":"20260301","n":4,"at":"2026-03-01T00:00:00Z","twice":8}`,
		"line 3: field `at` is computed, and comes out missing*", "line 4: field `twice` cannot be computed: *")
}

func TestOneColumnAsTwoTypes(t *testing.T) {
	f := compile(t, `event E { at: time @time  n: int  text: string @from("n") }`)
	const input = "at,n\n2026-03-01,007"
	expect(t, f.read(input), `E{*"n":7,"text":"007"}`)
	checkPayloads(t, f, input)
}

const shop = `
event Order @tag("order.created") { at: time @time  n: int }
event Paid { at: time @time  n: string  by: string }
channel shop: Order | Paid from "shop" tag "kind"`

func TestTags(t *testing.T) {
	f := compile(t, shop)
	const lines = `{"kind":"order.created","at":"2026-03-01","n":1}
{"at":"2026-03-01","n":"x","by":"card","kind":"Paid"}
{"kind":"Refund","at":false}
{"at":"2026-03-01"}
{"kind":[]}
{"$clock":"2026-03-02T00:00:00Z"}
{"$clock":5}`
	expect(t, f.read(lines), `Order{*"n":1}`, `Paid{*"n":"x","by":"card"}`, "other Refund", "line 4: field `kind` is missing; it is the tag*",
		"line 5: field `kind` is []*", "clock 2026-03-02T00:00:00Z", "line 7: field `$clock` is 5*")
	checkPayloads(t, f, lines)

	const table = "at,n,kind\n2026-03-01,1,order.created\n2026-03-01,1,Paid\n2026-03-01,1,Refund\n2026-03-01,1,"
	expect(t, f.read(table), `Order{*"n":1}`, `line 3: the header has no column "by", which Paid declares`, "other Refund", "line 5: *is missing*")
	checkPayloads(t, f, table)
}

func TestReportsAreShortAndInert(t *testing.T) {
	f := compile(t, `event E { at: time @time }`)
	got := f.read(`{"at":"\u001b[2J` + strings.Repeat("x", 100_000) + `"}`)
	expect(t, got, `*"\x1b[2Jxxx*…"*`)
	if len(got[0]) > 200 {
		t.Errorf("the report has %d bytes", len(got[0]))
	}
}
