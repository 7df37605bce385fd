package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cep/runtime/internal/engine/store"
)

func TestHeldEventsGoToTheFolderThatIsGiven(t *testing.T) {
	net, notAFolder := compile(t, payment+` rule all { on Payment emit Seen { card } } channel in: Payment from "in" lateness 1h`), filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(notAFolder, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Run(t.Context(), net, Options{Inputs: dealt(t, net, paymentRows(5000), 1), Memory: 4 << 10, Folder: notAFolder})
	if !errors.Is(err, store.ErrDisk) || !strings.Contains(err.Error(), notAFolder) {
		t.Errorf("got %v", err)
	}
}

func TestALateRowIsReportedOnlyIfARuleMissedIt(t *testing.T) {
	const (
		days   = 58 * 24 * 3600
		source = `
event Block { user: string @key  at: time @time @format("unix")  loud: bool }
event Login { user: string @key  at: time @time @format("unix") }
channel in: Block | Login from "in" lateness 0s
table blocked: Block by user ttl 90d
rule barred { on Login where user in blocked emit Barred { user } }
rule loud { on Block(loud) emit Loud { user } }`
	)
	for loud, want := range map[bool]string{
		false: "",
		true:  "is 58d behind the newest, and the lateness is 0s; that is too long for results to wait, so check its time, or use --sort\n",
	} {
		login := fmt.Sprintf(`{"type":"Login","user":"ann","at":%d}`+"\n", days)
		net, rows := compile(t, source), []string{login, fmt.Sprintf(`{"type":"Block","user":"ann","at":0,"loud":%t}`+"\n", loud), login}
		var results, reports strings.Builder
		summary, err := Run(t.Context(), net, Options{Inputs: dealt(t, net, rows, 1), Results: &results, Reports: &reports})
		if err != nil {
			t.Fatal(err)
		}
		if strings.Count(results.String(), `"barred"`) != 1 || summary.Findings() != loud ||
			(reports.Len() > 0) != loud || !strings.HasSuffix(reports.String(), want) {
			t.Errorf("loud %t: results %q, reports %q", loud, &results, &reports)
		}
	}
}
