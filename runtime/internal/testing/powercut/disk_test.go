package powercut

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"path"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

var errNoPower = errors.New("the power is cut")

// writes are the kinds that a server makes. Each must be cut in a test of any length.
var writes = []string{
	"folder: make", "folder: sync",
	"label: create", "label: write", "label: sync", "label: rename",
	"log: create", "log: remove",
	"log: write input", "log: write a checkpoint", "log: write a trim", "log: write a destination's progress",
	"log: sync input", "log: sync a checkpoint", "log: sync a trim", "log: sync a destination's progress",
	"table: create", "table: write", "table: sync", "table: remove",
	"manifest: create", "manifest: write", "manifest: sync", "manifest: remove",
	"marker: create", "marker: remove",
	"options: create", "options: write", "options: sync", "options: rename", "options: remove",
}

// A disk is a file system whose power goes at a random write, which fails with all after it.
type disk struct {
	vfs.FS
	noSync string // the kind of file whose syncs do nothing, as a planted fault

	mu     sync.Mutex
	random *rand.Rand // nil if the power stays on
	target string     // the kind of write that is most likely to be cut
	spared bool       // for now, no other is
	cutAt  string
	cut    chan struct{}
}

// before returns an error if the power is gone by some write.
func (d *disk) before(kind string) error {
	const atTarget, atAny = 2, 150
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.cutAt == "" && d.random != nil && (kind == d.target && d.random.IntN(atTarget) == 0 || !d.spared && d.random.IntN(atAny) == 0) {
		d.cutAt = kind
		close(d.cut)
	}
	if d.cutAt != "" {
		return errNoPower
	}
	return nil
}

func (d *disk) isCut() bool {
	select {
	case <-d.cut:
		return true
	default:
		return false
	}
}

func (d *disk) spareNoMore() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.spared = false
}

func kindOf(name string) string {
	for _, kind := range [][2]string{
		{"marker.", "marker"}, {"LABEL", "label"}, {".log", "log"}, {".sst", "table"}, {"MANIFEST", "manifest"},
	} {
		if strings.Contains(path.Base(name), kind[0]) {
			return kind[1]
		}
	}
	return "options"
}

func (d *disk) opened(kind string, f vfs.File, err error) (vfs.File, error) {
	if err != nil {
		return nil, err
	}
	return &file{File: f, disk: d, kind: kind}, nil
}

func (d *disk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if err := d.before(kindOf(name) + ": create"); err != nil {
		return nil, err
	}
	f, err := d.FS.Create(name, category)
	return d.opened(kindOf(name), f, err)
}

func (d *disk) OpenReadWrite(name string, category vfs.DiskWriteCategory, options ...vfs.OpenOption) (vfs.File, error) {
	if err := d.before(kindOf(name) + ": create"); err != nil {
		return nil, err
	}
	f, err := d.FS.OpenReadWrite(name, category, options...)
	return d.opened(kindOf(name), f, err)
}

func (d *disk) OpenDir(name string) (vfs.File, error) {
	f, err := d.FS.OpenDir(name)
	return d.opened("folder", f, err)
}

func (d *disk) change(kind string, do func() error) error {
	if err := d.before(kind); err != nil {
		return err
	}
	return do()
}

func (d *disk) MkdirAll(name string, mode fs.FileMode) error {
	return d.change("folder: make", func() error { return d.FS.MkdirAll(name, mode) })
}

func (d *disk) Rename(from, to string) error {
	return d.change(kindOf(to)+": rename", func() error { return d.FS.Rename(from, to) })
}

func (d *disk) Remove(name string) error {
	return d.change(kindOf(name)+": remove", func() error { return d.FS.Remove(name) })
}

type file struct {
	vfs.File
	disk *disk
	kind string
	last string // what a log was last given
}

// contentsOf tells what a write to a log holds, by how pebble spells the setting of the journal's keys.
func contentsOf(data []byte) string {
	for _, sign := range [][2]string{
		{"\x01\x09m\x00\x00\x00", " a checkpoint"}, {"\x01\x01f", " a trim"}, {"nto ", " a destination's progress"},
	} {
		if bytes.Contains(data, []byte(sign[0])) {
			return sign[1]
		}
	}
	return " input"
}

// Write may leave the first part of the data.
func (f *file) Write(data []byte) (int, error) {
	if f.kind == "log" {
		f.last = contentsOf(data)
	}
	wasOn := !f.disk.isCut()
	if err := f.disk.before(f.kind + ": write" + f.last); err != nil {
		if wasOn {
			_, _ = f.File.Write(data[:len(data)/2])
		}
		return 0, err
	}
	return f.File.Write(data)
}

func (f *file) WriteAt(data []byte, at int64) (int, error) {
	if err := f.disk.before(f.kind + ": write"); err != nil {
		return 0, err
	}
	return f.File.WriteAt(data, at)
}

func (f *file) Sync() error {
	if err := f.disk.before(f.kind + ": sync" + f.last); err != nil || f.kind == f.disk.noSync {
		return err
	}
	return f.File.Sync()
}

func (f *file) SyncData() error { return f.Sync() }
