package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Replace writes a file that only its owner can read, under another name until it is whole and on disk.
// So a failure leaves what was there before. It finds out whether it can write before it calls write.
func Replace(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return Usagef("cannot write %s: it is a folder, a pipe or a device; name a file", path)
	}
	d := newDraft(path)
	if err := d.create(); err != nil {
		return err
	}
	d.discard()
	defer d.discard()
	if err := write(d); err != nil {
		return err
	}
	return d.commit()
}

// Rewrite is Replace for a file that holds no events, such as a program, and that others may therefore read.
// An existing file keeps its permissions, and a pipe or a device is simply written to.
func Rewrite(path string, data []byte) error {
	mode := fs.FileMode(0o644)
	if old, err := os.Stat(path); err == nil {
		mode = old.Mode()
	}
	d := newDraft(path)
	if !mode.IsRegular() {
		return d.blame(os.WriteFile(path, data, mode))
	}
	defer d.discard()
	if _, err := d.Write(data); err != nil {
		return err
	}
	if err := d.file.Chmod(mode); err != nil {
		return d.blame(err)
	}
	return d.commit()
}

// A draft is a file under a passing name. It is made by the first write, which may be days away,
// so that a process that is killed before then leaves nothing behind.
type draft struct {
	path string
	file *os.File
}

// newDraft follows a link, so that the link survives and its target is replaced.
func newDraft(path string) *draft {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return &draft{path: path}
}

func (d *draft) create() (err error) {
	if d.file == nil {
		d.file, err = os.CreateTemp(filepath.Dir(d.path), "."+filepath.Base(d.path)+".*")
	}
	return d.blame(err)
}

func (d *draft) Write(data []byte) (int, error) {
	if err := d.create(); err != nil {
		return 0, err
	}
	n, err := d.file.Write(data)
	return n, d.blame(err)
}

func (d *draft) commit() error {
	if err := d.create(); err != nil {
		return err
	}
	if err := cmp.Or(d.file.Sync(), d.file.Close()); err != nil { // Windows cannot rename an open file
		return d.blame(err)
	}
	if err := os.Rename(d.file.Name(), d.path); err != nil {
		return d.blame(err)
	}
	if folder, err := os.Open(filepath.Dir(d.path)); err == nil {
		_, _ = folder.Sync(), folder.Close() // so that the new name is on disk too, where the system can do that
	}
	return nil
}

func (d *draft) discard() {
	if d.file != nil {
		_, _ = d.file.Close(), os.Remove(d.file.Name()) // after a commit, that name is gone already
		d.file = nil
	}
}

// blame names the file that the user knows, in place of the draft.
func (d *draft) blame(err error) error {
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", d.path, errors.Unwrap(err))
	}
	return nil
}
