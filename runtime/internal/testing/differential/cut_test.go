package differential

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"cep/lang/value"
	"cep/runtime/internal/testing/generate"
	"cep/runtime/replay"
)

// cutShare says for how many of the usual seeds there is one whose run is cut, since that is several runs on files.
const cutShare = 18

func TestARunThatIsCutGivesTheUncutResults(t *testing.T) {
	from, to := seedRange(t, "CEP_TEST_SEEDS", usualSeeds/cutShare)
	folder, results, cut := t.TempDir(), 0, way{"cut files", cutFiles, true}
	for seed, c := range casesOf(from, to) {
		c.Rows = slices.DeleteFunc(c.Rows, func(row generate.Row) bool { return row.Late })
		trial, err := newTrial(c, seed, folder)
		if err != nil {
			continue // the other test judges that
		}
		results += len(trial.expected.Results)
		if failed, err := trial.check([]way{ways[0], cut}); err != nil {
			t.Fatalf("seed %d, %s: %v\nshrunk:\n%s", seed, failed.name, err, trial.shrunk(failed))
		}
	}
	if t.Logf("%d results compared", results); results == 0 {
		t.Error("no rule fired")
	}
}

// cutFiles cuts the rows in a few places, and runs each piece from the state file of the one before.
func cutFiles(t *trial, random *rand.Rand) (outcome, error) {
	if side := t.net.Channels[1]; t.Lateness >= 0 && random.IntN(4) == 0 {
		side.Lateness = 2 * t.Lateness
	}
	rows := delayed(t.misordered(random), max(t.Lateness, 0), random)
	total := outcome{firings: make([]int64, len(t.net.Rules))}
	var saved []byte
	for pieces := 2 + random.IntN(2); pieces > 0; pieces-- {
		o := replay.Options{Threads: 1 + random.IntN(4), Sort: random.IntN(4) == 0}
		if saved != nil {
			o.Restore, o.Edits.Approve = bytes.NewReader(saved), func() error { return errors.New("the same program would lose state") }
		}
		var file bytes.Buffer
		n := len(rows)
		if pieces > 1 {
			o.Save, n = &file, random.IntN(len(rows)+1)
		} else if err := o.Until.UnmarshalText([]byte(t.untilText())); err != nil {
			return outcome{}, err
		}
		piece, err := t.runPiece(o, rows[:n], random)
		if err != nil {
			return outcome{}, err
		}
		total.add(piece)
		saved, rows = file.Bytes(), rows[n:]
	}
	return total, nil
}

func (t *trial) untilText() string {
	if t.Until == math.MaxInt64 {
		return "done"
	}
	return value.Text(value.OfTime(t.Until))
}

// runPiece deals some rows into files, and runs them. Those of one instant and channel stay together, and so in their order.
func (t *trial) runPiece(o replay.Options, rows []generate.Row, random *rand.Rand) (outcome, error) {
	isPiped := random.IntN(3) == 0 // the first file is, so that all go through the live driver unless they are sorted
	if t.Lateness < 0 && !isPiped && random.IntN(2) == 0 {
		rows = delayed(rows, 1<<50, random) // such files are sorted whole
	}
	perChannel := 1 + random.IntN(2)
	texts, files, file := make([]string, len(generate.Channels)*perChannel), map[string]int{}, 0
	for i, row := range t.Rows { // which have their own times, and not those of their arrival
		if i > 0 && row.Time != t.Rows[i-1].Time {
			file = random.IntN(perChannel)
		}
		files[row.JSON] = row.Channel*perChannel + file
	}
	for _, row := range rows {
		texts[files[row.JSON]] += row.JSON + "\n"
	}
	var args []string
	for i, text := range texts {
		if text == "" && i > 0 && random.IntN(2) == 0 {
			continue
		}
		path := filepath.Join(t.folder, fmt.Sprint(i, ".jsonl"))
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			return outcome{}, err
		}
		args = append(args, generate.Channels[i/perChannel]+"="+path)
	}
	if isPiped {
		args[0], o.MaxAhead = generate.Channels[0]+"=-", math.MaxInt64
	}
	var lines, reports strings.Builder
	var err error
	if o.Inputs, err = replay.Inputs(t.net, args, iotest.HalfReader(strings.NewReader(texts[0]))); err != nil {
		return outcome{}, err
	}
	o.Results, o.Reports = &lines, &reports
	summary, err := replay.Run(context.Background(), t.net, o)
	if err != nil {
		return outcome{}, err
	}
	return t.read(lines.String(), reports.String(), summary)
}

// add takes in the outcome of a later piece of the same run.
func (o *outcome) add(more outcome) {
	o.lines, o.faults = o.lines+more.lines, append(o.faults, more.faults...)
	o.counts = counts{
		o.inputFaults + more.inputFaults, o.repeats + more.repeats, o.missingKeys + more.missingKeys,
		o.divisions + more.divisions, o.cutShort + more.cutShort,
	}
	for rule, firings := range more.firings {
		o.firings[rule] += firings
	}
}
