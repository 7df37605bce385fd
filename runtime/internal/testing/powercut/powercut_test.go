package powercut

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// trial tells the story of a seed with and without crashes, and returns how many were of each kind.
func trial(seed uint64, folder, noSync string) (cuts map[string]int, results int, err error) {
	s, err := newStory(seed)
	if err != nil {
		return nil, 0, err
	}
	state := filepath.Join(folder, "state") // on the machine's disk it is never made
	want, err := (&telling{story: s, folder: state}).tell()
	if err != nil {
		return nil, 0, fmt.Errorf("with no crash: %w", err)
	}
	if !s.hasAdmin {
		onFiles, err := s.onFiles(folder)
		if err := cmp.Or(err, compare(want.results, onFiles)); err != nil {
			return nil, 0, fmt.Errorf("against cep run: %w", err)
		}
	}
	crashing := &telling{story: s, folder: state, random: rand.New(rand.NewPCG(seed, 2)), noSync: noSync}
	got, err := crashing.tell()
	if err == nil && (got.accepted != want.accepted || got.rejected != want.rejected) {
		err = fmt.Errorf("%d rows were accepted and %d rejected, and with no crash %d and %d", got.accepted, got.rejected, want.accepted, want.rejected)
	}
	return crashing.cuts, len(want.results), cmp.Or(err, compare(got.results, want.results))
}

func compare(got, want []string) error {
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			return fmt.Errorf("result %d is\n%sand should be\n%s", i+1, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		return fmt.Errorf("there are %d results, and should be %d", len(got), len(want))
	}
	return nil
}

func setting(t *testing.T, name string, otherwise int) int {
	n, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(otherwise)))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return n
}

// A census counts what has been tried. It serves any number of goroutines.
type census struct {
	mu                      sync.Mutex
	wanted                  int
	next                    uint64
	cuts                    map[string]int
	total, stories, results int
}

// nextSeed goes on until there are enough cuts, and some of each kind. It gives up on a kind at ten times as many.
func (c *census) nextSeed() (uint64, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.next++
	return c.next - 1, c.total < c.wanted || len(c.missing()) > 0 && c.total < 10*c.wanted
}

func (c *census) missing() []string {
	return slices.DeleteFunc(slices.Clone(writes), func(kind string) bool { return c.cuts[kind] > 0 })
}

func (c *census) add(cuts map[string]int, results int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stories, c.results = c.stories+1, c.results+results
	for kind, n := range cuts {
		if c.cuts[kind] += n; strings.HasPrefix(kind, "while") {
			c.total += n
		}
	}
}

// CEP_TEST_POWER_CUTS is how many cuts to make, and CEP_TEST_POWER_SEED the first story.
func TestAPowerCutLosesNothing(t *testing.T) {
	c := &census{wanted: setting(t, "CEP_TEST_POWER_CUTS", 500), next: uint64(setting(t, "CEP_TEST_POWER_SEED", 1)), cuts: map[string]int{}}
	var tellers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		folder := t.TempDir()
		tellers.Go(func() {
			for seed, more := c.nextSeed(); more && !t.Failed(); seed, more = c.nextSeed() {
				cuts, results, err := trial(seed, folder, "")
				if c.add(cuts, results); err != nil {
					t.Errorf("CEP_TEST_POWER_SEED=%d: %v", seed, err)
				}
			}
		})
	}
	tellers.Wait()
	var table strings.Builder
	for _, kind := range slices.Sorted(maps.Keys(c.cuts)) {
		fmt.Fprintf(&table, "%6d  %s\n", c.cuts[kind], kind)
	}
	t.Logf("%d cuts in %d stories with %d results:\n%s", c.total, c.stories, c.results, &table)
	if missing := c.missing(); len(missing) > 0 && !t.Failed() {
		t.Errorf("no cut fell on %q", missing)
	}
}

func TestASyncThatIsLeftOutIsNoticed(t *testing.T) {
	for _, kind := range []string{"log", "table", "manifest", "folder"} {
		t.Run(kind, func(t *testing.T) {
			for seed := range uint64(30) {
				if _, _, err := trial(seed, t.TempDir(), kind); err != nil {
					t.Logf("story %d: %v", seed, err)
					return
				}
			}
			t.Error("no story fails")
		})
	}
}
