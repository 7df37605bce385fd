package timefmt

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func mustForLogs(t testing.TB, zone string) *Format {
	t.Helper()
	f, err := ForLogs(zone)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func mustParse(t testing.TB, text string) int64 {
	t.Helper()
	nanos, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return nanos
}

func TestForLogs(t *testing.T) {
	f, near := mustForLogs(t, "Europe/Paris"), mustParse(t, "2030-02-01")
	for text, want := range map[string]string{
		"Mar  1 09:00:01":                  "2030-03-01T08:00:01Z",
		"Mar 1 09:00:01":                   "2030-03-01T08:00:01Z",
		"Mar 01 09:00:01.123456":           "2030-03-01T08:00:01.123456Z",
		"Mar  1 2026 09:00:01":             "2026-03-01T08:00:01Z",
		"Sun Mar  1 09:00:01 2026":         "2026-03-01T08:00:01Z",
		"17/May/2015:10:05:03 -0700":       "2015-05-17T17:05:03Z",
		"17/May/2015 10:05:03":             "2015-05-17T08:05:03Z",
		"Wed 2026-07-01 09:00:01 CEST":     "2026-07-01T07:00:01Z",
		"Wed 2026-07-01 09:00:01 +04":      "2026-07-01T05:00:01Z",
		"2026-03-01T09:00:01+0200":         "2026-03-01T07:00:01Z",
		"2026-03-01T09:00:01.000003-07:00": "2026-03-01T16:00:01.000003Z",
		"2026-03-01T09:00:01Z":             "2026-03-01T09:00:01Z",
	} {
		nanos, yearless, err := f.ParseNear(text, near)
		if got := string(standard.Append(nil, nanos)); err != nil || got != want || yearless != strings.HasPrefix(want, "2030") {
			t.Errorf("%q: got %s, %t and %v, want %s", text, got, yearless, err, want)
		}
		if n := testing.AllocsPerRun(5, func() { _, _, _ = f.ParseNear(text, near) }); n != 0 {
			t.Errorf("%q takes %v allocations", text, n)
		}
	}
	for text, want := range map[string]string{
		"":                            "not a time such as Mar",
		"Mar 32 09:00:01":             "no such date",
		"Mar  1 25:00:01":             "no such time of day",
		"17//2015:10:05:03 +0000":     "not a time such as Mar",
		"17/05/2015:10:05:03 +0000":   `@format("%d/%m/%Y:%H:%M:%S %z") would read it`,
		"Feb 29 09:00:01":             "2030 has no 29 February; give the year of a file's first row with --year",
		"Wed 2026-07-01 09:00:01 EDT": `EDT is not an abbreviation of the zone Europe/Paris; @zone("America/New_York") would read it`,
	} {
		if _, _, err := f.ParseNear(text, near); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestLayoutsWithNoYear(t *testing.T) {
	for layout, lacks := range map[string]bool{"%b %d %T": true, "%j %R": true, "%F": false, "%s": false, "unix": false, "": false} {
		if f := mustNew(t, layout, ""); f.MayLackYear() != lacks || f.CanParseNear() != nil || (f.CanParse() != nil) != lacks {
			t.Errorf("%q: got %t, %v and %v", layout, f.MayLackYear(), f.CanParseNear(), f.CanParse())
		}
	}
	if err := mustNew(t, "%H:%M", "").CanParseNear(); err == nil {
		t.Error("a layout with no date is accepted")
	}
	f := mustNew(t, "%d/%m %I:%M %p", "")
	if nanos, yearless, err := f.ParseIn("29/02 1:00 PM", 2024); nanos != mustParse(t, "2024-02-29 13:00") || !yearless || err != nil {
		t.Errorf("got %d, %t and %v", nanos, yearless, err)
	}
	// The leap day that is eleven months away is not meant.
	for near, want := range map[string]bool{"2023-12-31": true, "2024-08-01": true, "2023-03-28": false, "2025-02-28": false} {
		if nanos, _, err := f.ParseNear("29/02 1:00 PM", mustParse(t, near)); (err == nil) != want || want && nanos != mustParse(t, "2024-02-29 13:00") {
			t.Errorf("near %s: got %d and %v", near, nanos, err)
		}
	}
}

func TestTheNearestYearIsChosen(t *testing.T) {
	const day = secondsPerDay * nanosPerSecond
	formats := []*Format{mustForLogs(t, ""), mustForLogs(t, "Pacific/Kiritimati"), mustNew(t, "%b %e %T", "America/Los_Angeles")}
	rapid.Check(t, func(t *rapid.T) {
		f := rapid.SampledFrom(formats).Draw(t, "format")
		near := rapid.Int64Range(minNanos+800*day, maxNanos-800*day).Draw(t, "near")
		away := rapid.OneOf(rapid.Int64Range(-200*day, 200*day), rapid.Int64Range(177*day, 185*day)).Draw(t, "away")
		text := time.Unix(0, near+away).UTC().Format(time.Stamp)
		got, _, err := f.ParseNear(text, near)
		if strings.HasPrefix(text, "Feb 29") {
			return
		}
		middle := time.Unix(0, near).Year()
		for year := middle - 2; year <= middle+2; year++ {
			if other, _, otherErr := f.ParseIn(text, year); err != nil || otherErr == nil && abs(other-near) < abs(got-near) {
				t.Fatalf("%q gives %d and %v, but is nearer in %d", text, got, err, year)
			}
		}
	})
}

// FuzzForLogs checks that the format of logs reads the default spellings as the default format does.
func FuzzForLogs(f *testing.F) {
	for _, text := range []string{"Mar  1 09:00:01", "17/May/2015:10:05:03 +0000", "Sun 2026-03-01 09:00:01 CET", "2026/3/1 9:00 +0100 CET m=+0.1"} {
		f.Add(text, int64(0))
	}
	logs, usual := mustForLogs(f, "Europe/Rome"), mustNew(f, "", "Europe/Rome")
	f.Fuzz(func(t *testing.T, text string, near int64) {
		got, yearless, err := logs.ParseNear(text, near)
		if want, ok := usual.Try(text); ok && (got != want || yearless || err != nil) {
			t.Fatalf("got %d, %t and %v, want %d", got, yearless, err, want)
		}
	})
}

var usualTimes = []string{
	"Mar  1 09:00:01", "Dec 31 23:59:60", "17/May/2015:10:05:03 -0330", "2026-03-01T09:00:01.123456789+23:59", "2026-03-01 09:00:01,5",
}

// readsAsUsual checks the quick reader against the general ones, and reports whether it took the text.
func readsAsUsual(t *testing.T, f *Format, text string) bool {
	t.Helper()
	quick := blank
	if !quick.readUsual(text, f.logs) {
		return false
	}
	if general, err := f.read(text); err != nil || quick != general {
		t.Fatalf("%q is read as %+v, but in general as %+v and %v", text, quick, general, err)
	}
	return true
}

func TestUsualTimesWithAnyByteChanged(t *testing.T) {
	logs := mustForLogs(t, "")
	for _, text := range usualTimes {
		if !readsAsUsual(t, logs, text) {
			t.Errorf("%q is not read quickly", text)
		}
		for i := range len(text) {
			readsAsUsual(t, logs, text[:i])
			for b := range 256 {
				changed := text[:i] + string([]byte{byte(b)}) + text[i+1:]
				readsAsUsual(t, logs, changed)
				readsAsUsual(t, standard, changed)
			}
		}
	}
}

func FuzzUsual(f *testing.F) {
	for _, text := range usualTimes {
		f.Add(text)
	}
	logs := mustForLogs(f, "")
	f.Fuzz(func(t *testing.T, text string) {
		readsAsUsual(t, logs, text)
		readsAsUsual(t, standard, text)
	})
}

func BenchmarkForLogs(b *testing.B) {
	near := mustParse(b, "2026-10-01")
	for _, zone := range []string{"", "Europe/Paris"} {
		f := mustForLogs(b, zone)
		for _, text := range []string{"Oct  1 09:00:01", "17/May/2015:10:05:03 +0000", "2026-03-01T09:00:01.123456+01:00"} {
			b.Run(zone+" "+text, func(b *testing.B) {
				for b.Loop() {
					_, _, _ = f.ParseNear(text, near)
				}
			})
		}
	}
}
