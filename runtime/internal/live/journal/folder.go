package journal

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// A state folder holds pebble's folder, and a label that is made once that exists:
//
//	cep state folder, format 1
//	commits 00000000000000000042 d1a0c5e7
//
// Pebble takes a log or a manifest that ends early for one that a crash cut short, and does not miss a log that is gone.
// So the label counts the commits. It is written over after each one's sync and is not synced itself: it may fall behind
// the journal, but is ahead of it only if the journal has lost something.
const (
	journalName   = "journal"
	labelName     = "LABEL"
	newLabelName  = "LABEL.new"
	labelFormat   = "cep state folder, format %d\n"
	commitsFormat = "commits %d"
	folderVersion = 1
	maxLabelBytes = 512 // a sector, which is written whole or not at all
)

// A folder is a state folder that this process has locked.
type folder struct {
	files         vfs.FS
	path, journal string
	lock          *pebble.Lock

	exists     bool   // it had a label
	commits    uint64 // as that said
	label      vfs.File
	isComplete atomic.Bool
}

func openFolder(files vfs.FS, path string) (*folder, error) {
	f := &folder{files: files, path: path, journal: files.PathJoin(path, journalName)}
	if err := f.recognize(); err != nil {
		return nil, err
	}
	if err := files.MkdirAll(f.journal, 0o700); err != nil {
		return nil, unwritable(path, err)
	}
	var err error
	if f.lock, err = pebble.LockDirectory(f.journal, files); err != nil {
		if _, isOfFile := errors.AsType[*fs.PathError](err); isOfFile {
			return nil, unwritable(path, err)
		}
		return nil, fmt.Errorf("another process is using %s; stop it, or give this one a folder of its own with --state", path)
	}
	if err := cmp.Or(f.readLabel(), f.syncFolders()); err != nil {
		_ = f.close() // the first error tells the cause
		return nil, err
	}
	return f, nil
}

// recognize refuses what is neither a state folder nor free to become one.
func (f *folder) recognize() error {
	info, err := f.files.Stat(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file, and --state names a folder; to start from a state file, give --restore %[1]s and another --state", f.path)
	}
	names, err := f.files.List(f.path)
	if errors.Is(err, syscall.ENOTDIR) {
		return unwritable(f.path, err)
	} else if err != nil {
		return fmt.Errorf("cannot read the state folder: %w", err)
	}
	inJournal, _ := f.files.List(f.journal) // which need not be there
	if slices.Contains(names, labelName) || slices.Contains(inJournal, "LOCK") {
		return nil
	}
	slices.Sort(names)
	for _, name := range names {
		if !strings.HasPrefix(name, ".") && name != "lost+found" && (name != journalName || len(inJournal) > 0) {
			return fmt.Errorf("%s is not a state folder, and holds %q; give --state one that is new or empty", f.path, name)
		}
	}
	return nil
}

func (f *folder) labelPath() string { return f.files.PathJoin(f.path, labelName) }

func label(commits uint64) []byte {
	text := fmt.Appendf(nil, labelFormat+"commits %020d", folderVersion, commits)
	return fmt.Appendf(text, " %08x\n", crc32.ChecksumIEEE(text))
}

func (f *folder) readLabel() error {
	file, err := f.files.Open(f.labelPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot read the state folder: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxLabelBytes))
	if err != nil {
		return fmt.Errorf("cannot read the state folder: %w", err)
	}
	var format int
	_, _ = fmt.Sscanf(string(text), labelFormat+commitsFormat, &format, &f.commits) // the whole is compared below
	if format > folderVersion {
		return laterFormat(f.path, format)
	}
	if !bytes.Equal(text, label(f.commits)) {
		return fmt.Errorf("%w in %s: %s cannot be read; check that disk, and delete the file to go on with what the journal has",
			ErrDamaged, f.path, f.labelPath())
	}
	f.exists = true
	return nil
}

func laterFormat(path string, format int) error {
	return fmt.Errorf("%s has format %d, from a later release of cep; run that release, or start with --restore FILE and another --state", path, format)
}

// check refuses a journal that has fewer commits than were acknowledged.
func (f *folder) check(commits uint64) error {
	if commits >= f.commits {
		return nil
	}
	cause := fmt.Errorf("it ends after %d of its %d commits", commits, f.commits)
	return fmt.Errorf("%w; or delete %s to go on without the rest", damaged(f.path, cause), f.labelPath())
}

// syncFolders makes a new folder outlast a power cut, with those above it that may be new too.
func (f *folder) syncFolders() error {
	for path, below := f.journal, ""; !f.exists && path != below; path, below = f.files.PathDir(path), path {
		if err := syncFolder(f.files, path); err != nil && (path == f.journal || path == f.path) { // one further up may be another's
			return unwritable(f.path, err)
		}
	}
	return nil
}

func syncFolder(files vfs.FS, path string) error {
	dir, err := files.OpenDir(path)
	if err != nil {
		return err
	}
	return cmp.Or(dir.Sync(), dir.Close())
}

// complete opens the label for writing, or makes it.
func (f *folder) complete(commits uint64) error {
	path := f.labelPath()
	if !f.exists {
		path = f.files.PathJoin(f.path, newLabelName)
	}
	file, err := f.files.OpenReadWrite(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return unwritable(f.path, err)
	}
	f.label = file
	_, err = file.WriteAt(label(commits), 0)
	if err == nil && !f.exists {
		err = f.install(path)
	}
	if err != nil {
		return unwritable(f.path, err)
	}
	f.isComplete.Store(true)
	return nil
}

func (f *folder) install(newLabel string) error {
	if err := f.label.Sync(); err != nil {
		return err
	}
	if err := f.files.Rename(newLabel, f.labelPath()); err != nil {
		return err
	}
	return syncFolder(f.files, f.path)
}

// note says how many commits have been synced.
func (f *folder) note(commits uint64) {
	if f.label != nil {
		_, _ = f.label.WriteAt(label(commits), 0) // it may fall behind
	}
}

func (f *folder) close() (err error) {
	if f.label != nil {
		err = cmp.Or(f.label.Sync(), f.label.Close())
	}
	return cmp.Or(err, f.lock.Close())
}
