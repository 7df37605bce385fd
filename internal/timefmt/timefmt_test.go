package timefmt

import (
	"errors"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func mustNew(t testing.TB, format, zone string) *Format {
	t.Helper()
	f, err := New(format, zone)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestParse(t *testing.T) {
	const rome = "Europe/Rome"
	for _, c := range []struct{ format, zone, text, want string }{
		{"", "", "2026-03-01", "2026-03-01T00:00:00Z"},
		{"", "", "2026/3/1 9:05", "2026-03-01T09:05:00Z"},
		{"", "", "2024-02-29T09:00:00.1234567891Z", "2024-02-29T09:00:00.123456789Z"},
		{"", "", "2026-03-01 09:00:00,5 +0130", "2026-03-01T07:30:00.5Z"},
		{"", "", "2026-03-01 09:00:00-05", "2026-03-01T14:00:00Z"},
		{"", "", "2016-12-31T23:59:60Z", "2017-01-01T00:00:00Z"},
		{"", rome, "2026-07-01 10:00 UTC", "2026-07-01T10:00:00Z"},
		{"", rome, "2026-03-29 02:30", "2026-03-29T01:30:00Z"}, // skipped
		{"", rome, "2026-03-29 03:00", "2026-03-29T01:00:00Z"},
		{"", rome, "2026-10-25 02:30", "2026-10-25T00:30:00Z"}, // occurs twice
		{"", rome, "2026-10-25 03:00", "2026-10-25T02:00:00Z"},
		{"", "America/New_York", "2026-11-01 01:30", "2026-11-01T05:30:00Z"},
		{"", "", "2026-03-01 09:00:00 +0000 UTC", "2026-03-01T09:00:00Z"},
		{"", "", "2026-03-01 09:00:00.5 -0600 CST m=+0.100000001", "2026-03-01T15:00:00.5Z"},
		{"", rome, "2026-03-01 09:00:00 +0545 +0545", "2026-03-01T03:15:00Z"},
		{"", "", "2026-03-01T09:00:00+01:00[Europe/Paris]", "2026-03-01T08:00:00Z"},
		{"", "", "2026-03-01T09:00Z[UTC][u-ca=iso8601]", "2026-03-01T09:00:00Z"},
		{"", rome, "2026-10-25 02:30 CEST", "2026-10-25T00:30:00Z"},
		{"", rome, "2026-10-25 02:30 CET", "2026-10-25T01:30:00Z"},
		{"", rome, "2026-07-01 10:00 CET", "2026-07-01T09:00:00Z"}, // out of season, it keeps its meaning
		{"", "Europe/Moscow", "2014-07-01 10:00 MSK", "2014-07-01T06:00:00Z"},
		{"", "Europe/Moscow", "2015-07-01 10:00 MSK", "2015-07-01T07:00:00Z"},
		{"%a %b %d %T %Z %Y", "America/New_York", "Sun Nov  1 01:30:00 EST 2026", "2026-11-01T06:30:00Z"},
		{"unix", "", "1772355600.123456789", "2026-03-01T09:00:00.123456789Z"},
		{"unix", "", "-1.5", "1969-12-31T23:59:58.5Z"},
		{"unix_ms", "", "1.7723556e12", "2026-03-01T09:00:00Z"},
		{"unix_us", "", "1", "1970-01-01T00:00:00.000001Z"},
		{"unix_ns", "", "1772355600123456789", "2026-03-01T09:00:00.123456789Z"},
		{"%d/%b/%Y:%T %z", "", "01/MAR/2026:10:00:00 +0100", "2026-03-01T09:00:00Z"},
		{"%A, %B %e, %y %I:%M %p", "", "Sunday, March  1, 26 12:05 am", "2026-03-01T00:05:00Z"},
		{"%Y%j%H%M%S.%f", "", "2024366235959.25", "2024-12-31T23:59:59.25Z"},
		{"%c", "", "Sun Mar  1 09:00:00 2026", "2026-03-01T09:00:00Z"},
		{"%x,%l %p", "", "03/01/26, 9 PM", "2026-03-01T21:00:00Z"},
		{"%s.%f%%", "", "1.5%", "1970-01-01T00:00:01.5Z"},
	} {
		nanos, err := mustNew(t, c.format, c.zone).Parse(c.text)
		if got := string(standard.Append(nil, nanos)); err != nil || got != c.want {
			t.Errorf("%q in %q: got %s and %v, want %s", c.text, c.format, got, err, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ format, text, want string }{
		{"", "2026-02-29T00:00:00Z", "no such date"},
		{"", "2026-03-01T24:00:00Z", "no such time of day"},
		{"", "0001-01-01T00:00:00Z", "between the years 1678 and 2261"},
		{"", "2026-03-01 09:00 CST", `@zone("America/Chicago") or @zone("Asia/Shanghai") would read it`},
		{"", "2026-03-01 09:00 XYZT", "XYZT is read only with a @zone that has that abbreviation; name the zone"},
		{"", "2026-03-01 09:00 PM", "not a time such as"},
		{"", "2026-03-01 09:00 +0100 ", "not a time such as"},
		{"", "2026-03-01 09:00 +0100 later", "not a time such as"},
		{"", "2026-03-01 09:00 GMT +0100", "not a time such as"},
		{"", "2026-03-01T09:00:00+01:00[Europe/Paris", "not a time such as"},
		{"", "Mar  1 09:00:01", `; @format("%b %d %H:%M:%S") would read it`},
		{"%b %d %T", "Mar  1 09:00:01", "has no year"},
		{"", "2026-03/01", "not a time such as"},
		{"", "13/02/2026 10:00", `; @format("%d/%m/%Y %H:%M") would read it`},
		{"", "1/2/2026 1:00:00 PM", `@format("%d/%m/%Y %I:%M:%S %p") or @format("%m/%d/%Y %I:%M:%S %p")`},
		{"", "Sun, 01 Mar 2026 09:00:00 GMT", `@format("%a, %d %b %Y %H:%M:%S %z")`},
		{"", "20260301", `@format("%Y%m%d")`},
		{"", "1772355600", `@format("unix")`},
		{"unix", "1772355600000", `2261; @format("unix_ms")`},
		{"", "46082.375", "a spreadsheet's day numbers"},
		{"unix", "1e999", "between the years"},
		{"unix_ms", "2026-03-01", "with no @format"},
		{"%m/%d/%Y", "13/02/2026", `no such date; @format("%d/%m/%Y")`},
		{"%Y %j", "2026 366", "no such date"},
	} {
		if _, err := mustNew(t, c.format, "").Parse(c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in %q: got %v, want %s", c.text, c.format, err, c.want)
		}
	}
}

func TestBadFormats(t *testing.T) {
	for format, want := range map[string]string{
		"yyyy-MM-dd": "unknown time format", "%Y-%Q": `"%Q"`, "%Y%": "ends inside", "%H:%M": "no year", "%b %d %T": "cep works the year out",
		"%Y-%M-%d": "no month", "%F %I:%M": "no %p",
	} {
		f, err := New(format, "")
		if err == nil {
			err = f.CanParse()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", format, err, want)
		}
	}
}

func TestAppend(t *testing.T) {
	nanos := time.Date(2026, 3, 1, 12, 5, 9, 120e6, time.UTC).UnixNano()
	for format, want := range map[string]string{
		"":                      "2026-03-01T13:05:09.12+01:00",
		"unix":                  "1772366709.12",
		"%F %T.%f %z":           "2026-03-01 13:05:09.120000 +0100",
		"%a %-d %b, %-I%p 2006": "Sun 1 Mar, 1PM 2006",
		"%j %u %w %3f %:z %Z":   "060 7 0 120 +01:00 CET",
	} {
		if got := string(mustNew(t, format, "Europe/Rome").Append(nil, nanos)); got != want {
			t.Errorf("%q: got %s, want %s", format, got, want)
		}
	}
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	formats := []*Format{standard, mustNew(t, "unix", ""), mustNew(t, "unix_ms", ""), mustNew(t, "%d %B %Y %I:%M:%S.%9f %p", "")}
	rapid.Check(t, func(t *rapid.T) {
		nanos := rapid.Int64Range(minNanos, maxNanos).Draw(t, "nanos")
		for _, f := range formats {
			text := string(f.Append(nil, nanos))
			if got, err := f.Parse(text); err != nil || got != nanos {
				t.Fatalf("%s is read as %d, with %v", text, got, err)
			}
		}
	})
}

// FuzzParse checks the fast path against the general one, and that against package time.
func FuzzParse(f *testing.F) {
	for _, text := range []string{"2026-03-01T09:00:00Z", "1969-12-31T23:59:59.999Z", "2024-02-29T09:00:00+01:00", "2026-03-01T09:00:0:Z"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var general int64
		p, err := standard.read(text)
		if err == nil {
			general, err = p.instant(nil)
		}
		if fast, ok := parseUTC(text); ok && (err != nil || fast != general) {
			t.Fatalf("the fast path gives %d, the general one %d and %v", fast, general, err)
		}
		if want, wantErr := time.Parse(time.RFC3339Nano, text); err == nil && wantErr == nil && want.UnixNano() != general {
			t.Fatalf("got %d, want %d", general, want.UnixNano())
		}
		for _, format := range Candidates(text) {
			if _, _, err := mustNew(t, format, "").parse(text, year{exactly: leapYear}); err != nil && !errors.Is(err, errAbbreviation) {
				t.Fatalf("%q is proposed, but does not read it", format)
			}
		}
	})
}
