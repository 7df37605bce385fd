package journal

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

func writeFiles(t testing.TB, contents map[string][]byte) vfs.FS {
	files := vfs.NewMem()
	for path, data := range contents {
		err := files.MkdirAll(files.PathDir(path), 0o700)
		f, errCreate := files.Create(path, vfs.WriteCategoryUnspecified)
		if err := errors.Join(err, errCreate); err != nil {
			t.Fatal(err)
		}
		if _, err := f.Write(bytes.Clone(data)); errors.Join(err, f.Close()) != nil { // with -race, pebble spoils what it is given
			t.Fatal(err)
		}
	}
	return files
}

// readWhole returns all that a journal has.
func readWhole(o Options) (whole []byte, err error) {
	j, err := Open(state, o)
	if err != nil {
		return nil, err
	}
	defer j.Close()
	add := func(data []byte) error { whole = append(whole, data...); return nil }
	results, errResults := j.Results(0)
	rejected, _, errRejected := j.Rejected(0)
	for _, r := range results {
		whole = append(whole, r.Line...)
	}
	whole = append(whole, bytes.Join(rejected, nil)...)
	err = errors.Join(errResults, errRejected, j.Records(0, all, add), j.Entries(0, all, func(e Entry) error { return add(e.Data) }))
	return whole, err
}

func damages(data []byte) map[string][]byte {
	all := map[string][]byte{"missing": nil, "emptied": {}}
	for name, at := range map[string]int{"start": 0, "first third": len(data) / 3, "middle": len(data) / 2, "near end": len(data) - 30, "end": len(data) - 1} {
		if at >= 0 && at < len(data) {
			flipped, zeroed := slices.Clone(data), slices.Clone(data)
			flipped[at] ^= 0x10
			clear(zeroed[at:min(at+512, len(data))])
			all["flipped at its "+name], all["zeroed at its "+name], all["cut at its "+name] = flipped, zeroed, data[:at]
		}
	}
	return all
}

// Pebble by itself opens most of these logs and manifests, without what they have lost.
func TestDamageIsNeverASilentLoss(t *testing.T) {
	r := newRig(t, Options{})
	for range 3 {
		for range 5 {
			r.must(r.Commit(r.input("", 1<<10)))
		}
		r.must(r.db.Flush())
	}
	for range 20 { // more than a block of the log
		r.must(r.Commit(r.input("", 1<<10)))
	}
	r.must(r.Close())
	sound, o := readFiles(t, r.options.Files, state), r.options
	want, err := readWhole(o)
	r.must(err)
	noticed := map[string]int{}
	for _, path := range slices.Sorted(maps.Keys(sound)) {
		for how, data := range damages(sound[path]) {
			contents := maps.Clone(sound)
			if contents[path] = data; data == nil {
				delete(contents, path)
			}
			o.Files = writeFiles(t, contents)
			got, err := readWhole(o)
			switch {
			case err == nil && !bytes.Equal(got, want):
				t.Errorf("%s %s: it opens with %d of %d bytes", path, how, len(got), len(want))
			case err != nil && (!errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "check that disk")):
				t.Errorf("%s %s: %v", path, how, err)
			case err != nil:
				noticed[strings.Trim(filepath.Base(path), "0123456789-.")]++
			}
		}
	}
	if noticed["log"] == 0 || noticed["sst"] == 0 || noticed["MANIFEST"] == 0 || noticed[labelName] == 0 {
		t.Errorf("damage was noticed in %v", noticed)
	}
}

func TestADamagedJournalIsLeftAsItIsUntilItsLabelIsDeleted(t *testing.T) {
	r := newRig(t, Options{})
	for range 4 {
		r.must(r.Commit(r.input("", 1<<10)))
	}
	r.must(r.Close())
	contents := readFiles(t, r.options.Files, state)
	for path, data := range contents {
		if strings.HasSuffix(path, ".log") && len(data) > 4<<10 {
			contents[path] = data[:len(data)-1<<10]
		}
	}
	r.options.Files = writeFiles(t, contents)
	if _, err := Open(state, r.options); err == nil || !strings.Contains(err.Error(), "it ends after 5 of its 6 commits") {
		t.Fatal(err)
	}
	if !maps.EqualFunc(readFiles(t, r.options.Files, state), contents, bytes.Equal) {
		t.Error("the files have changed")
	}
	r.must(r.options.Files.Remove(state + "/" + labelName))
	if r.open(); r.ends().Result != 3 {
		t.Errorf("it ends at %+v", r.ends())
	}
}

func TestAFolderThatCannotBeUsedIsRefused(t *testing.T) {
	root := t.TempDir()
	put := func(path, text string) string {
		path = filepath.Join(root, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
		return path
	}
	inUse, later := filepath.Join(root, "new", "in use"), filepath.Join(root, "later journal")
	j, err := Open(inUse, Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer j.Close()
	next, err := Open(later, Options{})
	if err != nil || errors.Join(next.db.Set([]byte{versionKey}, []byte{version + 1}, pebble.Sync), next.Close()) != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		inUse:                                   "another process is using",
		later:                                   "has format 2, from a later release",
		put("x.state", "state"):                 "is a file, and --state names a folder; to start from a state file, give --restore",
		filepath.Join(root, "x.state", "below"): "not a directory",
		filepath.Dir(put("home/notes.txt", "")): `is not a state folder, and holds "notes.txt"`,
		filepath.Join(put("log/journal/system", ""), "../.."):                 `is not a state folder, and holds "journal"`,
		filepath.Dir(put("later/LABEL", "cep state folder, format 2\nnew\n")): "has format 2, from a later release",
		filepath.Dir(put("emptied/LABEL", string(label(7)))):                  "the journal is damaged",
	} {
		if _, err := Open(path, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", path, err)
		}
	}
	for _, path := range []string{inUse, filepath.Join(inUse, journalName)} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("%s is not private: %v %v", path, info.Mode(), err)
		}
	}
}

// failing returns files on which writes fail while the result holds an error.
func failing() (vfs.FS, *atomic.Pointer[fs.PathError]) {
	var failure atomic.Pointer[fs.PathError]
	return errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if err := failure.Load(); err != nil && (op.Kind == errorfs.OpFileWrite || op.Kind == errorfs.OpCreate) {
			return err
		}
		return nil
	})), &failure
}

func TestACommitWaitsForRoom(t *testing.T) {
	files, failure := failing()
	r := newRig(t, Options{Files: files})
	failure.Store(&fs.PathError{Op: "write", Err: syscall.ENOSPC})
	committed := make(chan error, 1)
	go func() { committed <- r.Commit(r.input("", 10)) }()
	for r.NoRoom() == nil {
		time.Sleep(time.Millisecond)
	}
	if len(committed) > 0 || r.ends().Result != 0 {
		t.Fatal("it is acknowledged")
	}
	failure.Store(nil)
	r.must(<-committed)
	r.must(r.NoRoom())
	if r.reopen(); r.ends().Result != 1 {
		t.Errorf("it ends at %+v", r.ends())
	}
}

func TestADiskThatFailsEndsTheJournalAndLosesNothing(t *testing.T) {
	files, failure := failing()
	r := newRig(t, Options{Files: files})
	r.must(r.Commit(r.input("", 10)))
	failure.Store(&fs.PathError{Op: "write", Err: syscall.EIO})
	first := r.Commit(r.input("", 10))
	failure.Store(nil)
	for _, err := range []error{first, r.Commit(r.input("", 10)), r.KeepTrimmed(t.Context(), func() uint64 { return all }), r.Close()} {
		if !errors.Is(err, syscall.EIO) || !strings.Contains(err.Error(), "cannot write to /state") {
			t.Errorf("the error is %v", err)
		}
	}
	failure.Store(&fs.PathError{Op: "write", Err: syscall.ENOSPC})
	if _, err := Open(state, r.options); err == nil || !strings.Contains(err.Error(), "the disk of /state is full") {
		t.Errorf("on a full disk: %v", err)
	}
	failure.Store(nil)
	if r.open(); r.ends().Result != 1 {
		t.Errorf("it ends at %+v", r.ends())
	}
}
