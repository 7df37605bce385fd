package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"cep/runtime/internal/testing/pulsartest"
)

// casesAtOnce is above the number of cores, since a case mostly waits.
const casesAtOnce = 6

var resultID = regexp.MustCompile(`,"id":"[0-9a-z]+","data":`)

// TestCases runs every golden case through the broker.
func TestCases(t *testing.T) {
	t.Parallel()
	goldens, err := filepath.Glob("../../../testdata/cases/*/*.golden")
	if err != nil || len(goldens) == 0 {
		t.Fatalf("found no cases: %v", err)
	}
	var cases errgroup.Group
	cases.SetLimit(casesAtOnce)
	for _, golden := range goldens {
		stem := strings.TrimSuffix(golden, ".golden")
		cases.Go(func() error {
			t.Run(filepath.Base(stem), func(t *testing.T) { runCase(t, stem) })
			return nil
		})
	}
	_ = cases.Wait()
}

func runCase(t *testing.T, stem string) {
	t.Helper()
	var input string
	for _, extension := range []string{".jsonl", ".csv", ".log"} {
		if _, err := os.Stat(stem + extension); err == nil {
			input = stem + extension
		}
	}
	golden, err := os.ReadFile(stem + ".golden")
	if err != nil {
		t.Fatal(err)
	}
	c := newCluster(t, pulsartest.New(t), strings.TrimSuffix(stem, filepath.Ext(stem))+".cep", "--slots", "2", "--idle", "never")
	c.cep("send", input, "--until", "0s", "--year", "2000").wait(0)
	n := c.add()
	c.drain()
	n.stop()
	got := c.published()
	for i, line := range got {
		got[i] = resultID.ReplaceAllLiteralString(line, `,"data":`)
	}
	want := strings.Split(string(golden), "\n")
	sameResults(t, got, want[:len(want)-1])
}
