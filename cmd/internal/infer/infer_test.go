package infer

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"cep/compiler"
	"cep/internal/codec"
	"cep/stdlib"
)

func declare(name, text string) (string, error) {
	return Declarations([]Input{{Name: name, Reader: strings.NewReader(text)}})
}

// refusedRows compiles a program, and returns why it refuses rows of the text.
func refusedRows(t *testing.T, program, text string) []string {
	t.Helper()
	cepx, _, err := compiler.Compile(fstest.MapFS{"x.cep": {Data: []byte(program)}}, []string{"x.cep"}, compiler.Options{})
	if err != nil {
		t.Fatalf("%v\n%s", err, program)
	}
	net, err := compiler.Load(cepx)
	if err != nil {
		t.Fatal(err)
	}
	schema, err := codec.ForChannel(net.Program, 0, stdlib.Standard())
	if err != nil {
		t.Fatal(err)
	}
	splitter, err := codec.NewSplitter(strings.NewReader(text), schema, codec.Source{Year: leapYear})
	if err != nil {
		return []string{err.Error()}
	}
	defer splitter.Close()
	var refused []string
	for d, c := schema.NewDecoder(), new(codec.Chunk); !errors.Is(err, io.EOF); {
		if err = splitter.Next(c); err != nil && !errors.Is(err, io.EOF) {
			return append(refused, err.Error())
		}
		for row := range d.Decode(c) {
			if row.Kind == codec.Bad || row.Kind == codec.Other {
				refused = append(refused, fmt.Sprint(row.Raw, " ", row.Problem))
			}
		}
	}
	return refused
}

// samples has a text, and then lines that its declarations must have.
var samples = map[string][]string{
	"spreadsheet": {
		"Meter report;;;;;;\n\nSite ID;Read At;kWh;Zip;Price;In;Größe\nNA;13/02/2026 10:00;NA;01234;1,5;TRUE;1\n" +
			"EU;01/03/2026 10:00;12;99999;2,5;false;1e3\nEU;02/03/2026 10:00;;12345;3;true;2\n",
		`event Reading {`, `site_id: string @key @from("Site ID") // the key is a guess (2 values)`,
		`read_at: time @time @from("Read At") @format("%d/%m/%Y %H:%M")` + "\n", `k_wh: int? @from("kWh") @missing("NA")`,
		`zip: string`, `price: string @from("Price") // values such as "1,5"`, `in_: bool`, `: float @from("Größe")`,
	},
	"numbers that are not": {
		"at;a;b;c;d;e;f\n2026-03-01;1;12;1.200;1.200;$5;1\u00a0200\n2026-03-02;2,5;#DIV/0!;3;0.125;$6.50;3\n2026-03-03;3;7;45.000;4;$7;4\n",
		`a: string // values such as "2,5" are text`, `b: string // most values are numbers, but not "#DIV/0!"`,
		"c: float // that the point in 1.200 does not set off thousands is a guess", "d: float\n",
		`e: string // values such as "$5"`, "f: string // values such as",
	},
	"day numbers":     {"time,n\n46082.375,1\n", "a spreadsheet's day numbers"},
	"day or month":    {"at,n\n01/02/2026,1\n", `@format("%d/%m/%Y") // the order of day and month is a guess: "%m/%d/%Y" fits too`},
	"date and clock":  {"date,time\n2026-03-01,09:00\n", `at: time @time = time.parse("${date} ${time}", "%Y-%m-%d %H:%M")`},
	"no time":         {"a|b\n1|x\n", "no field looks like a time"},
	"small counts":    {`{"t":0,"v":1}`, `t: time @time @format("unix") // that these are seconds since 1970 is a guess`},
	"unnamed count":   {`{"id":1772355600,"x":1772355600000}`, "id: int", `x: time @time @format("unix_ms") // that this is the time is a guess`},
	"columns at odds": {"at,x,x,\n2026-03-01,1,2,3\n", `"x" is left out`, "no name is left out"},
	"nested": {
		`{"updated":1772355600,"m":{"ts":1772355600000,"id":1},"id":"a","l":[{"a":1},{"a":1.5,"d":null}],"k":[{"b c":2}],"mix":1,"big":18446744073709551615}
		 {"updated":1772355600,"m":{"ts":1772355600001},"id":"b","l":[],"mix":"x","none":null}
		 {"$clock":"2026-03-02"}`,
		`updated: time @format("unix")`, `ts: time @time @from("m.ts") @format("unix_ms")`, `m_id: int? @from("m.id")`,
		"l: [{ a: float, d: string? }]", "k: [json]?", "mix: json\n", "big: decimal?", "none: string? // never has a value",
	},
	"tags": {
		`{"kind":"order.created","at":"2026-03-01","n":1}` + "\n" + `{"kind":"Paid","at":"2026-03-01","by":"card"}`,
		`event OrderCreated @tag("order.created") {`, "event Paid {", `channel events: OrderCreated | Paid from "events" tag "kind"`,
	},
	"a list and then a text": {`{"a":[],"b":1}` + "\n" + `{"a":"y","b":2}`, "a: json\n"},
	"a list beside a number": {`{"a":[[1],2],"b":1}`, "a: [json]\n"},
	"rivals": {
		`{"id":1,"ID":[1,"x"],"user":"ann","a.b":1,"l[0]":1}` + "\n" + `{"id":2,"User":{"":1},"a":{"b":"x"},"l":["x"]}`,
		"id: int\n", `"user" is left out: it would be confused with "User"`, `"a.b" is left out`, `"l[0]" is left out: it would be confused with an element of "l"`,
	},
	"names that are data": {
		`{"at":"2026-03-01","codes":{"200":7,"404":1},"hosts":{"a":{"up":1},"b":{"up":0},"c":{"up":1}},"from":{"ip":"a"},"none":{}}`,
		"codes: map[int?]", "hosts: json", `ip: string @key @from("from.ip")`, "none: json",
	},
	"abbreviation": {"at,n\n2026-07-01 09:00:00 CEST,1\n", `at: time @time @zone("Europe/Paris") // the zone is a guess`},
	"no year":      {"at,n\nMar  1 09:00:01,1\n", `at: time @time @format("%b %d %H:%M:%S")`},
	"syslog": {
		"-- Boot 1f --\nMar  1 09:00:01 gate sshd[1]: a, b\nMar  1 09:00:02 gate kernel: c=d\n",
		"from 2 rows", "time: time @time\n", "host: string @key", "pid: int?", `line: string @from("$row")`, "@pattern",
		`channel events: Reading from "events" format "syslog"`,
	},
	"syslog in a zone": {"Wed 2026-07-01 09:00:01 EDT gate app[w]:\n", `@zone("America/New_York")`, "pid: string?", "message: string?"},
	"access": {
		`::1 - - [17/May/2015:10:05:03 +0000] "GET /a,b HTTP/1.1" 200 5`,
		"client: string @key", "status: int\n", "bytes: int?", "agent: string?", `format "access"`,
	},
	"logfmt": {
		"ts=2026-03-01T09:00:00Z http.status=200 msg=\"a, b\"\nts=2026-03-01T09:00:01Z http.status=404 retry\n",
		"ts: time @time", `http_status: int @from("http.status")`, "msg: string?", "retry: bool?", `format "logfmt"`,
	},
	"an application's log": {
		"2026-03-01 09:00:01,123 INFO db: up\n2026-03-01 09:00:02,000 ERROR db: down\n",
		"event Reading @pattern(`^", "time: time @time", "line: string", `format "lines"`,
	},
	"prose": {"It was late\nand, as ever, dark\nby then\nin town\n", "line: string", "all rows get the same time", `format "lines"`},
	"pages": {
		`{"next":2,"rows":[{"at":"2026-03-01","n":1}]}{"next":null,"rows":[{"at":"2026-03-02","n":2},{"at":"2026-03-03","n":3}]}`,
		"from 3 rows", "at: time @time", "n: int\n",
	},
	"pages that share a name with their rows": {
		`{"id":"p1","rows":[{"at":"2026-03-01"}]}{"id":"p2","rows":[{"at":"2026-03-02"},{"at":"2026-03-03","id":3}]}`, "from 3 rows", "id: int?",
	},
	"an empty page first": {`{"next":2,"rows":[]}{"next":3,"rows":[{"at":"2026-03-01"}]}{"next":4,"rows":[]}`, "from 1 row", "at: time @time"},
	"an empty list first": {`{"tags":[]}` + "\n" + `{"tags":["a"],"n":1}`, "from 2 rows", "n: int?"},
	"pages with no time":  {`{"rows":[{"a":1},{"b":2}]}` + "\n" + `{"rows":[{"a":3}]}`, "from 3 rows", "a: int?"},
	"rows with lists": {
		`{"at":"2026-03-01","items":[{"at":"2026-03-02","n":1}]}` + "\n" + `{"at":"2026-03-02","items":[]}`,
		"from 2 rows", "items: [{ at: time, n: int }]",
	},
	"one shape needs no tag": {`{"type":"a","at":"2026-03-01"}` + "\n" + `{"type":"b","at":"2026-03-01"}`, "type: string"},
	"names stay text":        {`{"at":"2026-03-01","x${}\"\n}":1,"y\nrule":[1,"a"]}`, `x: int @from("x\${}\"\u000a}")`, `y_rule: [json] @from("y\u000arule")`},
}

func TestDeclarationsReadTheirFile(t *testing.T) {
	for name, sample := range samples {
		t.Run(name, func(t *testing.T) {
			program, err := declare("dir/readings.gz", sample[0])
			if err != nil {
				t.Fatal(err)
			}
			mustContain(t, program, sample[1:]...)
			if refused := refusedRows(t, program, sample[0]); refused != nil {
				t.Errorf("%s refuses %q", program, refused)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "no row",
		"a,b\n":                                "no row",
		"2026-03-01,ann\n2026-03-02,bob\n":     `no header, since a column would be named "2026-03-01"`,
		"ann,1772355600\nbob,1772355601\n":     "no header",
		"a\x00,\x00b\x00\n\x001\x00,\x002\x00": "UTF-16 with no byte-order mark",
		"a,b\ncaf\xe9,1\n":                     "in:2: the row is not valid UTF-8",
		"{\"a\":\n{'a'\n":                      "most rows",
	} {
		if _, err := declare("in", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

// readsItsInput checks that a text's declarations compile, and refuse no more rows than their comments say.
// It reports whether there were any.
func readsItsInput(t *testing.T, text string) bool {
	t.Helper()
	program, err := declare("in", text)
	if err != nil {
		return false
	}
	foretold := 0
	for _, found := range refusalNote.FindAllStringSubmatch(program, -1) {
		n, _ := strconv.Atoi(found[1])
		foretold += n
	}
	if refused := refusedRows(t, program, text); len(refused) > foretold {
		t.Errorf("%s\nfrom %q refuses %q", program, text, refused)
	}
	return true
}

var refusalNote = regexp.MustCompile(`(\d+) (other )?rows? (could not be read|will be refused)`)

func FuzzDeclarations(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample[0])
	}
	f.Fuzz(func(t *testing.T, text string) { readsItsInput(t, text) })
}

func inputs(namesAndTexts ...string) (all []Input) {
	for pair := range slices.Chunk(namesAndTexts, 2) {
		all = append(all, Input{Name: pair[0], Reader: strings.NewReader(pair[1])})
	}
	return all
}

func mustContain(t *testing.T, program string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(program, want) {
			t.Errorf("no %s in\n%s", want, program)
		}
	}
}

func TestFilesOfOneKindShareAType(t *testing.T) {
	for _, c := range []struct{ first, second, want string }{
		{`{"at":"2026-03-01","n":1}`, `{"at":"2026-03-02","n":1.5,"b":true}`, "n: float\n  b: bool?"},
		{`{"at":"2026-03-01","n":1}`, `[{"at":"2026-03-02","n":"x"}]`, "n: json"},
		{`{"type":"A","at":"2026-03-01","n":1}`, `{"type":"B","at":"2026-03-02","m":1}`, "event B {"},
		{"at,n\n2026-03-01,1\n", "N;extra;At\n;x;2026-03-02\n", `"extra" is left out: "a" has no such column`},
		{"at,n\n2026-03-01,x\n", `{"at":"2026-03-02","n":1}`, "n: json"},
		{"at,n\n2026-03-01,1\n", `{"at":"2026-03-02","n":"1"}`, "n: string"},
		{"", "a=1\n", "a: int"},
	} {
		program, err := Declarations(inputs("a", c.first, "b", c.second))
		if err != nil {
			t.Fatal(err)
		}
		mustContain(t, program, c.want)
		if refused := append(refusedRows(t, program, c.first), refusedRows(t, program, c.second)...); refused != nil {
			t.Errorf("%s refuses %q", program, refused)
		}
	}
}

func TestFilesOfOtherKindsGetChannels(t *testing.T) {
	files := []string{"orders.csv", "at,sum\n2026-03-01,1\n", "visits.csv", "at,page\n2026-03-01,a\n", "orders.log", "Mar  1 09:00:01 gate a: b\n"}
	program, err := Declarations(inputs(files...))
	if err != nil {
		t.Fatal(err)
	}
	mustContain(t, program, `channel orders: Order from "orders"`+"\n", `channel visits: Visit from "visits"`,
		`channel orders_2: Order_2 from "orders_2" format "syslog"`)
	if refused := refusedRows(t, program, files[1]); refused != nil {
		t.Errorf("%s refuses %q", program, refused)
	}
	if _, err := Rows(inputs(files...)); err == nil || !strings.Contains(err.Error(), "orders.csv and orders.log are in different formats") {
		t.Errorf("as rows they give %v", err)
	}
}

func TestJSONOfAnotherShapeGetsAChannel(t *testing.T) {
	for _, c := range [][2]string{
		{`{"id":1,"a":1,"b":1}`, `{"id":1,"c":1,"d":1}`},
		{`{"id":1,"at":"2026-03-01"}`, `{"id":1,"sent":"2026-03-01"}`},
	} {
		program, err := Declarations(inputs("a", c[0], "b", c[1]))
		if err != nil {
			t.Fatal(err)
		}
		mustContain(t, program, "channel a: A from", "channel b: B from")
	}
}

func TestTheBeginningOfAPipe(t *testing.T) {
	var zipped bytes.Buffer
	z := gzip.NewWriter(&zipped)
	fmt.Fprint(z, "at,n\n2026-03-01 09:00:00,1\n2026-03-01 09:00:01,-")
	z.Flush()
	const row = `{"at":"2026-03-01","n":1}`
	for text, want := range map[string]string{
		row + "\n" + row[:9]:                 "at: time @time\n  n: int?\n}",
		"[" + row + "," + row[:9]:            "at: time @time\n  n: int?\n}",
		`{"rows":[` + row + "," + row[:9]:    "at: time @time\n  n: int?\n}",
		zipped.String():                      "at: time @time\n  n: int?\n}",
		`{"n":1}`:                            "{\n  n: int?\n}",
		"It was late\n":                      "{\n  line: string?\n}",
		"date,clock,n\n2026-03-01,09:00,1\n": "date: string\n  clock: string\n  n: int?\n  at: time @time =",
	} {
		program, err := Rows([]Input{{Name: "stdin", Reader: strings.NewReader(text), Endless: true}})
		if err != nil || strings.Contains(program, "could not be read") {
			t.Fatalf("%q gives %v\n%s", text, err, program)
		}
		mustContain(t, program, want)
	}
}

func TestRowsHaveOneTypeAndNoKey(t *testing.T) {
	for name, sample := range samples {
		program, err := Rows(inputs("in", sample[0]))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		declared := regexp.MustCompile(`(?m)^ *//.*`).ReplaceAllString(program, "")
		if strings.Count(declared, "\nevent ") != 1 || !strings.Contains(declared, "\nevent Row ") || strings.Contains(declared, "@key") {
			t.Errorf("%s gives\n%s", name, program)
		}
		if refused := refusedRows(t, program, sample[0]); refused != nil {
			t.Errorf("%s refuses %q", program, refused)
		}
	}
	program, _ := Rows(inputs("in", `{"user":{"name":"ann"}}`))
	mustContain(t, program, `name: string @from("user.name")`, "user: json")
}
