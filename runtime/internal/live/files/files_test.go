package files

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"cep/compiler"
	"cep/compiler/network"
)

// tick is about how often the clock of silent input is looked at.
const tick = 50 * time.Millisecond

const payment = `event Payment { card: string @key  at: time @time @format("unix_ms")  amount: int  note: string }`

const payments = payment + `
rule probe {
  on small: Payment(amount < 3)
  then large: Payment(amount > 94)
  within 1s
  emit Probe { small: small.note, large: large.note }
}

rule alone {
  on p: Payment(amount == 50)
  then no Payment(amount > 49 and amount < 60)
  within 1s
  emit Alone { note: p.note }
}
`

func withLateness(lateness string) string {
	return payments + `channel payments: Payment from "payments" lateness ` + lateness
}

func compile(t testing.TB, source string) *network.Network {
	t.Helper()
	program, err := compiler.CompileText("test.cep", source, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return program.Network
}

// paymentRows returns rows a millisecond apart.
func paymentRows(count int) []string {
	random, rows := rand.New(rand.NewPCG(1, 0)), make([]string, count)
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"card":"c%d","at":%d,"amount":%d,"note":"payment %d"}`+"\n", random.IntN(100), i, random.IntN(100), i)
	}
	return rows
}

// shuffled moves each row by less than reach places.
func shuffled(rows []string, reach int) []string {
	random, rows := rand.New(rand.NewPCG(2, 0)), slices.Clone(rows)
	for part := range slices.Chunk(rows, reach) {
		random.Shuffle(len(part), func(i, j int) { part[i], part[j] = part[j], part[i] })
	}
	return rows
}

// dealt writes the rows into that many files in turn.
func dealt(t testing.TB, net *network.Network, rows []string, files int) []Input {
	t.Helper()
	folder, texts := t.TempDir(), make([][]byte, files)
	for i, row := range rows {
		texts[i%files] = append(texts[i%files], row...)
	}
	var paths []string
	for i, text := range texts {
		paths = append(paths, filepath.Join(folder, fmt.Sprint(i, ".jsonl")))
		if err := os.WriteFile(paths[i], text, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	inputs, err := Inputs(net, paths, nil)
	if err != nil {
		t.Fatal(err)
	}
	return inputs
}

func TestOrderThreadsAndMemoryDoNotShow(t *testing.T) {
	rows := paymentRows(30_000)
	lastSwapped := slices.Concat(rows[:len(rows)-2], []string{rows[len(rows)-1], rows[len(rows)-2]})
	var want string
	for _, c := range []struct {
		name, source string
		rows         []string
		files        int
		options      Options
	}{
		{"in order", withLateness("0s"), rows, 1, Options{Threads: 1}},
		{"threads", withLateness("0s"), rows, 1, Options{Threads: 5}},
		{"presumed in order", payments, rows, 1, Options{}},
		{"out of order at the end", payments, lastSwapped, 1, Options{}},
		{"within the lateness", withLateness("5s"), shuffled(rows, 5000), 1, Options{}},
		{"sorted", withLateness("0s"), shuffled(rows, len(rows)), 1, Options{Sort: true}},
		{"on disk", payments, shuffled(rows, len(rows)), 1, Options{Memory: 4 << 10}},
		{"three files", withLateness("1s"), shuffled(rows, 1000), 3, Options{}},
		{"many files", payments, shuffled(rows, len(rows)), 2 * manyInputs, Options{}},
	} {
		net := compile(t, c.source)
		var results, reports strings.Builder
		o := c.options
		o.Inputs, o.Results, o.Reports, o.Folder = dealt(t, net, c.rows, c.files), &results, &reports, t.TempDir()
		if summary, err := Run(t.Context(), net, o); err != nil || summary.Findings() {
			t.Fatalf("%s: %v %.500s", c.name, err, &reports)
		}
		if want == "" {
			want = results.String()
		}
		if results.String() != want || len(want) < 10_000 {
			t.Errorf("%s: the results differ: %d bytes against %d", c.name, results.Len(), len(want))
		}
	}
}

func TestReportsComeByLine(t *testing.T) {
	rows := paymentRows(10_000)
	var want []string
	for i := 100; i < len(rows); i += 333 {
		rows[i], rows[i+1], rows[i+2] = "{}\n", rows[0], "{\n"
		want = append(want, fmt.Sprint(i+1), fmt.Sprint(i+2), fmt.Sprint(i+3))
	}
	net := compile(t, withLateness("10ms"))
	var reports strings.Builder
	if _, err := Run(t.Context(), net, Options{Inputs: dealt(t, net, rows, 1), Reports: &reports, Threads: 4}); err != nil {
		t.Fatal(err)
	}
	var got []string
	for line := range strings.Lines(reports.String()) {
		_, rest, _ := strings.Cut(line, ".jsonl:")
		got = append(got, rest[:strings.IndexByte(rest, ':')])
	}
	if !slices.Equal(got, want) {
		t.Errorf("got lines %v, want %v", got, want)
	}
}

// The second copy fills whole chunks that are in order, and few of whose rows any rule needs.
func TestFaultsAndBadRowsComeInOneOrderOnAnyThreads(t *testing.T) {
	net := compile(t, withLateness("0s")+`
rule huge { on p: Payment(amount > 100) emit Huge { square: p.amount * p.amount } }`)
	rows := paymentRows(60_000)
	var want []string
	for i := 1000; i < len(rows); i += 20_000 { // a fault, and a chunk or more later a malformed or a late row
		rows[i] = fmt.Sprintf(`{"card":"c","at":%d,"amount":9000000000,"note":"huge"}`+"\n", i)
		if rows[i+9000] = "{\n"; i > 40_000 {
			rows[i+9000] = rows[0]
		}
		want = append(want, "rule huge", fmt.Sprintf(".jsonl:%d:", i+9001))
	}
	for _, threads := range []int{1, 2, 5} {
		var reports strings.Builder
		if _, err := Run(t.Context(), net, Options{Inputs: dealt(t, net, rows, 1), Reports: &reports, Threads: threads}); err != nil {
			t.Fatal(err)
		}
		if !slices.EqualFunc(slices.Collect(strings.Lines(reports.String())), want, strings.Contains) {
			t.Errorf("on %d threads, want %q in:\n%s", threads, want, &reports)
		}
	}
}

func TestRowsThatNoRuleNeedsAreLateToo(t *testing.T) {
	rows, net := paymentRows(20_000), compile(t, withLateness("10ms"))
	summary, err := Run(t.Context(), net, Options{Inputs: dealt(t, net, slices.Concat(rows, rows), 1)})
	if err != nil {
		t.Fatal(err)
	}
	if want := int64(len(rows) - 11); summary.late != want {
		t.Errorf("%d rows were late, want %d", summary.late, want)
	}
}

func TestEventsThatMatchNothingAllocateNothing(t *testing.T) {
	net := compile(t, payment+`rule r { on Payment(amount < 0) emit R {} }`)
	allocations := func(rows int) float64 {
		o := Options{Inputs: dealt(t, net, paymentRows(rows), 1), Threads: 1}
		return testing.AllocsPerRun(1, func() {
			if _, err := Run(t.Context(), net, o); err != nil {
				t.Fatal(err)
			}
		})
	}
	if few, many := allocations(20_000), allocations(120_000); many-few > 500 {
		t.Errorf("100,000 more rows took %v more allocations", many-few)
	}
}

func TestRowsComeAsRunTakesThem(t *testing.T) {
	net := compile(t, payments)
	rows := paymentRows(4)
	rows = []string{rows[3], `{"$clock":"1970-01-01T00:00:00.002Z"}` + "\n", rows[0], "{}\n", rows[2], rows[1]}
	var got []string
	summary, err := Rows(t.Context(), net, Options{Inputs: dealt(t, net, rows, 1)}, func(row Row) error {
		if !row.Clock && !bytes.Contains(row.Payload, []byte(`"card":"`+row.Key+`"`)) {
			t.Errorf("%s has the key %q", row.Payload, row.Key)
		}
		got = append(got, string(row.Payload)+"\n")
		return nil
	})
	if err != nil || !summary.Findings() {
		t.Fatalf("the bad row is no finding, or %v", err)
	}
	if want := []string{rows[2], rows[5], rows[4], rows[1], rows[0]}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnInterruptStopsAFile(t *testing.T) {
	net := compile(t, payments)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Run(ctx, net, Options{Inputs: dealt(t, net, paymentRows(10), 1)}); !errors.Is(err, errInterrupted) {
		t.Errorf("got %v", err)
	}
}

// A pipeRun is a run on live input, with its results and reports as one stream of lines.
type pipeRun struct {
	*testing.T
	pipes []*io.PipeWriter
	lines *bufio.Scanner
}

func startOnPipes(t *testing.T, source string, o Options) pipeRun {
	net, r := compile(t, source), pipeRun{T: t}
	for channel, c := range net.Channels {
		if c.From != "" {
			in, pipe := io.Pipe()
			input := standardInput(in)
			input.channel = channel
			o.Inputs, r.pipes = append(o.Inputs, input), append(r.pipes, pipe)
			t.Cleanup(func() { pipe.Close() })
		}
	}
	printed, out := io.Pipe()
	o.Results, o.Reports, r.lines = out, out, bufio.NewScanner(printed)
	stuck := time.AfterFunc(time.Minute, func() { out.Close() })
	t.Cleanup(func() { stuck.Stop(); printed.Close() })
	go func() {
		_, err := Run(t.Context(), net, o)
		out.CloseWithError(err)
	}()
	return r
}

func (r pipeRun) send(at int64, amount int) {
	fmt.Fprintf(r.pipes[0], `{"card":"c","at":%d,"amount":%d,"note":""}`+"\n", at, amount)
}

func (r pipeRun) expect(part string) {
	r.Helper()
	if !r.lines.Scan() || !strings.Contains(r.lines.Text(), part) {
		r.Fatalf("got %q (%v), want %q", r.lines.Text(), r.lines.Err(), part)
	}
}

func TestTheClockOfSilentInputRunsOn(t *testing.T) {
	t.Parallel()
	r := startOnPipes(t, withLateness("0s")+` event Other { at: time @time }  channel silent: Other from "silent"`, Options{Idle: tick})
	r.send(1000, 50)
	r.expect(`{"time":"1970-01-01T00:00:02Z","rule":"alone"`)
	r.send(1001, 1)
	r.expect("--idle never")
}

func TestWithIdleNeverOnlyEventsMoveTheClock(t *testing.T) {
	t.Parallel()
	r := startOnPipes(t, withLateness("0s"), Options{})
	r.send(1000, 1)
	time.Sleep(5 * tick)
	r.send(1001, 99)
	r.expect(`"rule":"probe"`)
}

func TestAFastClockMakesNoOtherEventLate(t *testing.T) {
	t.Parallel()
	r := startOnPipes(t, withLateness("5m"), Options{})
	now := time.Now()
	r.send(now.Add(2*time.Hour).UnixMilli(), 1)
	r.expect("more than 1h ahead")
	r.send(now.Add(30*time.Minute).UnixMilli(), 50)
	r.send(now.UnixMilli(), 1)
	r.send(now.UnixMilli()+1, 99)
	r.pipes[0].Close()
	r.expect(`"rule":"probe"`)
}

// BenchmarkOrder shows what each way of ordering costs, beside a file that needs none.
func BenchmarkOrder(b *testing.B) {
	rows := paymentRows(1_000_000)
	for _, c := range []struct {
		name, source string
		reach        int
		memory       int64
	}{
		{"lateness 0s", withLateness("0s"), 1, 0},
		{"none declared", payments, 1, 0},
		{"lateness 5s", withLateness("5s"), 5000, 0},
		{"shuffled", payments, len(rows), 0},
		{"shuffled on disk", payments, len(rows), 4 << 20},
	} {
		b.Run(c.name, func(b *testing.B) {
			net := compile(b, c.source)
			o := Options{Inputs: dealt(b, net, shuffled(rows, c.reach), 1), Memory: c.memory}
			for b.Loop() {
				if _, err := Run(b.Context(), net, o); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.N*len(rows))/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
