package server

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"cep/compiler"
	"cep/runtime/internal/live/driver"
	"cep/runtime/internal/live/journal"
)

func openEcho(t *testing.T, folder string, files vfs.FS) *Server {
	t.Helper()
	program, err := compiler.CompileText("echo.cep", `event Note { text: string }  rule echo { on n: Note  emit Echo { text: n.text } }`, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s, err := Open(t.Context(), program.Network, Options{Folder: folder, Journal: journal.Options{Files: files}, Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// postOnce opens a folder, takes one post, and returns what the journal then has.
func postOnce(t *testing.T, folder string, files vfs.FS, post Post) (Outcome, journal.Ends) {
	t.Helper()
	s := openEcho(t, folder, files)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- s.Run(ctx) }()
	outcome, err := s.Post(ctx, post)
	ends, _ := s.journal.Ends()
	stop()
	if err := errors.Join(err, <-ended, s.Close()); err != nil {
		t.Fatal(err)
	}
	return outcome, ends
}

// The post is so large that its entry is stored before its rejected rows, its last results and its reply.
func TestAPostThatACrashCutsInTwoIsTakenOnce(t *testing.T) {
	t.Parallel()
	const rows = 1100
	body := strings.Repeat(fmt.Sprintf(`{"text":%q}`+"\n{oops\n", strings.Repeat("x", commitBytes/1000)), rows)
	post := Post{Body: []byte(body), Key: "k", Wait: time.Minute}

	var mu sync.Mutex
	var crashes []*vfs.MemFS
	folder, disk := t.TempDir(), vfs.NewCrashableMem()
	crash := func() {
		mu.Lock()
		defer mu.Unlock()
		crashes = append(crashes, disk.CrashClone(vfs.CrashCloneCfg{}))
	}
	postOnce(t, folder, disk, Post{Body: []byte("[]")})
	postOnce(t, folder, errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSyncData && strings.HasSuffix(op.Path, ".log") {
			crash()
		}
		return nil
	})), post)
	crash()

	if len(crashes) < 2 {
		t.Fatal("no sync was seen")
	}
	for i, disk := range crashes {
		got, ends := postOnce(t, folder, disk, post)
		counts := []int{got.Accepted, len(got.Rejected) + got.Omitted, len(got.Results), int(ends.Result), int(ends.Rejected)}
		if !reflect.DeepEqual(counts, []int{rows, rows, rows, rows, rows}) {
			t.Errorf("after crash %d of %d, the reply and the journal have %v, want all %d", i, len(crashes), counts, rows)
		}
	}
}

// The loop does not run, so its queue fills.
func TestABusyServerRefusesAPostAndKeepsNoKey(t *testing.T) {
	t.Parallel()
	s := openEcho(t, t.TempDir(), vfs.NewMem())
	defer s.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	for s.loop.Offer(ctx, driver.Offer{}) == nil {
		continue
	}
	s.recorder.posts.waiting.Store(maxWaiting)
	for cause, wait := range map[string]time.Duration{"wait for the clock": time.Minute, "more input than it can take": 0} {
		_, err := s.Post(ctx, Post{Body: []byte(`{"text":"a"}`), Key: "k", Wait: wait})
		if busy, _ := errors.AsType[BusyError](err); !strings.Contains(string(busy), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

// The clock stops at the order's deadline, 10 seconds in. With a lateness of 10s it would have got there too.
func TestTheNeededLatenessCountsSilence(t *testing.T) {
	t.Parallel()
	k := startKept(t, 0, Options{Folder: t.TempDir(), Journal: journal.Options{Files: vfs.NewMem()}})
	k.post(k.order("a", ""))
	k.goTo(50)
	if late := k.post(Post{Body: fmt.Appendf(nil, `{"type":"Paid","id":"a","at":%d}`, keptEpoch)}); len(late.Rejected) != 1 {
		t.Fatalf("the payment's outcome is %+v", late)
	}
	var needed time.Duration
	k.must(k.doDurably(t.Context(), func() error {
		needed = k.loop.Status().Sources[0].Needed
		return nil
	}))
	if silence := 48 * time.Second; needed < silence || needed > silence+time.Second {
		t.Errorf("the needed lateness is %s, want the %s for which the input has been idle", needed, silence)
	}
}
