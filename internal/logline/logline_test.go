package logline

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

// show joins the cells with |, and writes a missing one as ∅.
func show(l *Line, names []string) string {
	cells := slices.Clone(l.Cells[:len(names)])
	for i := range cells {
		if !l.has(i) {
			cells[i] = "∅" + cells[i]
		}
	}
	return strings.Join(cells, "|")
}

var syslogLines = map[string]string{
	"Mar  1 09:00:01 gate sshd[411]: Failed password for ann":                   "Mar  1 09:00:01|gate|sshd|411|Failed password for ann|∅|∅",
	"Mar 01 09:00:01.123456 gate kernel: eth0: link is up":                      "Mar 01 09:00:01.123456|gate|kernel|∅|eth0: link is up|∅|∅",
	"<34>Oct 11 22:14:15 a.example su:  two spaces":                             "Oct 11 22:14:15|a.example|su|∅| two spaces|4|2",
	"<0>Oct 11 22:14:15 postfix/smtpd[7]: no host":                              "Oct 11 22:14:15|∅|postfix/smtpd|7|no host|0|0",
	"<191>Oct 11 22:14:15 cron: no host":                                        "Oct 11 22:14:15|∅|cron|∅|no host|23|7",
	"<13>app[5]: no time":                                                       "∅|∅|app|5|no time|1|5",
	"Mar  1 09:00:01 fe80:: (sd-pam)[9]:":                                       "Mar  1 09:00:01|fe80::|(sd-pam)|9||∅|∅",
	"Mar  1 09:00:01 gate kernel: [ 12.5] usb[1]: new":                          "Mar  1 09:00:01|gate|kernel|∅|[ 12.5] usb[1]: new|∅|∅",
	"Mar  1 09:00:01 gate kernel:[12.5] usb":                                    "Mar  1 09:00:01|gate|kernel|∅|[12.5] usb|∅|∅",
	"Mar  1 09:00:01 gate app[7] no colon":                                      "Mar  1 09:00:01|gate|app|7|no colon|∅|∅",
	"Mar  1 09:00:01 gate last message repeated 3 times":                        "Mar  1 09:00:01|gate|∅|∅|last message repeated 3 times|∅|∅",
	"Mar  1 09:00:01 --- last message repeated 1 time ---":                      "Mar  1 09:00:01|∅|∅|∅|--- last message repeated 1 time ---|∅|∅",
	"Mar  1 09:00:01 gate syslogd 1.4.1: restart.":                              "Mar  1 09:00:01|gate|∅|∅|syslogd 1.4.1: restart.|∅|∅",
	"Mar  1 09:00:01 gate http://example.org is down":                           "Mar  1 09:00:01|gate|∅|∅|http://example.org is down|∅|∅",
	"Mar  1 09:00:01 mac Google Chrome Helper[88]: hello":                       "Mar  1 09:00:01|mac|Google Chrome Helper|88|hello|∅|∅",
	"Mar  1 09:00:01 mac launchd[1] (com.example[5]): gone":                     "Mar  1 09:00:01|mac|launchd|1|(com.example[5]): gone|∅|∅",
	"Mar  1 09:00:01 box daemon.info init: starting":                            "Mar  1 09:00:01|box|init|∅|starting|3|6",
	"Sun Mar  1 09:00:01 2026 authpriv.warn dropbear[3]: bad":                   "Sun Mar  1 09:00:01 2026|∅|dropbear|3|bad|10|4",
	"<166>Mar 01 2026 09:00:01: %ASA-6-302013: Built":                           "Mar 01 2026 09:00:01|∅|%ASA-6-302013|∅|Built|20|6",
	"2026-03-01T09:00:01.123456+01:00 gate sshd[1]: hello":                      "2026-03-01T09:00:01.123456+01:00|gate|sshd|1|hello|∅|∅",
	"2026-03-01T09:00:01-0500 gate sshd[1]: hello":                              "2026-03-01T09:00:01-0500|gate|sshd|1|hello|∅|∅",
	"2026-03-01 09:00:01 CET sshd[1]: CET is the host":                          "2026-03-01 09:00:01|CET|sshd|1|CET is the host|∅|∅",
	"Sun 2026-03-01 09:00:01 CET gate sshd[1]: hello":                           "Sun 2026-03-01 09:00:01 CET|gate|sshd|1|hello|∅|∅",
	"Sun 2026-03-01 09:00:01 -03 gate sshd[1]: hello":                           "Sun 2026-03-01 09:00:01 -03|gate|sshd|1|hello|∅|∅",
	"<34>1 2026-03-01T09:00:01.003Z gate su - ID47 - \ufeffsu: failed":          "2026-03-01T09:00:01.003Z|gate|su|∅|su: failed|4|2",
	`<165>1 2026-03-01T09:00:01Z - app w1 - [a@1 b="x\"] \\"][c d="]"] [hello]`: "2026-03-01T09:00:01Z|∅|app|w1|[hello]|20|5",
	`<165>1 - gate - 7 - [a@1 b="c"]`:                                           "∅|gate|∅|7|∅|20|5",
}

const visit = `192.0.2.1 - - [17/May/2015:10:05:03 +0000] `

const visited = "192.0.2.1|∅|17/May/2015:10:05:03 +0000|"

var accessLines = map[string]string{
	visit + `"GET /a?b=c HTTP/1.1" 200 512`:                             visited + "GET|/a?b=c|HTTP/1.1|200|512|∅|∅",
	visit + `"GET / HTTP/2.0" 304 - "http://a/" "curl/8 (x)"`:           visited + "GET|/|HTTP/2.0|304|∅|http://a/|curl/8 (x)",
	visit + `"GET / HTTP/1.1" 200 5 "-" "" "10.0.0.1" rt=0.003`:         visited + "GET|/|HTTP/1.1|200|5|∅|",
	visit + `"GET / HTTP/1.1" 200 5 1234`:                               visited + "GET|/|HTTP/1.1|200|5|∅|∅",
	visit + `"GET /a b HTTP/1.1" 400 0`:                                 visited + "GET|/a b|HTTP/1.1|400|0|∅|∅",
	visit + `"GET /old one" 200 0`:                                      visited + "GET|/old one|∅|200|0|∅|∅",
	visit + `"OPTIONS * RTSP/1.0" 400 0`:                                visited + "OPTIONS|*|RTSP/1.0|400|0|∅|∅",
	visit + `"-" 408 - "-" "-"`:                                         visited + "∅|∅|∅|408|∅|∅|∅",
	visit + `"" 400 0`:                                                  visited + "∅|∅|∅|400|0|∅|∅",
	visit + `"\x16\x03\x01 /\xfc" 400 0`:                                visited + "∅|∅|∅|400|0|∅|∅",
	visit + `"GET /\"a\" HTTP/1.1" 200 1 "\x22\\" "\xc3\xa9 \xe4\q\x4"`: visited + `GET|/"a"|HTTP/1.1|200|1|"\|é \xe4\q\x4`,
	`2001:db8::1 - Ann [B] Lee [T] "GET / HTTP/1.1" 401 1`:              "2001:db8::1|Ann [B] Lee|T|GET|/|HTTP/1.1|401|1|∅|∅",
	`::1 id "" [T] "GET / HTTP/1.1" 401 1`:                              "::1||T|GET|/|HTTP/1.1|401|1|∅|∅",
	`example.org:443 192.0.2.1 - ann [T] "GET / HTTP/1.1" 200 1`:        "192.0.2.1|ann|T|GET|/|HTTP/1.1|200|1|∅|∅",
	`192.0.2.1, 10.0.0.1 - - [T] "GET / HTTP/1.1" 200 1`:                "192.0.2.1, 10.0.0.1|∅|T|GET|/|HTTP/1.1|200|1|∅|∅",
}

var logfmtLines = map[string]string{
	`level=info msg="disk \"a\" full\n" retry`: "[{level info} {msg disk \"a\" full\n} {retry true}]",
	" a= b=\"\"\tc=1  a=2 ":                    "[{a } {b } {c 1} {a 2}]",
	`url=/a?b=c size=5" path=C:\new`:           `[{url /a?b=c} {size 5"} {path C:\new}]`,
	`"a b"=1 é="\u00e9\ud83d\ude00\ud83d"`:     `[{a b 1} {é é😀\ud83d}]`,
}

type splitter func(l *Line, text string) error

func logfmt(l *Line, text string) error {
	_, err := l.Logfmt(text)
	return err
}

var formats = []struct {
	name  string
	split splitter
	show  func(*Line) string
	lines map[string]string
}{
	{"syslog", (*Line).Syslog, func(l *Line) string { return show(l, SyslogCells) }, syslogLines},
	{"access", (*Line).Access, func(l *Line) string { return show(l, AccessCells) }, accessLines},
	{"logfmt", logfmt, func(l *Line) string { return fmt.Sprint(l.pairs) }, logfmtLines},
}

func TestLinesThatFit(t *testing.T) {
	var l Line
	for _, format := range formats {
		for text, want := range format.lines {
			if err := format.split(&l, text); err != nil || format.show(&l) != want {
				t.Errorf("%s:\n got %s and %v\nwant %s", text, format.show(&l), err, want)
			}
			if n := testing.AllocsPerRun(5, func() { _ = format.split(&l, text) }); n != 0 {
				t.Errorf("%s takes %v allocations", text, n)
			}
		}
	}
}

func TestLinesThatDoNotFit(t *testing.T) {
	syslog, access := (*Line).Syslog, (*Line).Access
	for _, c := range []struct {
		split      splitter
		text, want string
	}{
		{syslog, "hello there", "starts with a time such as"},
		{syslog, "Mar  1 09:00:01", "cut short"},
		{syslog, "Mar  1 09:00:01 gate", "cut short"},
		{syslog, "<13>Mar  1 09:0", "starts with a time"},
		{syslog, "<192>Mar  1 09:00:01 gate a: b", "<0> to <191>"},
		{syslog, "<13>1 2026-03-01T09:00:01Z gate app", "cut short"},
		{syslog, `<13>1 2026-03-01T09:00:01Z gate app - - [a b="]`, "no closing ]"},
		{syslog, "<13>1 2026-03-01T09:00:01Z gate app - - hello", "[structured data]"},
		{syslog, "      at main.go:12", "indented"},
		{syslog, `{"a":1}`, "looks like JSON"},
		{syslog, visit + `"GET / HTTP/1.1" 200 1`, "`format \"access\"` would read it"},
		{syslog, "a=1 b=2", "`format \"logfmt\"` would read it"},
		{access, visit[:20], "cut short"},
		{access, visit + `"GET / HT`, "cut short"},
		{access, visit + `"GET / HTTP/1.1" 200`, "cut short"},
		{access, visit + `"GET / HTTP/1.1" 200 1 "-" "Mozilla`, "cut short"},
		{access, visit + `"GET / HTTP/1.1" 200 1 "-" "Mozi` + visit + `"GET / HTTP/1.1" 200 1`, "not followed by a space"},
		{access, visit + `"GET / HTTP/1.1" "a.example" 200 1`, "a layout of its own"},
		{access, "Mar  1 09:00:01 gate nginx: " + visit + `"GET / HTTP/1.1" 200 1`, "`format \"syslog\"` would read it"},
		{syslog, "\x1b[31mMar  1 09:00:01 gate a: b\x1b[0m", "colour codes"},
		{syslog, "Mar\u00a0\u00a01 09:00:01 gate a: b", "no-break spaces"},
		{syslog, "\x00\x00Mar  1 09:00:01 gate a: b", "NUL bytes"},
		{access, "\x1b[31m" + visit + `"GET / HTTP/1.1" 200 1`, "colour codes"},
		{access, "\x00" + visit + `"GET / HTTP/1.1" 200 1`, "NUL bytes"},
		{logfmt, "\x1b[36mlevel\x1b[0m=info", "colour codes"},
		{logfmt, "level=\x1b[31merror\x1b[0m", "colour codes"},
		{logfmt, "the server has started", "no key=value"},
		{logfmt, `a="b`, "cut short"},
		{logfmt, `a="b"c=d`, "not followed by a space"},
		{logfmt, "a = b", "no key"},
		{logfmt, `{"a":"b=c"}`, "looks like JSON"},
	} {
		if err := c.split(new(Line), c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestRemarksAreNoRows(t *testing.T) {
	for _, text := range []string{"", " \t", "-- Boot 5f1c --", "-- No entries --", "-- Logs begin at Sun 2026-03-01 09:00:01 CET. --"} {
		if err := new(Line).Syslog(text); !errors.Is(err, ErrNoRow) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestGuess(t *testing.T) {
	for text, want := range map[string]string{
		"Mar  1 09:00:01 gate kernel: a=1 b=2":       "syslog",
		visit + `"GET /?a=b HTTP/1.1" 200 1`:         "access",
		`at=info msg="a b c d" retry`:                "logfmt",
		"2026-03-01T09:00:01Z ERROR db: no answer":   "",
		"2026-03-01 09:00:01 [main] db: no answer":   "",
		"2026-03-01 09:00:01,ann,1":                  "",
		"the answer is x=1":                          "",
		"x=1 is the answer that the server has sent": "",
		"ann,http://example.org/?a=b":                "",
	} {
		if got := Guess(text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

// fuzz checks that a used Line gives what a new one does, and that valid text stays valid.
func fuzz(f *testing.F, format int, more func(t *testing.T, text string)) {
	c := formats[format]
	for text := range c.lines {
		f.Add(text)
	}
	var used Line
	f.Fuzz(func(t *testing.T, text string) {
		var fresh Line
		err, usedErr := c.split(&fresh, text), c.split(&used, text)
		if got := c.show(&fresh); (err == nil) != (usedErr == nil) || got != c.show(&used) || utf8.ValidString(text) && !utf8.ValidString(got) {
			t.Fatalf("got %q and %v, but then %q and %v", got, err, c.show(&used), usedErr)
		}
		more(t, text)
	})
}

func FuzzSyslog(f *testing.F) {
	fuzz(f, 0, func(t *testing.T, text string) {
		var l Line
		if err := l.Syslog("Mar  1 09:00:01 gate app[1]: " + text); err != nil || l.Cells[syslogMessage] != text {
			t.Fatalf("as a message it is read as %q, with %v", l.Cells[syslogMessage], err)
		}
	})
}

func FuzzAccess(f *testing.F) {
	fuzz(f, 1, func(t *testing.T, text string) {
		var l Line
		quoted := strconv.Quote(text)
		err := l.Access(visit + quoted + ` 200 1 "-" ` + quoted)
		if err != nil || l.Cells[accessStatus] != "200" || utf8.ValidString(text) && text != "-" && l.Cells[accessAgent] != text {
			t.Fatalf("as a request and an agent it is read as %s, with %v", show(&l, AccessCells), err)
		}
	})
}

func FuzzLogfmt(f *testing.F) {
	fuzz(f, 2, func(t *testing.T, text string) {
		pairs, err := new(Line).Logfmt("a=" + strconv.QuoteToASCII(text) + " b=1")
		if err != nil || len(pairs) != 2 || utf8.ValidString(text) && pairs[0].Value != text {
			t.Fatalf("as a value it is read as %q, with %v", pairs, err)
		}
	})
}

func BenchmarkSplit(b *testing.B) {
	for i, text := range []string{
		"Mar  1 09:00:01 gate sshd[411]: Failed password for invalid user test from 203.0.113.9 port 5011 ssh2",
		visit + `"GET /images/search.png HTTP/1.1" 200 203023 "http://example.org/talks/2013/" "Mozilla/5.0 (X11; Linux x86_64) Firefox/115.0"`,
		`time=2026-03-01T09:00:01Z level=info msg="request done" method=GET path=/a status=200 took=12ms`,
	} {
		b.Run(formats[i].name, func(b *testing.B) {
			var l Line
			for b.Loop() {
				_ = formats[i].split(&l, text)
			}
		})
	}
}
