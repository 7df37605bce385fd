package files

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

func piped(rows ...string) Input { return standardInput(strings.NewReader(strings.Join(rows, ""))) }

func TestPipesGiveWhatAFileDoes(t *testing.T) {
	t.Parallel()
	rows := paymentRows(20_000)
	var odd, even []string
	for pair := range slices.Chunk(rows, 2) {
		even, odd = append(even, pair[0]), append(odd, pair[1])
	}
	net := compile(t, payments)
	want, _ := runSaved(t, net, nil, Options{Inputs: dealt(t, net, rows, 1), Until: untilDone})
	for name, o := range map[string]Options{
		"out of order":             {Inputs: []Input{piped(shuffled(rows, 3000)...)}, Lateness: new(3 * time.Second)},
		"two that take turns":      {Inputs: []Input{piped(odd...), piped(even...)}, Memory: 1 << 20},
		"beside files in no order": {Inputs: append(dealt(t, net, shuffled(odd, len(odd)), 2*manyInputs), piped(even...))},
	} {
		var results strings.Builder
		o.Results, o.Until, o.Folder = &results, untilDone, t.TempDir()
		if summary, err := Run(t.Context(), net, o); err != nil || summary.Findings() || results.String() != want {
			t.Errorf("%s: there are findings, or %v, or the %d bytes are not the file's %d", name, err, results.Len(), len(want))
		}
	}
}

func TestRowsOfAPipeComeAsRunTakesThem(t *testing.T) {
	rows, clock := paymentRows(4), `{"$clock":"1970-01-01T00:00:00.002Z"}`+"\n"
	var got []string
	o := Options{Inputs: []Input{piped(rows[3], rows[2], rows[0], clock, rows[1])}}
	summary, err := Rows(t.Context(), compile(t, payments+"rule beat global { every 1ms  emit Beat {} }"), o, func(row Row) error {
		got = append(got, string(row.Payload)+"\n")
		return nil
	})
	if want := []string{rows[0], rows[2], clock, rows[3]}; err != nil || summary.late != 1 || !slices.Equal(got, want) {
		t.Errorf("got %q (%v), want %q and one that is late", got, err, want)
	}
}

func TestWhatCameBeforeAPipeBrokeStillCounts(t *testing.T) {
	broken := errors.New("broken")
	pipe := io.MultiReader(strings.NewReader(strings.Join(paymentRows(3000), "")), iotest.ErrReader(broken))
	var results strings.Builder
	_, err := Run(t.Context(), compile(t, payments), Options{Inputs: []Input{standardInput(pipe)}, Results: &results})
	if !errors.Is(err, broken) || results.Len() == 0 {
		t.Errorf("got %v, after %d bytes", err, results.Len())
	}
}

func TestAPassivePipeHoldsTheClockOnlyUntilItPauses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startOnPipes(t, payment+`event Block { card: string @key  at: time @time @format("unix_ms") }
			channel payments: Payment from "payments" lateness 0s
			channel blocks: Block from "blocks" passive
			table blocked: Block by card ttl 1d
			rule check { on Payment  emit Checked { barred: card in blocked } }`, Options{})
		r.send(1000, 1)
		time.Sleep(settleTime / 2)
		fmt.Fprintln(r.pipes[1], `{"card":"c","at":0}`)
		r.expect(`"barred":true`)
		if err := cmp.Or(r.pipes[0].Close(), r.pipes[1].Close()); err != nil || r.lines.Scan() {
			t.Errorf("got %q (%v)", r.lines.Text(), err)
		}
	})
}

func TestATerminalIsToldOfAStallOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var terminal strings.Builder
		r := startOnPipes(t, payments, Options{Idle: time.Second, Stalls: true, Progress: &terminal})
		for range 25 {
			time.Sleep(time.Second / 2)
			r.send(time.Now().UnixMilli(), 70)
		}
		r.send(time.Now().UnixMilli(), 50)
		stopped := time.Now()
		r.expect(`"rule":"alone"`)
		if waited := time.Since(stopped).Round(time.Second); waited != 30*time.Second || strings.Count(terminal.String(), "stdin was steady") != 1 {
			t.Errorf("it waited for %s, and said %q", waited, &terminal)
		}
	})
}
