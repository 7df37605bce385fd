package journal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	// patience is how long a commit waits for room on the disk, before the journal fails.
	patience   = 30 * time.Second
	retryEvery = 100 * time.Millisecond
)

// A disk is a file system on which no write fails, as pebble sees it: it would panic, or try again for ever.
//
// A write that finds no room waits for some. Any other failure ends the disk, and all later writes are dropped,
// which leaves the files as a power cut would. So whoever has written must ask err before relying on it.
type disk struct {
	vfs.FS
	path  string // of the state folder
	log   *slog.Logger
	alive context.Context
	end   context.CancelCauseFunc

	deadline  atomic.Int64 // of whoever waits for a write, in real time
	isClosing atomic.Bool
	waiting   atomic.Int32 // writes that have found no room
}

func newDisk(o Options, path string) *disk {
	d := &disk{FS: o.Files, path: path, log: o.Log}
	d.alive, d.end = context.WithCancelCause(context.Background())
	d.deadline.Store(math.MaxInt64)
	return d
}

func (d *disk) err() error { return context.Cause(d.alive) }

// await limits how long writes wait for room, until the result is called. The earliest limit holds.
func (d *disk) await(limit time.Duration) (done func()) {
	if !d.deadline.CompareAndSwap(math.MaxInt64, time.Now().Add(limit).UnixNano()) {
		return func() {}
	}
	return func() { d.deadline.Store(math.MaxInt64) }
}

// close has no write wait for room any more.
func (d *disk) close() { d.isClosing.Store(true) }

// write calls a function that may be repeated, until it has found room.
func (d *disk) write(change func() error) {
	if d.err() != nil {
		return
	}
	err := change()
	if isNoRoom(err) {
		err = d.retry(change, err)
	}
	d.fail(err)
}

func (d *disk) retry(change func() error, err error) error {
	d.waiting.Add(1)
	defer d.waiting.Add(-1)
	for try := 0; isNoRoom(err) && !d.isClosing.Load() && time.Now().UnixNano() < d.deadline.Load(); try++ {
		if try == 0 {
			d.log.Warn("the disk is full, and the journal waits for room", "state", d.path)
		}
		time.Sleep(retryEvery)
		if d.err() != nil {
			break
		}
		err = change()
	}
	return err
}

// once calls a function that must not be repeated. A sync that has failed may have dropped the data, and succeed next time.
func (d *disk) once(change func() error) error {
	if d.err() == nil {
		d.fail(change())
	}
	return nil
}

func (d *disk) fail(cause error) {
	if cause != nil {
		d.end(unwritable(d.path, cause))
	}
}

func isNoRoom(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

func unwritable(path string, cause error) error {
	if isNoRoom(cause) {
		return fmt.Errorf("the disk of %s is full (%w); make room and start again, and nothing that was acknowledged is lost", path, cause)
	}
	return fmt.Errorf("cannot write to %s: %w; check that disk and who may write there, or name another folder with --state", path, cause)
}

// orderMarker syncs the folder before a marker comes or goes. Pebble counts on a folder's changes reaching the disk
// in order, and else a marker could outlast a power cut without the manifest that it names.
func (d *disk) orderMarker(name string) {
	if strings.HasPrefix(d.PathBase(name), "marker.") {
		_ = d.once(func() error { return syncFolder(d.FS, d.PathDir(name)) })
	}
}

func (d *disk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	d.orderMarker(name)
	created := vfs.NewMemFile(nil) // in case the disk has ended
	d.write(func() error {
		f, err := d.FS.Create(name, category)
		if err == nil {
			created = f
		}
		return err
	})
	return file{created, d}, nil
}

func (d *disk) OpenDir(name string) (vfs.File, error) {
	dir, err := d.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return file{dir, d}, nil
}

func (d *disk) Rename(from, to string) error {
	d.write(func() error { return d.FS.Rename(from, to) })
	return nil
}

func (d *disk) Remove(name string) error {
	d.orderMarker(name)
	if d.err() != nil {
		return nil
	}
	return d.FS.Remove(name)
}

type file struct {
	vfs.File
	disk *disk
}

func (f file) Write(data []byte) (int, error) {
	rest := data
	f.disk.write(func() error {
		n, err := f.File.Write(rest)
		rest = rest[max(n, 0):]
		return err
	})
	return len(data), nil
}

func (f file) Sync() error     { return f.disk.once(f.File.Sync) }
func (f file) SyncData() error { return f.disk.once(f.File.SyncData) }

func (f file) SyncTo(length int64) (isWhole bool, _ error) {
	err := f.disk.once(func() (err error) {
		isWhole, err = f.File.SyncTo(length)
		return err
	})
	return isWhole, err
}

func (f file) Close() error {
	f.disk.fail(f.File.Close())
	return nil
}
