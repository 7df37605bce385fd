package simulation

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"cep/internal/codec"
	"cep/lang/value"
	"cep/runtime/internal/cluster/link"
	"cep/runtime/internal/cluster/record"
	"cep/runtime/replay"
)

const defaultSeeds = 600

func simulate(w *world) (err error) {
	defer func() {
		if r := recover(); r != nil && w.story == nil {
			err = fmt.Errorf("panic: %v", r)
		} else if r != nil {
			panic(r)
		}
	}()
	if err := w.run(); err != nil {
		return err
	}
	return w.check()
}

// setting returns the numbers in a variable, which has one or a range of them.
func setting(t *testing.T, name string) (numbers []uint64) {
	t.Helper()
	for text := range strings.FieldsFuncSeq(os.Getenv(name), func(r rune) bool { return r == '-' }) {
		n, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		numbers = append(numbers, n)
	}
	return numbers
}

func TestClusterGivesTheResultsOfOneThread(t *testing.T) {
	if seed := setting(t, "CEP_SIM_SEED"); seed != nil {
		tellStory(t, seed[0])
		return
	}
	first, end := uint64(0), uint64(defaultSeeds)
	if seeds := setting(t, "CEP_SIM_SEEDS"); len(seeds) == 1 {
		end = seeds[0]
	} else if seeds != nil {
		first, end = seeds[0], seeds[1]+1
	}
	var total seen
	for seed, failures := first, 0; seed < end && failures < 10; seed++ {
		if err := simulate(newWorld(seed, flaw{}, &total)); err != nil {
			t.Errorf("CEP_SIM_SEED=%d: %v", seed, err)
			failures++
		}
	}
	t.Logf("%d seeds: %+v", end-first, total)
	if min(total.results, total.late, total.malformed, total.crossings, total.carried, total.pauses, total.fills, total.switches, total.zombies, total.midTick,
		total.orders, total.erasures, total.stops) == 0 {
		t.Errorf("something was never exercised: %+v", total)
	}
}

func TestADeployCarriesATableBetweenZones(t *testing.T) {
	for seed := range uint64(120) {
		w := newWorld(seed, flaw{}, new(seen))
		w.versions = [][]mix{{barred, blockTable}, {barred, unwelcome}, {unwelcome, barred}}[seed%3]
		w.deploys = []int64{epoch + w.upTo(w.lastSent-epoch+1)/2}
		if err := simulate(w); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

func tellStory(t *testing.T, seed uint64) {
	w := newWorld(seed, flaw{}, new(seen))
	w.story = func(line string) { fmt.Fprintln(t.Output(), line) }
	w.tell("style %d, %d slots, features %012b, horizon %s", w.style, w.slots, w.versions, timeText(w.horizon))
	for p, m := range w.messages {
		w.tell("%v %v:%d %s", p.partition, p.position, p.index, m.payload)
	}
	if err := simulate(w); err != nil {
		t.Error(err)
	}
}

func TestLeavingOutASafeguardIsCaught(t *testing.T) {
	for name, f := range map[string]flaw{
		"no fence":                     {noFence: true},
		"no deduplication":             {noDeduplication: true},
		"a batch has its first number": {firstNumber: true},
		"a barrier finds no frames":    {noBarrier: true},
		"the leader fills no gaps":     {noFill: true},
		"a stall counts as silence":    {noStalls: true},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(1000) {
				if err := simulate(newWorld(seed, f, new(seen))); err != nil && simulate(newWorld(seed, flaw{}, new(seen))) == nil {
					t.Logf("seed %d: %v", seed, err)
					return
				}
			}
			t.Error("no seed fails without it")
		})
	}
}

func TestSeedRepeatsItsRun(t *testing.T) {
	for seed := range uint64(20) {
		a, b := newWorld(seed, flaw{}, new(seen)), newWorld(seed, flaw{}, new(seen))
		if errA, errB := a.run(), b.run(); errA != nil || errB != nil {
			t.Fatal(errA, errB)
		}
		if a.now != b.now || !reflect.DeepEqual(a.results, b.results) || !reflect.DeepEqual(a.homeOf(link.Clock).log.records, b.homeOf(link.Clock).log.records) {
			t.Errorf("seed %d ran in two ways", seed)
		}
	}
}

// The reference is quick because it leaves out the file runner, so here the cluster meets that itself.
func TestClusterGivesTheResultsOfFiles(t *testing.T) {
	var compared []string
	for seed := range uint64(90) {
		w := newWorld(seed, flaw{}, new(seen))
		if err := w.run(); err != nil {
			t.Fatal(err)
		}
		if len(w.ran) > 1 || w.stopped() || len(w.erasuresIn(1, record.Never)) > 0 {
			continue
		}
		encoder := codec.NewEncoder(w.versions[0].program().Net.Program)
		var got []string
		for _, r := range w.results {
			if line, err := encoder.AppendPublished(nil, r.Payload, r.Properties); err != nil {
				t.Fatal(err)
			} else if r.Time <= w.horizon {
				got = append(got, string(line))
			}
		}
		slices.Sort(got)
		if want := slices.Sorted(strings.Lines(runFiles(t, w))); !slices.Equal(got, want) {
			t.Errorf("seed %d: the cluster gives\n%s\nand the files\n%s", seed, got, want)
		}
		compared = append(compared, got...)
	}
	for _, part := range []string{`"rule":"picking"`, `"rule":"demand"`, `"rule":"routed"`, `"meta":`} {
		if !strings.Contains(strings.Join(compared, ""), part) {
			t.Errorf("no result that was compared has %s", part)
		}
	}
}

// runFiles runs the input, less what was rejected, from a file for each partition.
func runFiles(t *testing.T, w *world) string {
	t.Helper()
	rejected, err := w.checkRejects()
	if err != nil {
		t.Fatal(err)
	}
	net, dir := w.versions[0].program().Net, t.TempDir()
	var args []string
	for _, p := range w.partitions {
		var rows []byte
		for place, m := range w.messages {
			if place.partition == p.id && rejected[place] == nil && !bytes.Contains(m.payload, []byte("$clock")) {
				rows = append(append(rows, m.payload...), '\n')
			}
		}
		if len(rows) == 0 || p.id.Topic == "blocks" && w.versions[0].needs()&needsBlock == 0 {
			continue
		}
		path := filepath.Join(dir, fmt.Sprint(p.id.Topic, p.id.Index, ".jsonl"))
		if err := os.WriteFile(path, rows, 0o600); err != nil {
			t.Fatal(err)
		}
		args = append(args, p.id.Topic+"="+path)
	}
	var results strings.Builder
	o := replay.Options{Sort: true, Threads: 1, Results: &results, Reports: t.Output()}
	if o.Inputs, err = replay.Inputs(net, args, nil); err != nil {
		t.Fatal(err)
	}
	if err := o.Until.UnmarshalText([]byte(value.Text(value.OfTime(w.horizon)))); err != nil {
		t.Fatal(err)
	}
	if _, err := replay.Run(t.Context(), net, o); err != nil {
		t.Fatal(err)
	}
	return results.String()
}
