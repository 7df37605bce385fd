package codec_test

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"cep/internal/codec"
)

var wanted = ticks(`channel c: E from "c" format "syslog"  event E @pattern('^wanted', "message") { time: time @time }`)

// logOf returns a line for each day. One that ends in ? is not wanted.
func logOf(days ...string) string {
	var log strings.Builder
	for _, day := range days {
		day, unwanted := strings.CutSuffix(day, "?")
		log.WriteString(day + " 12:00:00 host app: " + map[bool]string{false: "wanted\n", true: "chatter\n"}[unwanted])
	}
	return log.String()
}

func at(date string) func() int64 {
	return func() int64 {
		t, _ := time.Parse(time.DateOnly, date)
		return t.UnixNano()
	}
}

func TestYears(t *testing.T) {
	f := compile(t, wanted)
	for name, c := range map[string]struct {
		source codec.Source
		days   []string
		want   string
	}{
		"given":                     {codec.Source{Year: 2019}, []string{"Mar  1"}, "2019-03-01"},
		"this year":                 {codec.Source{Now: at("2026-12-29")}, []string{"Mar  1"}, "2026-03-01"},
		"less than a day ahead":     {codec.Source{Now: at("2026-03-01")}, []string{"Mar  1"}, "2026-03-01"},
		"more than a day ahead":     {codec.Source{Now: at("2026-03-01")}, []string{"Mar  2"}, "2025-03-02"},
		"the latest leap year":      {codec.Source{Now: at("2026-12-29")}, []string{"Feb 29"}, "2024-02-29"},
		"over New Year":             {codec.Source{Now: at("2026-01-05")}, []string{"Dec 31", "Jan  1"}, "2025-12-31 2026-01-01"},
		"a straggler":               {codec.Source{Year: 2019}, []string{"Dec 31", "Jan  1", "Dec 31", "Jan  2"}, "2019-12-31 2020-01-01 2019-12-31 2020-01-02"},
		"a long gap":                {codec.Source{Year: 2019}, []string{"Jan  5", "Oct  1", "Mar  1"}, "2019-01-05 2019-10-01 2020-03-01"},
		"out of order":              {codec.Source{Year: 2019}, []string{"Jun  1", "Feb  1"}, "2019-06-01 2019-02-01"},
		"the first row is unwanted": {codec.Source{Year: 2019}, []string{"Dec 31?", "Jan  1"}, "2020-01-01"},
		"live": {
			codec.Source{Live: true, Pipe: true, Now: at("2026-01-05")}, []string{"Dec 31", "Jun  1", "Aug  1"}, "2025-12-31 2026-06-01 2025-08-01",
		},
		"live, and given": {codec.Source{Live: true, Pipe: true, Now: at("2026-01-05"), Year: 2019}, []string{"Dec 31", "Jan  1"}, "2019-12-31 2020-01-01"},
	} {
		t.Run(name, func(t *testing.T) {
			var want []string
			for date := range strings.FieldsSeq(c.want) {
				want = append(want, `E{"time":"`+date+`T12:00:00Z"}`)
			}
			got := f.readFrom(strings.NewReader(logOf(c.days...)), c.source)
			expect(t, slices.DeleteFunc(got, func(row string) bool { return row == "other" }), want...)
		})
	}
	expect(t, f.readFrom(strings.NewReader(logOf("Feb 29")), codec.Source{Year: 2019}), "line 1: field `time` is *")
	expect(t, f.readFrom(strings.NewReader(logOf("Mar  1")), codec.Source{}), "line 1: *year*")
}

func TestOtherTimesFallNearTheRowsOwn(t *testing.T) {
	f := compile(t, `event E { due: time @format("%d %b")  at: time @time @format("%d %b") }`)
	const rows = "due,at\n2 Jan,30 Dec\n"
	expect(t, f.read(rows), `E{"due":"2027-01-02T00:00:00Z","at":"2026-12-30T00:00:00Z"}`)
	checkPayloads(t, f, rows)

	f = compile(t, `event E { due: time @format("%d %b")  at: time @time }`)
	expect(t, f.read("due,at\n2 Jan,2019-12-30\n"), `E{"due":"2020-01-02T00:00:00Z","at":"2019-12-30T00:00:00Z"}`)
}

func TestAMessageTakesTheYearNearestToItsPublishing(t *testing.T) {
	f := compile(t, wanted)
	row := f.schema.NewDecoder().DecodeMessage(codec.Message{Payload: []byte(logOf("Dec 31")), PublishTime: at("2026-01-05")(), EventTime: 1})
	expect(t, []string{f.show(&row)}, `E{"time":"2025-12-31T12:00:00Z"}`)
}

// Each line is a chunk here, and all are decoded before any is checked, last first, so that every one starts with a guess.
func TestYearsDoNotDependOnTheOrderOfDecoding(t *testing.T) {
	f, random := compile(t, wanted), rand.New(rand.NewPCG(1, 0))
	var days []string
	for day := time.Date(2019, 1, 1, 0, 0, 0, 0, time.UTC); len(days) < 400; day = day.AddDate(0, 0, random.IntN(60)-5) {
		days = append(days, []string{day.Format("Jan _2"), day.Format("Jan _2?"), "Feb 29", "2019-01-01"}[max(0, random.IntN(9)-5)])
	}
	source := codec.Source{Live: true, Year: 2019}
	splitter, err := codec.NewSplitter(iotest.OneByteReader(strings.NewReader(logOf(days...))), f.schema, source)
	if err != nil {
		t.Fatal(err)
	}
	var chunks []*codec.Chunk
	for c := new(codec.Chunk); !errors.Is(splitter.Next(c), io.EOF); c = new(codec.Chunk) {
		chunks = append(chunks, c)
	}
	got, redone := make([]string, len(chunks)), make([]bool, len(chunks))
	var checks sync.WaitGroup
	for i, c := range slices.Backward(chunks) {
		d := f.schema.NewDecoder()
		decode := func() {
			for row := range d.Decode(c) {
				got[i] = f.show(row)
			}
		}
		decode()
		checks.Go(func() {
			for d.Misdated(c) {
				redone[i] = true
				decode()
			}
		})
	}
	checks.Wait()
	expect(t, got, f.readFrom(strings.NewReader(logOf(days...)), source)...)
	if !slices.Contains(redone, true) {
		t.Error("no guess was wrong")
	}
}

func TestTimeOfArrival(t *testing.T) {
	f := compile(t, `event E { got: time @from("$received")  sent: time? @from("$publish_time") }`)
	times := []int64{5e9, 3e9}
	now := func() (nanos int64) {
		nanos, times = times[0], times[1:]
		return nanos
	}
	var got []string
	err := f.each(iotest.OneByteReader(strings.NewReader("{}\n{}\n")), codec.Source{Live: true, Pipe: true, Now: now},
		func(_ *codec.Decoder, _ *codec.Chunk, row *codec.Row) {
			got = append(got, time.Duration(row.Time).String()+f.show(row))
		})
	if err != nil {
		t.Fatal(err)
	}
	row := f.schema.NewDecoder().DecodeMessage(codec.Message{Payload: []byte("{}"), EventTime: 1e9, PublishTime: 2e9})
	expect(t, append(got, time.Duration(row.Time).String()+f.show(&row)),
		`5sE{"got":"1970-01-01T00:00:05Z","sent":null}`, `5sE{"got":"1970-01-01T00:00:05Z","sent":null}`,
		`1sE{"got":"1970-01-01T00:00:02Z","sent":"1970-01-01T00:00:02Z"}`)

	f = compile(t, `event E { at: time @time @from("$received") }`)
	expect(t, f.read("{}"), "line 1: field `at` is missing: only a pipe or a Pulsar message has a time of arrival*")
}
