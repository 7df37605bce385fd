package codec_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"cep/compiler/network"
	"cep/internal/codec"
	"cep/stdlib"
)

// ticks lets a program in a Go string hold raw strings of its own.
func ticks(source string) string { return strings.ReplaceAll(source, "'", "`") }

var auth = ticks(`channel auth: Failed | Accepted from "auth" format "syslog"
	event Failed @pattern('^Failed password for (?<invalid>invalid user )?(?<user>\S+)', "message") { time: time @time  user: string  invalid: string? }
	event Accepted @pattern('^Accepted \w+ for (?<user>\S+)', "message") { time: time @time  pid: int  user: string }`)

const authLog = `Mar  1 09:00:01 gate sshd[411]: Failed password for invalid user test from 203.0.113.9
Mar  1 09:00:02 gate CRON[77]: session opened
-- Boot 1 --
Mar  1 09:00:04 gate sshd[412]: Failed password for ann from 203.0.113.9
what is this
<38>1 2026-03-01T10:00:05+01:00 gate sshd 413 - - Accepted password for ann
Mar  1 09:00:06 gate sshd: Accepted password for bob
{"$clock": "2026-03-02T00:00:00Z"}
`

func TestSyslogWithPatterns(t *testing.T) {
	f := compile(t, auth)
	expect(t, f.read(authLog),
		`Failed{"time":"2026-03-01T09:00:01Z","user":"test","invalid":"invalid user "}`,
		"other",
		`Failed{"time":"2026-03-01T09:00:04Z","user":"ann","invalid":null}`,
		"line 5: not a line of syslog*: what is this",
		`Accepted{"time":"2026-03-01T09:00:05Z","pid":413,"user":"ann"}`,
		"line 7: field `pid` is missing; if that may be, declare it as `int?`",
		"clock 2026-03-02T00:00:00Z")
	checkPayloads(t, f, authLog)
}

func TestLogsAsTheyAreSaved(t *testing.T) {
	f := compile(t, auth)
	clean := strings.Join(strings.Split(authLog, "\n")[:4], "\n")
	for name, text := range map[string]string{
		"CRLF": swap(clean, "\n", "\r\n"), "CR": swap(clean, "\n", "\r"), "blank lines": "\n" + swap(clean, "\n", "\n \n"),
		"joined marks": "\ufeff" + swap(clean, "\n", "\n\ufeff"), "gzip": gzipped(clean),
	} {
		t.Run(name, func(t *testing.T) { expect(t, f.read(text), f.read(clean)...) })
	}
	expect(t, f.read("PK\x03\x04\x14\x00"), "failed: in: this is not text*")
}

func TestBlanksAtALinesEndAreDropped(t *testing.T) {
	const fields = `{ time: time @time  user: string  line: string @from("$row") }`
	const line = "2026-03-01T09:00:00Z gate app: hello ann \t"
	for _, program := range []string{
		`event E @pattern('^(?<time>\S+) .* hello (?<user>.+)$') ` + fields,
		`channel c: E from "c" format "syslog"  event E @pattern('hello (?<user>\w+)$', "message") ` + fields,
	} {
		expect(t, compile(t, ticks(program)).read(line),
			`E{"time":"2026-03-01T09:00:00Z","user":"ann","line":"2026-03-01T09:00:00Z gate app: hello ann \t"}`)
	}
}

func TestTextFormats(t *testing.T) {
	const at = `"2026-03-01T09:00:00Z"`
	for name, c := range map[string][]string{
		"access": {
			`channel c: E from "c" format "access"  event E { time: time @time  user: string?  status: int  bytes: int?  agent: string? }`,
			`192.0.2.1 - ann [01/Mar/2026:10:00:00 +0100] "GET / HTTP/1.1" 200 5 "-" "curl"` + "\n" +
				`192.0.2.1 - - [01/Mar/2026:09:00:00 +0000] "GET / HTTP/1.1" 304 -`,
			`E{"time":` + at + `,"user":"ann","status":200,"bytes":5,"agent":"curl"}`,
			`E{"time":` + at + `,"user":null,"status":304,"bytes":null,"agent":null}`,
		},
		"logfmt": {
			`channel c: E from "c" format "logfmt"  event E { ts: time @time  status: int @from("http.status")  retry: bool?  user_id: int? }`,
			"ts=2026-03-01T09:00:00Z http.status=200 retry\nTS=2026-03-01T09:00:00Z HTTP.status=1 http.status=\"2\"\n" +
				"ts=2026-03-01T09:00:00Z http.status=1 http.status=2\nts=2026-03-01T09:00:00Z httpstatus=1",
			`E{"ts":` + at + `,"status":200,"retry":true,"user_id":null}`, `E{"ts":` + at + `,"status":2,"retry":null,"user_id":null}`,
			"line 3: field `status` is in the row twice*", `line 4: *the row has no "http.status"*`,
		},
		"a tag": {
			`channel c: A | B from "c" format "syslog" tag "app"  event A @tag("a") { time: time @time }  event B { time: time @time }`,
			"Mar  1 09:00:00 h a[1]: x\nMar  1 09:00:00 h c: x", `A{"time":` + at + "}", "other c",
		},
		"lines by default": {
			`event E @pattern('^(?<at>\S+) (?:(?<n>\d+)|n=(?<n>\d+)|none)') { at: time @time  N: int?  line: string }`,
			"2026-03-01T09:00:00Z 7\n2026-03-01T09:00:00Z n=8\n2026-03-01T09:00:00Z none\nat,n",
			`E{"at":` + at + `,"N":7,"line":"2026-03-01T09:00:00Z 7"}`, `E{*"N":8,*`, `E{*"N":null,*`, "other",
		},
		"the first match, and then the type with no pattern": {
			`channel c: Rest | A | B from "c" format "syslog"
			event Rest { time: time @time }  event B @pattern("b") { time: time @time }  event A @pattern("a ") { time: time @time }`,
			"Oct  1 09:00:00 h x: a b\nOct  1 09:00:00 h x: b\nOct  1 09:00:00 h x: c", "A{*", "B{*", "Rest{*",
		},
		"a group in the place of a cell": {
			`channel c: E from "c" format "syslog"  event E @pattern('^(?:at (?<host>\w+))?', "message") { time: time @time  host: string }`,
			"Mar  1 09:00:00 h x: at g\nMar  1 09:00:00 h x: nothing", `E{*"host":"g"}`, "line 2: field `host` is missing: its group took no part*",
		},
		"a member of JSON": {
			`event E @pattern('^took (?<ms>\d+)', "log.text") { at: time @time  ms: int }`,
			`{"at":` + at + `,"ms":"no","log":{"text":"took\u002012"}}` + "\n" + `{"log":{"text":[]}}` + "\n{}\n" + `{"log":{"Text":"took 1"}}`,
			`E{"at":` + at + `,"ms":12}`, "other", "other", "line 4: field `log.text` is missing, but the row has \"Text\"*",
		},
		"a column of CSV": {
			`event E @pattern('^took (?<ms>\d+)', "text") { at: time @time  ms: int }`,
			"at;Text\n2026-03-01T09:00:00Z;\"took 12; fine\"\n2026-03-01T09:00:00Z;idle", `E{"at":` + at + `,"ms":12}`, "other",
		},
		"blanks at the end": {
			`event A @pattern('^(?<at>\S+) a=(?<a>\S+) +(?<b>b)?$') { at: time @time  a: int }  event B @pattern('^(?<at>\S+) (?<b>.*)$') { at: time @time  b: string }`,
			"2026-03-01 a=1 \n2026-03-01 x \t", `A{*"a":1}`, `B{*"b":"x"}`,
		},
		"a CR inside the first line": {
			`event E @pattern('^(?<at>\S+)') { at: time @time }`, "2026-03-01 0%\r50%\n2026-03-02\n", "E{*03-01*", "E{*03-02*",
		},
		"a hole at the start": {
			`channel c: E from "c" format "syslog"  event E { time: time @time }`,
			"\x00\x00Mar  1 09:00:00 h a: x\nMar  1 09:00:00 h a: x", "line 1: *NUL*", "E{*",
		},
		"Go's durations": {
			`channel c: E from "c" format "logfmt"  event E { ts: time @time  took: duration }`, "ts=2026-03-01 took=250µs", `E{*"took":"250us"}`,
		},
		"bytes that are not text": {
			`event E @pattern('^(?<at>\S+) (?<name>\S+)') { at: time @time  name: string }`,
			"2026-03-01T09:00:00Z ann \xe9\n2026-03-01T09:00:00Z \xe9", `E{*"ann"}`, "line 2: field `name` is \"\\xe9\": not valid UTF-8*",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := compile(t, ticks(c[0]))
			expect(t, f.read(c[1]), c[2:]...)
			checkPayloads(t, f, c[1])
		})
	}
}

func TestAMessageIsALine(t *testing.T) {
	f := compile(t, auth)
	d := f.schema.NewDecoder()
	var got []string
	for _, payload := range []string{"2026-03-01T09:00:00Z h a: Failed password for ann\r\n", "", "-- Boot 1 --", string(codec.AppendClock(nil, 1))} {
		row := d.DecodeMessage(codec.Message{Payload: []byte(payload)})
		got = append(got, f.show(&row))
	}
	expect(t, got, `Failed{*"user":"ann",*`, "other", "other", "clock *")
}

func TestATableOfLines(t *testing.T) {
	f := compile(t, ticks(`event Bad @pattern('^(?<ip>[\d.]+)') { ip: string }`))
	rows, err := codec.ReadTable(f.Program, new(network.Table), stdlib.Standard(), "ips.txt", strings.NewReader("# a list\n192.0.2.1 # why\n"))
	if err != nil || len(rows) != 1 || rows[0].Field(0).Str() != "192.0.2.1" {
		t.Errorf("got %d rows, and %v", len(rows), err)
	}
}

// FuzzText checks, for each format, that any bytes give the same rows however they arrive, and that each row can be sent.
func FuzzText(f *testing.F) {
	f.Add(authLog)
	f.Add(`192.0.2.1 - ann [01/Mar/2026:10:00:00 +0100] "GET /\"x HTTP/1.1" 200 5 "-" "curl"`)
	f.Add("time=2026-03-01 n=1 message=\"7 \\\"x\\\"\" N\nDec 31 23:59:59 h a: 1\nJan  1 00:00:00 h a: x")
	var fixtures []fixture
	for _, format := range codec.Formats() {
		fixtures = append(fixtures, compile(f, ticks(fmt.Sprintf(`channel c: E from "c" format %q
			event E @pattern('(?<n>\d+)?(?<when>\w{3} +\d+ [\d:]+)?') {
				n: int?  when: time? @format("%%b %%e %%T")  raw: string @from("$row")  cells: json @from("$row")
				at: time @time = time.parse("2026", "%%Y")
			}`, format))))
	}
	fixtures = append(fixtures, compile(f, auth))
	f.Fuzz(func(t *testing.T, text string) {
		if strings.HasPrefix(text, "\x1f") || strings.HasPrefix(text, "\x28") {
			t.Skip("may be compressed")
		}
		for _, fix := range fixtures {
			trickled := fix.readFrom(iotest.OneByteReader(strings.NewReader(text)), codec.Source{Name: "in", Live: true, Year: 2026})
			if whole := fix.read(text); !slices.Equal(whole, trickled) {
				t.Fatalf("whole: %q\ntrickled: %q", whole, trickled)
			}
			checkPayloads(t, fix, text)
		}
	})
}
