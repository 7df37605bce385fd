package replay

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"cep/compiler"
)

// tell returns the story of a program's rule r on some rows, as text and as a page.
func tell(t *testing.T, source, rows string, q Question) (text, page string) {
	t.Helper()
	programPath, rowsPath := filepath.Join(t.TempDir(), "p.cep"), filepath.Join(t.TempDir(), "rows")
	for path, content := range map[string]string{programPath: source, rowsPath: rows} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	program, err := compiler.Open(programPath, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	inputs, err := Inputs(program.Network, []string{rowsPath}, nil)
	if err != nil {
		t.Fatal(err)
	}
	var asText, asPage strings.Builder
	q.Rule, q.Page = "r", &asPage
	if _, err := Why(t.Context(), program.Network, Options{Inputs: inputs, Results: &asText}, q); err != nil {
		t.Fatal(err)
	}
	return asText.String(), asPage.String()
}

const readings = `event E { k: string @key  at: time @time @format("unix")  n: int }` + "\n"

// rowsOf returns events that go round some keys. No n is above 997.
func rowsOf(events, keys int) string {
	var rows strings.Builder
	rows.WriteString("k,at,n\n")
	for i := range events {
		fmt.Fprintf(&rows, "k%d,%d,%d\n", i%keys, i, i*31%997)
	}
	return rows.String()
}

func TestEveryKeyHasItsWholeStoryWhateverTheTrigger(t *testing.T) {
	const events, keys = 900, 300
	for _, body := range []string{
		"on E(n > 990)",
		"on E(n > 500) then E(n > 990) within 1h",
		"on w: E over sliding(1h) where sum(w.n) > 9000",
		"on w: E over tumbling(10m) where sum(w.n) > 9000",
		"on w: E over session(1m) where sum(w.n) > 9000",
		"on E(n > 990) with w: E over prior(1h) where count(w) > 0",
		"with w: E over sliding(1h) when avg(w.n) > 500 for 1m ttl 1d",
		"with w: E over sliding(1h) every 10m where count(w) > 9 ttl 1d",
	} {
		text, page := tell(t, readings+"rule r { "+body+" emit Out {} }", rowsOf(events, keys), Question{})
		if inText, onPage := strings.Count(text, "\nkey "), strings.Count(page, "<section "); inText != keys || onPage != keys {
			t.Errorf("%s: %d keys are in the text and %d on the page", body, inText, onPage)
		}
		told := map[string]bool{}
		for _, place := range regexp.MustCompile(`rows:\d+`).FindAllString(text, -1) {
			told[place] = true
		}
		if len(told) != events {
			t.Errorf("%s: %d of %d events are told", body, len(told), events)
		}
	}
}

func TestALongStoryIsBoundedAndSaysWhatItLeavesOut(t *testing.T) {
	const events, keys = 48_000, 6_000
	source, rows := readings+"rule r { on E(n > 997) emit Out {} }", rowsOf(events, keys)
	text, page := tell(t, source, rows, Question{})
	if len(text) > 6<<20 || len(page) > 6<<20 {
		t.Errorf("the text has %d bytes, and the page %d", len(text), len(page))
	}
	leftOut := 0
	for _, mark := range regexp.MustCompile(`… and (\d+) more not shown; --key shows them`).FindAllStringSubmatch(text, -1) {
		n, _ := strconv.Atoi(mark[1])
		leftOut += n
	}
	if shown := strings.Count(text, "event: passed over"); leftOut == 0 || shown+leftOut != events {
		t.Errorf("%d events are shown and %d are marked, of %d", shown, leftOut, events)
	}
	if !strings.Contains(text, fmt.Sprintf("%d episodes not shown", leftOut)) || !strings.Contains(page, "1000 more keys did not fit") {
		t.Errorf("what is left out is not counted:\n%.1000s", text)
	}
	if got := strings.Count(text, "8 events: 8 passed over\n  event: passed over"); got != keys {
		t.Errorf("%d of %d keys have a share of the story", got, keys)
	}
	if one, _ := tell(t, source, rows, Question{Key: new("k5999")}); strings.Count(one, "event: passed over") != 8 || strings.Contains(one, "not shown") {
		t.Errorf("one key's story is not whole:\n%s", one)
	}
}

func TestWhatALongEpisodeLeavesOutIsShownAtItsTime(t *testing.T) {
	for _, c := range []struct{ body, mark string }{
		{"on E{100} within 1h", "more; --key with --at shows"},
		{"on w: E over last(100) where count(w) == 100 ttl 1d", "holds 100 events; the last 60 are shown"},
	} {
		source := readings + "rule r { " + c.body + " emit Out {} }"
		if text, _ := tell(t, source, rowsOf(100, 1), Question{}); !strings.Contains(text, c.mark) {
			t.Errorf("%s: the story lacks %q", c.body, c.mark)
		}
		text, _ := tell(t, source, rowsOf(100, 1), Question{Key: new("k0"), At: new(int64(99e9))})
		_, fired, _ := strings.Cut(text, ": fired\n")
		fired, _, _ = strings.Cut(fired, "emitted")
		if got := strings.Count(fired, "rows:"); got != 100 {
			t.Errorf("%s: the firing has %d events", c.body, got)
		}
	}
}
