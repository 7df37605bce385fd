package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"cep/runtime/internal/testing/pulsartest"
)

// opShop has attempts, timers, a window, a state and two channels, whose lateness keeps some events waiting.
const opShop = `
event Order { id: int @key  user: string  at: time @time  amount: int }
event Paid { id: int @key  at: time @time }
channel orders: Order from "orders" lateness 5s
channel payments: Paid from "payments" lateness 5s
state seen: int = 0 by user ttl never
rule unpaid { on o: Order then no Paid within 30s emit Unpaid { amount: o.amount } }
rule paid { on o: Order then p: Paid within 30s emit Done { took: p.at - o.at } }
rule spend { on w: Order by user over sliding(2m)  set seen = seen + 1  emit Spent { total: sum(w.amount), seen } }
`

// opRows returns the arguments that name the shop's input of some seconds. Its orders are CSV, and share their instants.
func opRows(t testing.TB, from, to int) []string {
	t.Helper()
	var orders, payments strings.Builder
	orders.WriteString("user;id;at;amount\n")
	for second := from; second < to; second++ {
		at := time.Date(2026, 3, 1, 9, 0, second, 0, time.UTC).Format(time.RFC3339)
		fmt.Fprintf(&orders, "u%d;%d;%s;%d\nu%d;%d;%s;1\n", second%3, 2*second, at, second, second%3, 2*second+1, at)
		fmt.Fprintf(&payments, "{\"id\":%d,\"at\":%q}\n", 2*(second-second%4*7), at)
	}
	return []string{"orders=" + write(t, "orders.csv", orders.String()), "payments=" + write(t, "payments.jsonl", payments.String())}
}

// opExpected returns what a run on files gives for the shop's first seconds.
func opExpected(t testing.TB, program string, seconds int) []string {
	t.Helper()
	return start(t, slices.Concat([]string{"run", program, "--until", "1m"}, opRows(t, 0, seconds))...).wait(0)
}

// op starts a command on the server.
func (s *server) op(command string, args ...string) *process {
	s.t.Helper()
	return start(s.t, slices.Concat([]string{command, "--server", strings.TrimPrefix(s.url, "http://")}, args)...)
}

// opPrinted returns all that a command says on either stream, once it has ended with the code.
func opPrinted(p *process, code int) string {
	p.t.Helper()
	p.wait(code)
	return p.out.String() + p.errors.String()
}

func opContains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in\n%s", part, text)
		}
	}
}

func opSame(t testing.TB, got, want []string) {
	t.Helper()
	if sameResults(t, got, want); len(want) == 0 {
		t.Fatal("there are no results to compare")
	}
}

func TestOperatingSendAndTailOutlastAKill(t *testing.T) {
	t.Parallel()
	const seconds = 10000
	program := write(t, "shop.cep", opShop)
	s := serve(t, program, "--idle", "never")
	tail := s.op("tail")
	s.op("send", opRows(t, 0, 10)...).wait(0)
	tail.prints(1)
	send := s.op("send", append(opRows(t, 10, seconds), "--until", "1m")...)
	tail.prints(1000)
	s.restart()
	send.wait(0)
	want := opExpected(t, program, seconds)
	if got := tail.prints(len(want)); !slices.Equal(got, want) {
		opSame(t, got, want)
		t.Error("the results are not in the order of a run")
	}
	tail.stop()

	said := opPrinted(s.op("send", program, opRows(t, 0, 1)[1]), 1)
	opContains(t, said, `has rejected {"id":0,`, "late", "has rejected 1 row")
	if rejected := s.op("tail", "--rejected", "--no-follow").wait(0); len(rejected) != 1 || !strings.HasPrefix(rejected[0], `{"rejected":`) {
		t.Errorf("the rejected rows are %q", rejected)
	}
}

func TestOperatingSendTakesFilesWithNoTimeInTurn(t *testing.T) {
	t.Parallel()
	s := serve(t, write(t, "pay.cep", `event Pay { n: int }  rule each { on p: Pay  emit Seen { n: p.n } }`))
	const many = 20_000
	s.op("send", write(t, "a.jsonl", strings.Repeat(`{"n":1}`+"\n", many)), write(t, "b.csv", "n,m\n2,0\n"), "--name", "pay").wait(0)
	if got := s.op("tail", "--no-follow").wait(0); len(got) != many+1 || !strings.Contains(got[many], `"n":2`) {
		t.Errorf("there are %d results, or the second file's is not the last", len(got))
	}
}

func TestOperatingSendKeepsTheYear(t *testing.T) {
	t.Parallel()
	program := write(t, "log.cep", `
event Line { at: time @time @format("%b %e %H:%M:%S")  user: string @key }
rule each { on Line emit Seen {} }`)
	rows := write(t, "log.jsonl", `{"at":"Dec 31 23:59:59","user":"a"}`+"\n"+`{"at":"Jan  1 00:00:01","user":"a"}`)
	s := serve(t, program)
	s.op("send", rows, "--year", "2019", "--until", "0s").wait(0)
	opSame(t, s.results(2), start(t, "run", program, rows, "--year", "2019").wait(0))
}

func TestOperatingAMoveToAClusterAndBack(t *testing.T) {
	t.Parallel()
	program, moved := write(t, "shop.cep", opShop), filepath.Join(t.TempDir(), "moved.state")
	first := serve(t, program, "--idle", "never")
	first.op("send", opRows(t, 0, 100)...).wait(0)
	said := opPrinted(first.op("export", "--stop", "-o", moved), 0)
	if opContains(t, said, "version 1 of shop at 2026-03-01T09:01:34Z", "stopped for good"); strings.Contains(said, " 0 waiting") {
		t.Errorf("no event waits: %s", said)
	}
	got := first.op("tail", "--no-follow").wait(0)

	c := newCluster(t, pulsartest.New(t), program, "--slots", "3", "--idle", "never", "--restore", moved)
	c.add()
	c.cep("send", opRows(t, 100, 200)...).wait(0)
	c.drain()
	back := c.export("--stop")()
	got = append(got, c.published()...)

	last := serve(t, program, "--idle", "never", "--restore", back.path)
	last.op("send", append(opRows(t, 200, 300), "--until", "1m")...).wait(0)
	want := opExpected(t, program, 300)
	opSame(t, append(got, last.results(len(want)-len(got))...), want)
}

func TestOperatingAStopIsForGood(t *testing.T) {
	t.Parallel()
	program, folder := write(t, "shop.cep", opShop), t.TempDir()
	saved, first, again := filepath.Join(folder, "saved"), filepath.Join(folder, "first"), filepath.Join(folder, "again")
	got := start(t, slices.Concat([]string{"run", program, "--save", saved}, opRows(t, 0, 50))...).wait(0)
	s := serve(t, program, "--idle", "never", "--restore", saved)
	s.op("send", opRows(t, 50, 100)...).wait(0)
	s.op("export", "--stop", "-o", filepath.Join(folder, "missing", "file")).wait(3)
	s.op("send", opRows(t, 100, 120)...).wait(0)
	s.op("export", "--stop", "-o", first).wait(0)

	s.args = append(s.args, "--idle", "1ms") // which would run the clock on
	s.restart()
	s.says("ignoring --restore")
	for _, refused := range [][]string{{"send", opRows(t, 120, 121)[0]}, {"deploy", program, "--reset", "spend"}, {"forget", "--key", "u1"}} {
		opContains(t, opPrinted(s.op(refused[0], refused[1:]...), 3), "stopped for good")
	}
	opContains(t, opPrinted(s.op("status"), 0), "stopped")
	s.op("export", "-o", again).wait(0)
	got = append(got, s.op("tail", "--no-follow").wait(0)...)
	for _, file := range []string{first, again} {
		rest := start(t, slices.Concat([]string{"run", program, "--restore", file, "--until", "1m"}, opRows(t, 120, 150))...).wait(0)
		opSame(t, slices.Concat(got, rest), opExpected(t, program, 150))
	}
}

func TestOperatingInspectAndForget(t *testing.T) {
	t.Parallel()
	program, file := write(t, "shop.cep", opShop), filepath.Join(t.TempDir(), "shop.state")
	s := serve(t, program, "--idle", "never")
	s.op("send", opRows(t, 0, 20)...).wait(0)
	s.op("export", "-o", file).wait(0)
	for _, question := range [][]string{{"--key", "u1"}, {"--key", "u1", "--json", "--rule", "seen"}, {"--key", "9", "--limit", "1"}} {
		got, want := s.op("inspect", question...).wait(0), start(t, append([]string{"inspect", "--restore", file}, question...)...).wait(0)
		if !slices.Equal(got, want) || len(got) < 4 {
			t.Errorf("%v gives\n%s\nand of a file\n%s", question, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
	opContains(t, opPrinted(s.op("inspect", "--key", "u1", "--rule", "spnd"), 2), "did you mean `spend`")

	said := opPrinted(s.op("forget", "--key", "u1", "--key", "zoe"), 0)
	if opContains(t, said, `anything for the key "zoe"`); strings.Contains(said, `"u1"`) {
		t.Errorf("it warns of a key that it has erased: %s", said)
	}
	s.restart()
	opContains(t, opPrinted(s.op("inspect", "--key", "u1"), 0), "nothing is kept")
	opContains(t, s.ask(http.MethodGet, "/v1/state?key=u2", ""), `"name": "spend"`, `"waiting"`)
}

// opCounter counts each user's hits. Its edits differ in the label and in the window.
func opCounter(label, window string) string {
	return fmt.Sprintf(`
event Hit { user: string @key }
channel hits: Hit from "hits"
rule count { on w: Hit over %s emit Count { n: count(w), label: %q } }`, window, label)
}

// opCounts posts a hit, and checks what the rule makes of it.
func (s *server) opCounts(n int, label string) {
	s.t.Helper()
	opContains(s.t, s.ask(http.MethodPost, "/v1/events?wait", `{"user":"ann"}`), fmt.Sprintf(`{"n":%d,"label":%q}`, n, label))
}

func TestOperatingDeploysListAndRefuse(t *testing.T) {
	t.Parallel()
	s := serve(t, write(t, "hits.cep", opCounter("one", "sliding(1h)")))
	kept, lossy := write(t, "hits.cep", opCounter("two", "sliding(2h)")), write(t, "hits.cep", opCounter("three", "last(50) ttl 1h"))
	s.opCounts(1, "one")
	opContains(t, opPrinted(s.op("deploy", lossy, "--no-reset"), 1), "window w reset", "it holds 1 key, 1 row", "nothing was changed")
	s.op("deploy", lossy, "--dry-run").wait(0)
	opContains(t, opPrinted(s.op("deploy", kept, "--reset", "cont"), 2), "--reset cont")
	s.opCounts(2, "one")
	for range 2 {
		opContains(t, opPrinted(s.op("deploy", kept, "--no-reset"), 0), "rule count  keeps its state", "version 2 of hits is active")
	}
	s.opCounts(3, "two")

	s.restart() // with the first program, which nobody has edited
	s.says("going on with the deployed program")
	s.opCounts(4, "two")
	opContains(t, opPrinted(s.op("deploy", kept, "--no-reset", "--reset", "count"), 0), "version 3")
	s.opCounts(1, "two")
	s.op("deploy", lossy, "--yes").wait(0)
	s.opCounts(1, "three")
}

func TestOperatingADeployListsTheEventsThatItDrops(t *testing.T) {
	t.Parallel()
	s := serve(t, write(t, "shop.cep", opShop), "--idle", "never")
	s.op("send", opRows(t, 0, 2)...).wait(0)
	edited := strings.NewReplacer("amount: int }", "amount: int  fee: int }", "amount: o.amount", "amount: o.fee").Replace(opShop)
	opContains(t, opPrinted(s.op("deploy", write(t, "shop.cep", edited), "--no-reset"), 1), "event Order", "those that wait dropped", "4 rows")
}

func TestOperatingDeploysAtOnceLoseNoInput(t *testing.T) {
	t.Parallel()
	const deploys = 4
	log := write(t, "hits.jsonl", "")
	s := serve(t, write(t, "hits.cep", opCounter("0", "sliding(1h)")), log)
	file, err := os.OpenFile(log, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var running []*process
	for i := range deploys {
		running = append(running, s.op("deploy", write(t, "hits.cep", opCounter(fmt.Sprint(i+1), "sliding(1h)")), "--no-reset"))
	}
	hits := 0
	for ; hits == 0 || slices.ContainsFunc(running, (*process).alive); hits += 2 {
		s.ask(http.MethodPost, "/v1/events", `{"user":"ann"}`)
		fmt.Fprintln(file, `{"user":"ann"}`)
	}
	var said string
	for _, deploy := range running {
		said += opPrinted(deploy, 0)
	}
	opContains(t, said, "version 2 ", "version 3 ", "version 4 ", "version 5 ")
	results := s.results(hits)
	opContains(t, results[len(results)-1], fmt.Sprintf(`"n":%d,`, hits))

	renamed := write(t, "hits.cep", strings.Replace(opCounter("0", "sliding(1h)"), "channel hits", "channel clicks", 1))
	opContains(t, opPrinted(s.op("deploy", renamed, "--yes"), 1), "reads no channel hits")

	// A successor goes on in the file from where the export was.
	moved := filepath.Join(t.TempDir(), "moved.state")
	s.op("export", "--stop", "-o", moved).wait(0)
	fmt.Fprintln(file, `{"user":"ann"}`)
	next := serve(t, write(t, "hits.cep", opCounter("next", "sliding(1h)")), log, "--restore", moved)
	opContains(t, next.results(1)[0], fmt.Sprintf(`{"n":%d,"label":"next"}`, hits+1))
	next.opCounts(hits+2, "next")
}

func TestOperatingEditsOfTheServersOwnFile(t *testing.T) {
	t.Parallel()
	program := write(t, "hits.cep", opCounter("one", "sliding(1h)"))
	edit := func(text string) {
		if err := os.WriteFile(program, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s := serve(t, program)
	s.opCounts(1, "one")
	for text, cause := range map[string]string{opCounter("lossy", "last(50) ttl 1h"): "state would be lost", "rule {": "error[E"} {
		edit(text)
		s.signal(syscall.SIGHUP)
		await(t, "the problem", func() bool { return strings.Contains(s.ask(http.MethodGet, "/status.json", ""), cause) })
		opContains(t, opPrinted(s.op("status", "--check"), 1), "problem:", cause)
	}
	s.opCounts(2, "one")
	edit(opCounter("two", "sliding(1h)"))
	s.signal(syscall.SIGHUP)
	s.says("version=2")
	s.opCounts(3, "two")
	s.op("status", "--check", "--json").wait(0)

	s.kill()
	edit(opCounter("lossy", "last(50) ttl 1h"))
	opContains(t, opPrinted(start(t, s.args...), 1), "window w reset", "it holds 1 key, 3 rows", "--yes")
	edit(opCounter("three", "sliding(1h)"))
	s.launch(t)
	s.opCounts(4, "three")

	// The flag acts on an edit, and not on each restart.
	edit(opCounter("lossy", "last(50) ttl 1h"))
	s.args = append(s.args, "--reset", "count")
	for n := range 2 {
		s.restart()
		s.opCounts(n+1, "lossy")
	}
}

func TestOperatingSaysWhatIsNotForAServer(t *testing.T) {
	t.Parallel()
	program, nobody := write(t, "shop.cep", opShop), freeAddress(t)
	for _, c := range []struct {
		code int
		says string
		args []string
	}{
		{3, "check that `cep serve` runs there", []string{"status", "--server", nobody}},
		{3, "check that `cep serve` runs there", []string{"tail", "--server", nobody}},
		{3, "check that `cep serve` runs there", append([]string{"send", program, "--server", nobody}, opRows(t, 0, 1)...)},
		{2, "not both", []string{"status", "--server", nobody, "--pulsar", "pulsar://" + nobody}},
		{2, "--namespace is for a cluster", []string{"status", "--server", nobody, "--namespace", "a/b"}},
		{2, "--input is for a cluster", []string{"tail", "--server", nobody, "--input"}},
		{2, "is for a cluster", []string{"rollback", "--server", nobody}},
		{2, "--warm needs", []string{"deploy", program, "--warm", "--pulsar", "pulsar://" + nobody}},
		{2, "is not a file", []string{"serve", program, "--restore", "-", "--state", t.TempDir(), "--http", freeAddress(t)}},
		{3, "not a state file", []string{"serve", program, "--restore", program, "--state", t.TempDir(), "--http", freeAddress(t)}},
	} {
		opContains(t, opPrinted(start(t, c.args...), c.code), c.says)
	}
}
