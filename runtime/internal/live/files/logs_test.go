package files

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"
)

const failures = `channel auth: Failed from "auth" format "syslog"
event Failed @pattern("^failed (?<user>\\w+)", "message") { time: time @time  user: string @key }
rule alone {
  on f: Failed
  then no Failed
  within 1s
  emit Alone { at: f.time }
}
`

func TestALongLogFollowsItsYearsOnAnyThreads(t *testing.T) {
	var rows, want []string
	for at := time.Date(2019, 6, 1, 0, 0, 0, 0, time.UTC); len(rows) < 80_000; at = at.Add(time.Hour) {
		if rows = append(rows, at.Format(time.Stamp)+" host app: chatter\n"); len(rows)%1000 == 0 {
			rows[len(rows)-1] = at.Format(time.Stamp) + " host app: failed ann\n"
			want = append(want, at.Format(time.RFC3339))
		}
	}
	net := compile(t, failures)
	for _, threads := range []int{1, 7} {
		var results bytes.Buffer
		o := Options{Inputs: dealt(t, net, rows, 1), Year: 2019, Threads: threads, Results: &results, Until: Until{after: 1e9}}
		summary, err := Run(t.Context(), net, o)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for line := range strings.Lines(results.String()) {
			got = append(got, strings.Split(strings.Split(line, `"at":"`)[1], `"`)[0])
		}
		if !slices.Equal(got, want) {
			t.Errorf("on %d threads, got %v", threads, got)
		}
		if lines := summary.Lines(); !slices.Equal(lines, []string{"passed over: 79,920 rows that no pattern matched"}) {
			t.Errorf("on %d threads, the summary is %q", threads, lines)
		}
	}
}

func TestChatterDoesNotHoldTheClock(t *testing.T) {
	t.Parallel()
	r := startOnPipes(t, failures, Options{Idle: 4 * tick, Year: 2019})
	go func() {
		_, err := io.WriteString(r.pipes[0], "Mar  1 09:00:00 host app: failed ann\n")
		for ; err == nil; time.Sleep(tick / 10) {
			_, err = io.WriteString(r.pipes[0], "Mar  1 09:00:00 host app: chatter\n")
		}
	}()
	r.expect(`{"time":"2019-03-01T09:00:01Z","rule":"alone"`)
}

func TestATimeOfArrivalIsNeverHeldBack(t *testing.T) {
	t.Parallel()
	r := startOnPipes(t, `event Ping { n: int }  rule seen { on p: Ping  emit Seen { n: p.n } }`, Options{})
	before := time.Now()
	fmt.Fprintln(r.pipes[0], `{"n":1}`)
	r.expect(`"data":{"n":1}`)
	var result struct{ Time time.Time }
	if err := json.Unmarshal(r.lines.Bytes(), &result); err != nil || result.Time.Before(before) || result.Time.After(time.Now()) {
		t.Errorf("sent at %v, it arrived at %v (%v)", before, result.Time, err)
	}
}

func TestCausesAreToldApartByAllButTheirParticulars(t *testing.T) {
	var out bytes.Buffer
	r := newReporter(&job{Options: Options{Reports: &out, Progress: io.Discard}})
	for i := range 2 * timesShown {
		cause := fmt.Sprintf(`ip4 is "%c" at byte %d`, 'a'+i, i)
		r.add("f", cause, cause)
	}
	r.add("f", `ip6 is "a" at byte 0`, `ip6 is "a" at byte 0`)
	r.close()
	if text := out.String(); !strings.Contains(text, "f: ip6") || !strings.Contains(text, `and 10 more like f: ip4 is "a" at byte 0`) {
		t.Errorf("the reports are:\n%s", text)
	}
}

func TestRejectedRowsAreKeptAndTheirCausesCounted(t *testing.T) {
	good := paymentRows(30_000)
	rows := slices.Clone(good)
	for i := range 25 {
		rows[1000*i+1] = fmt.Sprintf(`{"card":"c","at":%d,"amount":"%d x","note":""}`+"\n", 1000*i+1, i)
	}
	rows[20_002], rows[20_003] = good[5], "{\xff\n"
	for source, reasons := range map[string]string{withLateness("0s"): "late malformed", payments: "malformed"} {
		net := compile(t, source)
		var reports, rejected bytes.Buffer
		if _, err := Run(t.Context(), net, Options{Inputs: dealt(t, net, rows, 1), Reports: &reports, Rejected: &rejected}); err != nil {
			t.Fatal(err)
		}
		seen := map[string]int{}
		for line := range strings.Lines(rejected.String()) {
			var kept struct {
				Reason, Payload string
				Line            int
				Binary          []byte `json:"payload_base64"`
			}
			if err := json.Unmarshal([]byte(line), &kept); err != nil || kept.Payload+string(kept.Binary)+"\n" != rows[kept.Line-1] {
				t.Errorf("kept %s (%v)", line, err)
			}
			seen[kept.Reason]++
		}
		if seen["malformed"] != 26 || seen["late"] != strings.Count(reasons, "late") {
			t.Errorf("kept %v, want %s", seen, reasons)
		}
		if text := reports.String(); strings.Count(text, "field `amount`") != timesShown+1 ||
			!strings.Contains(text, "and 15 more like ") || !strings.Contains(text, ":20004: not valid JSON") {
			t.Errorf("the reports are:\n%s", text)
		}
	}
}
