package journal

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"cep/runtime/internal/live"
)

const (
	state = "/state"
	all   = math.MaxUint64
)

// A rig writes to a journal as a server would, on a clock of its own.
type rig struct {
	*Journal
	t       testing.TB
	options Options
	clock   atomic.Int64
	random  *rand.ChaCha8
}

func newRig(t testing.TB, o Options) *rig {
	r := &rig{t: t, random: rand.NewChaCha8([32]byte{})}
	r.clock.Store(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano())
	if o.Now = func() time.Time { return time.Unix(0, r.clock.Load()) }; o.Files == nil {
		o.Files = vfs.NewMem()
	}
	r.options = o
	r.open()
	t.Cleanup(func() { _ = r.Close() })
	r.checkpoint(Switch)
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) open() {
	r.t.Helper()
	j, err := Open(state, r.options)
	r.must(err)
	r.Journal = j
}

func (r *rig) reopen() {
	r.t.Helper()
	r.must(r.Close())
	r.open()
}

func (r *rig) pass(d time.Duration) { r.clock.Add(int64(d)) }
func (r *rig) ends() Ends           { return r.current().head.Ends }

// noise returns some text amid bytes that cannot be compressed.
func (r *rig) noise(text string, size int) []byte {
	data := make([]byte, size)
	_, _ = r.random.Read(data)
	return slices.Concat([]byte(text), bytes.ReplaceAll(data, []byte("\n"), []byte(" ")), []byte("\n"))
}

// input returns a batch of an entry, a result and a rejected row.
func (r *rig) input(text string, size int) *Batch {
	ends := r.ends()
	return &Batch{
		Entries:  []NewEntry{{ends.Number + 1, func(to []byte) []byte { return append(to, r.noise(text, size)...) }}},
		Results:  []live.Result{{Seq: ends.Result + 1, Line: r.noise(text, size)}},
		Rejected: [][]byte{r.noise(text, size)},
	}
}

func (r *rig) checkpoint(kind Kind) uint64 {
	r.t.Helper()
	n := r.ends().Number + 1
	r.must(r.Commit(&Batch{Records: []Record{{n, 0, r.noise("state", 100)}}, Checkpoints: []Checkpoint{{Number: n, Kind: kind}}}))
	return n
}

func (r *rig) upkeep(taken uint64) {
	r.t.Helper()
	if r.WantsFull(0) {
		r.checkpoint(Full)
	}
	r.must(r.Trim(r.t.Context(), taken))
}

func readFiles(t testing.TB, files vfs.FS, path string) map[string][]byte {
	t.Helper()
	contents := map[string][]byte{}
	for _, folder := range []string{path, files.PathJoin(path, journalName)} {
		names, err := files.List(folder)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == journalName }) {
			if f, err := files.Open(files.PathJoin(folder, name)); err == nil { // else it has just been deleted
				contents[files.PathJoin(folder, name)], _ = io.ReadAll(f)
				_ = f.Close()
			}
		}
	}
	return contents
}

// awaitFiles waits for pebble, which deletes files in the background.
func (r *rig) awaitFiles(what string, holds func(all []byte) bool) {
	r.t.Helper()
	for range 10_000 {
		var all []byte
		for _, data := range readFiles(r.t, r.options.Files, state) {
			all = append(all, data...)
		}
		if holds(all) {
			return
		}
		time.Sleep(time.Millisecond)
	}
	r.t.Fatalf("it is not so that %s", what)
}

// checkSpan checks that what is kept can be replayed: it starts at a full checkpoint, and has every entry from there.
func (r *rig) checkSpan(entries []uint64) {
	r.t.Helper()
	checkpoints := r.Checkpoints()
	if checkpoints[0].Kind == Changes {
		r.t.Fatalf("the journal starts with %+v", checkpoints[0])
	}
	records := 0
	r.must(r.Records(0, all, func([]byte) error { records++; return nil }))
	var kept []uint64
	r.must(r.Entries(0, all, func(e Entry) error { kept = append(kept, e.Number); return nil }))
	from, _ := slices.BinarySearch(entries, checkpoints[0].Number)
	if !slices.Equal(kept, entries[from:]) || records != len(checkpoints) {
		r.t.Fatalf("%d records of %+v, and the entries %v", records, checkpoints, kept)
	}
}

func TestTimeBoundsWhatIsKept(t *testing.T) {
	const keep = 64 * time.Minute
	r := newRig(t, Options{Keep: keep})
	var entries []uint64
	var deploy uint64
	for minute := range 200 {
		r.must(r.Commit(r.input("", 10)))
		entries = append(entries, r.ends().Number)
		switch {
		case minute == 150:
			deploy = r.checkpoint(Switch)
		case minute%3 == 0:
			r.checkpoint(Full)
		case minute%50 == 1:
			r.reopen()
		default:
			r.checkpoint(Changes)
		}
		r.pass(time.Minute)
		r.upkeep(all)
		r.checkSpan(entries)
		if age := r.options.Now().Sub(r.Usage().Oldest); minute > 64 && (age < keep || age > keep+keep/8) {
			t.Fatalf("after %d minutes it goes back %v", minute, age)
		}
	}
	if kept := r.Checkpoints(); len(kept) > 14 || !slices.ContainsFunc(kept, func(c Checkpoint) bool { return c.Number == deploy }) {
		t.Errorf("it keeps %+v", kept)
	}
	results, err := r.Results(0)
	r.must(err)
	rejected, _, err := r.Rejected(0)
	r.must(err)
	if gone := r.Trimmed(); len(results) < 63 || len(results) > 65 || len(rejected) != len(results) || results[0].Seq != gone.Result+1 {
		t.Errorf("it keeps %d results and %d rejected rows after %+v", len(results), len(rejected), gone)
	}
}

func TestSizeBoundsTheFiles(t *testing.T) {
	const size = 1 << 20
	r := newRig(t, Options{KeepSize: size})
	var entries []uint64
	for range 200 {
		r.must(r.Commit(r.input("", 8<<10)))
		entries = append(entries, r.ends().Number)
		r.pass(time.Millisecond)
		r.upkeep(all)
		r.awaitFiles("the files are within the size", func(all []byte) bool { return len(all) <= size })
	}
	r.checkSpan(entries)
	r.awaitFiles("half of the size is used", func(all []byte) bool { return len(all) > size/2 })
}

func TestResultsThatAreNotTakenStay(t *testing.T) {
	r := newRig(t, Options{Keep: time.Minute, KeepSize: 256 << 10})
	for !r.IsFull(3) {
		r.must(r.Commit(r.input("", 8<<10)))
		r.pass(time.Hour)
		r.upkeep(3)
	}
	r.reopen()
	results, err := r.Results(3)
	if last := r.ends().Result; err != nil || len(results) != int(last-3) || last < 20 || last > 32 || !r.IsFull(3) || r.IsFull(last) {
		t.Fatalf("%d results of %d: %v", len(results), last, err)
	}
	before := r.ends()
	r.upkeep(all)
	r.reopen()
	if results, _ := r.Results(0); len(results) > 0 || r.ends() != before || r.Trimmed().Result != before.Result {
		t.Errorf("%d results stay, and it ends at %+v after %+v", len(results), r.ends(), before)
	}
}

func TestWhatIsTrimmedLeavesTheDiskWithNoTraffic(t *testing.T) {
	const secret = "a key to be forgotten"
	has := func(all []byte) bool { return bytes.Contains(all, []byte(secret)) }
	for _, restarts := range []bool{false, true} {
		r := newRig(t, Options{Keep: 8 * time.Hour, KeepSize: 4 << 20})
		for i := range 100 {
			batch := r.input(secret, 2<<10)
			batch.Replies = map[string][]byte{fmt.Sprint(secret, i): r.noise(secret, 10)}
			r.must(r.Commit(batch))
		}
		r.awaitFiles("the key is stored", has)
		for range 30 {
			r.pass(time.Hour)
			if r.upkeep(all); restarts {
				r.reopen()
			}
		}
		r.awaitFiles("the key is gone", func(all []byte) bool { return !has(all) })
	}
}

func TestASnapshotOutlastsTrimming(t *testing.T) {
	r := newRig(t, Options{Keep: time.Minute})
	r.must(r.Commit(r.input("the first entry", 10)))
	snapshot, err := r.Snapshot()
	r.must(err)
	for range 3 {
		r.must(r.Commit(r.input("another", 10)))
		r.pass(time.Hour)
		r.upkeep(all)
	}
	var seen []string
	r.must(snapshot.Records(0, all, func(record []byte) error { seen = append(seen, string(record[:5])); return nil }))
	r.must(snapshot.Entries(0, all, func(e Entry) error { seen = append(seen, string(e.Data[:9])); return nil }))
	if got := strings.Join(seen, ","); got != "state,the first" || len(snapshot.Checkpoints()) != 1 || r.Trimmed().Number < snapshot.Ends.Number {
		t.Errorf("it has %q, with %+v trimmed", got, r.Trimmed())
	}
	snapshot.Close()
	r.upkeep(all)
	r.awaitFiles("its room is freed", func(all []byte) bool { return !bytes.Contains(all, []byte("the first entry")) })
}

func TestAReplyStaysForADay(t *testing.T) {
	r := newRig(t, Options{Keep: time.Minute})
	for hour := range 40 {
		r.must(r.Commit(&Batch{Replies: map[string][]byte{fmt.Sprint(hour): {byte(hour)}}}))
		r.pass(time.Hour)
		r.upkeep(all)
		for earlier := range hour + 1 {
			reply, err := r.Reply(fmt.Sprint(earlier))
			if age := hour + 1 - earlier; err != nil || age <= 24 && !bytes.Equal(reply, []byte{byte(earlier)}) || age >= 30 && reply != nil {
				t.Fatalf("after %d hours it is %v: %v", age, reply, err)
			}
		}
	}
}

func TestAnUnfinishedCheckpointLeavesNothing(t *testing.T) {
	r := newRig(t, Options{})
	r.must(r.Commit(&Batch{Records: []Record{{2, 0, []byte("lost")}, {2, 1, []byte("lost")}}}))
	r.reopen()
	if n := r.checkpoint(Full); n != 2 {
		t.Fatalf("the next has the number %d", n)
	}
	r.checkSpan(nil)
}
