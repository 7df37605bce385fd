package store

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

func newStore(t testing.TB, dir string) *Store {
	s := New(dir)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func key(n int) []byte { return strconv.AppendInt(nil, int64(n), 10) }

// session returns bytes that do not compress, and are the same for the same n.
func session(n, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(n), byte(n >> 8), byte(n >> 16)}).Read(data)
	return data
}

func entries(t *testing.T, dir string) int {
	found, err := os.ReadDir(dir)
	must(t, err)
	return len(found)
}

func TestSpacesBehaveAsSeparateMaps(t *testing.T) {
	s := newStore(t, t.TempDir())
	var group sync.WaitGroup
	for seed := range uint64(3) {
		group.Go(func() {
			if err := exercise(s.NewSpace(), rand.New(rand.NewPCG(seed, 0))); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if stats := s.Stats(); stats.Hits == 0 || stats.Misses == 0 {
		t.Errorf("both ways of reading should have been tried: %+v", stats)
	}
}

// exercise rewrites few keys quickly, which is where a cache would serve an old version.
func exercise(space *Space, r *rand.Rand) (err error) {
	model := map[int][]byte{}
	for step := 0; step < 30_000 && err == nil; step++ {
		switch n, choice := r.IntN(50), r.IntN(10); {
		case step%12_000 == 11_999:
			clear(model)
			err = space.Drop()
		case step%500 == 499:
			err = checkScan(space, model)
		case choice < 4:
			data := session(step, r.IntN(2000))
			model[n] = bytes.Clone(data)
			err = space.Put(key(n), data)
			clear(data)
		case choice < 5:
			delete(model, n)
			err = space.Delete(key(n))
		default:
			got, err := space.Get(key(n))
			if want, there := model[n]; there && err != nil || !there && !errors.Is(err, ErrNotFound) || !bytes.Equal(got, want) {
				return fmt.Errorf("step %d: got %d bytes and %w, want %d bytes", step, len(got), err, len(want))
			}
		}
	}
	return err
}

func checkScan(space *Space, model map[int][]byte) error {
	got, want := map[string]string{}, map[string]string{}
	for n, data := range model {
		if rest, ok := strings.CutPrefix(string(key(n)), "2"); ok {
			want[rest] = string(data)
		}
	}
	err := space.Scan(key(2), func(rest, data []byte) error {
		got[string(rest)] = string(data)
		return nil
	})
	if err == nil && !maps.Equal(got, want) {
		return fmt.Errorf("a scan found %d entries, want %d with the model's bytes", len(got), len(want))
	}
	return err
}

func TestAScanOfManyPagesVisitsEachKeyOnce(t *testing.T) {
	const first, count, size = 1000, 2000, 800
	space := newStore(t, t.TempDir()).NewSpace()
	for _, n := range rand.New(rand.NewPCG(1, 1)).Perm(count) {
		must(t, space.Put(key(first+n), session(first+n, size)))
	}
	n := first
	must(t, space.Scan(nil, func(got, data []byte) error {
		if !bytes.Equal(got, key(n)) || !bytes.Equal(data, session(n, size)) {
			t.Fatalf("got %s where %d was due, or other bytes", got, n)
		}
		n++
		return nil
	}))
	if n != first+count {
		t.Errorf("it stopped at %d", n)
	}
}

func TestDiskIsUsedOnlyFromTheFirstPutUntilClose(t *testing.T) {
	dir := t.TempDir()
	s := New(dir)
	space := s.NewSpace()
	must(t, errors.Join(space.Delete(key(1)), space.Drop()))
	before := entries(t, dir)
	must(t, space.Put(key(1), nil))
	during := entries(t, dir)
	must(t, s.Close())
	if after := entries(t, dir); before != 0 || during != 1 || after != 0 {
		t.Errorf("folders before, during and after: %d, %d, %d", before, during, after)
	}
	if space.Put(key(1), nil) == nil || s.NewSpace().Put(key(1), nil) == nil {
		t.Error("a closed store took a write")
	}
}

func TestNewRemovesOnlyAbandonedFolders(t *testing.T) {
	dir := t.TempDir()
	live := newStore(t, dir)
	must(t, live.NewSpace().Put(key(1), nil))
	for _, name := range []string{folderPrefix + "killed", "other"} {
		must(t, os.CopyFS(filepath.Join(dir, name), os.DirFS(live.current.folder)))
	}
	newStore(t, dir)
	if _, err := os.Stat(filepath.Join(dir, folderPrefix+"killed")); err == nil || entries(t, dir) != 2 {
		t.Errorf("%d folders are left, and of the abandoned one: %v", entries(t, dir), err)
	}
}

// fill writes until that fails, or until it has written several memtables.
func fill(space *Space) (err error) {
	const size = 64 << 10
	for n := 0; n < 4*memtableBytes/size && err == nil; n++ {
		err = space.Put(key(n), session(n, size))
	}
	return err
}

func TestFullDiskIsAnErrorAndCanBeOutlived(t *testing.T) {
	// Each kind of file fails in its own way: while opening, in a flush, or with what pebble calls fatal.
	for _, tt := range []struct {
		file   string
		atOpen bool
	}{{"", true}, {"MANIFEST", true}, {".sst", false}, {"MANIFEST", false}} {
		t.Run(fmt.Sprint(tt), func(t *testing.T) {
			var full atomic.Bool
			dir := t.TempDir()
			s := newStore(t, dir)
			s.files = errorfs.Wrap(vfs.Default, errorfs.InjectorFunc(func(op errorfs.Op) error {
				if full.Load() && op.Kind == errorfs.OpFileWrite && strings.Contains(filepath.Base(op.Path), tt.file) {
					return syscall.ENOSPC
				}
				return nil
			}))
			space := s.NewSpace()
			if !tt.atOpen {
				must(t, space.Put(key(0), nil))
			}
			full.Store(true)
			if err := fill(space); !errors.Is(err, ErrDisk) || !strings.Contains(err.Error(), syscall.ENOSPC.Error()) {
				t.Fatalf("got %v", err)
			}
			if _, err := space.Get(key(0)); !tt.atOpen && !errors.Is(err, ErrDisk) {
				t.Errorf("a read after the loss gave %v", err)
			}
			full.Store(false)
			must(t, errors.Join(space.Drop(), s.NewSpace().Put(key(0), nil)))
			if n := entries(t, dir); n != 1 {
				t.Errorf("%d folders, want only the new one", n)
			}
		})
	}
}

func TestDamagedFilesAreAnErrorAndNeverWrongBytes(t *testing.T) {
	for name, damage := range map[string]func(path string) error{
		"overwritten": func(path string) error {
			file, err := os.OpenFile(path, os.O_WRONLY, 0)
			if err == nil {
				_, err = file.WriteAt([]byte("damage"), 1000)
			}
			return errors.Join(err, file.Close())
		},
		"cut short": func(path string) error { return os.Truncate(path, 100) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStore(t, t.TempDir())
			s.cacheBytes = 0
			space := s.NewSpace()
			for n := range 1000 {
				must(t, space.Put(key(n), session(n, 800)))
			}
			must(t, space.db.pebble.Flush())
			tables, _ := filepath.Glob(filepath.Join(space.db.folder, "*.sst"))
			must(t, damage(tables[0]))
			for n := range 1000 {
				got, err := space.Get(key(n))
				if errors.Is(err, ErrDisk) {
					t.Log(err)
					return
				}
				if !bytes.Equal(got, session(n, 800)) {
					t.Fatalf("session %d came back wrong, with %v", n, err)
				}
			}
			t.Error("the damage went unnoticed")
		})
	}
}

// BenchmarkCache reads 200,000 sessions of 800 bytes, ten times what the cache holds, with and without it.
func BenchmarkCache(b *testing.B) {
	const sessions = 200_000
	for _, cached := range []int64{0, cacheBytes} {
		s := newStore(b, b.TempDir())
		s.cacheBytes = cached
		space, r := s.NewSpace(), rand.New(rand.NewPCG(1, 1))
		for _, n := range r.Perm(sessions) {
			must(b, space.Put(key(n), session(n, 800)))
		}
		popular, scattered := rand.NewZipf(r, 1.1, 1, sessions-1), r.Perm(sessions)
		for _, load := range []struct {
			name    string
			next    func() int
			rewrite bool
		}{
			{"skewed reads", func() int { return scattered[popular.Uint64()] }, false},
			{"even reads", func() int { return r.IntN(sessions) }, false},
			{"skewed rewrites", func() int { return scattered[popular.Uint64()] }, true},
		} {
			b.Run(fmt.Sprintf("%s/cache=%dMiB", load.name, cached>>20), func(b *testing.B) {
				before := s.Stats()
				for b.Loop() {
					k := key(load.next())
					data, err := space.Get(k)
					if must(b, err); load.rewrite {
						must(b, space.Put(k, data))
					}
				}
				b.ReportMetric(100*float64(s.Stats().Hits-before.Hits)/float64(b.N), "%hits")
			})
		}
	}
}
