package server

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"cep/compiler"
	"cep/compiler/network"
	"cep/runtime/internal/live"
	"cep/runtime/internal/live/deliver"
	"cep/runtime/internal/live/driver"
	"cep/runtime/internal/live/journal"
	"cep/runtime/internal/live/watermark"
	"cep/runtime/internal/testing/project"
)

const keptProgram = `
event Order { id: string @key  at: time @time @format("unix")  note: string? }
event Paid  { id: string @key  at: time @time @format("unix") }
channel shop: Order | Paid from "shop" lateness 0s
rule unpaid { on o: Order then no Paid within 10s emit Unpaid { note: o.note } }
`

// A keptServer runs on a clock of its own, which starts at the second keptEpoch.
type keptServer struct {
	*Server
	t       *testing.T
	seconds atomic.Int64
}

const keptEpoch = 1_800_000_000

func compileKept(t *testing.T, text string) *network.Network {
	p, err := compiler.CompileText("shop.cep", text, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return p.Network
}

func startKept(t *testing.T, second int64, o Options) *keptServer {
	k := &keptServer{t: t}
	k.seconds.Store(second)
	o.Now = func() time.Time { return time.Unix(keptEpoch+k.seconds.Load(), 0) }
	o.Silence, o.Threads = watermark.Silence{Idle: int64(2 * time.Second)}, 1
	var err error
	k.Server, err = Open(t.Context(), compileKept(t, keptProgram), o)
	k.must(err)
	ended := make(chan error)
	go func() { ended <- k.Run(t.Context()) }()
	t.Cleanup(func() { k.must(cmp.Or(<-ended, k.Close())) })
	return k
}

func (k *keptServer) must(err error) {
	k.t.Helper()
	if err != nil {
		k.t.Fatal(err)
	}
}

// goTo sets the real time, and returns once all that is then due is on disk.
func (k *keptServer) goTo(second int64) {
	k.t.Helper()
	k.seconds.Store(second)
	for range 2 {
		k.must(k.doDurably(k.t.Context(), func() error { return nil }))
	}
}

func (k *keptServer) order(id, note string) Post {
	return Post{Body: fmt.Appendf(nil, `{"type":"Order","id":%q,"at":%d,"note":%q}`+"\n", id, keptEpoch+k.seconds.Load(), note)}
}

func (k *keptServer) post(p Post) Outcome {
	k.t.Helper()
	outcome, err := k.Post(k.t.Context(), p)
	k.must(err)
	return outcome
}

func (k *keptServer) keys() (keys []string) {
	results, err := k.journal.Results(0)
	k.must(err)
	for _, r := range results {
		keys = append(keys, fmt.Sprint(r.Seq, r.Key))
	}
	return keys
}

func (k *keptServer) until(what string, done func() bool) {
	k.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			k.t.Fatalf("it is never so that %s", what)
		}
	}
}

// A keptGate is a destination that takes results once it is closed.
type keptGate chan struct{}

func (g keptGate) Deliver(ctx context.Context, from live.Outbox) (err error) {
	select {
	case <-g:
	case <-ctx.Done():
	}
	for seq, _ := from.Progress(); err == nil; {
		if _, seq, err = from.Read(ctx, seq); err == nil {
			err = from.Done(seq, "taken")
		}
	}
	return err
}

func TestIntakeAndTheClockStopWhileADestinationHoldsTheSize(t *testing.T) {
	t.Parallel()
	gate := make(keptGate)
	k := startKept(t, 0, Options{Folder: t.TempDir(), Journal: journal.Options{KeepSize: 64 << 10}, Routes: []deliver.Route{{Name: "hook", Destination: gate}}})
	orders := int64(0)
	for ; k.Refusing() == nil; orders++ {
		var noise strings.Builder
		for range 200 {
			noise.WriteString(rand.Text())
		}
		k.post(k.order(fmt.Sprint("o", orders), noise.String()))
		k.goTo(4 * (orders + 1))
	}
	if _, err := k.Post(t.Context(), k.order("refused", "")); err == nil || !strings.Contains(err.Error(), "the results that hook has not taken fill --keep-size") {
		t.Fatal(err)
	}
	paused, cancel := context.WithTimeout(t.Context(), 2*resumeEvery)
	defer cancel()
	if err := (pausedIntake{server: k.Server}).Put(paused); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a source is not paused: %v", err)
	}
	held := k.keys()
	for range 30 {
		k.goTo(k.seconds.Load() + 1)
	}
	if len(held) >= int(orders) || !slices.Equal(k.keys(), held) || held[0] != "1o0" {
		t.Fatalf("of %d orders, the results were %v and are %v", orders, held, k.keys())
	}
	close(gate)
	k.until("intake goes on", func() bool { return k.Refusing() == nil })
	k.post(k.order("taken", ""))
	if ends, _ := k.journal.Ends(); ends.Result != uint64(orders) {
		t.Errorf("%d orders have %d results", orders, ends.Result)
	}
}

func TestAForgottenKeyLeavesTheDiskWithNoTraffic(t *testing.T) {
	t.Parallel()
	const key, keep = "QZXJ-7741-KWVY", 800
	folder := t.TempDir()
	isOnDisk := func() bool {
		paths, _ := filepath.Glob(filepath.Join(folder, "journal", "*"))
		return slices.ContainsFunc(paths, func(path string) bool {
			data, _ := os.ReadFile(path) // it may just have been deleted
			return bytes.Contains(data, []byte(key))
		})
	}
	k := startKept(t, 0, Options{Folder: folder, Journal: journal.Options{Keep: keep * time.Second}})
	k.post(k.order(key, ""))
	k.goTo(20)
	k.post(k.order(key, ""))
	k.goTo(22)
	_, err := k.Forget(t.Context(), []string{key})
	if k.must(err); !isOnDisk() || len(k.keys()) != 1 {
		t.Fatal("the key and its result were never stored")
	}
	for second := int64(30); second <= 22+keep+keep/8; second += 10 {
		k.goTo(second)
		k.must(k.journal.Trim(t.Context(), math.MaxUint64))
	}
	k.until("the key is gone", func() bool { return !isOnDisk() })
}

// cutFolder returns, as a zip file, a state folder that has lost its power with something of each kind in it.
func cutFolder(t *testing.T, o Options) []byte {
	files := vfs.NewCrashableMem()
	o.Folder, o.Journal.Files = "/state", files
	k := startKept(t, 0, o)
	k.post(k.order("a", ""))
	k.goTo(20)
	k.post(k.order("gone", ""))
	_, err := k.Forget(t.Context(), []string{"gone"})
	k.must(err)
	k.post(k.order("b", ""))
	k.goTo(22)
	_, err = k.Deploy(t.Context(), Deployment{Program: compileKept(t, strings.Replace(keptProgram, "10s", "15s", 1))})
	k.must(err)
	k.post(k.order("c", ""))
	k.goTo(24)
	keyed := k.order("d", "")
	k.post(Post{Body: append(keyed.Body, "{bad\n"...), Key: "first"})
	k.until("the result is taken", func() bool { return k.taken() == 1 })

	var packed bytes.Buffer
	cut, archive := t.TempDir(), zip.NewWriter(&packed)
	_, err = vfs.Clone(files.CrashClone(vfs.CrashCloneCfg{}), vfs.Default, o.Folder, cut)
	k.must(cmp.Or(err, archive.AddFS(os.DirFS(cut)), archive.Close()))
	return packed.Bytes()
}

// The fixture holds version 1 of both the folder and the journal.
func TestAStoredFolderOpensWhole(t *testing.T) {
	t.Parallel()
	gate := make(keptGate)
	close(gate)
	o := Options{Routes: []deliver.Route{{Name: "hook", Destination: gate}}}
	current := cutFolder(t, o)
	for _, packed := range [][]byte{current, project.Fixture(t, "testdata/folder.v1.zip", current)} {
		archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
		o.Folder = t.TempDir()
		if err := cmp.Or(err, os.CopyFS(o.Folder, archive)); err != nil {
			t.Fatal(err)
		}
		k := startKept(t, 24, o)
		k.replayAll()
		repeated := k.post(Post{Body: append(k.order("d", "").Body, "{bad\n"...), Key: "first"})
		rejected, _, err := k.journal.Rejected(0)
		if seq, note := k.outboxes[0].Progress(); err != nil || seq != 1 || note != "taken" || repeated.Accepted != 1 || len(rejected) != 1 {
			t.Errorf("progress %d %q, reply %+v, rejected %q: %v", seq, note, repeated, rejected, err)
		}
		k.goTo(34)
		early := k.keys()
		if k.goTo(100); fmt.Sprint(early, k.keys()) != "[1a] [1a 2b 3c 4d]" {
			t.Errorf("the results are %v, and then %v", early, k.keys())
		}
	}
}

// replayAll reads each full checkpoint and each entry that is kept.
func (k *keptServer) replayAll() {
	past, err := k.journal.Snapshot()
	k.must(err)
	defer past.Close()
	for _, c := range past.Checkpoints() {
		if c.Kind != journal.Changes {
			d, err := driver.Recover(func(visit func([]byte) error) error { return past.Records(c.Number, c.Number, visit) }, k.driverOptions())
			k.must(err)
			d.Close()
		}
	}
	kinds := map[driver.Kind]bool{}
	k.must(past.Entries(0, math.MaxUint64, func(stored journal.Entry) error {
		e, err := driver.DecodeEntry(stored.Data)
		kinds[e.Kind] = true
		return err
	}))
	if len(kinds) != 4 {
		k.t.Errorf("the entries are of the kinds %v", kinds)
	}
}
