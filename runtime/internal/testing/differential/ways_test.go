package differential

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cep/lang/value"
	"cep/runtime/internal/engine"
	"cep/runtime/internal/engine/stages"
	"cep/runtime/internal/engine/workers"
	"cep/runtime/internal/testing/generate"
	"cep/runtime/internal/testing/storetest"
	"cep/runtime/replay"
)

var ways = []way{
	{"1 thread", func(t *trial, _ *rand.Rand) (outcome, error) {
		return t.drive(t.group(1, engine.Options{}), func() int { return len(t.Rows) }, nil)
	}, false},
	{"2 threads, all indexed", func(t *trial, random *rand.Rand) (outcome, error) {
		return t.drive(t.group(2, engine.Options{IndexFrom: 1}), upTo(random, 20), nil)
	}, true},
	{"8 threads, indexed early", func(t *trial, random *rand.Rand) (outcome, error) {
		return t.drive(t.group(8, engine.Options{IndexFrom: 2 + random.IntN(4)}), upTo(random, 3*len(t.Rows)), nil)
	}, true},
	{"spilled", func(t *trial, random *rand.Rand) (outcome, error) {
		return t.drive(t.group(1, spilling(random)), upTo(random, 5), nil)
	}, true},
	{"restored", restored, true},
	{"chain of checkpoints", chained, true},
	{"shuffled files", shuffled, false},
}

var errNotApplicable = errors.New("this way cannot run the case")

func upTo(random *rand.Rand, most int) func() int { return func() int { return 1 + random.IntN(most) } }

// spilling returns options under which nearly every session goes to a store.
func spilling(random *rand.Rand) engine.Options {
	return engine.Options{Memory: 1 + random.Int64N(2)*random.Int64N(3000), IndexFrom: random.IntN(4)}
}

// anyOptions returns options that may spill, and may index early.
func anyOptions(random *rand.Rand) engine.Options {
	if random.IntN(3) == 0 {
		return spilling(random)
	}
	return engine.Options{IndexFrom: random.IntN(4)}
}

// withStore gives options that have a limit on memory a store of their own.
func withStore(o engine.Options) engine.Options {
	if o.Memory > 0 {
		o.Store = storetest.Map{}
	}
	return o
}

// pools has one of each size, which all trials use in turn.
var pools = map[int]*workers.Pool{}

func (t *trial) group(threads int, o engine.Options) *stages.Group {
	if pools[threads] == nil {
		pools[threads] = workers.New(threads, 0)
	}
	return stages.New(t.program, pools[threads], func(int) engine.Options { return withStore(o) })
}

// restored moves the state into a new group, of any number of threads, after every batch.
func restored(t *trial, random *rand.Rand) (outcome, error) {
	group := t.group(1+random.IntN(3), anyOptions(random))
	return t.drive(group, upTo(random, 1+len(t.Rows)/2), func() (runner, error) {
		old := group
		group = t.group(1+random.IntN(3), anyOptions(random))
		return group, old.Save(group.Adopt)
	})
}

// chained checkpoints what has changed after every batch, and now and then starts again from the chain so far.
func chained(t *trial, random *rand.Rand) (outcome, error) {
	newShard := func() lone {
		o := withStore(anyOptions(random))
		o.Checkpoints = true
		return lone{t.program.NewShard(engine.Share{Count: 1, AllZones: true}, o), t.net.Stages}
	}
	shard := newShard()
	var chain [][]byte
	return t.drive(shard, upTo(random, 1+len(t.Rows)/5), func() (runner, error) {
		full := chain == nil || random.IntN(10) == 0
		if full {
			chain = nil
		}
		err := shard.Checkpoint(full, func(record []byte) error {
			chain = append(chain, slices.Clone(record))
			return nil
		})
		if random.IntN(4) == 0 {
			shard = newShard()
			for _, record := range chain {
				err = errors.Join(err, shard.Restore(record))
			}
		}
		return shard, err
	})
}

// shuffled runs the whole file runner, on rows that are as far out of order as their lateness allows.
func shuffled(t *trial, random *rand.Rand) (outcome, error) {
	if slices.ContainsFunc(t.Rows, func(row generate.Row) bool { return row.Late }) {
		return outcome{}, errNotApplicable
	}
	var args []string
	rows := delayed(t.misordered(random), t.Lateness, random)
	for channel, name := range generate.Channels {
		var text strings.Builder
		for _, row := range rows {
			if row.Channel == channel {
				text.WriteString(row.JSON + "\n")
			}
		}
		path := filepath.Join(t.folder, name+".jsonl")
		if err := os.WriteFile(path, []byte(text.String()), 0o666); err != nil {
			return outcome{}, err
		}
		args = append(args, name+"="+path)
	}
	var lines, reports strings.Builder
	o := replay.Options{Results: &lines, Reports: &reports, Threads: 1 + random.IntN(3)}
	until := "done"
	if t.Until != math.MaxInt64 {
		until = value.Text(value.OfTime(t.Until))
	}
	err := o.Until.UnmarshalText([]byte(until))
	if err != nil {
		return outcome{}, err
	}
	if o.Inputs, err = replay.Inputs(t.net, args, nil); err != nil {
		return outcome{}, err
	}
	summary, err := replay.Run(context.Background(), t.net, o)
	if err != nil {
		return outcome{}, err
	}
	return t.read(lines.String(), reports.String(), summary)
}

var summaryCounts = regexp.MustCompile(`([0-9,]+) (fault|repeat|time|division|attempts? before)`)

// read makes an outcome of what a run on files has printed.
func (t *trial) read(lines, reports string, summary *replay.Summary) (outcome, error) {
	o, counted := outcome{lines: lines}, map[string]int64{}
	for line := range strings.Lines(reports) {
		if place, cause, _ := strings.Cut(line, ": "); strings.HasPrefix(place, t.folder) || strings.HasPrefix(place, "stdin:") {
			o.inputFaults++
		} else {
			o.addFault(place, cause)
		}
	}
	for _, found := range summaryCounts.FindAllStringSubmatch(strings.Join(summary.Lines(), "\n"), -1) {
		counted[found[2]], _ = strconv.ParseInt(strings.ReplaceAll(found[1], ",", ""), 10, 64)
	}
	o.repeats, o.missingKeys, o.divisions = counted["repeat"], counted["time"], counted["division"]
	o.cutShort = counted["attempt before"] + counted["attempts before"]
	for rule := range t.net.Rules {
		o.firings = append(o.firings, summary.Firings(rule))
	}
	if reported := o.inputFaults + int64(len(o.faults)); counted["fault"] != reported {
		return o, fmt.Errorf("the summary counts %d faults, and %d were reported", counted["fault"], reported)
	}
	return o, nil
}

// misordered returns the rows with those of each instant mixed, as far as an `@order` puts them back.
func (t *trial) misordered(random *rand.Rand) []generate.Row {
	type moment struct {
		time    int64
		channel int
		order   string
	}
	places, numbers, mixed := map[moment]int{}, make([]int, len(t.Rows)), make([]int, len(t.Rows))
	for i, e := range t.input {
		m := moment{time: e.Time, channel: t.Rows[i].Channel}
		for _, field := range t.net.Types[e.Type].Order {
			m.order = value.Text(e.Fields[field])
		}
		if places[m] == 0 {
			places[m] = 1 + random.IntN(math.MaxInt32)
		}
		numbers[i], mixed[i] = i, places[m]
	}
	slices.SortStableFunc(numbers, func(i, j int) int { return cmp.Or(cmp.Compare(t.Rows[i].Time, t.Rows[j].Time), mixed[i]-mixed[j]) })
	var rows []generate.Row
	for _, i := range numbers {
		rows = append(rows, t.Rows[i])
	}
	return rows
}

// delayed returns rows in the order in which they arrive if each is held up by at most the lateness.
// Those of one instant keep their order, which is part of their meaning.
func delayed(rows []generate.Row, lateness int64, random *rand.Rand) []generate.Row {
	if lateness < 0 {
		lateness = rows[len(rows)-1].Time - rows[0].Time
	}
	arrivals := slices.Clone(rows)
	for i := range arrivals {
		arrivals[i].Time += min(lateness, random.Int64N(2*lateness+1))
		if i > 0 && rows[i].Time == rows[i-1].Time {
			arrivals[i].Time = max(arrivals[i].Time, arrivals[i-1].Time)
		}
	}
	slices.SortStableFunc(arrivals, func(a, b generate.Row) int { return cmp.Compare(a.Time, b.Time) })
	return arrivals
}
