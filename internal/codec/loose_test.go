package codec_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"cep/internal/codec"
)

// rowOf returns a JSON row with a time and further members.
func rowOf(members string) string { return `{"at":"2026-03-01",` + members + "}\n" }

func TestLooseFields(t *testing.T) {
	const items = `"items":[{"sku":"a","n":[1,2]},{"n":[3]},{"sku":"\u00e9","n":4}]`
	for _, c := range []fieldCase{
		{"json", `"x":{"b":[1.50, null], "a":"\u00e9"}`, `{"a":"é","b":[1.5,null]}`},
		{"json", `"x":"200"`, `"200"`},
		{"json", `"x":""`, `""`},
		{"json?", `"x":null`, `null`},
		{"json", `"x":null`, "!field `x` is null; if that may be, declare it as `json?`"},
		{"[json]", `"x":[1,"a",{}]`, `[1,"a",{}]`},
		{`json? @missing("NA")`, `"x":"NA"`, `null`},

		{"int? @lenient", `"x":{"value":1}`, `null`},
		{"int? @lenient", `"X":1`, `null`},
		{"int? @lenient", `"x":1,"x":2`, `null`},
		{"[int]? @lenient", `"x":[1,"2"]`, `null`},
		{"int? @lenient", `"x":1`, `1`},

		{`json @from("$row")`, `"n": 1`, `{"at":"2026-03-01","n":1}`},
		{`string @from("$row")`, `"n": 1`, `"{\"at\":\"2026-03-01\",\"n\": 1}"`},
		{`json @from("$row")`, `"$row":7`, `7`},

		{`[string] @from("items[*].sku")`, items, `["a","é"]`},
		{`[string?] @from("items[*].sku")`, items, `["a",null,"é"]`},
		{`json @from("items[*].sku")`, items, `["a","é"]`},
		{`[int] @from("items[*].n[*]")`, items, `[1,2,3,4]`},
		{`[int] @from("items[*].n[0]")`, items, `[1,3]`},
		{`[int] @from("items[0].n[*]")`, items, `[1,2]`},
		{`[int] @from("items[*].n[-1]")`, `"items":[{"n":[1,2]},{"n":[]},{"n":[3]}]`, `[2,3]`},
		{`string @from("items[-1].sku")`, items, `"é"`},
		{`int @from("items[-3].n[-1]")`, items, `2`},
		{`string? @from("items[-4].sku")`, items, `null`},
		{`string? @from("items[-1]")`, `"items":[]`, `null`},
		{`[int] @from("items[*].a.b")`, `"items":[{"a":{"b":1}},{"a.b":2},7]`, `[1,2]`},
		{`[int] @from("items[*].n")`, `"items":[null,[{"n":1}],{"n":2}]`, `[2]`},
		{`[int] @from("items[*].n")`, `"items":[[{"n":1}]]`, `!*@from("items[*][*].n") would give a list`},
		{`[int] @from("items[*][*].n")`, `"items":[[{"n":1}]]`, `[1]`},
		{`[int] @from("items[*].n")`, `"items":[]`, `[]`},
		{`[int] @from("items[*].n")`, `"items":{"n":1}`, `[1]`},
		{`[int]? @from("items[*].n")`, `"other":1`, `null`},
		{`[int] @from("items[*].n")`, `"items":[{"n":1}],"items[*].n":[9]`, `[9]`},
		{`[int] @from("items[*].n")`, `"items":[{"n":1},{"N":2}]`, "!field `x` is missing, but the row has \"N\"*"},
		{`[int] @from("items[*].sku")`, items, "!field `x[0]` is \"a\": a string, not an int"},
		{`string @from("items.sku")`, items, "!field `x` is missing: its path meets an array, and @from(\"items[*].sku\") would give a list"},
		{`string? @from("items.sku")`, items, `null`},
	} {
		t.Run(c.declared+" "+c.written, func(t *testing.T) { c.run(t, rowOf(c.written), "1") })
	}
}

func TestLooseCells(t *testing.T) {
	for _, c := range []fieldCase{
		{"json", `"{""a"": [1]}"`, `{"a":[1]}`},
		{"json", `200`, `200`},
		{"json", `true`, `true`},
		{"json", `1.10`, `"1.10"`},
		{"json", `007`, `"007"`},
		{"json", `{oops`, `"{oops"`},
		{"json?", ``, `null`},
		{"int? @lenient", `many`, `null`},
		{`[int] @from("x[*].n")`, `"[{""n"":1},{""n"":2}]"`, `[1,2]`},
		{`json @from("$row")`, `" 1"`, `{"at":"2026-03-01","x":" 1"}`},
		{`json @from("$row")`, ``, `{"at":"2026-03-01"}`},
		{`string @from("$row")`, ` "1"`, `"2026-03-01, \"1\""`},
	} {
		t.Run(c.declared+" "+c.written, func(t *testing.T) { c.run(t, "at,x\n2026-03-01,"+c.written, "2") })
	}
}

func TestTheRowOfALog(t *testing.T) {
	f := compile(t, ticks(`channel c: E from "c" format "syslog"
		event E @pattern('for (?<user>\w+)(?<host> at)?', "message") { time: time @time  line: string @from("$row")  cells: json @from("$row") }`))
	expect(t, f.read("Mar  1 09:00:00 gate sshd: for ann\r\n"),
		`E{*"line":"Mar  1 09:00:00 gate sshd: for ann","cells":{"app":"sshd","message":"for ann","time":"Mar  1 09:00:00","user":"ann"}}`)
}

func TestAReportNamesWhatWouldHaveReadTheRow(t *testing.T) {
	f := compile(t, `event E @lenient { at: time @time  must: int  may: int? }  event F { at: time @time  may: int? }`)
	expect(t, f.read(`{"type":"E","at":"2026-03-01","must":1,"may":[]}
		{"type":"E","at":"2026-03-01","must":[]}
		{"type":"F","at":"2026-03-01","may":[]}
		{"type":"F","at":"2026-03-01","May":1}
		{"type":"F","at":[]}`),
		`E{*"may":null}`,
		"line 2: *a list, not an int; `int? @lenient` would take it as missing, and `json` as it is",
		"line 3: *a list, not an int; @lenient would take it as missing, and `json` as it is",
		"line 4: *can give another name; @lenient would take it as missing",
		"line 5: *a list, not a time")
}

// gaps reads a stream, and spells what its tally says.
func (f fixture) gaps(t *testing.T, text string) (lines []string) {
	t.Helper()
	var total codec.Tally
	if err := f.each(strings.NewReader(text), codec.Source{}, func(d *codec.Decoder, _ *codec.Chunk, _ *codec.Row) { total.Take(d.Tally()) }); err != nil {
		t.Fatal(err)
	}
	for _, gap := range slices.Concat(total.Excused(), total.Unread()) {
		lines = append(lines, fmt.Sprintf("%s %d %s", gap.Field, gap.Rows, gap.Hint))
	}
	return lines
}

func TestTheTally(t *testing.T) {
	f := compile(t, `event E { at: time @time  user_id: int?  city: string? @from("adress.city")  zip: int? @from("address.zipp")
		qty: [int]? @from("items[*].qtty")  sku: string? @from("items.sku")  code: int? @lenient  nothing: int?  rare: int?  agent_name: string? }`)
	row := rowOf(`"userId":1,"address":{"city":"Rome","zip":1},"items":[{"sku":"a","qty":1}],"code":"x","nothing":null,"browser_agent":"y"`)
	expect(t, f.gaps(t, strings.Repeat(row, 99)), "E.code 99 ", `E.sku 99 *@from("items[*].sku")*`)
	expect(t, f.gaps(t, strings.Repeat(row, 99)+rowOf(`"rare":1,"code":1`)),
		"E.code 99 ",
		`E.user_id 100 the rows have "userId"`,
		`E.city 100 the rows have "address"`,
		`E.zip 100 the rows have "zip"`,
		`E.qty 100 the rows have "qty"`,
		`E.sku 99 *@from("items[*].sku")*`,
		"E.nothing 100 ",
		`E.agent_name 100 no row has "agent_name", and the nearest that no field reads is "browser_agent"`)

	f = compile(t, `event E @pattern("^(?<at>.+)|(?<user>x)") { at: time @time  user: string? }`)
	expect(t, f.gaps(t, strings.Repeat("2026-03-01\n", 100)), "E.user 100 its group took no part*")

	f = compile(t, `channel c: E from "c" format "logfmt"  event E { at: time @time  levl: string? }`)
	expect(t, f.gaps(t, strings.Repeat("at=2026-03-01 level=info\n", 100)), `E.levl 100 the rows have "level"`)
}

// FuzzParts checks that no rule can tell a json of the parts that it reads from the whole.
func FuzzParts(f *testing.F) {
	for _, row := range []string{
		`{"a":{"b":1,"c":{"d":"\u00e9"}},"n":"x","list":[{"n":1}],"other":2}`, `{"a":[{"b":1}],"n":null}`, `{"a":"text","0":1}`,
		`{"a":{"b":1},"a":{"c":2}}`, `{"a":{"b":1,"b":2}}`, `{"a.b":1,"a":{}}`, `{"A":{"b":1},"N":1}`, `{"n":"\ud800"}`, `{"$row":{"n":1}}`,
		`{"a":{"0":1,"c":[5]},"$key":null}`, `{"Typed":1}`, `{"\u006e":1}`,
	} {
		f.Add(`{"a":{"b":0},"n":0}`, row)
	}
	const source = `event E { r: json? @from("$row")  a: json?  typed: int?  k: string? @from("$key")  lists: json? @from("list[0]")
		seen: [json?] = [r.a.b, r.a.c.d, r.n, r.Typed, r["0"], r.a["0"], r.a.c[0], r.list[0].n, a.b, a.c, lists.n] }`
	whole, parted := compile(f, source), compile(f, source)
	parted.schema.KeepParts(parted.Program)
	decode := func(fix fixture, first, second string) (row codec.Row, seen string) {
		d := fix.schema.NewDecoder()
		d.DecodeMessage(codec.Message{Payload: []byte(first)})
		row = d.DecodeMessage(codec.Message{Payload: []byte(second), Key: "k", HasKey: true})
		shown := fix.show(&row)
		return row, shown[max(0, strings.LastIndex(shown, `,"seen":[`)):]
	}
	if row, _ := decode(parted, "{}", `{"n":1,"unread":2}`); row.Fields[0].Str() != `{"n":1}` {
		f.Fatalf("the parts of the row are %s", row.Fields[0].Str())
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		_, want := decode(whole, first, second)
		if _, got := decode(parted, first, second); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestAJSONThatIsUsedWholeIsKeptWhole(t *testing.T) {
	for use, want := range map[string]string{
		`on e: E(r.a == 1)  emit R { b: e.r.b.c }`:                                  `{"a":1,"b":{"c":2}}`,
		`on w: E over last(2) ttl 1h  emit R { n: count(w), b: first(w).r.b }`:      `{"b":{"c":2,"d":3}}`,
		`on e: E  each v in e.r.b { emit R { v } }`:                                 `{"b":{"c":2,"d":3}}`,
		`on e: E  emit R { a: e.r.a, n: len(e.r) }`:                                 "",
		`on e: E  emit R { a: e.r.a, v: e.r[string(e.at)] }`:                        "",
		`on e: E  emit R { a: e.r.a, e }`:                                           "",
		`on w: E over last(2) ttl 1h  emit R { a: first(w).r.a, all: collect(w) }`:  "",
		`on w: E over last(2) ttl 1h  emit R { a: first(w).r.a, e: last(w) }`:       "",
		`on w: E over last(2) ttl 1h  emit R { a: last(w).r.a, l: [x for x in w] }`: "",
		`on e: E(r.a == 1)  emit R { b: b_of(e) }`:                                  "",
	} {
		const row = `{"a":1,"at":"2026-03-01","b":{"c":2,"d":3}}`
		source := `event E { at: time @time  r: json @from("$row") }  rule r { ` + use + " }"
		if strings.Contains(use, "b_of") {
			source += "  func b_of(e: E): json? = e.r.b"
		}
		f := compile(t, source)
		f.schema.KeepParts(f.Program)
		if want == "" {
			want = row
		}
		expect(t, f.read(row), `E{*"r":`+want+"}")
	}
}
